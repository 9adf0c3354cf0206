"""Cut a fitted model loose from its cohort."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from anchorlab.core.arrays import Bools
from anchorlab.core.codes import named_codes
from anchorlab.core.definition import Definition
from anchorlab.core.explore.thresholds import untied
from anchorlab.core.facts import key_of
from anchorlab.core.index import Index
from anchorlab.core.learning.hiding import find_hidden
from anchorlab.core.learning.model import Model
from anchorlab.core.learning.structured import codes_named
from anchorlab.core.patterns import Code, Words, parse
from anchorlab.core.scoring.scorer import Origin, Scorer
from anchorlab.core.validation.cutoff import SUGGESTED_SCORE


def freeze(
    origin: Origin,
    index: Index,
    definition: Definition,
    model: Model | None,
    hierarchy: Iterable[tuple[str, str, str]],
    cue_lists: Mapping[str, str],
    cutoff: float = SUGGESTED_SCORE,
) -> Scorer:
    """`hierarchy` is the site's table of source, code and parent, of which only the links that matter are kept."""
    facts, model = index.facts, model and _weighted_only(model)
    zeros = definition.time_zeros
    attributes = {zero for zero in zeros if key_of(zero) in facts.attributes}
    codes = np.flatnonzero(_needed_codes(index, definition, model, zeros - attributes)).tolist()
    needed = {(facts.source_of(code), facts.keys[code]) for code in codes}
    links = {(key_of(source), key_of(code), key_of(parent)) for source, code, parent in hierarchy}
    return Scorer(
        origin=origin,
        cluster_thresholds=_cluster_thresholds(definition),
        cutoff=cutoff,
        definition=replace(definition, anchors=tuple(map(untied, definition.anchors)), clustering=None),
        unit=index.unit,
        languages=index.languages,
        cue_lists=dict(cue_lists),
        hierarchy=sorted(link for link in links if {link[:2], link[::2]} <= needed),
        form_headings=index.form_headings,
        zero_attributes=sorted(set(map(key_of, attributes))),
        sources=facts.sources,
        model=model,
    )


def _weighted_only(model: Model) -> Model:
    by_term = {name: value for name, value in vars(model).items() if isinstance(value, np.ndarray)}
    kept = np.any([weights != 0 for weights in by_term.values()], axis=0)
    arrays: dict[str, Any] = {name: weights[kept] for name, weights in by_term.items()}
    return replace(model, names=list(compress(model.names, kept)), written=int(kept[: model.written].sum()), **arrays)


def _needed_codes(index: Index, definition: Definition, model: Model | None, zeros: Iterable[str]) -> Bools:
    """[code] under a term, an anchor or a time zero, or hidden from the model because it is above an anchor."""
    needed = find_hidden(index, definition).codes
    if model:
        needed[codes_named(index.facts, model.patterns).indices] = True
    for pattern in (pattern for zero in zeros for pattern in parse(zero) if not isinstance(pattern, Words)):
        if code := pattern if isinstance(pattern, Code) else pattern.code:
            needed |= named_codes(index.facts, code)
    return needed


def _cluster_thresholds(definition: Definition) -> str:
    tied = [anchor for anchor in definition.anchors if anchor.certainty.by_cluster]
    if not tied:
        return "No anchor has thresholds by cluster."
    strictest = ", ".join(f"{untied(anchor).certainty.threshold} for “{anchor}”" for anchor in tied)
    return f"Thresholds by cluster need the cohort's map, so they fall back to the strictest: {strictest}."
