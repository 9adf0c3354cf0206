"""The secrets that stand for a user. Only a digest of each is kept, so a copy of the database signs nobody in."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal, TypeAlias

from sqlalchemy import Column, Connection, DateTime, Table, Text, select

from anchorlab.store.schema import created_column, id_column, metadata, now, owner_column
from anchorlab.store.users import USER_COLUMNS, User, users

# A "device" signs nobody in: it marks a browser in which the user has signed in before.
Kind: TypeAlias = Literal["session", "token", "start link", "password link", "device"]

credentials = Table(
    "credentials",
    metadata,
    id_column(),
    owner_column("user"),
    Column("kind", Text, nullable=False),
    Column("digest", Text, nullable=False, unique=True),
    Column("purpose", Text, nullable=False),  # what a token's owner called it
    created_column(),
    Column("used_at", DateTime),
    Column("expires_at", DateTime, nullable=False),
    sqlite_autoincrement=True,
)
_OWN_COLUMNS = credentials.c["id", "kind", "purpose", "created_at", "used_at", "expires_at"]
_CREDENTIALS = select(*_OWN_COLUMNS, *USER_COLUMNS).join(users).where(~users.c.disabled).order_by(credentials.c.id)


@dataclass(frozen=True)
class Credential:
    user: User
    id: int
    kind: Kind
    purpose: str
    created_at: datetime
    used_at: datetime | None
    expires_at: datetime


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def add_credential(db: Connection, user_id: int, kind: Kind, life: timedelta, purpose: str = "") -> str:
    """Gives the secret, which cannot be had again."""
    secret = secrets.token_hex(24)
    db.execute(credentials.delete().where(credentials.c.expires_at < now()))
    values = {"user_id": user_id, "kind": kind, "purpose": purpose, "expires_at": now() + life}
    db.execute(credentials.insert().values(digest=digest(secret), **values))
    return secret


def list_credentials(db: Connection, **equal: Any) -> list[Credential]:
    """Those that have not expired, of users who are not disabled."""
    wanted = [credentials.c[name] == value for name, value in equal.items()]
    rows = db.execute(_CREDENTIALS.where(credentials.c.expires_at > now(), *wanted))
    return [Credential(User(*row[len(_OWN_COLUMNS) :]), *row[: len(_OWN_COLUMNS)]) for row in rows]


def find_credential(db: Connection, kind: Kind, secret: str) -> Credential | None:
    return next(iter(list_credentials(db, kind=kind, digest=digest(secret))), None)


def mark_used(db: Connection, credential_id: int) -> None:
    db.execute(credentials.update().filter_by(id=credential_id).values(used_at=now()))


def delete_credentials(db: Connection, **equal: Any) -> None:
    db.execute(credentials.delete().filter_by(**equal))
