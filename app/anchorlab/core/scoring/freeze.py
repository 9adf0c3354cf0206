"""Make a scorer from a fitted model, keeping nothing of the cohort that could point to a patient."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from anchorlab.core.anchors.cluster_thresholds import untied
from anchorlab.core.anchors.definition import Definition
from anchorlab.core.explore.cluster_rule import ClusterRule
from anchorlab.core.index.codes import named_codes
from anchorlab.core.index.events import key_of
from anchorlab.core.index.index import Index
from anchorlab.core.index.measures import Measure
from anchorlab.core.index.query import Range
from anchorlab.core.models.linear import Model
from anchorlab.core.ranking.cutoff import suggested_boundary
from anchorlab.core.ranking.order import Boundary, Tier
from anchorlab.core.scoring.hierarchy import is_common, with_links_of, without_rare_codes
from anchorlab.core.scoring.scorer import NO_CLUSTER_THRESHOLDS, Origin, Scorer


def freeze(
    origin: Origin,
    index: Index,
    definition: Definition,
    model: Model | None,
    cue_lists: Mapping[str, str],
    boundary: Boundary | None = None,
    cluster_rule: ClusterRule | None = None,
) -> Scorer:
    """The scorer of a model that was fitted to this index. With no boundary, it selects the suggested list.

    `cluster_rule` is that of the definition's clustering. Without it, each anchor's strictest threshold holds.
    """
    boundary = boundary or suggested_boundary(model)
    strictest = replace(definition, anchors=tuple(map(untied, definition.anchors)), clustering=None)
    scorer = Scorer(
        origin=origin,
        cluster_thresholds=_cluster_thresholds(definition, cluster_rule),
        cutoff=min(boundary.strength or 0, 1) if boundary.tier == Tier.UNANCHORED else 1,
        boundary=boundary,
        definition=definition if cluster_rule else strictest,
        unit=index.unit,
        languages=index.languages,
        cue_lists=dict(cue_lists),
        hierarchy=[],
        known_codes={},
        form_headings=index.form_headings,
        zero_attributes=[],
        sources=index.events.sources,
        measures={},
        model=model,
        cluster_rule=cluster_rule,
        withholds_attributes=definition.learn_from.as_of is not None,
    )
    scorer = replace(scorer, zero_attributes=sorted(set(map(key_of, scorer.time_zeros)) & set(index.events.attributes)))
    scorer = replace(scorer, measures=_measures(scorer, index))
    return without_rare_codes(with_links_of(scorer, index), index)


def _measures(scorer: Scorer, index: Index) -> dict[str, Measure]:
    """The units of the tests and attributes that the scorer compares with a range. A rare test's would be telling."""
    events, patterns = index.events, [*scorer.named_patterns, *(scorer.model.patterns if scorer.model else ())]
    ranges = [pattern for pattern in patterns if isinstance(pattern, Range)]
    if not ranges or not events.measures:
        return {}
    compared = np.zeros(len(events.keys), bool)
    for code in {pattern.code for pattern in ranges if pattern.code}:
        compared |= named_codes(events, code)
    compared &= is_common(index, [pattern.source for pattern in ranges])
    for attribute in {pattern.source for pattern in ranges if not pattern.code}:
        compared[events.codes_of(attribute)] = True
    return events.measures_of(np.flatnonzero(compared).tolist())


def _cluster_thresholds(definition: Definition, rule: ClusterRule | None) -> str:
    tied = [anchor for anchor in definition.anchors if anchor.certainty.by_cluster]
    if not tied:
        return NO_CLUSTER_THRESHOLDS
    if rule:
        return "Thresholds by cluster apply as they do on the list."
    strictest = ", ".join(f"{untied(anchor).certainty.threshold} for “{anchor}”" for anchor in tied)
    return (
        "Thresholds by cluster refer to a map that is missing, too small or from an older Anchorlab, so they fall back "
        f"to the strictest: {strictest}. To have them applied, set them on a new map."
    )
