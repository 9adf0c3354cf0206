"""The tokens of a long stream, in two bytes each instead of four."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from anchorlab.core.arrays import Bools, Ints

RARE = 2**16 - 1  # the code of every token that has none of its own
LONGEST_UNPACKED = 16_000_000  # tokens; a plain array is a little faster to read


@dataclass(frozen=True, eq=False)
class PackedTokens:
    """Is indexed like the array that it stands for. The commonest tokens have codes, and the others are listed."""

    codes: NDArray[np.uint16]  # [position]
    token_of: Ints  # [code]
    rare_at: Ints  # [rare mention] its position, ascending
    rare: Ints  # [rare mention] its token
    blank: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # each stretch read as token 0: start, then stop

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, positions: Any) -> Any:
        if not isinstance(positions, slice) and np.ndim(positions) == 0:
            return self[np.array([positions])][0]
        codes = self.codes[positions]
        tokens, is_rare = self.token_of.take(codes), codes == RARE
        if isinstance(positions, slice):
            start, stop, _ = positions.indices(len(self))
            tokens[is_rare] = self.rare[slice(*self._rare_before(np.array([start, stop])))]
            if len(self.blank):
                first, last = self.blank.searchsorted([start, max(start, stop)], side="right")
                lengths = np.diff(self.blank[first:last], prepend=start, append=max(start, stop))
                tokens[(np.arange(first, last + 1) % 2 == 1).repeat(lengths)] = 0
        else:
            tokens[is_rare] = self.rare[self._rare_before(positions[is_rare] % len(self))]
            if len(self.blank):
                tokens[self._is_blank(positions % len(self))] = 0
        return tokens

    def find(self, token: int, stretch: slice) -> Ints:
        """The positions in a stretch that hold a token. For a common one, nothing needs to be unpacked."""
        code = int(self.token_of[:RARE].searchsorted(np.int32(token)))
        if code == RARE or self.token_of[code] != token:
            return np.flatnonzero(self[stretch] == token) + int(stretch.start)
        found = np.flatnonzero(self.codes[stretch] == code) + int(stretch.start)
        return found[~self._is_blank(found)] if len(self.blank) else found

    def _rare_before(self, positions: Ints) -> Ints:
        return self.rare_at.searchsorted(positions.astype(self.rare_at.dtype))

    def _is_blank(self, positions: Ints) -> Bools:
        return np.asarray(self.blank.searchsorted(positions, side="right") % 2 == 1)


Tokens: TypeAlias = Ints | PackedTokens


class Packing:
    """The codes for a stream that has each token so many times."""

    def __init__(self, counts: Ints) -> None:
        common = np.sort(np.argsort(-counts, kind="stable")[:RARE])
        self.token_of = np.pad(common, (0, RARE + 1 - len(common)), constant_values=len(counts)).astype(np.int32)
        self._code_of = np.full(len(counts), RARE, np.uint16)
        self._code_of[common] = np.arange(len(common))

    def packed(self, tokens: Ints, offset: int) -> Sequence[Ints]:
        """The `codes`, `rare_at` and `rare` of the stretch that begins at `offset`."""
        codes = self._code_of.take(tokens)
        at = np.flatnonzero(codes == RARE)
        return codes, at + offset, tokens[at]
