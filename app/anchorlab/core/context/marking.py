"""Mark every token of a stream, and remember the cue behind each mark."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from anchorlab.core import text
from anchorlab.core.arrays import Ints, run_of
from anchorlab.core.context.cues import Cues, Grammar, Reach
from anchorlab.core.context.language import language_evidence, note_languages
from anchorlab.core.context.lines import Lines
from anchorlab.core.context.phrases import Found, PhraseFinder
from anchorlab.core.context.scopes import Clauses, Punctuation, Scopes
from anchorlab.core.marks import Mark
from anchorlab.core.sections import Sections
from anchorlab.core.steps import Step, among, next_of, spread, steps
from anchorlab.core.stream import END, TokenStream

# A token with several marks shows the cue of the last, which says most about why it does not count.
_ORDER = (Mark.HISTORICAL, Mark.SOMEONE_ELSE, Mark.HYPOTHETICAL, Mark.NEGATED)


@dataclass(frozen=True, eq=False)
class Context:
    """The marks, and the runs of marked tokens that share a cue."""

    marks: NDArray[np.uint8]  # [position] a Mark
    run_start: Ints  # [run] its first position
    cue_start: Ints  # [run]
    cue_length: Ints  # [run] 0 where the mark comes from a section column, which has no heading in the text

    def cue_of(self, position: int) -> range | None:
        """The positions of the cue or heading that caused the mark at this position, if there is one."""
        if not self.marks[position]:
            return None
        run = int(np.searchsorted(self.run_start, self.run_start.dtype.type(position), side="right")) - 1
        start = int(self.cue_start[run])
        return range(start, start + int(self.cue_length[run])) or None


def mark_context(stream: TokenStream, sections: Sections, cues: Cues) -> Context:
    """Mark the stream. A note's marks depend only on that note, its sections and the cues."""
    marks = np.zeros(len(stream.tokens), np.uint8)
    runs = [np.zeros((3, 0), np.min_scalar_type(len(marks)))]
    if cues.lists:
        finder, lines, punctuation = PhraseFinder(stream, cues), Lines(stream, cues), Punctuation(stream)
        evidence, headings = language_evidence(stream, cues), _SectionScopes(stream, sections, cues)
        for step in steps(stream):
            languages = note_languages(step, evidence)
            new_line = lines.new_lines(step, languages)
            found = finder.find(step, languages, new_line)
            clauses = Clauses(step, found, new_line, punctuation)
            scopes = [(mark, each) for mark in _ORDER for each in clauses.scopes(mark)]
            runs.append(_paint(marks, step, [*headings.scopes(step, found), *scopes]).astype(runs[0].dtype))
    run_start, cue_start, cue_length = np.hstack(runs)
    return Context(marks, run_start.copy(), cue_start.copy(), cue_length.astype(np.uint8))


def _paint(marks: NDArray[np.uint8], step: Step, scopes: list[tuple[Mark, Scopes]]) -> Ints:
    """Set the step's marks, and give [run start, cue start, cue length; run]."""
    own = marks[step.offset : step.offset + len(step.tokens)]
    cue = np.zeros(len(own), np.int64)  # its start * 256 + its length
    for mark, (start, stop, cue_start, cue_stop) in scopes:
        positions, scope = spread(start, np.maximum(stop, start))
        own[positions] |= mark.value
        cue[positions] = (cue_start * 256 + cue_stop - cue_start)[scope]
    marked = np.flatnonzero(own)
    first = marked[np.diff(cue[marked], prepend=-1) != 0]
    return np.stack([first + step.offset, cue[first] // 256 + step.offset, cue[first] % 256])


class _SectionScopes:
    """The marks that sections give: "Family history" is about someone else."""

    def __init__(self, stream: TokenStream, sections: Sections, cues: Cues) -> None:
        self.sections = sections
        by_name: dict[str, int] = {}
        for cue_list in cues.lists:
            for phrase, roles in cue_list.phrases.items():
                name = " ".join(filter(text.is_word, phrase))
                for mark, reach in roles.items():
                    if mark and reach & Reach.SECTIONS.value:
                        by_name[name] = by_name.get(name, 0) | mark.value
        self.marks = np.array([by_name.get(name, 0) for name in sections.names])
        self.paragraph = among(stream, [text.PARAGRAPH])
        self.ends_sentence = stream.ends_sentence
        self.colon = among(stream, ":")

    def scopes(self, step: Step, found: Found) -> list[tuple[Mark, Scopes]]:
        sections = self.sections
        first, last = np.searchsorted(sections.start, [step.offset, step.offset + len(step.tokens)])
        bounds = np.append(sections.start[first:last] - step.offset, len(step.tokens))
        marks = self.marks[sections.name[first:last]]
        marked = marks != 0
        heading, stop, marks = bounds[:-1][marked], bounds[1:][marked], marks[marked]
        start = heading + sections.heading_length[first:last][marked]
        stop = stop - (step.tokens_at(stop - 1) == END)

        # The next heading may be missing or unrecognised, so a heading's mark also ends with its paragraph; with
        # its sentence, if it stands in running text; and, for someone else's, where the patient is the subject.
        doubt = next_of(np.flatnonzero(self.paragraph[step.tokens]), start + 1)
        sentence_ends = np.flatnonzero(self.ends_sentence[step.tokens])
        note = run_of(step.note_start, heading)
        lines = np.add.reduceat(step.line_start, step.note_start[:-1], dtype=np.intp)[note]
        running = ~step.line_start[heading] | (lines == 1)
        doubt = np.where(running, np.minimum(doubt, next_of(sentence_ends, start)), doubt)
        subjects = found.start[found.playing(Grammar.SUBJECTS)]
        subjects = subjects[step.line_start[subjects] | self.ends_sentence[step.tokens_at(subjects - 1)]]
        doubt = np.where(marks & Mark.SOMEONE_ELSE.value, np.minimum(doubt, next_of(subjects, start)), doubt)
        stop = np.where(start > heading, np.minimum(stop, doubt), stop)
        return [
            (mark, Scopes(*(column[marks & mark.value != 0] for column in (start, stop, heading, start))))
            for mark in _ORDER
        ]
