"""The audit entry of the request or command in hand. Each transaction stores it, so no change can be without it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from sqlalchemy import Connection, Engine

from anchorlab.store.audit import Actor, Outcome, add_entry, amend_entry
from anchorlab.store.database import writing
from anchorlab.store.members import Place


@dataclass
class OpenEntry:
    """Nothing is stored while it has no action."""

    actor: Actor = Actor()
    action: str = ""
    detail: str = ""
    place: Place | None = None
    patient_id: str = ""
    outcome: Outcome = "done"
    _id: int | None = None
    _stored: dict[str, object] = field(default_factory=dict)

    @property
    def is_owed(self) -> bool:
        return bool(self.action and self._changes)

    @property
    def _changes(self) -> dict[str, object]:
        """Only these are written again: meanwhile an erasure may have blanked an id, or a cohort passed to an heir."""
        content = {"detail": self.detail, "patient_id": self.patient_id, "outcome": self.outcome}
        return dict((content | (vars(self.place) if self.place else {})).items() - self._stored.items())

    def _store(self, db: Connection) -> int:
        if self._id is None:
            return add_entry(db, self.actor, self.action, self.detail, self.place, self.patient_id, self.outcome)
        amend_entry(db, self._id, self._changes)
        return self._id


_IN_HAND: ContextVar[OpenEntry] = ContextVar("entry")


@contextmanager
def opened(entry: OpenEntry) -> Iterator[OpenEntry]:
    token = _IN_HAND.set(entry)
    try:
        yield entry
    finally:
        _IN_HAND.reset(token)


def entry_in_hand() -> OpenEntry:
    """Outside a request or a command, one that is never stored."""
    return _IN_HAND.get(None) or OpenEntry()


@contextmanager
def writing_with_entry(engine: Engine) -> Iterator[Connection]:
    entry = entry_in_hand()
    with writing(engine) as db:
        yield db
        if not entry.is_owed:
            return
        stored = entry._store(db), entry._stored | entry._changes
    entry._id, entry._stored = stored  # only once it is committed


def store_entry(engine: Engine) -> None:
    """Store it now, unless a transaction has done so as it stands."""
    if entry_in_hand().is_owed:
        with writing_with_entry(engine):
            pass
