"""Words that are spelled alike."""

from difflib import get_close_matches

from anchorlab.core.index import Index
from anchorlab.core.text import fold


def spelling_neighbours(index: Index, word: str, limit: int) -> list[str]:
    """The cohort's words that are closest in spelling, best first, without the word itself."""
    word = fold(word)
    return get_close_matches(word, [w for w in index.stream.vocabulary if w[:1] == word[:1] and w != word], limit, 0.75)
