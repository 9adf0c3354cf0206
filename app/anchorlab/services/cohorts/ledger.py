"""Remember who was erased, without their ids, so that neither a restore nor an import brings them back.

The ledger is a file in the data folder. A backup holds its erasures, and a restore adds those to it but takes none
away. An id is kept only as an HMAC, under the random key of the ledger in which it was first noted.
"""

import hashlib
import hmac
import secrets
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime

from filelock import FileLock
from pydantic import BaseModel, Field, ValidationError

from anchorlab.core.errors import UserError
from anchorlab.core.records.merge import distinct
from anchorlab.core.records.tables import Records
from anchorlab.services.base.workspace import Workspace
from anchorlab.store.cohorts import Cohort
from anchorlab.store.engine.database import now
from anchorlab.store.files import writing_whole

LEDGER = "ledger.json"


class Erasure(BaseModel):
    """Some patients' erasure from one cohort."""

    erased_at: datetime
    cohort_created_at: datetime  # a name can change, and a restore can give an id to another cohort
    digests: list[str]
    key: str = ""  # of the digests; "" for that of the ledger which holds it


class Ledger(BaseModel):
    """What this data folder remembers across restores."""

    workspace: str = Field(default_factory=lambda: secrets.token_hex(8))  # named in each backup that is made here
    key: str = Field(default_factory=lambda: secrets.token_hex(32))
    erasures: list[Erasure] = []

    def keyed_erasures(self) -> list[Erasure]:
        """The erasures, each with its key, so that another ledger can use them."""
        return [erasure.model_copy(update={"key": erasure.key or self.key}) for erasure in self.erasures]

    def erasure_test(self, cohort: Cohort, since: datetime | None = None) -> Callable[[str], bool] | None:
        """A function that says whether an id was erased from the cohort since then, or ever; None if none was."""
        by_key: dict[str, set[str]] = {}
        for erasure in self.erasures:
            if erasure.cohort_created_at == cohort.created_at and (since is None or erasure.erased_at >= since):
                by_key.setdefault(erasure.key or self.key, set()).update(erasure.digests)
        if not by_key:
            return None
        return lambda patient_id: any(_digest(key, patient_id) in digests for key, digests in by_key.items())


def read_ledger(workspace: Workspace) -> Ledger:
    """The ledger, which is begun if there is none."""
    with _editing(workspace) as ledger:
        return ledger


def note_erasure(workspace: Workspace, cohorts: Iterable[Cohort], patient_ids: Collection[str]) -> None:
    """Note that these patients are not to be in these cohorts as of now."""
    with _editing(workspace) as ledger:
        digests = sorted(_digest(ledger.key, patient_id) for patient_id in patient_ids)
        for cohort in cohorts:
            erasure = Erasure(erased_at=now(), cohort_created_at=cohort.created_at, digests=digests)
            others = (
                old for old in ledger.erasures if (old.cohort_created_at, old.digests) != (cohort.created_at, digests)
            )
            ledger.erasures = [*others, erasure]


def adopt_erasures(workspace: Workspace, erasures: Iterable[Erasure]) -> Ledger:
    """Add those of a backup's erasures that the ledger lacks, and return it."""
    with _editing(workspace) as ledger:
        known = {erasure.model_dump_json() for erasure in ledger.keyed_erasures()}
        ledger.erasures += [erasure for erasure in erasures if erasure.model_dump_json() not in known]
    return ledger


def erasure_test(workspace: Workspace, cohort: Cohort, since: datetime | None = None) -> Callable[[str], bool] | None:
    """What `Ledger.erasure_test` gives, without beginning a ledger."""
    return read_ledger(workspace).erasure_test(cohort, since) if (workspace.home / LEDGER).exists() else None


def check_not_erased(workspace: Workspace, cohort: Cohort, records: Records, since: datetime) -> None:
    """Refuse an import that began at this moment, if it would undo an erasure that was made while it was under way."""
    if was_erased := erasure_test(workspace, cohort, since):
        named = distinct(*(part[["patient_id"]] for part in (records.patients, records.notes, records.events)))
        if any(map(was_erased, named.patient_id)):
            raise UserError(
                "A patient in these files was erased while they were being imported, so nothing was saved. "
                "Take that patient out of the files, and import them again."
            )


def _digest(key: str, patient_id: str) -> str:
    return hmac.digest(key.encode(), patient_id.encode(), hashlib.sha256).hex()


@contextmanager
def _editing(workspace: Workspace) -> Iterator[Ledger]:
    path = workspace.home / LEDGER
    with FileLock(workspace.home / "ledger.lock"):
        stored = path.read_text("utf-8") if path.exists() else None
        try:
            ledger = Ledger() if stored is None else Ledger.model_validate_json(stored)
        except ValidationError as error:
            raise UserError(
                f"{path} is damaged. Put back a copy, or delete it; a restore then no longer knows who was erased."
            ) from error
        yield ledger
        if (content := ledger.model_dump_json()) != stored:
            with writing_whole(path) as draft:
                draft.write_text(content, "utf-8")
