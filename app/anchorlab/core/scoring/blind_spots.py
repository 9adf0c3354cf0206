"""What a scorer cannot see in new records. A score that is low for such a reason says nothing of the patient."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from anchorlab.core.arrays import Bools, Ints
from anchorlab.core.definition import Scope, Window
from anchorlab.core.index import Index
from anchorlab.core.scope import positions_in_scope
from anchorlab.core.scoring.scorer import Scorer
from anchorlab.core.scoring.sight import without_sources
from anchorlab.core.windows import time_zero

_MOST_NAMED = 10


def blind_spots(scorer: Scorer, index: Index) -> dict[str, Bools]:
    """Each as a sentence, with the rows that it holds for. `index` is the one that was scored."""
    definition = scorer.definition
    scopes = [definition.learn_from.scope, *(anchor.scope for anchor in definition.anchors if not anchor.evaluate_only)]
    windows = dict.fromkeys(filter(None, [*definition.windows, *(scope.window for scope in scopes)]))
    ignored = scorer.unmet_sources(index)
    timed = without_sources(index, [*ignored, *definition.learn_from.training_only]) if windows else index
    found: dict[str, Bools] = {}
    for sentence, rows in (
        *(spot for window in windows for spot in _untimed(timed, window)),
        *(spot for scope in dict.fromkeys(scopes) for spot in _out_of_scope(index, scope)),
        *_unmet(index, ignored),
    ):
        if rows.any():
            found[sentence] = found.get(sentence, False) | rows
    return found


def _untimed(index: Index, window: Window) -> Iterator[tuple[str, Bools]]:
    lacking, notes, facts = np.isnat(time_zero(index, window.zero)), index.notes, index.facts
    if not window.keep_without_zero:
        zero = f"“{window.zero}” with a time such as 2024-01-31T14:30" if window.zero else "a dated note or event"
        yield f"There is no time zero, so nothing that the model times from it was read. It needs {zero}.", lacking
    if not window.keep_undated:
        events = slice(facts.event_count)
        undated = np.concatenate([notes.row[np.isnat(notes.time)], facts.row[events][np.isnat(facts.time[events])]])
        yield "Notes or events that have no time were not read.", _having(index, undated) & ~lacking


def _out_of_scope(index: Index, scope: Scope) -> Iterator[tuple[str, Bools]]:
    named = {"type": "” or “".join(scope.note_types), "section": "” or “".join(scope.sections)}
    if wanted := " and ".join(f"the {kind} “{names}”" for kind, names in named.items() if names):
        starts = index.sections.start
        seen = starts[positions_in_scope(index, starts, replace(scope, window=None), None)]
        rows = _having(index, index.notes.row) & ~_having(index, index.notes.row[index.note_of(seen)])
        yield f"No note has {wanted}, which is where the model or an anchor looks.", rows


def _unmet(index: Index, ignored: list[str]) -> Iterator[tuple[str, Bools]]:
    if not ignored:
        return
    facts = index.facts
    codes = np.repeat(np.isin(facts.sources, ignored), np.diff(facts.source_start))
    names = ", ".join(ignored[:_MOST_NAMED]) + ", …" * (len(ignored) > _MOST_NAMED)
    rows = _having(index, facts.row[codes[facts.code]])
    yield f"Sources and attributes that the model's own cohort lacked were ignored: {names}.", rows


def _having(index: Index, rows: Ints) -> Bools:
    return np.bincount(rows, minlength=index.size) > 0
