"""Remember who was erased, without their ids, so that neither a restore nor an import brings them back.

The ledger is a file in the data folder. No backup holds it and no restore replaces it. An id is kept only as an HMAC
under the ledger's own random key.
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


class Ledger(BaseModel):
    """What this data folder remembers across restores."""

    workspace: str = Field(default_factory=lambda: secrets.token_hex(8))  # named in each backup that is made here
    key: str = Field(default_factory=lambda: secrets.token_hex(32))
    erasures: list[Erasure] = []

    def digest(self, patient_id: str) -> str:
        """What stands for this id in the ledger."""
        return hmac.digest(self.key.encode(), patient_id.encode(), hashlib.sha256).hex()

    def digests_since(self, cohort: Cohort, since: datetime | None) -> set[str]:
        """Those of the patients who were erased from the cohort after this moment, or ever."""
        theirs = (erasure for erasure in self.erasures if erasure.cohort_created_at == cohort.created_at)
        recent = (erasure for erasure in theirs if since is None or erasure.erased_at >= since)
        return {digest for erasure in recent for digest in erasure.digests}


def read_ledger(workspace: Workspace) -> Ledger:
    """The ledger, which is begun if there is none."""
    with _editing(workspace) as ledger:
        return ledger


def note_erasure(workspace: Workspace, cohorts: Iterable[Cohort], patient_ids: Collection[str]) -> None:
    """Note that these patients are not to be in these cohorts as of now."""
    with _editing(workspace) as ledger:
        digests = sorted(map(ledger.digest, patient_ids))
        for cohort in cohorts:
            erasure = Erasure(erased_at=now(), cohort_created_at=cohort.created_at, digests=digests)
            others = (
                old for old in ledger.erasures if (old.cohort_created_at, old.digests) != (cohort.created_at, digests)
            )
            ledger.erasures = [*others, erasure]


def erasure_test(workspace: Workspace, cohort: Cohort) -> Callable[[str], bool] | None:
    """A function that says whether an id was ever erased from the cohort; None if none was."""
    if not (workspace.home / LEDGER).exists():
        return None
    ledger = read_ledger(workspace)
    digests = ledger.digests_since(cohort, None)
    return (lambda patient_id: ledger.digest(patient_id) in digests) if digests else None


def check_not_erased(workspace: Workspace, cohort: Cohort, records: Records, since: datetime) -> None:
    """Refuse an import that began at this moment, if it would undo an erasure that was made while it was under way."""
    if not (workspace.home / LEDGER).exists():
        return
    ledger = read_ledger(workspace)
    if digests := ledger.digests_since(cohort, since):
        named = distinct(*(part[["patient_id"]] for part in (records.patients, records.notes, records.events)))
        if not digests.isdisjoint(map(ledger.digest, named.patient_id)):
            raise UserError(
                "A patient in these files was erased while they were being imported, so nothing was saved. "
                "Take that patient out of the files, and import them again."
            )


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
