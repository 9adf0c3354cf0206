"""What the medical knowledge makes of a cohort's terms: worked out once, in the background, and kept with its index."""

from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection

from anchorlab.core.features.vocabulary import Vocabulary
from anchorlab.core.index.index import Progress, no_progress
from anchorlab.core.knowledge.meanings import (
    CohortKnowledge,
    KnownTexts,
    TermMeanings,
    encode_terms,
    texts_to_encode,
)
from anchorlab.services.base.parallel import cores_of
from anchorlab.services.base.workspace import Workspace
from anchorlab.services.cohorts.indexing.indexes import folder_of, load_or_build, load_saved, open_index
from anchorlab.services.knowledge.install import install
from anchorlab.services.knowledge.location import FORMAT, knowledge_folder, open_knowledge
from anchorlab.store import cohorts, files, jobs
from anchorlab.store.cohorts import Cohort
from anchorlab.store.jobs import Priority

ENCODE = "encode"  # the kind of job; its subject is the cohort
INSTALL = "knowledge"  # the kind of job; it has no subject
_QUICK = 4_000  # new texts; a fit encodes this many itself, in about a second
_MEANINGS, _CARRIED = f"meanings-{FORMAT}", f"carried-meanings-{FORMAT}"


def cohort_knowledge(
    workspace: Workspace, cohort: Cohort, wait: bool, progress: Progress = no_progress, spare_cores: int = 0
) -> CohortKnowledge | None:
    """The knowledge for this cohort, or None if it is not installed.

    If many terms are still to be encoded and the caller will not `wait`, it is None for now. A worker then encodes
    them, and fits the cohort's phenotypes again.
    """
    if (knowledge := open_knowledge()) is None:
        return None
    folder = folder_of(workspace, cohort)
    with suppress(files.DamagedError):
        return CohortKnowledge(knowledge, load_saved(TermMeanings, folder / _MEANINGS))
    vocabulary, carried = open_index(workspace, cohort).vocabulary, _carried(folder)
    new = set(texts_to_encode(vocabulary, cohort.languages)).difference(carried.texts if carried else ())
    if not wait and len(new) > _QUICK:
        with workspace.write() as db:
            request_encoding(db, cohort.id)
        return None
    cores = max(cores_of(workspace.settings) - spare_cores, 1)
    meanings = load_or_build(
        TermMeanings,
        folder / _MEANINGS,
        lambda: encode_terms(knowledge, vocabulary, cohort.languages, carried, progress, cores),
    )
    files.remove(folder / _CARRIED)
    return CohortKnowledge(knowledge, meanings)


def carry_over(old_folder: Path, new_folder: Path, vocabulary: Vocabulary) -> None:
    """Spare a cohort's next version the encoding of the terms that it keeps. No other text outlives an erasure."""
    known = _carried(old_folder)
    with suppress(files.DamagedError):
        known = files.load(TermMeanings, old_folder / _MEANINGS).known
    if known:
        files.save(known.only(set(vocabulary.texts)), new_folder / _CARRIED)


def request_encoding(db: Connection, cohort_id: int) -> None:
    """Ask a worker to encode a cohort's terms, if the knowledge is installed."""
    if knowledge_folder().is_dir() and cohorts.get_cohort(db, cohort_id):
        jobs.enqueue(db, ENCODE, cohort_id, cohort_id, "long", Priority.BULK)


def request_installation(workspace: Workspace) -> None:
    """Ask a worker to fetch and install the knowledge."""
    with workspace.write() as db:
        jobs.enqueue(db, INSTALL, 0, None, "long")


def install_for_workspace(workspace: Workspace, _: int, progress: Progress) -> None:
    """Install the knowledge, and put it to use in every cohort."""
    install(progress=progress)
    with workspace.write() as db:
        for cohort in cohorts.list_cohorts(db):
            request_encoding(db, cohort.id)


def _carried(folder: Path) -> KnownTexts | None:
    try:
        return files.load(KnownTexts, folder / _CARRIED)
    except files.DamagedError:
        return None
