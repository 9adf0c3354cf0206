"""Undo and redo a user's own steps. What anyone has changed since stays as it is."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

from sqlalchemy import Connection

from anchorlab.core.anchors.diff import merge
from anchorlab.core.errors import UserError
from anchorlab.core.prose import counted
from anchorlab.services.base.jobs import request_fit
from anchorlab.services.base.workspace import Workspace
from anchorlab.services.phenotypes.phenotypes import existing_phenotype, existing_revision
from anchorlab.services.phenotypes.steps import CUTOFF
from anchorlab.store import fits, labels, validation
from anchorlab.store import undo as store
from anchorlab.store.labels import Ids, Label, LabelEntry
from anchorlab.store.phenotypes import add_revision
from anchorlab.store.undo import Change, Kind, StoredStep


@dataclass(frozen=True)
class Outcome:
    """What came of an undo or a redo."""

    message: str
    summary: str = ""  # of the step, without a patient's id
    step: int | None = None  # its id, if anything was changed
    ids: Ids | None = None  # the patient whom it was about, if there was just one
    overtaken: bool = False  # some of it, or all, has been changed since, and was left alone


def undo(workspace: Workspace, phenotype_id: int, author: str, step: int = 0) -> Outcome:
    """Take back the author's step with this id, or else their last."""
    return _replay(workspace, phenotype_id, author, step, undoing=True)


def redo(workspace: Workspace, phenotype_id: int, author: str, step: int = 0) -> Outcome:
    """Make again the author's undone step with this id, or else the one that they undid last."""
    return _replay(workspace, phenotype_id, author, step, undoing=False)


def undo_revision(workspace: Workspace, phenotype_id: int, author: str, revision: int) -> Outcome:
    """Take back the author's step that saved this revision."""
    with workspace.read() as db:
        step = store.step_of_revision(db, phenotype_id, revision)
    return undo(workspace, phenotype_id, author, step) if step else _missing("undone")


@dataclass(frozen=True)
class _Replay:
    db: Connection
    phenotype_id: int
    step: StoredStep
    verb: str


def _replay(workspace: Workspace, phenotype_id: int, author: str, step_id: int, undoing: bool) -> Outcome:
    infinitive, past, participle = ("undo", "Undid", "undone") if undoing else ("redo", "Redid", "redone")
    with workspace.write() as db:
        existing_phenotype(db, phenotype_id, lock=True)
        having = {"author": author, "id": step_id} if step_id else {"author": author}
        step = store.last_step(db, phenotype_id, not undoing, None, **having)
        if step is None:
            return _missing(participle) if step_id else Outcome(f"There is nothing to {infinitive}.")
        changes = store.changes_of(db, step.id)
        if undoing:
            changes = [replace(change, before=change.after, after=change.before) for change in changes]
        cards = [change for change in changes if change.kind == "card"]
        replay, overtaken = _Replay(db, phenotype_id, step, past), 0
        for kind, apply in _BY_KIND.items():
            if of_kind := [change for change in changes if change.kind == kind]:
                overtaken += apply(replay, of_kind)

        patients = {change.ids for change in changes}
        ids = patients.pop() if len(patients) == 1 and changes[0].patient_id else None
        what = f"{step.summary} (patient {ids[0]})" if ids else step.summary
        if overtaken and overtaken == len(changes) - len(cards):
            store.delete_step(db, step.id)  # or it would stand in the way of the steps before it
            return Outcome(
                f"Not {participle}, because it has been changed since: {what}.", step.summary, None, ids, True
            )
        for card_id, verdict in (change.after for change in cards):
            labels.change_card(db, card_id, verdict=verdict, step_id=step.id)
        store.mark_step(db, phenotype_id, step.id, undone=undoing)
    kept = f" Kept {counted(overtaken, 'later change')}." if overtaken else ""
    return Outcome(f"{past}: {what}.{kept}", step.summary, step.id, ids, bool(overtaken))


def _missing(participle: str) -> Outcome:
    return Outcome(f"That is {participle} already, or was not your change.")


def _revision(replay: _Replay, changes: list[Change]) -> int:
    db, (change,) = replay.db, changes
    phenotype = existing_phenotype(db, replay.phenotype_id)
    before, after = (existing_revision(db, phenotype.id, number).definition for number in (change.before, change.after))
    try:
        definition = merge(before, after, phenotype.definition)
    except UserError:
        return 1
    if definition == phenotype.definition:
        return 1
    add_revision(db, phenotype.id, definition, f"{replay.verb}: {replay.step.summary}", replay.step.author)
    request_fit(db, replace(phenotype, definition=definition))
    return 0


def _cutoff(replay: _Replay, changes: list[Change]) -> int:
    (change,) = changes
    if fits.get_cutoff(replay.db, replay.phenotype_id) != CUTOFF.validate_python(change.before):
        return 1
    fits.put_cutoff(replay.db, replay.phenotype_id, CUTOFF.validate_python(change.after))
    return 0


def _labels(replay: _Replay, changes: list[Change]) -> int:
    """A label that comes back is its first author's again."""
    db, phenotype_id = replay.db, replay.phenotype_id
    log = list(labels.log_entries(db, phenotype_id))
    logged = {entry.id: entry for _, entry in log} | {0: LabelEntry(author=replay.step.author)}
    last, relabelled = dict(log), store.relabelled_since(db, phenotype_id, replay.step.id)
    unchanged = [
        change
        for change in changes
        if change.ids not in relabelled and _judgement(last[change.ids]) == _judgement(logged[change.before])
    ]
    restored = {change.ids: logged[change.after] for change in unchanged}
    for ids, entry in restored.items():
        for earlier in _to_restore_authors(last[ids], entry, replay.step.author):
            labels.add_entries(db, phenotype_id, {ids: earlier})
    labels.add_entries(db, phenotype_id, restored)
    if any(logged[change.before].label.verdict != logged[change.after].label.verdict for change in unchanged):
        request_fit(db, existing_phenotype(db, phenotype_id))
    return len(changes) - len(unchanged)


def _to_restore_authors(current: LabelEntry, restored: LabelEntry, user: str) -> list[LabelEntry]:
    """What must be logged before a restored entry, so that just those who had agreed with it then agree with it now."""
    agreeing = current.authors if current.label.verdict == restored.label.verdict else ()
    if {*agreeing, restored.author} == {*restored.authors, restored.author}:
        return []
    withdrawal = [LabelEntry(author=user)] if agreeing else []
    return withdrawal + [replace(restored, author=author) for author in restored.authors]


def _judgement(entry: LabelEntry) -> tuple[Label, str]:
    return entry.label, entry.author if entry.label.verdict else ""


def _evaluation_labels(replay: _Replay, changes: list[Change]) -> int:
    """All or none, since parts of two files would not be a gold standard."""
    db, phenotype_id = replay.db, replay.phenotype_id
    before = {change.ids: change.before for change in changes if change.before is not None}
    last = store.last_step(db, phenotype_id, undone=False, holding="evaluation")
    if (last and last.id > replay.step.id) or validation.gold_labels(db, phenotype_id) != before:
        return len(changes)
    after = {change.ids: change.after for change in changes if change.after is not None}
    validation.replace_gold_labels(db, phenotype_id, after)
    return 0


def _bookmarks(replay: _Replay, changes: list[Change]) -> int:
    for change in changes:
        labels.set_bookmark(replay.db, replay.phenotype_id, change.ids, change.after)
    return 0


def _dismissals(replay: _Replay, changes: list[Change]) -> int:
    for change in changes:
        labels.set_dismissal(replay.db, replay.phenotype_id, change.before or change.after, change.after is not None)
    return 0


# Each takes its changes from `before` to `after`, and gives the number that it left because they are no longer so.
_Apply: TypeAlias = Callable[[_Replay, list[Change]], int]
_BY_KIND: dict[Kind, _Apply] = {
    "revision": _revision,
    "cutoff": _cutoff,
    "label": _labels,
    "evaluation": _evaluation_labels,
    "bookmark": _bookmarks,
    "dismissal": _dismissals,
}
