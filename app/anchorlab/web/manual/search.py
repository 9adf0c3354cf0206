"""Find the sections of the manual that hold some words."""

import re
from dataclasses import dataclass

from markupsafe import Markup

from anchorlab.web.manual.pages import CELL_SEPARATOR, Page, Section, table_of_contents

MOST_MATCHES = 25
# A word in the text counts 1. A table's row that is about just that word, as in the glossary, comes before all else.
_HEADING_WEIGHT, _DEFINITION_WEIGHT = 3, 5
_ENDING = re.compile(r"(?<=\w{4})(ing|ed|es|e|s)$")  # so that "erasing" finds "erase"
_QUESTION_WORDS = frozenset(
    {"a", "an", "are", "can", "do", "does", "how", "i", "in", "is", "mean", "my", "of", "the", "to", "what", "why"}
)


@dataclass(frozen=True)
class Match:
    """A section that holds all the words, with its best passage, in which they are marked."""

    part: str
    page: Page
    section: Section
    excerpt: Markup


def search_manual(query: str) -> list[Match]:
    """The sections in which every word of the query begins a word, best first. The glossary wins a tie."""
    words = set(re.findall(r"\w+", query.lower()))
    stems = [_ENDING.sub("", word) for word in words - _QUESTION_WORDS or words]
    if not stems:
        return []
    patterns = [re.compile(rf"\b{stem}\w*", re.IGNORECASE) for stem in stems]
    matches = [
        Match(part, page, section, _excerpt(section, patterns))
        for part, pages in table_of_contents().items()
        for page in pages
        for section in page.sections
        if all(any(map(pattern.search, [section.title, *section.passages])) for pattern in patterns)
    ]
    matches.sort(key=lambda match: (-_relevance(match.section, patterns), match.page.name != "glossary"))
    return matches[:MOST_MATCHES]


def _relevance(section: Section, patterns: list[re.Pattern[str]]) -> int:
    in_heading = sum(bool(pattern.search(section.title)) for pattern in patterns)
    in_text = max((_passage_relevance(passage, patterns) for passage in section.passages), default=0)
    return _HEADING_WEIGHT * in_heading + in_text


def _passage_relevance(passage: str, patterns: list[re.Pattern[str]]) -> int:
    first_cell = passage.partition(CELL_SEPARATOR)[0]
    defines = len(patterns) == 1 and bool(patterns[0].fullmatch(first_cell))
    return _DEFINITION_WEIGHT if defines else sum(bool(pattern.search(passage)) for pattern in patterns)


def _excerpt(section: Section, patterns: list[re.Pattern[str]]) -> Markup:
    excerpt = max(section.passages, key=lambda passage: _passage_relevance(passage, patterns), default="")
    any_word = "|".join(pattern.pattern for pattern in patterns)
    pieces = re.split(f"({any_word})", excerpt, flags=re.IGNORECASE)
    return Markup().join(
        Markup("<mark>{}</mark>").format(piece) if position % 2 else piece for position, piece in enumerate(pieces)
    )
