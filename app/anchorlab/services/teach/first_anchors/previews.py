"""Show what an anchor would find, before it is added."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from anchorlab.core.anchors.anchoring import anchor_patients
from anchorlab.core.anchors.definition import Anchor, Definition, Period
from anchorlab.core.arrays import Bools
from anchorlab.core.index.icd import is_diagnosis_source
from anchorlab.core.index.index import Index
from anchorlab.core.index.query import Code, Range, Words
from anchorlab.core.index.search import find
from anchorlab.core.ranking.highlights import Segment
from anchorlab.core.sharing.local_synonyms import title_of
from anchorlab.services.phenotypes.labels import rows_of
from anchorlab.services.teach.questions import held_back
from anchorlab.services.workbench.snippets import examples_of
from anchorlab.services.workbench.state import WorkbenchState

_EXAMPLES = 2


@dataclass(frozen=True)
class Preview:
    """How many patients an anchor finds, and what their records say."""

    patients: int
    examples: list[list[Segment]]


def previews_of(state: WorkbenchState, anchors: Sequence[Anchor], period: Period, user: str) -> list[Preview]:
    """Each anchor's patients and passages. Nobody is quoted whom the user may yet have to review blind."""
    definition = replace(state.phenotype.definition, period=period)
    state = replace(state, phenotype=replace(state.phenotype, definition=definition), fit=None)
    blind, previews = rows_of(state.index, held_back(state, user)), []
    for anchor in anchors:
        rows = rows_found(state.index, definition, anchor)
        if isinstance(pattern := anchor.patterns[0], Words):
            passages = examples_of(state, anchor, np.append(blind[blind >= 0], np.flatnonzero(~rows)))
        else:
            passages = [[Segment(name)] for name in _commonest_codes(state.index, pattern)]
        distinct = {"".join(segment.text for segment in passage).casefold(): passage for passage in passages}
        previews.append(Preview(int(rows.sum()), list(distinct.values())[:_EXAMPLES]))
    return previews


def rows_found(index: Index, definition: Definition, anchor: Anchor) -> Bools:
    """Whom this anchor finds by itself, with the definition's settings. Shape: [row]."""
    return anchor_patients(index, replace(definition, anchors=(anchor,))).anchored


def _commonest_codes(index: Index, pattern: Code | Range) -> list[str]:
    """The names of the codes that a pattern takes in, commonest first, unless its own title says it all."""
    codes, uses = np.unique(index.events.code[find(index, pattern)], return_counts=True)
    is_group = len(codes) > 1 or (is_diagnosis_source(pattern.source) and not title_of(pattern))
    commonest = codes[np.argsort(-uses, kind="stable")].tolist() if is_group else []
    return [index.events.descriptions[code] or index.events.codes[code] for code in commonest]
