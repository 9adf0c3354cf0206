"""Where each token of the vocabulary stands in the stream."""

from dataclasses import dataclass

import numpy as np

from anchorlab.core.arrays import Ints, grouped, starts_of
from anchorlab.core.index.long_arrays import by_key, counts_of, gathered, position_type, slices_of
from anchorlab.core.text.packed_tokens import PackedTokens, Tokens
from anchorlab.core.text.token_stream import TokenStream, spread

# In a long stream, a token that is this common, such as "the" or a comma, is not listed. Those few make up two fifths
# of a text, and are so close together that reading the whole stream costs little more than visiting each of them.
UNLISTED_SHARE = 1 / 400
ALL_LISTED = 2_000_000  # tokens


@dataclass(frozen=True, eq=False)
class Postings:
    """How often each token occurs, and the positions of all but the commonest."""

    start: Ints  # [vocabulary + 1] how many mentions the tokens before it have
    listed_start: Ints  # [vocabulary + 1] where its positions begin
    listed: Ints  # ascending within each token

    def positions(self, stream: TokenStream, ids: Ints, start: int = 0, stop: int | None = None) -> Ints:
        """The positions of these tokens, in no particular order; only those from `start` to `stop`."""
        ids, stop = np.asarray(ids, np.intp), len(stream.tokens) if stop is None else stop
        firsts, lasts, counts = (
            self.listed_start[ids],
            self.listed_start[ids + 1],
            self.start[ids + 1] - self.start[ids],
        )
        found = self.listed[slice(firsts[0], lasts[0]) if len(ids) == 1 else spread(firsts, lasts)[0]].astype(np.int64)
        if start or stop < len(stream.tokens):
            found = found[(found >= start) & (found < stop)]
        if (counts < lasts - firsts).any():  # some notes have been left blank
            found = found[np.isin(stream.tokens[found], ids)]
        if not (unlisted := ids[counts > lasts - firsts].tolist()):
            return found
        scanned = (_scan(stream.tokens, token, step) for step in slices_of(stop, start) for token in unlisted)
        return np.concatenate([found, *scanned])


def _scan(tokens: Tokens, token: int, step: slice) -> Ints:
    if isinstance(tokens, PackedTokens):
        return tokens.find(token, step)
    return np.flatnonzero(tokens[step] == token) + int(step.start)


def build_postings(stream: TokenStream, counts: Ints | None = None) -> Postings:
    """List the positions of a stream's tokens. `counts` is how often each occurs, if that is known."""
    tokens, dtype = stream.tokens, position_type(len(stream.tokens))
    if len(tokens) <= ALL_LISTED:
        start, listed = grouped(tokens[:], len(stream.vocabulary))
        return Postings(start, start, listed)
    counts = counts_of(tokens, len(stream.vocabulary)) if counts is None else counts
    is_listed = counts <= UNLISTED_SHARE * len(tokens)
    listed_start = starts_of(counts * is_listed)

    def read(step: slice) -> tuple[Ints, Ints]:
        at = np.flatnonzero(is_listed.take(some := tokens[step]))
        return some.take(at), (at + step.start).astype(dtype)

    (listed,) = gathered(by_key(read, list(slices_of(len(tokens))), listed_start, dtype), dtype)
    return Postings(starts_of(counts).astype(dtype), listed_start.astype(dtype), listed)
