"""Sign a browser in, and recognise it afterwards."""

import hashlib
import secrets

from anchorlab.services.workspace import Workspace
from anchorlab.store import sessions


def start_session(workspace: Workspace) -> str:
    secret = secrets.token_urlsafe(32)
    with workspace.write() as db:
        sessions.add_session(db, _digest(secret))
    return secret


def is_signed_in(workspace: Workspace, secret: str) -> bool:
    with workspace.read() as db:
        return sessions.has_session(db, _digest(secret))


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
