"""Find the sections of the manual that hold some words."""

import re
from dataclasses import dataclass

from markupsafe import Markup

from anchorlab.web.manual.pages import Page, Section, table_of_contents

MOST_MATCHES = 25
_EXCERPT_BEFORE, _EXCERPT_LENGTH = 70, 240  # in characters
_HEADING_WEIGHT, _MOST_MENTIONS = 5, 4  # a word in the heading outweighs any number in the text
_ENDING = re.compile(r"(?<=\w{4})(ing|ed|es|e|s)$")  # so that "erasing" finds "erase"
_QUESTION_WORDS = frozenset(
    {"a", "an", "are", "can", "do", "does", "how", "i", "in", "is", "mean", "my", "of", "the", "to", "what", "why"}
)


@dataclass(frozen=True)
class Match:
    """A section that holds all the words, with an excerpt in which they are marked."""

    part: str
    page: Page
    section: Section
    excerpt: Markup


def search_manual(query: str) -> list[Match]:
    """The sections in which every word of the query begins a word, best first, and otherwise in reading order."""
    words = set(re.findall(r"\w+", query.lower()))
    stems = [_ENDING.sub("", word) for word in words - _QUESTION_WORDS or words]
    if not stems:
        return []
    patterns = [re.compile(rf"\b{stem}\w*", re.IGNORECASE) for stem in stems]
    any_word = re.compile("|".join(pattern.pattern for pattern in patterns), re.IGNORECASE)
    matches = [
        Match(part, page, section, _excerpt(section.text, any_word))
        for part, pages in table_of_contents().items()
        for page in pages
        for section in page.sections
        if all(pattern.search(f"{section.title} {section.text}") for pattern in patterns)
    ]
    return sorted(matches, key=lambda match: -_relevance(match.section, patterns))[:MOST_MATCHES]


def _relevance(section: Section, patterns: list[re.Pattern[str]]) -> int:
    in_heading = sum(bool(pattern.search(section.title)) for pattern in patterns)
    in_text = sum(min(len(pattern.findall(section.text)), _MOST_MENTIONS) for pattern in patterns)
    return _HEADING_WEIGHT * in_heading + in_text


def _excerpt(text: str, any_word: re.Pattern[str]) -> Markup:
    first = any_word.search(text)
    start = text.rfind(" ", 0, max(first.start() - _EXCERPT_BEFORE, 0)) + 1 if first else 0
    end = f"{text} ".find(" ", min(start + _EXCERPT_LENGTH, len(text)))
    excerpt = f"{'… ' if start else ''}{text[start:end]}{' …' if end < len(text) else ''}"
    pieces = re.split(f"({any_word.pattern})", excerpt, flags=re.IGNORECASE)
    return Markup().join(
        Markup("<mark>{}</mark>").format(piece) if position % 2 else piece for position, piece in enumerate(pieces)
    )
