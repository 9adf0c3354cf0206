"""The workers that have shown signs of life."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Column, Connection, DateTime, Table, Text, select

from anchorlab.store.jobs import Queue
from anchorlab.store.schema import metadata, now

workers = Table(
    "workers",
    metadata,
    Column("name", Text, primary_key=True),  # its machine and process id
    Column("queue", Text, nullable=False),
    Column("seen_at", DateTime, nullable=False),
)


@dataclass(frozen=True)
class Worker:
    name: str
    queue: Queue
    seen_at: datetime


def touch_worker(db: Connection, name: str, queue: Queue) -> None:
    if not db.execute(workers.update().filter_by(name=name).values(queue=queue, seen_at=now())).rowcount:
        db.execute(workers.insert().values(name=name, queue=queue, seen_at=now()))


def workers_seen(db: Connection, since: datetime) -> list[Worker]:
    query = select(workers).where(workers.c.seen_at > since).order_by(workers.c.name)
    return [Worker(**row) for row in db.execute(query).mappings()]


def delete_worker(db: Connection, name: str) -> None:
    db.execute(workers.delete().filter_by(name=name))


def delete_silent_workers(db: Connection, since: datetime) -> None:
    db.execute(workers.delete().where(workers.c.seen_at < since))
