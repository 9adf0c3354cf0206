"""The sections of notes, from a column or from the headings and numbered items in the text."""

import tomllib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from itertools import count

import numpy as np

from anchorlab.core import text
from anchorlab.core.arrays import Bools, Ints, run_of
from anchorlab.core.steps import Step, among, last_of, next_of, steps
from anchorlab.core.stream import END, TokenStream

MAX_HEADING_WORDS = 7
MAX_UNFAMILIAR_WORDS = 4  # longer labels that end a line are prose: "The following procedures were conducted:"
MAX_VALUE_TOKENS = 3  # a label followed by no more than this is a field: "confusion: none noted."


@dataclass(frozen=True, eq=False)
class Sections:
    """Segments that tile the stream. Each note begins one, and so does each heading."""

    names: list[str]  # sorted, as `section_name` gives them; the first is "", for no section
    start: Ints  # [segment] its first position
    name: Ints  # [segment] place in names
    heading_length: Ints  # [segment] how many of its first tokens are its heading

    def at(self, positions: Ints) -> Ints:
        """The section of each position, as a place in `names`."""
        return self.name[run_of(self.start, positions)]

    def in_heading(self, positions: Ints) -> Bools:
        """Whether each position belongs to a heading, with its number and colon."""
        segment = run_of(self.start, positions)
        return np.less(positions - self.start[segment], self.heading_length[segment])


def section_name(written: str) -> str:
    """The name under which a heading is filed: "1. Communication/senses:" gives "communication senses"."""
    tokens = text.tokenize(written)
    if len(tokens) > 2 and _is_item_number(tokens[0]) and tokens[1] in ".)":
        tokens = tokens[2:]
    return " ".join(filter(text.is_word, tokens))


def find_sections(stream: TokenStream, given: Sequence[str]) -> Sections:
    """Divide the notes. `given[n]` names the section that all of note n belongs to, or is "" to use its headings."""
    ids: defaultdict[str, int] = defaultdict(count(1).__next__, {"": 0})
    id_of_given = {written: ids[section_name(written)] for written in set(given)}
    note_name = np.fromiter(map(id_of_given.__getitem__, given), np.int32, len(given))
    layout = _Layout(stream)
    found = [np.zeros((3, 0), np.int64)]
    for step in steps(stream):
        start, first, last, stop = layout.headings(step)
        free = note_name[step.notes][run_of(step.note_start, start)] == 0
        labels = zip(first[free].tolist(), last[free].tolist(), strict=True)
        names = [ids[" ".join([stream.vocabulary[token] for token in step.tokens[a:b].tolist()])] for a, b in labels]
        headed = np.stack([start[free], np.array(names, np.int64), (stop - start)[free]])
        notes = np.stack([step.note_start[:-1], note_name[step.notes], np.zeros_like(step.note_start[1:])])
        both = np.hstack([headed, notes])
        segments = both[:, np.unique(both[0], return_index=True)[1]]
        segments[0] += step.offset
        found.append(segments)
    start, name, heading_length = np.hstack(found)
    place = {name: place for place, name in enumerate(sorted(ids))}
    places = np.array([place[name] for name in ids], np.int32)
    return Sections(list(place), start.copy(), places[name], heading_length.astype(np.uint8))


def _is_item_number(token: str) -> bool:
    return len(token) <= 2 and token.isdecimal()


class _Layout:
    """Finds headings by their place on the page and their words. Case is not in the stream, so it cannot matter."""

    def __init__(self, stream: TokenStream) -> None:
        lists = tomllib.loads(files(__package__).joinpath("headings.toml").read_text("utf-8"))
        self.familiar = among(stream, text.tokenize(" ".join(lists.values())))
        self.is_word = stream.is_word
        self.is_number = np.array([token[:1].isdecimal() for token in stream.vocabulary])
        self.is_item_number = among(stream, map(str, range(1, 100)))
        self.ends_number = among(stream, ".)")
        self.ends_sentence = stream.ends_sentence
        self.ends_paragraph = among(stream, ["", text.PARAGRAPH])
        self.colon = among(stream, ":")
        self.hash = among(stream, [text.HEADING])

    def headings(self, step: Step) -> tuple[Ints, Ints, Ints, Ints]:
        """Where each heading starts, where its words start and stop, and where it stops."""
        at = step.tokens_at
        line_ends = np.flatnonzero(step.line_start | self.ends_paragraph[step.tokens])
        word_ends = np.flatnonzero(step.line_start | ~self.is_word[step.tokens])

        # A candidate is a run of words that opens a line or a sentence, perhaps after "#" or "1.".
        start = np.flatnonzero(step.line_start | np.roll(self.ends_sentence[step.tokens], 1))
        hashed = self.hash[at(start)]
        first = start + hashed
        numbered = self.is_item_number[at(first)] & self.ends_number[at(first + 1)] & step.line_start[start]
        first = first + 2 * numbered
        last = next_of(word_ends, first + 1)
        line_end = next_of(line_ends, start + 1)
        labelled = self.colon[at(last)]
        stop = last + labelled
        possible = (
            self.is_word[at(first)]
            & ~self.is_number[at(first)]
            & (last - first <= MAX_HEADING_WORDS)
            & (stop <= line_end)
            & (labelled | (stop == line_end) & step.line_start[start])
            & ~(labelled & self.is_number[at(last - 1)])  # "seen at 10:30"
        )
        possible[1:] &= ~(numbered & possible)[:-1] | (start[1:] != first[:-1])  # the words after "1." again
        start, first, last, stop, line_end, hashed, numbered, labelled = (
            column[possible] for column in (start, first, last, stop, line_end, hashed, numbered, labelled)
        )

        alone = stop == line_end
        body = stop + (self.ends_paragraph[at(stop)] & (at(stop) != END))
        has_body = at(body) != END
        opens_paragraph = self.ends_paragraph[at(start - 1)]
        short = last - first <= MAX_UNFAMILIAR_WORDS
        familiar = self.familiar[at(first)] | self.familiar[at(last - 1)]
        # Without a colon, "No family history" is a statement: only the layout of a title makes it a heading.
        title = alone & short & has_body & opens_paragraph & self.familiar[at(last - 1)]
        sure = hashed | familiar & (labelled | title | numbered & has_body & self.familiar[at(last - 1)])

        is_field = ~alone & ((line_end - stop <= MAX_VALUE_TOKENS) | self.is_number[at(stop)])
        plain = labelled & ~numbered & short & has_body & opens_paragraph & ~is_field
        next_is_item = self.is_item_number[at(body)] & self.ends_number[at(body + 1)]
        item = numbered & has_body & ~(alone & (next_is_item | np.isin(body, start[sure | plain])))
        # Items under a heading are that section's list: "PAST HISTORY: 1. Asthma: since childhood".
        note = run_of(step.note_start, start)
        item &= last_of(start[sure & ~numbered], start) < step.note_start[note]
        # One unfamiliar label in a note is more often prose than structure: "Mother reports: ...".
        structured = np.bincount(note[sure | plain | item], minlength=len(step.note_start))[note] > 1
        heading = sure | item | plain & structured
        return start[heading], first[heading], last[heading], stop[heading]
