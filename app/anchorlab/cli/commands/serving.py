"""`demo`, `serve` and `worker`. They import the web and queue libraries late, so other commands start sooner."""

import signal
import sys
import threading
import time
import webbrowser
from typing import Annotated

import typer

from anchorlab.cli.console import showing_progress, tell
from anchorlab.services.demo import ensure_demo
from anchorlab.services.workspace import open_workspace

app = typer.Typer()

LOOPBACK = "127.0.0.1"
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")]


@app.command()
def demo(port: Port = 8765, browser: Annotated[bool, typer.Option(help="Open the sign-in link.")] = True) -> None:
    """Try Anchorlab on a synthetic surgical ward."""
    from anchorlab.web import server

    def announce(link: str) -> None:
        _announce(link)
        if browser:
            threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()

    listener, workspace = server.listen(LOOPBACK, port), open_workspace()
    with showing_progress() as progress:
        ensure_demo(workspace, progress)
    server.serve(workspace, listener, LOOPBACK, announce)


@app.command()
def serve(host: Annotated[str, typer.Option(help="The address to listen on.")] = LOOPBACK, port: Port = 8765) -> None:
    """Serve the application, and run its workers."""
    from anchorlab.web import server

    listener = server.listen(host, port)
    server.serve(open_workspace(), listener, host, _announce)


@app.command()
def worker() -> None:
    """Run more workers, on this or another machine."""
    from anchorlab.jobs.queues import Queues
    from anchorlab.jobs.supervisor import supervising

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with supervising(Queues(open_workspace())):
        tell("Working. Press Ctrl-C to stop.")
        while True:
            time.sleep(60)


def _announce(link: str) -> None:
    print(f"Anchorlab is running. Press Ctrl-C to stop it. Sign in at:\n\n    {link}\n", flush=True)
