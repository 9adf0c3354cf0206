"""A stand-in for a reviewed sample, which is the same whatever the value of each small count.

All that is published is computed from it, so no combination of figures can tell those values apart. A block is one of
the four kinds of patient: selected or not, and anchored or not. A sample without a small count is its own stand-in.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from anchorlab.core.arrays import Bools, Ints
from anchorlab.core.validation.masking import SMALLEST_SHOWN, is_small
from anchorlab.core.validation.sampling import STRATA, Answers, allocate, count_strata, stratify

BLOCKS = (*STRATA[:3], "Not selected, not anchored")
BLOCK = np.minimum(np.arange(len(STRATA)), len(BLOCKS) - 1)  # [stratum]
_LARGEST_HIDDEN = SMALLEST_SHOWN - 1


@dataclass(frozen=True)
class Blur:
    """A block in which up to `most` patients have the verdict `rare`. In the stand-in's answers, none has."""

    block: int
    rare: bool
    most: float


@dataclass(frozen=True, eq=False)
class StandIn:
    answers: Answers
    source: Ints  # [answer] the real answer that lends it a rank, a score and groups; -1 in a small block
    blurs: tuple[Blur, ...]
    rounded: bool  # its strata or their numbers of answers are not the real ones, so no figure from it is as measured

    @property
    def blurred(self) -> Bools:
        """[answer]"""
        return np.isin(BLOCK[self.answers.stratum], [blur.block for blur in self.blurs])

    def extremes(self) -> Iterator[Answers]:
        """With none or the most of each blur's rare verdict, in every combination."""
        for chosen in product((False, True), repeat=len(self.blurs)):
            case = self.answers.case.copy()
            for blur, on in zip(self.blurs, chosen, strict=True):
                case[self._rare_ones(blur)] ^= on
            yield replace(self.answers, case=case)

    def among(self, kept: Bools, sizes: Ints) -> "StandIn":
        return replace(self, answers=self.answers.among(kept, sizes), source=self.source[kept])

    def resized(self) -> Iterator["StandIn"]:
        """Itself, and with each small block given up to the other on its side: its real size lies between the two."""
        small = np.unique(BLOCK[self.answers.stratum[self.source < 0]]).tolist()
        for gone in product(*([-1, *(block for block in small if block // 2 == side)] for side in (0, 1))):
            sizes, blocks = self.answers.sizes.astype(float), block_sizes(self.answers.sizes)
            for block in set(gone) - {-1}:
                sizes[block ^ 1 == BLOCK] *= 1 + blocks[block] / max(blocks[block ^ 1], 1)
                sizes[block == BLOCK] = 0
            left = self.among(~np.isin(BLOCK[self.answers.stratum], gone), np.rint(sizes).astype(int))
            yield replace(left, blurs=tuple(blur for blur in self.blurs if blur.block not in gone))

    def _rare_ones(self, blur: Blur) -> Ints:
        """Enough answers to stand for the most. Heavy ones give the widest interval, if they can be a small count."""
        weights = self.answers.weights
        own = np.flatnonzero(BLOCK[self.answers.stratum] == blur.block)
        own = own[np.argsort(np.where(weights < SMALLEST_SHOWN, -weights, weights)[own], kind="stable")]
        return own[np.cumsum(weights[own]) - weights[own] < blur.most]


def block_sizes(sizes: Ints) -> Ints:
    return np.bincount(BLOCK, sizes).astype(int)


def masked_blocks(sizes: Ints) -> Bools:
    """[block] its size is masked: it is small, or it makes up a side of the cut-off with one that is."""
    sides = block_sizes(sizes).reshape(2, 2)
    return np.asarray(
        np.repeat([is_small(side.min()) or is_small(side.sum()) for side in sides], 2) & (sides.ravel() > 0)
    )


def stand_in_for(real: Answers, sizes: Ints, drawn: Ints) -> StandIn | None:
    """`sizes` and `drawn` are by stratum. None if too few were read, or a side of the cut-off is itself small."""
    sides, decided = block_sizes(sizes).reshape(2, 2), len(real.case)
    if decided < SMALLEST_SHOWN or any(map(is_small, sides.sum(axis=1))):
        return None
    blocks, top = np.concatenate([_split(*side) for side in sides]), int(sides[0].sum())
    shown = count_strata(stratify(np.repeat([True, False, True, False], blocks), top))
    read = _read(real, drawn, allocate(shown, int(drawn.sum())) if masked_blocks(sizes).any() else drawn)
    unknown = (blocks < SMALLEST_SHOWN) | masked_blocks(sizes) & (sides.sum(axis=1).repeat(2) < 2 * SMALLEST_SHOWN)
    read = np.where(unknown[BLOCK], shown, np.minimum(np.maximum(read, 1), shown))
    stratum = np.repeat(np.arange(len(STRATA)), read)
    case, source, blurs = np.zeros(len(stratum), bool), np.full(len(stratum), -1), []
    for block in np.flatnonzero(blocks).tolist():
        if unknown[block]:
            blurs.append(Blur(block, True, np.inf))
            continue
        strata = np.flatnonzero((block == BLOCK) & (shown > 0))
        pools = [_pool(real, each) for each in strata.tolist()]
        if not all(map(len, pools)):
            return None
        own = BLOCK[stratum] == block
        case[own] = np.concatenate(list(map(_verdicts, (real.case[pool] for pool in pools), read[strata])))
        cases = round(float((shown[stratum] / read[stratum])[own & case].sum()), 6)
        if blur := _blur(block, blocks[block], cases, real.case[np.concatenate(pools)]):
            blurs.append(blur)
            case[own] = not blur.rare
        for each, pool in zip(strata, pools, strict=True):
            for kind in (False, True):
                slots = np.flatnonzero((stratum == each) & (case == kind))
                source[slots] = _evenly(pool if blur else pool[real.case[pool] == kind], len(slots))
    # Doubled, so that a small block fits in at the top or at the cut-off.
    rank = np.where(source < 0, (2 * top + 1) * (stratum > 0), 2 * real.rank[source])
    rounded = masked_blocks(sizes).any() or is_small(drawn.sum() - decided) or (real.sizes != sizes).any()
    return StandIn(Answers(shown, stratum, rank, case), source, tuple(blurs), bool(rounded))


def _split(anchored: int, others: int) -> tuple[int, int]:
    """A side of the cut-off, with 10 for a small block. Up to 21, even which of the two is small would say too much."""
    side = anchored + others
    if not is_small(min(anchored, others)):
        return anchored, others
    if side < 2 * SMALLEST_SHOWN:
        return side // 2, side - side // 2
    return (_LARGEST_HIDDEN, side - _LARGEST_HIDDEN) if anchored < others else (side - _LARGEST_HIDDEN, _LARGEST_HIDDEN)


def _read(real: Answers, drawn: Ints, as_if_drawn: Ints) -> Ints:
    """[stratum] its yeses and noes. If a small count have neither, it is as if 10 had, spread over all strata."""
    size = drawn.sum()
    share = 1 - _LARGEST_HIDDEN / size if is_small(size - len(real.case)) else real.counts / np.maximum(drawn, 1)
    return np.asarray(np.rint(as_if_drawn * share), int)


def _pool(real: Answers, stratum: int) -> Ints:
    """Its real answers, in rank order. A band that is empty, or a handful who cannot be judged, takes its block's."""
    own = np.flatnonzero(real.stratum == stratum if real.sizes[stratum] else BLOCK[real.stratum] == BLOCK[stratum])
    return own[np.argsort(real.rank[own])]


def _verdicts(case: Bools, count: int) -> Bools:
    """So many verdicts, with the nearest share of cases."""
    return np.arange(count) < round(count * float(case.mean()))


def _evenly(pool: Ints, count: int) -> Ints:
    return pool.take((2 * np.arange(count) + 1) * len(pool) // max(2 * count, 1))


def _blur(block: int, size: int, cases: float, real: Bools) -> Blur | None:
    """`cases` is the estimate for the whole block. A verdict that nobody really has is no small count."""
    few_cases, few_others = cases < SMALLEST_SHOWN and real.any(), size - cases < SMALLEST_SHOWN and not real.all()
    if not (few_cases or few_others):
        return None
    if size < 2 * SMALLEST_SHOWN or (few_cases and few_others):
        return Blur(block, True, np.inf)
    return Blur(block, bool(few_cases), _LARGEST_HIDDEN)
