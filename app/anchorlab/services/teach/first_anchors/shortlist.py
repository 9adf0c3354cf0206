"""Keep the possible anchors that are worth offering."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from anchorlab.core.anchors.definition import Anchor, Definition
from anchorlab.core.arrays import Bools
from anchorlab.core.features.vocabulary import code_in_words
from anchorlab.core.index.codes import is_drug_source, named_codes
from anchorlab.core.index.query import Code, Range, Words
from anchorlab.core.ranking.anchor_advice import advise
from anchorlab.core.ranking.condition_names import (
    goes_closely_with,
    is_unrelated,
)
from anchorlab.core.sharing.local_synonyms import occurs, title_of
from anchorlab.services.teach.first_anchors.previews import Preview, previews_of, rows_found
from anchorlab.services.workbench.state import WorkbenchState

Kind: TypeAlias = Literal["words", "code", "drug", "test"]


@dataclass(frozen=True)
class Offer:
    """Something in the cohort's records that could be an anchor."""

    anchor: Anchor
    kind: Kind
    title: str  # a code's name, or ""
    reason: str
    ticked: bool  # it names the condition
    preview: Preview
    also_named: int  # of its patients, how many a ticked offer finds too


@dataclass(frozen=True)
class Candidate:
    """Something that may be offered, if it finds anybody."""

    anchor: Anchor
    reason: str
    ticked: bool = False
    title: str = ""
    is_guess: bool = False  # worth a line only if it goes with the ticked ones
    must_overlap: bool = False  # and, however rare, only if it goes with them closely: it may be a sibling


class Shortlist:
    """Keeps the candidates that find somebody, and that are worth a line beside those before them."""

    def __init__(self, state: WorkbenchState, definition: Definition, shown: Collection[Anchor]) -> None:
        self._state, self._definition = state, definition
        self._seen = {anchor.patterns for anchor in (*definition.anchors, *shown)}
        self._kept: list[tuple[Candidate, Kind, Bools]] = []
        self._named = np.zeros(state.index.size, bool)  # [row] found by a ticked one

    def add(
        self,
        candidates: Iterable[Candidate],
        most: int | None = None,
        keep_covered: bool = False,
        kind: Kind | None = None,
    ) -> None:
        """Keep up to `most`. Unless `keep_covered`, none is kept whose patients an earlier one of its kind all has."""
        before = len(self._kept)
        for candidate in filter(None, map(self._usable, candidates)):
            rows = rows_found(self._state.index, self._definition, candidate.anchor)
            its_kind = kind or kind_of(candidate.anchor)
            is_covered = any(
                other_kind == its_kind
                and other.ticked >= candidate.ticked
                and others[rows].all()
                and not (candidate.ticked and its_kind == "code" and self._adds_codes(candidate.anchor, other.anchor))
                for other, other_kind, others in self._kept
            )
            is_apart = candidate.must_overlap and self._named.any() and not goes_closely_with(rows, self._named)
            is_stray = is_apart or (candidate.is_guess and is_unrelated(rows, self._named))
            if rows.any() and not is_stray and (keep_covered or not is_covered):
                self._kept.append((candidate, its_kind, rows))
                self._named |= rows & candidate.ticked
                if len(self._kept) - before == most:
                    return

    def ticked_anchors(self) -> list[Anchor]:
        """Those kept so far that name the condition."""
        return [candidate.anchor for candidate, _, _ in self._kept if candidate.ticked]

    def offers(self, user: str) -> list[Offer]:
        """What was kept, the ticked first."""
        kept = sorted(self._kept, key=lambda entry: not entry[0].ticked)
        previews = previews_of(self._state, [entry[0].anchor for entry in kept], self._definition.period, user)
        return [
            Offer(
                candidate.anchor,
                kind,
                title=candidate.title or title_of(candidate.anchor.patterns[0]) or _in_words(candidate.anchor),
                reason=candidate.reason,
                ticked=candidate.ticked,
                preview=preview,
                also_named=int((rows & self._named).sum()),
            )
            for (candidate, kind, rows), preview in zip(kept, previews, strict=True)
        ]

    def _adds_codes(self, anchor: Anchor, other: Anchor) -> bool:
        """Two codes for the condition are both worth having, even if so far one's patients all have the other."""
        events, (code, other_code) = self._state.index.events, (anchor.patterns[0], other.patterns[0])
        if not isinstance(code, Code) or not isinstance(other_code, Code):
            return False
        return bool((named_codes(events, code) & ~named_codes(events, other_code)).any())

    def _usable(self, candidate: Candidate) -> Candidate | None:
        """None if it has been seen or is of no use. Where the anchor box would ask, its first choice is taken."""
        if candidate.anchor.patterns in self._seen or not occurs(self._state.index, candidate.anchor):
            return None
        self._seen.add(candidate.anchor.patterns)
        advice = advise(self._state.index, self._definition, candidate.anchor)
        if advice is None:
            return candidate
        if advice.is_question and advice.alternatives:
            choice = replace(candidate.anchor, text=advice.alternatives[0])
            return None if choice.patterns in self._seen else replace(candidate, anchor=choice)
        return None


def _in_words(anchor: Anchor) -> str:
    """The title of a code that is its own description, as treatment:blood_cultures is; "" for anything else."""
    code, *others = anchor.patterns
    if others or not isinstance(code, Code) or code.result or not re.fullmatch(r"[^\W\d]{3}[^*]*", code.code):
        return ""
    return code_in_words(code, "").capitalize()


def kind_of(anchor: Anchor) -> Kind:
    """The heading under which an anchor is offered."""
    pattern = anchor.patterns[0]
    if isinstance(pattern, Words):
        return "words"
    if is_drug_source(pattern.source):
        return "drug"
    return "test" if isinstance(pattern, Range) or pattern.result else "code"
