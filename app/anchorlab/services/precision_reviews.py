"""The quick review of an anchor's random patients."""

from collections.abc import Collection

from anchorlab.core.arrays import Ints
from anchorlab.core.checkup import patients_of
from anchorlab.core.definition import Anchor, Definition
from anchorlab.core.errors import NotFoundError
from anchorlab.core.precision import Precision, anchor_key, precision_of, random_order
from anchorlab.services.anchors import anchoring_of
from anchorlab.services.review import Dealt, answers_in, deal
from anchorlab.services.workbench import Bench


def anchor_with_key(definition: Definition, key: str) -> Anchor:
    for anchor in definition.anchors:
        if anchor_key(anchor) == key and not anchor.veto:
            return anchor
    raise NotFoundError("This anchor is no longer in the phenotype. Open the check-up again to see the current ones.")


def measure_precision(bench: Bench, anchor: Anchor) -> Precision:
    """Labels that were given anywhere else play no part, because those patients were not chosen by chance."""
    answers = answers_in(bench.workspace, bench.phenotype.id, anchor_key(anchor))
    first = _sample(bench, anchor)[: len(answers)].tolist() if answers else []
    return precision_of([answers.get(bench.index.ids_of(row), "") for row in first])


def next_of_sample(bench: Bench, anchor: Anchor, size: int, reviewer: str, holding: Collection[int]) -> Dealt | None:
    """Patients who have a label already are asked about too: passing them over would spoil the sample."""
    answers = answers_in(bench.workspace, bench.phenotype.id, anchor_key(anchor))
    left = [
        (row, anchor.text) for row in _sample(bench, anchor)[:size].tolist() if bench.index.ids_of(row) not in answers
    ]
    return deal(bench, anchor_key(anchor), reviewer, holding, lambda _: left, exclusive=False)


def _sample(bench: Bench, anchor: Anchor) -> Ints:
    definition = bench.phenotype.definition
    anchoring = anchoring_of(bench.workspace, bench.cohort, definition)
    return random_order(bench.index, anchor, patients_of(anchoring, definition.place_of(anchor.text)))
