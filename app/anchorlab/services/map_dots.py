"""Which patients are drawn on a map."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from anchorlab.core.arrays import Bools, Ints
from anchorlab.core.explore.placement import Placement
from anchorlab.core.explore.tree import NO_CLUSTER
from anchorlab.services.clusterings import Clustering
from anchorlab.services.labels import label_signs, labels_of
from anchorlab.services.patient_records import patient_key
from anchorlab.services.workbench import Bench

FEWEST_DRAWN = 300  # of a rare kind of patient, if there are so many


@dataclass(frozen=True)
class Dot:
    key: str
    id: str
    x: float
    y: float
    cluster: int
    score: float | None
    anchored: bool
    label: int  # 1 for yes, -1 for no
    count: int  # observations of the word on trial


def map_dots(bench: Bench, clustering: Clustering) -> list[Dot]:
    """The sample, and more of the anchored and the labelled where it holds few of them."""
    labels, placement = _labels(bench), clustering.placement
    rare = [labels > 0, labels < 0, *([bench.fit.anchoring.anchored] if bench.fit else [])]
    return _dots(bench, clustering, _drawn(placement, rare), np.zeros(bench.index.size, int))


def word_dots(bench: Bench, clustering: Clustering, counts: Ints) -> list[Dot]:
    """Those who have a word, with enough of the few who have it twice or three times."""
    drawn = _drawn(clustering.placement, [counts >= least for least in (3, 2, 1)])
    return _dots(bench, clustering, drawn & (counts > 0), counts)


def _drawn(placement: Placement, kinds: Iterable[Bools]) -> Bools:
    drawn = placement.sampled.copy()
    for kind in kinds:
        waiting = np.flatnonzero(kind & ~drawn & placement.members & (placement.twigs != NO_CLUSTER))
        wanted = max(0, FEWEST_DRAWN - np.count_nonzero(kind & drawn))
        drawn[np.random.default_rng(0).permutation(waiting)[:wanted]] = True
    return drawn


def _labels(bench: Bench) -> Ints:
    return label_signs(bench.index, labels_of(bench.workspace, bench.phenotype.id))


def _dots(bench: Bench, clustering: Clustering, drawn: Bools, counts: Ints) -> list[Dot]:
    fit, labels, positions = bench.fit, _labels(bench), clustering.placement.positions
    return [
        Dot(
            key=patient_key(bench.cohort, row),
            id=", stay ".join(filter(None, bench.index.ids_of(row))),
            x=round(float(positions[row, 0]), 3),
            y=round(float(positions[row, 1]), 3),
            cluster=int(clustering.clusters[row]),
            score=round(float(fit.ranking.score[row]), 3) if fit and not np.isnan(fit.ranking.score[row]) else None,
            anchored=bool(fit and fit.anchoring.anchored[row]),
            label=int(labels[row]),
            count=int(counts[row]),
        )
        for row in np.flatnonzero(drawn).tolist()
    ]
