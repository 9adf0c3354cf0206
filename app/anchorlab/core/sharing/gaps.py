"""What a definition names that a cohort lacks, and the definition once those gaps are filled or bridged."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import get_args

import numpy as np

from anchorlab.core.definition import Definition, Sources
from anchorlab.core.errors import UserError
from anchorlab.core.facts import key_of
from anchorlab.core.index import Index
from anchorlab.core.matching import find
from anchorlab.core.patterns import Words, parse
from anchorlab.core.sharing.names import Kind, renamed, with_sources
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
_AS_WORDS = "No attribute has that name, so its first mention in a note is used."
_NO_MOMENT = "The as-of moment is dropped, with any time window counted from it, so scores see the whole stay."
_MOMENT_UNPLACED = (
    "The as-of moment is counted from it, so choose a date attribute, a word, a code or “the first record” in its "
    "place, or “the whole stay” to let scores see everything."
)
_FEEDS = (
    "It was for training only, and nothing is withheld in its place: live scores here see {}. "
    "If one of them holds the same, such as billing codes, choose it."
)
_TEACHES = "The model was not to learn from it, and does learn from whatever holds the same here."
FIRST_RECORD = "the first record"  # how the time zero "" is shown and chosen
WHOLE_STAY = "the whole stay"  # chosen for a time zero, it gives up all that is counted from it


@dataclass(frozen=True)
class Gap:
    kind: Kind
    name: str
    instead: str  # the cohort's own name that was chosen for it, or ""
    outcome: str
    needs_choice: bool = False  # the definition cannot be used until it is mapped

    @property
    def key(self) -> str:
        return _key(self.kind, self.name)

    def __str__(self) -> str:
        return f"This cohort has no {self.kind} “{self.name}”. {self.outcome}"


def bridge(
    index: Index, definition: Definition, chosen: Mapping[str, str], local: Definition | None = None
) -> tuple[Definition, list[Gap]]:
    """`chosen` is by a gap's key. A scope or window that nothing here could satisfy is lifted, not left to fail.

    An as-of moment is lifted only if that is chosen, since its scores would then see what they are meant to foresee.
    What the cohort's own `local` definition names is kept unless something else is chosen.
    """
    gaps: dict[str, Gap] = {}
    accepted: set[tuple[Kind, str]] = set()

    def accept(kind: Kind, name: str) -> str:
        accepted.add((kind, name))
        return name

    renamed(local or Definition(), accept)

    @cache
    def rename(kind: Kind, name: str) -> str | None:
        present = _has(index, kind, name)
        # It may have named an attribute, and is here only found in the notes.
        as_words = present and kind == "time zero" and _is_words(index, name)
        if present and not as_words:
            return name
        shown = name or (FIRST_RECORD if kind == "time zero" else "(none)")
        key = _key(kind, shown)
        instead = chosen.get(key, "").strip()
        if not instead and (kind, name) in accepted:
            return name
        if not instead:
            own, outcome = name if as_words or kind in ("source", "companion") else None, _OUTCOMES[kind]
            outcome = _AS_WORDS if as_words else outcome
        elif (kind, instead) == ("time zero", WHOLE_STAY):
            own, outcome = None, _OUTCOMES[kind]
        else:
            own = "" if (kind, instead) == ("time zero", FIRST_RECORD) else instead
            outcome = f"“{instead}” is used instead."
            if not _has(index, kind, own):
                raise UserError(f"This cohort has no {kind} “{own}” either. Choose one that it has for “{shown}”.")
        gaps.setdefault(key, Gap(kind, shown, instead, outcome))
        return own

    bridged, theirs = renamed(definition, rename), definition.learn_from
    if theirs.as_of and not bridged.learn_from.as_of:
        key = _key("time zero", with_sources(theirs.as_of.zero, rename) or FIRST_RECORD)
        if gaps[key].instead:
            gaps[key] = replace(gaps[key], outcome=_NO_MOMENT)
        else:
            gaps[key] = replace(gaps[key], outcome=_MOMENT_UNPLACED, needs_choice=True)
            bridged = replace(bridged, learn_from=replace(bridged.learn_from, as_of=theirs.as_of))
    told = (_with_sight(gap, index, theirs, bridged.learn_from) for gap in gaps.values())
    return bridged, sorted(told, key=lambda gap: get_args(Kind).index(gap.kind))


def _with_sight(gap: Gap, index: Index, theirs: Sources, ours: Sources) -> Gap:
    """Adds what becomes of a source that was kept from the scores or from the model."""
    if gap.kind != "source":
        return gap
    if key_of(gap.name) in map(key_of, theirs.training_only):
        withheld = {*map(key_of, ours.training_only), *index.facts.attributes}
        seen = [f"“{source}”" for source in index.facts.sources if source not in withheld]
        seen += ["the attributes"] * bool(set(index.facts.attributes) - set(map(key_of, ours.training_only)))
        more = "It is for training only, so no live score sees it." if gap.instead else _FEEDS.format(_all(seen))
    elif key_of(gap.name) in map(key_of, theirs.left_out):
        more = "The model does not learn from it." if gap.instead else _TEACHES
    else:
        return gap
    return replace(gap, outcome=f"{gap.outcome} {more}")


def _all(sources: list[str]) -> str:
    return f"{', '.join(sources)} and the notes" if sources else "the notes"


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
