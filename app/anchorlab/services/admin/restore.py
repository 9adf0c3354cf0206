"""Bring a backup into SQLite or Postgres, all or nothing, without undoing an erasure or a withdrawal of access."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

from sqlalchemy import Connection, select

from anchorlab.core.errors import UserError
from anchorlab.core.index.index import Progress, no_progress
from anchorlab.services.admin.backup import Manifest, damaged, opened_backup
from anchorlab.services.admin.erase import erase_all_pending, request_erasures_again
from anchorlab.services.admin.safety_copies import make_safety_copy
from anchorlab.services.base.jobs import live_workers, request_fit
from anchorlab.services.base.workspace import Workspace
from anchorlab.services.cohorts.ledger import adopt_erasures, read_ledger
from anchorlab.services.cohorts.retention import IMPORT, clean_up
from anchorlab.store import cohorts
from anchorlab.store.accounts import credentials, users
from anchorlab.store.audit import Actor, add_entry, audit_log
from anchorlab.store.engine.database import changing_schema, now
from anchorlab.store.engine.dump import MismatchError, holds_data, load_tables
from anchorlab.store.files import writing_whole
from anchorlab.store.fits import fits
from anchorlab.store.imports import imports
from anchorlab.store.jobs import Priority, jobs, requeue_open_jobs, workers
from anchorlab.store.phenotypes import list_phenotypes


@dataclass(frozen=True)
class Restored:
    """What a restore brought back, and what it did not."""

    manifest: Manifest
    safety_copy: Path | None  # a backup of what was replaced
    erased: int  # patients in the backup who had been erased since, and were erased again


def restore(
    workspace: Workspace, file: Path, author: str, replace: bool = False, progress: Progress = no_progress
) -> Restored:
    """Load a backup into an empty workspace or, with `replace`, in place of all that it holds."""
    progress("Checking the backup", 0)
    with opened_backup(file) as (archive, manifest), ExitStack() as drafts:
        safety_copy = _make_way(workspace, archive, manifest, replace, progress)
        ledger = read_ledger(workspace)
        for name in manifest.files:  # they take their places only once the database has
            target = workspace.home / name
            target.parent.mkdir(parents=True, exist_ok=True)
            drafts.enter_context(writing_whole(target)).write_bytes(archive.read(name))
        try:
            with changing_schema(workspace.engine) as db:
                with _keeping_access_withdrawn(db, made_here=manifest.workspace == ledger.workspace):
                    load_tables(db, archive, manifest.revision, manifest.tables, progress)
                _forget_derived_files(db)
                erased = request_erasures_again(db, adopt_erasures(workspace, manifest.erasures), manifest.created_at)
                add_entry(db, Actor(author), "restored a backup", f"made {manifest.created_at:%Y-%m-%d %H:%M} UTC")
        except MismatchError as error:
            raise damaged(file) from error
    erase_all_pending(workspace, progress)
    clean_up(workspace)
    return Restored(manifest, safety_copy, erased)


def _make_way(
    workspace: Workspace, archive: ZipFile, manifest: Manifest, replace: bool, progress: Progress
) -> Path | None:
    if live_workers(workspace):
        raise UserError(
            "Anchorlab is running on this database. Stop its servers and workers, "
            f"give them {workspace.settings.lease_seconds:g} seconds to be missed, and try again."
        )
    files = [(workspace.home / name, name) for name in manifest.files]
    with workspace.read() as db:
        if not holds_data(db) and all(not path.exists() or path.read_bytes() == archive.read(n) for path, n in files):
            return None
    if not replace:
        raise UserError(
            "This workspace already holds data. Restore into a new data folder and database, "
            "or add --replace, which keeps a safety copy of what is here."
        )
    erase_all_pending(workspace, progress)  # or the copy would hold those patients
    return make_safety_copy(workspace, progress)


@contextmanager
def _keeping_access_withdrawn(db: Connection, made_here: bool) -> Iterator[None]:
    """Around the loading: keep tokens revoked, accounts closed and passwords changed, if the backup is of our past.

    It is if it was made here, or if our audit log goes on from its own. A standby that is restored from another
    machine's later backups takes their accounts as they are.
    """
    accounts = db.execute(select(*users.c["id", "created_at", "disabled", "password_hash"])).all()
    digests = set(db.scalars(select(credentials.c.digest)))
    our_entries = set(db.scalars(select(audit_log.c.created_at)))
    yield
    last_entry = db.scalar(select(audit_log.c.created_at).order_by(audit_log.c.id.desc()).limit(1))
    if not accounts or not (made_here or last_entry in our_entries):
        return
    for digest in set(db.scalars(select(credentials.c.digest))) - digests:
        db.execute(credentials.delete().filter_by(digest=digest))
    for user_id, created_at, disabled, password_hash in accounts:
        same_user = users.update().filter_by(id=user_id, created_at=created_at)
        db.execute(same_user.values(password_hash=password_hash, disabled=True if disabled else users.c.disabled))


def _forget_derived_files(db: Connection) -> None:
    """A backup holds no fits, uploads or running processes, only the rows that speak of them.

    Nor may any file that is here be used: it can be named by an id that the restore has wound back.
    """
    for lost in (fits.delete(), imports.delete(), jobs.delete().filter_by(kind=IMPORT), workers.delete()):
        db.execute(lost)
    requeue_open_jobs(db)
    cohorts.give_up_unused_versions(db, now())
    cohorts.renew_folders(db)
    for cohort in cohorts.list_cohorts(db):
        for phenotype in list_phenotypes(db, cohort.id):
            request_fit(db, phenotype, Priority.BULK)
