"""What a scorer cannot see in new records. A score that is low for such a reason says nothing of the patient."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from anchorlab.core.anchors.anchoring import anchor_patients
from anchorlab.core.anchors.definition import Scope, Window
from anchorlab.core.anchors.scope import positions_in_scope, time_zero
from anchorlab.core.arrays import Bools, Ints
from anchorlab.core.features.as_of import without_sources
from anchorlab.core.index.index import Index
from anchorlab.core.scoring.hierarchy import unplaced_codes
from anchorlab.core.scoring.scorer import Scorer

_MOST_NAMED = 10


def input_warnings(scorer: Scorer, index: Index) -> dict[str, Bools]:
    """What the scorer could not read in an index, each as a sentence with the rows that it holds for."""
    definition = scorer.definition
    scopes = [definition.learn_from.scope, *(anchor.scope for anchor in definition.anchors if not anchor.evaluate_only)]
    if scorer.cluster_rule:
        scopes.append(scorer.cluster_rule.scope)
    windows = dict.fromkeys(filter(None, [*definition.windows, *(scope.window for scope in scopes)]))
    ignored = scorer.unmet_sources(index)
    timed = without_sources(index, [*ignored, *definition.learn_from.training_only]) if windows else index
    warnings: dict[str, Bools] = {}
    for sentence, rows in (
        *(warning for window in windows for warning in _untimed(timed, window)),
        *(warning for scope in dict.fromkeys(scopes) for warning in _out_of_scope(index, scope)),
        *_unmet(index, ignored),
        *_unplaced(scorer, index),
        *_below_strictest(scorer, index),
    ):
        if rows.any():
            warnings[sentence] = warnings.get(sentence, False) | rows
    return warnings


def _untimed(index: Index, window: Window) -> Iterator[tuple[str, Bools]]:
    lacking, notes, events = np.isnat(time_zero(index, window.zero)), index.notes, index.events
    if not window.keep_without_zero:
        zero = f"“{window.zero}” with a time such as 2024-01-31T14:30" if window.zero else "a dated note or event"
        yield f"There is no time zero, so nothing that the model times from it was read. It needs {zero}.", lacking
    if not window.keep_undated:
        recorded = slice(events.event_count)
        undated = np.concatenate(
            [notes.row[np.isnat(notes.time)], events.row[recorded][np.isnat(events.time[recorded])]]
        )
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
    events = index.events
    codes = np.repeat(np.isin(events.sources, ignored), np.diff(events.source_start))
    names = ", ".join(ignored if len(ignored) <= _MOST_NAMED else [*ignored[:_MOST_NAMED], "…"])
    rows = _having(index, events.row[codes[events.code]])
    yield f"Sources and attributes that the model's own cohort lacked were ignored: {names}.", rows


def _unplaced(scorer: Scorer, index: Index) -> Iterator[tuple[str, Bools]]:
    events = index.events
    for source in scorer.known_codes:
        sentence = (
            f"The model cannot tell whether “{source}” codes that were rare in its own cohort lie under its anchors "
            "or terms. Give the code hierarchy, such as OMOP's CONCEPT_ANCESTOR, with the records."
        )
        yield sentence, _having(index, events.row[unplaced_codes(scorer, events, source)[events.code]])


def _below_strictest(scorer: Scorer, index: Index) -> Iterator[tuple[str, Bools]]:
    """Those who might have met a threshold by cluster, which this scorer cannot apply."""
    if scorer.lacks_clusters:
        anchoring = anchor_patients(index, scorer.definition)
        yield scorer.cluster_thresholds, _having(index, anchoring.rows[~anchoring.met])


def _having(index: Index, rows: Ints) -> Bools:
    return np.bincount(rows, minlength=index.size) > 0
