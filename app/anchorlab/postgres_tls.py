"""Make a connection to Postgres on another machine check whom it is talking to."""

import os
import ssl
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

from sqlalchemy import URL


def with_checked_certificate(url: URL) -> URL:
    """The URL with `sslmode=verify-full`, unless the server is on this machine or the user has chosen a mode.

    Left to itself, libpq takes any certificate, and sends everything unencrypted if the server offers none.
    """
    if url.get_backend_name() != "postgresql" or _option(url, "sslmode") or _option(url, "service"):
        return url
    hosts = _option(url, "hostaddr") or url.host or _option(url, "host")
    if all(map(_is_local, hosts.split(","))):
        return url
    options = {"sslmode": "verify-full"}
    if not (_option(url, "sslrootcert") or (Path.home() / ".postgresql" / "root.crt").exists()):
        # psycopg's own copy of OpenSSL does not know where this system keeps its authorities, but Python does.
        options["sslrootcert"] = ssl.get_default_verify_paths().cafile or "system"
    return url.update_query_dict(options)


def _option(url: URL, name: str) -> str:
    return ",".join(url.normalized_query.get(name, ())) or os.environ.get(f"PG{name.upper()}", "")


def _is_local(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host in ("", "localhost") or host.startswith(("/", "@"))  # the last two are sockets
