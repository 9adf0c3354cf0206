"""Fit the term judge: curves of each signal, most of them bound to rise or to fall."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit

from anchorlab.core.arrays import Floats
from anchorlab.core.models.two_view.parameters import Curves, Judge, join_sums, sides
from benchmarks.fitting.examples import Example

_RISING = {
    *(
        "context",
        "context_among_best",
        "form_of_leader",
        "spelling",
        "abbreviation",
        "all_words_match",
        "no_other_word",
        "in_brackets",
    ),
    *("own_weight", "company", "company_evidence"),
    *("meaning", "synonym", "kind", "margin", "same_concept", "in_definition", "defined_by_anchor"),
}
_FALLING = {
    *("listed", "contradiction", "anchor_denied", "other_finding"),
    *("rejected_names", "rejected_patients", "rejected_spelling", "rejected_meaning"),  # so a no raises nothing
}
_SUMS, _PIECES = 7, 3
_L2_FIRST, _L2_OTHERS = 8.0, 3.0
_STEPS = 90
_USUAL_PRECISION = 0.8


def fit_judge(examples: Sequence[Example]) -> Judge:
    """Minimise the log loss of each term's share of cases."""
    signals, shares, weights = _term_table(examples)
    knots = {name: _knots(signals[name].to_numpy(), weights * (shares + 0.05)) for name in signals}
    ramps = np.column_stack(
        [np.clip((signals[name] - low) / (high - low), 0, 1) for name in knots for low, high in pairwise(knots[name])]
    ).astype(np.float32)
    means = np.average(ramps, axis=0, weights=weights * (shares + 0.05)).astype(np.float32)
    ramps -= means
    width, side = ramps.shape[1], sides(_SUMS).astype(np.float32)
    penalties = np.concatenate([np.full(width, _L2_FIRST), np.full(width * (_SUMS - 1), _L2_OTHERS), np.zeros(_SUMS)])

    def loss(point: Floats) -> tuple[float, Floats]:
        rises, intercepts = point[:-_SUMS].reshape(_SUMS, width).astype(np.float32), point[-_SUMS:].astype(np.float32)
        sums = rises @ ramps.T + intercepts[:, None]
        log_odds = join_sums(sums)
        slopes = (
            np.vstack([np.ones(len(shares), np.float32), expit(side * sums[1:])]) * weights * (expit(log_odds) - shares)
        )
        value = np.sum(weights * (np.logaddexp(0, log_odds) - shares * log_odds), dtype=float)
        return value + penalties @ point**2 / 2, np.append(slopes @ ramps, slopes.sum(axis=1)) + penalties * point

    bounds = [
        (0 if name in _RISING else None, 0 if name in _FALLING else None) for name in knots for _ in knots[name][1:]
    ]
    start = np.concatenate(
        [np.zeros(width), np.random.default_rng(0).normal(0, 0.15, width * (_SUMS - 1)), np.zeros(_SUMS)]
    )
    point = minimize(
        loss,
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=bounds * _SUMS + [(None, None)] * _SUMS,
        options={"maxiter": _STEPS},
    ).x
    rises = point[:-_SUMS].reshape(_SUMS, width)
    by_signal = np.split(rises, np.cumsum([len(each) - 1 for each in knots.values()])[:-1], axis=1)
    return Judge(
        intercepts=(point[-_SUMS:] - rises @ means).round(3).tolist(),
        signals={
            name: Curves(
                knots=knots[name], effects=(np.pad(part.cumsum(axis=1), [(0, 0), (1, 0)]).round(3) + 0.0).tolist()
            )
            for name, part in zip(knots, by_signal, strict=True)
        },
    )


def term_weights(example: Example) -> Floats:
    """How much each candidate counts: more if it has many patients for a list of this size, but not in proportion."""
    scale = max(example.positives, 20)
    return example.weight * (np.minimum(example.holders, 8 * scale) / scale) ** 0.6


def _term_table(examples: Sequence[Example]) -> tuple[pd.DataFrame, Floats, Floats]:
    """A weighted sample of all the candidates.

    A synonym is only as precise as the anchor, and nothing that the judge sees tells how precise that is. So shares
    are scaled to an anchor of the usual precision, and a task whose anchor is mostly wrong counts less.
    """
    shares = np.concatenate(
        [
            example.cases / np.maximum(example.holders, 1) * _USUAL_PRECISION / max(example.precision, 0.4)
            for example in examples
        ]
    ).clip(max=1)
    weights = np.concatenate([term_weights(example) * min(example.precision / 0.6, 1) for example in examples])
    chance = np.clip(weights * (0.4 + 4 * shares), 0.02, 1) * (weights > 0)
    kept = np.random.default_rng(0).random(len(chance)) < chance
    signals = pd.concat([example.signals for example in examples], ignore_index=True)[kept]
    return signals, shares[kept].astype(np.float32), (weights[kept] / chance[kept]).astype(np.float32)


def _knots(values: Floats, weights: Floats) -> list[float]:
    """Weighted quantiles, leaving out the lowest value where most terms have it, as most have no abbreviation."""
    lowest, highest = np.quantile(values, [0.005, 0.995], weights=weights, method="inverted_cdf")
    above = values > lowest
    if not above.any():
        return [float(lowest), float(lowest) + 1]
    inner = np.quantile(values[above], np.arange(1, _PIECES) / _PIECES, weights=weights[above], method="inverted_cdf")
    knots = np.unique(np.array([lowest, *inner, max(highest, inner[-1])], float).round(3)).tolist()
    return knots if len(knots) > 1 else [knots[0], knots[0] + 1]
