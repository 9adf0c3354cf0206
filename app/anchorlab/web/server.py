"""Serve the application, with its workers beside it."""

import errno
import signal
import socket
import sys
from collections.abc import Callable

import uvicorn

from anchorlab.core.errors import UserError
from anchorlab.jobs.queues import Queues
from anchorlab.jobs.supervisor import supervising
from anchorlab.services.workspace import Workspace
from anchorlab.web.app import create_app

_EVERY_ADDRESS = ("0.0.0.0", "::")


def listen(host: str, port: int) -> socket.socket:
    """Take the port before anything else is done, so that a busy one changes nothing."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise UserError(
                f"Port {port} is in use. Stop the program that uses it, or choose another with --port."
            ) from error
        raise UserError(f"Cannot listen on {host}, port {port}: {error.strerror}. Check --host and --port.") from error


def serve(workspace: Workspace, listener: socket.socket, host: str, announce: Callable[[str], None]) -> None:
    """Run until interrupted. `announce` is given the sign-in link."""
    name = socket.gethostname().lower() if host in _EVERY_ADDRESS else host.lower()
    queues = Queues(workspace)
    app = create_app(queues, {name, "localhost", "127.0.0.1", "::1"})
    # asyncio turns off Nagle's algorithm only on sockets that it made itself; with it on, each reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # No access log: the sign-in link would be in it.
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, server_header=False, timeout_graceful_shutdown=5
    )
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # uvicorn raises it again once it has stopped
    with supervising(queues):
        address = f"[{name}]" if ":" in name else name
        announce(f"http://{address}:{listener.getsockname()[1]}/sign-in?token={app.state.sign_in_token}")
        uvicorn.Server(config).run([listener])
