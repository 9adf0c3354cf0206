"""Give every token of a stream its assertion status, and remember the cue behind each."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from anchorlab.core.arrays import Ints, run_firsts, run_of
from anchorlab.core.text.assertion.clauses import Clauses, Scopes, TokenKinds
from anchorlab.core.text.assertion.cue_matching import PhraseFinder
from anchorlab.core.text.assertion.cue_scopes import cue_scopes
from anchorlab.core.text.assertion.cues import Cues
from anchorlab.core.text.assertion.list_choice import language_evidence, note_languages
from anchorlab.core.text.assertion.roles import Reach
from anchorlab.core.text.assertion.section_status import SectionScopes
from anchorlab.core.text.assertion.status import Assertion
from anchorlab.core.text.assertion.wrapped_lines import Lines
from anchorlab.core.text.sections import Sections
from anchorlab.core.text.token_stream import TokenStream, spread, steps

# A token with several statuses shows the cue of the last, which says most about why it does not count.
_ORDER = (
    Assertion.UNCERTAIN,
    Assertion.RESOLVED,
    Assertion.HISTORICAL,
    Assertion.SOMEONE_ELSE,
    Assertion.HYPOTHETICAL,
    Assertion.NEGATED,
)
_SHOWN_STATUS = np.array(
    [next((status for status in reversed(_ORDER) if statuses & status), 0) for statuses in range(2 ** len(_ORDER))],
    np.uint8,
)
_MANY = 1_000  # positions
_CUE_LENGTHS = 256  # a cue is packed into one number, as its start times this plus its length


@dataclass(frozen=True, eq=False)
class Context:
    """The assertion status of every token, and the runs of tokens that owe theirs to the same cue."""

    statuses: NDArray[np.uint8]  # [position] an Assertion
    run_start: Ints  # [run] its first position
    cue_start: Ints  # [run]
    cue_length: Ints  # [run] 0 where the cue is no token, as a section column or a minus sign is not

    def cue_of(self, position: int) -> range | None:
        """The positions of the cue or heading that caused the status at this position, if there is one."""
        if not self.statuses[position]:
            return None
        run = int(np.searchsorted(self.run_start, self.run_start.dtype.type(position), side="right")) - 1
        start = int(self.cue_start[run])
        return range(start, start + int(self.cue_length[run])) or None

    def statuses_of(self, starts: Ints, length: int) -> NDArray[np.uint8]:
        """The statuses of the phrases of this length that begin at `starts`.

        A phrase has those of its first and last tokens, unless it holds the cue itself, as "fall risk" does.
        """
        statuses = np.array(self.statuses[starts])
        if length == 1:
            return statuses
        (marked,) = statuses.nonzero()
        cue_start, cue_stop = self._cues(starts[marked])
        holds_cue = marked[(cue_start > starts[marked]) & (cue_stop <= starts[marked] + length)]
        statuses[holds_cue] ^= _SHOWN_STATUS[statuses[holds_cue]]

        last_statuses = self.statuses.take(starts + length - 1, mode="clip")
        (marked,) = (last_statuses & ~statuses).nonzero()
        cue_start, cue_stop = self._cues(starts[marked] + length - 1)
        cue_is_outside = marked[(cue_stop <= starts[marked]) | (cue_start >= starts[marked] + length)]
        statuses[cue_is_outside] |= _SHOWN_STATUS[last_statuses[cue_is_outside]]
        return statuses

    def _cues(self, positions: Ints) -> tuple[Ints, Ints]:
        positions, near = positions.astype(self.run_start.dtype), self.run_start
        first = 0
        if len(positions) >= _MANY:  # they are then mostly those of a few notes, and a short search is a quick one
            first, last = run_of(near, np.array([positions.min(), positions.max()]))
            near = near[first : last + 1]
        runs = first + run_of(near, positions)
        start = self.cue_start[runs].astype(np.int64)
        return start, start + self.cue_length[runs]


def mark_context(stream: TokenStream, sections: Sections, cues: Cues) -> Context:
    """Find the status of every token. A note's statuses depend only on that note, its sections and the cues."""
    statuses = np.zeros(len(stream.tokens), np.uint8)
    runs = [np.zeros((3, 0), np.min_scalar_type(len(statuses)))]
    if any(cue_list.phrases or cue_list.sections for cue_list in cues.lists):
        finder, lines, kinds = PhraseFinder(stream, cues), Lines(stream, cues), TokenKinds(stream, cues)
        evidence, section_scopes = language_evidence(stream, cues), SectionScopes(sections, cues)
        for batch in steps(stream):
            languages = note_languages(batch, evidence)
            new_line = lines.new_lines(batch, languages)
            clauses = Clauses(batch, languages, finder.find(batch, languages, new_line), new_line, kinds)
            batch_statuses = statuses[batch.offset : batch.offset + len(batch.tokens)]
            packed_cues = _mark_batch(batch_statuses, clauses, section_scopes)
            marked = np.flatnonzero(batch_statuses)
            first = marked[run_firsts(packed_cues[marked])]
            cue_start, cue_length = np.divmod(packed_cues[first], _CUE_LENGTHS)
            runs.append(np.stack([first + batch.offset, cue_start + batch.offset, cue_length]).astype(runs[0].dtype))
    run_start, cue_start, cue_length = np.hstack(runs)
    return Context(statuses, run_start.copy(), cue_start.copy(), cue_length.astype(np.uint8))


def _mark_batch(statuses: NDArray[np.uint8], clauses: Clauses, section_scopes: SectionScopes) -> Ints:
    """Set the statuses of one batch in `statuses`, and give the packed cue of each position."""
    packed_cues = np.zeros(len(statuses), np.int64)
    for status in _ORDER:
        for scopes in (*section_scopes.scopes(clauses, status, Reach.SECTIONS), *cue_scopes(clauses, status)):
            positions, scope = _positions(scopes)
            statuses[positions] |= status.value
            packed_cues[positions] = (scopes.cue_start * _CUE_LENGTHS + scopes.cue_stop - scopes.cue_start)[scope]
        for scopes in section_scopes.scopes(clauses, status, Reach.DOUBTS_IN):
            positions, _ = _positions(scopes)
            statuses[positions[statuses[positions] & Assertion.UNCERTAIN.value != 0]] |= status.value
    return packed_cues


def _positions(scopes: Scopes) -> tuple[Ints, Ints]:
    return spread(scopes.start, np.maximum(scopes.stop, scopes.start))
