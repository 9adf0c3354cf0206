"""Signed-in browsers. Only a digest of each cookie is kept."""

from sqlalchemy import Column, Connection, Table, Text, select

from anchorlab.store.schema import created_column, metadata

sessions = Table("sessions", metadata, Column("digest", Text, primary_key=True), created_column())


def add_session(db: Connection, digest: str) -> None:
    db.execute(sessions.insert().values(digest=digest))


def has_session(db: Connection, digest: str) -> bool:
    return db.scalar(select(sessions.c.digest).filter_by(digest=digest)) is not None
