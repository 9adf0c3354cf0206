"""What a definition names that a cohort lacks, and the definition once those gaps are filled or bridged."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import get_args

import numpy as np

from anchorlab.core.definition import Definition
from anchorlab.core.errors import UserError
from anchorlab.core.facts import key_of
from anchorlab.core.index import Index
from anchorlab.core.matching import find
from anchorlab.core.patterns import Words, parse
from anchorlab.core.sharing.names import Kind, renamed
from anchorlab.core.text import fold
from anchorlab.core.windows import time_zero

# What happens when nothing is put in a missing name's place.
_OUTCOMES: dict[Kind, str] = {
    "source": "Its codes match nothing.",
    "note type": "A scope with no other type covers all notes.",
    "section": "A scope with no other section covers them all.",
    "time zero": "The time window is dropped.",
    "companion": "It hides nothing.",
}
FIRST_RECORD = "the first record"  # how the time zero "" is shown and chosen


@dataclass(frozen=True)
class Gap:
    kind: Kind
    name: str
    instead: str  # the cohort's own name that was chosen for it, or ""
    as_words: bool  # a time zero that may have named an attribute, and that is here only found in the notes

    @property
    def key(self) -> str:
        return _key(self.kind, self.name)

    def __str__(self) -> str:
        return f"This cohort has no {self.kind} “{self.name}”. {self.outcome}"

    @property
    def outcome(self) -> str:
        if self.instead:
            return f"“{self.instead}” is used instead."
        return (
            "No attribute has that name, so its first mention in a note is used."
            if self.as_words
            else _OUTCOMES[self.kind]
        )


def bridge(index: Index, definition: Definition, chosen: Mapping[str, str]) -> tuple[Definition, list[Gap]]:
    """`chosen` is by a gap's key. A scope or window that nothing here could satisfy is lifted, not left to fail."""
    gaps: dict[str, Gap] = {}

    @cache
    def rename(kind: Kind, name: str) -> str | None:
        present = _has(index, kind, name)
        as_words = present and kind == "time zero" and _is_words(index, name)
        if present and not as_words:
            return name
        shown = name or (FIRST_RECORD if kind == "time zero" else "(none)")
        key = _key(kind, shown)
        gap = gaps.setdefault(key, Gap(kind, shown, chosen.get(key, "").strip(), as_words))
        if not gap.instead:
            return name if as_words or kind in ("source", "companion") else None
        own = "" if (kind, gap.instead) == ("time zero", FIRST_RECORD) else gap.instead
        if not _has(index, kind, own):
            raise UserError(f"This cohort has no {kind} “{own}” either. Choose one that it has for “{shown}”.")
        return own

    return renamed(definition, rename), sorted(gaps.values(), key=lambda gap: get_args(Kind).index(gap.kind))


def _key(kind: Kind, name: str) -> str:
    return f"{kind}:{key_of(name)}"


def _is_words(index: Index, zero: str) -> bool:
    named = zero and key_of(zero) not in index.facts.attributes
    return bool(named) and [type(pattern) for pattern in parse(zero)] == [Words]


def _has(index: Index, kind: Kind, name: str) -> bool:
    match kind:
        case "source":
            return key_of(name) in index.facts.sources
        case "note type" | "section":
            return fold(name) in map(fold, index.notes.types if kind == "note type" else index.sections.names)
        case "time zero":
            try:
                return not np.isnat(time_zero(index, name)).all()
            except UserError:  # the name of another site's attribute need not read as an anchor
                return False
        case "companion":
            return all(len(find(index, pattern)) for pattern in parse(name))
