"""Anchors such as "cd {number}", from a site that parts a number from its word, in notes that say "CD4"."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from string import digits

from anchorlab.core.definition import Anchor
from anchorlab.core.index import Index
from anchorlab.core.patterns import ANY_NUMBER, Words, write_words
from anchorlab.core.sharing.wordings import occurs


def joined_forms(index: Index, anchors: Sequence[Anchor]) -> list[Anchor]:
    """Those that occur in the cohort, and that are not among the anchors yet."""
    present = {anchor.patterns for anchor in anchors}
    forms = (form for anchor in anchors for form in _forms(anchor))
    return [form for form in forms if form.patterns not in present and occurs(index, form)]


def is_joined_form(anchor: Anchor, of: Anchor) -> bool:
    return anchor in _forms(of)


def _forms(anchor: Anchor) -> Iterator[Anchor]:
    tokens = anchor.patterns[0].tokens if isinstance(anchor.patterns[0], Words) and len(anchor.patterns) == 1 else ()
    for place in range(1, len(tokens)):
        if tokens[place] == ANY_NUMBER and tokens[place - 1].isalpha():
            for digit in digits:
                joined = (*tokens[: place - 1], f"{tokens[place - 1]}{digit}*", *tokens[place + 1 :])
                yield replace(anchor, text=write_words(joined))
