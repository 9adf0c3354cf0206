"""The backup file: write all that cannot be recomputed to it while the product is in use, and open it again."""

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from pydantic import BaseModel

from anchorlab.core.errors import UserError
from anchorlab.core.index.index import Progress, no_progress
from anchorlab.services.base.audit import record_command
from anchorlab.services.base.workspace import Workspace
from anchorlab.services.cohorts.ledger import LEDGER, Erasure, read_ledger
from anchorlab.store.engine.database import now, snapshot
from anchorlab.store.engine.dump import DumpedTable, dump_tables, holds_data
from anchorlab.store.engine.migrate import revision_of, revisions
from anchorlab.store.files import remove_abandoned_drafts, writing_whole

FORMAT = 1
MANIFEST = "anchorlab-backup.json"
SITE_FOLDERS = ("cues", "library")  # in the data folder, and under the same names in a backup
# What zipfile raises depends on which of its bytes is wrong.
_DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError, RuntimeError, OSError)


class Manifest(BaseModel):
    """What a backup holds, and when and where it was made."""

    format: int
    anchorlab: str
    revision: str  # of the database's schema
    created_at: datetime
    tables: list[DumpedTable]
    files: list[str]
    workspace: str = ""  # see `Ledger`
    erasures: list[Erasure] = []  # the ledger's, so that imports into a new installation leave these patients out too

    def rows(self, table: str) -> int:
        """How many rows of this table it holds."""
        return sum(dumped.rows for dumped in self.tables if dumped.name == table)


def back_up(workspace: Workspace, out: Path, author: str, progress: Progress = no_progress) -> Manifest:
    """Write a backup where the user asks, and record that in the audit log."""
    out = out.resolve()
    if not out.parent.is_dir():
        raise UserError(f"There is no folder {out.parent}. Create it, or write the backup somewhere else.")
    is_in_use = out.parent == workspace.home.resolve() and out.name.startswith(("anchorlab.db", LEDGER))
    if is_in_use or (out.exists() and not out.is_file()):
        raise UserError(f"A backup cannot take the place of {out}. Give it another name.")
    with workspace.read() as db:
        if not holds_data(db):  # or a scheduled command with the wrong settings would overwrite a good backup
            raise UserError("There is nothing to back up. Check ANCHORLAB_HOME and ANCHORLAB_DATABASE_URL.")
    record_command(workspace, author, "made a backup")
    remove_abandoned_drafts(out.parent)
    return write_backup(workspace, out, progress)


def write_backup(workspace: Workspace, out: Path, progress: Progress, in_place_of: Manifest | None = None) -> Manifest:
    """Write the file whole or not at all. One that is an edited copy of another keeps that one's time and place."""
    files = [name for name in site_files(workspace) if workspace.home / name != out]
    with (
        writing_whole(out) as draft,
        ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive,
        snapshot(workspace.engine) as db,
    ):
        ledger = read_ledger(workspace)
        manifest = Manifest(
            format=FORMAT,
            anchorlab=version("anchorlab"),
            revision=revision_of(db) or "",
            created_at=in_place_of.created_at if in_place_of else now(),
            workspace=(in_place_of or ledger).workspace,
            erasures=[*(in_place_of.erasures if in_place_of else ()), *ledger.keyed_erasures()],
            tables=dump_tables(db, archive, progress),
            files=files,
        )
        for name in files:
            archive.write(workspace.home / name, name)
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


@contextmanager
def opened_backup(file: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    """The archive and its manifest, once every byte of it has been checked."""
    with file.open("rb") as opened:
        try:
            archive = ZipFile(opened)
            stated = json.loads(archive.read(MANIFEST))
            if stated["format"] > FORMAT or stated["revision"] not in revisions():
                raise UserError(f"{file} was written by a newer Anchorlab. Upgrade Anchorlab to restore it.")
            manifest = Manifest.model_validate(stated)
            names = archive.namelist()
            whole = len(names) == len(manifest.tables) + len(manifest.files) + 1 and archive.testzip() is None
        except _DAMAGE as error:
            raise damaged(file) from error
        if not whole or not all(name in names and _is_site_file(Path(name)) for name in manifest.files):
            raise damaged(file)
        yield archive, manifest


def damaged(file: Path) -> UserError:
    """The error for a file that cannot be restored."""
    return UserError(f"{file} is damaged, or is not an Anchorlab backup, so nothing was changed. Use another copy.")


def _is_site_file(path: Path) -> bool:
    is_hidden = any(part.startswith(".") for part in path.parts)
    return len(path.parts) > 1 and path.parts[0] in SITE_FOLDERS and not is_hidden


def site_files(workspace: Workspace) -> list[str]:
    """The site's cue lists and library, but for hidden files and the library's links to files outside it."""
    paths = []
    for top in (workspace.home / name for name in SITE_FOLDERS):
        for parent, folders, names in os.walk(top):
            folders[:] = [name for name in folders if not name.startswith(".")]
            for path in (Path(parent, name) for name in names if not name.startswith(".")):
                if path.is_file() and (top.name == "cues" or path.resolve().is_relative_to(top.resolve())):
                    paths.append(path.relative_to(workspace.home).as_posix())
    return sorted(paths)
