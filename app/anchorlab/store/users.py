"""The people who can sign in. None is ever deleted, so that nobody else can take over their name and their work."""

import unicodedata
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Boolean, Column, Connection, Table, Text, UniqueConstraint, func, select

from anchorlab.store.schema import all_tables, created_column, id_column, metadata

_ACCOUNTS_LOCK = 0x5573657273  # any number that all processes agree on
NAME_COLUMNS = ("author", "reviewer")  # what other tables call a column that holds a user's name

users = Table(
    "users",
    metadata,
    id_column(),
    Column("name", Text, nullable=False),
    Column("name_key", Text, nullable=False, unique=True),
    Column("password_hash", Text),
    # Who they are to the single sign-on provider.
    Column("issuer", Text),
    Column("subject", Text),
    Column("administrator", Boolean, nullable=False, default=False),
    Column("disabled", Boolean, nullable=False, default=False),
    created_column(),
    UniqueConstraint("issuer", "subject"),
    sqlite_autoincrement=True,
)
USER_COLUMNS = users.c["id", "name", "administrator", "disabled", "issuer", "subject", "password_hash"]


@dataclass(frozen=True)
class User:
    id: int
    name: str
    administrator: bool
    disabled: bool
    issuer: str | None
    subject: str | None
    password_hash: str | None = field(repr=False)

    @property
    def can_sign_in(self) -> bool:
        """By themselves, with no link."""
        return not self.disabled and bool(self.password_hash or self.issuer)


def name_key(name: str) -> str:
    """Names that differ only in case, spacing or Unicode form are one name."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def lock_accounts(db: Connection) -> None:
    """Wait for other changes to accounts. On SQLite a transaction that writes has already done so."""
    if db.dialect.name == "postgresql":
        db.execute(select(func.pg_advisory_xact_lock(_ACCOUNTS_LOCK)))


def list_users(db: Connection, **equal: Any) -> list[User]:
    return [User(*row) for row in db.execute(select(*USER_COLUMNS).filter_by(**equal).order_by(users.c.name_key))]


def find_user(db: Connection, **equal: Any) -> User | None:
    return next(iter(list_users(db, **equal)), None)


def add_user(db: Connection, name: str, **values: Any) -> User:
    added = users.insert().values(name=name, name_key=name_key(name), **values)
    return User(*db.execute(added.returning(*USER_COLUMNS)).one())


def change_user(db: Connection, user_id: int, **values: Any) -> None:
    db.execute(users.update().filter_by(id=user_id).values(**values))


def rename_user(db: Connection, user: User, name: str) -> None:
    """Their revisions, labels, verdicts and undo steps follow them. The audit log stays as it was written."""
    change_user(db, user.id, name=name, name_key=name_key(name))
    for table in all_tables().tables.values():
        for column in table.columns:
            if column.name in NAME_COLUMNS:
                db.execute(table.update().where(column == user.name).values({column: name}))
