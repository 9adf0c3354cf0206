"""Find the codes that go by a condition's name, in ICD or in the cohort's own descriptions."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from anchorlab.core.anchors.definition import Anchor, Definition
from anchorlab.core.arrays import Ints
from anchorlab.core.errors import UserError
from anchorlab.core.features.structured import results_of, structured_pattern
from anchorlab.core.index import icd
from anchorlab.core.index.codes import is_drug_source
from anchorlab.core.index.index import Index
from anchorlab.core.index.query import write_name
from anchorlab.core.index.search import find_events
from anchorlab.core.ranking.condition_names import (
    Wording,
    holds_name,
    is_patients_own,
    match_of,
    words_of,
)
from anchorlab.core.ranking.icd_lookup import NamedCode, codes_for_name, is_disease
from anchorlab.services.cohorts.codes import browse_codes
from anchorlab.services.teach.first_anchors.shortlist import Candidate

_REASONS = {
    "same": "has this name",
    "kind": "is a kind of it",
    "listed": "ICD lists it under this code",
    "like": "has a like name",
}


def codes_called(index: Index, definition: Definition, wordings: list[Wording]) -> list[Candidate]:
    """The codes that go by any of the wordings: first those that name the condition, and then the commonest and widest.

    A wording that is not the name itself may be as vague as "heart", so a title must do more than hold it.
    """
    ranked = []
    for wording in (wording for wording in wordings if " NEAR " not in wording.text):
        for code in (*_classified(index, wording.text), *_described(index, definition, wording.text)):
            if not wording.is_name and code.match == "like":
                continue
            with suppress(UserError):  # a code can be longer than an anchor
                anchor = Anchor(code.code)
                pattern = structured_pattern(anchor.text)
                events = find_events(index.events, pattern)
                names_it = code.match in ("same", "kind")
                ticked = wording.is_name and names_it and _is_a_finding(index, wording.text, pattern.source, events)
                reason = _REASONS[code.match if ticked or not names_it else "like"]
                reason = wording.reason if wording.is_related else reason
                candidate = Candidate(anchor, reason, ticked, code.title, must_overlap=not wording.is_name)
                ranked.append(
                    ((not ticked, code.match == "like", -len(events), not anchor.text.endswith("*")), candidate)
                )
    return [candidate for _, candidate in sorted(ranked, key=lambda entry: entry[0])]


def _classified(index: Index, name: str) -> Iterator[NamedCode]:
    """ICD's diagnoses, in the categories that the cohort uses."""
    events = index.events
    for source in sorted(set(events.sources) - set(events.attributes)):
        if icd.is_diagnosis_source(source):
            follows_who = source in events.who_sources
            paths = (icd.lineage(source, events.keys[code], follows_who) for code in events.codes_of(source))
            for system, category in sorted({(system, codes[0]) for system, codes in paths if codes}):
                for code in codes_for_name(system, category, name):
                    yield replace(code, code=f"{write_name(source)}:{code.code}")


def _described(index: Index, definition: Definition, name: str) -> Iterator[NamedCode]:
    """The nodes of the cohort's code tree. A code comes before a group that has nothing else in it."""
    branches = browse_codes(index, definition, search=" ".join(words_of(name))).shown
    for branch in sorted(branches, key=lambda branch: branch.has_children):
        title = branch.description if holds_name(branch.description, name) else branch.name
        # A group without a title of its own is described by a few of its codes.
        if (match := match_of(title, name)) and not (branch.has_children and "; " in title):
            yield NamedCode(branch.anchor, branch.description, match)


def _is_a_finding(index: Index, name: str, source: str, events: Ints) -> bool:
    """A test for something, a vaccine against it, or an allergy to it can go by its name too."""
    if not is_patients_own(source):
        return False
    if is_drug_source(source):
        return not is_disease(name)
    is_test = np.isfinite(index.events.value[events]).any() or results_of(index.events, events)
    return not is_test
