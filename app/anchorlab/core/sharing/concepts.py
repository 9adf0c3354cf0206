"""A set of codes in which some are excluded, or stand without their descendants, as anchors.

A code anchor always takes in its descendants, and a veto removes patients rather than codes. So the set is worked out
against the cohort's own codes and hierarchy.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from anchorlab.core.arrays import Bools, place_of
from anchorlab.core.codes import is_icd, named_codes
from anchorlab.core.definition import Anchor
from anchorlab.core.facts import Facts, key_of
from anchorlab.core.patterns import Code, write_code

UNPLACED = "concept id"  # the source of a concept of which only the id is known
OMOP_SOURCES = ("condition", "drug", "procedure", "lab", "observation", "device")


@dataclass(frozen=True)
class Concept:
    source: str
    code: str
    id: str  # what the code is in records that were imported without their vocabulary
    title: str
    excluded: bool
    descendants: bool

    @property
    def text(self) -> str:
        return write_code(self.source, self.code)


def plain_anchors(concepts: Sequence[Concept]) -> tuple[Anchor, ...]:
    """With no cohort to go by, what is excluded is a veto."""
    anchors = (Anchor(each.text, veto=each.excluded) for each in sorted(concepts, key=lambda each: each.excluded))
    return tuple({anchor.patterns: anchor for anchor in anchors}.values())


def resolve(facts: Facts, concepts: Sequence[Concept]) -> tuple[tuple[Anchor, ...], list[str]]:
    """Anchors that take in nobody whose only codes are outside the set; and what the user should know."""
    concepts = [_as_coded(facts, each) for each in concepts]
    used = np.bincount(facts.code, minlength=len(facts.keys)) > 0
    members = {excluded: np.zeros(len(used), bool) for excluded in (False, True)}
    for each in concepts:
        members[each.excluded] |= _family(facts, each) if each.descendants else _itself(facts, each)
    wanted = members[False] & ~members[True] & used

    anchors, vetoed, dropped = [], np.zeros(len(used), bool), []
    for each in (each for each in concepts if not each.excluded):
        family = _family(facts, each)
        if not (family & used & ~wanted).any():
            anchors.append(Anchor(each.text))
            continue
        dropped += [each.text] * (not (family & wanted).any())
        for code in np.flatnonzero(family & wanted).tolist():
            anchors.append(Anchor(facts.written(code)))
            vetoed |= _family(facts, replace(each, code=facts.codes[code])) & used & ~wanted
    anchors += [Anchor(facts.written(code), veto=True) for code in np.flatnonzero(vetoed).tolist()]
    return tuple({anchor.patterns: anchor for anchor in anchors}.values()), _notices(facts, concepts, vetoed, dropped)


def _as_coded(facts: Facts, concept: Concept) -> Concept:
    """A code that has a name of its own in the cohort is another concept, which only shares the number."""
    if _itself(facts, concept).any():
        return concept
    for source in OMOP_SOURCES if concept.source == UNPLACED else [concept.source]:
        by_id = replace(concept, source=source, code=concept.id)
        for code in np.flatnonzero(_itself(facts, by_id)).tolist():
            if " " not in (title := facts.descriptions[code]) or key_of(title) == key_of(concept.title):
                return by_id
    return concept


def _itself(facts: Facts, concept: Concept) -> Bools:
    codes, found = facts.codes_of(key_of(concept.source)), np.zeros(len(facts.keys), bool)
    key = key_of(concept.code)
    for spelling in {key, key.replace(".", "")} if is_icd(key_of(concept.source)) else {key}:
        if (place := place_of(facts.keys[codes.start : codes.stop], spelling)) >= 0:
            found[codes[place]] = True
    return found


def _family(facts: Facts, concept: Concept) -> Bools:
    return named_codes(facts, Code(key_of(concept.source), key_of(concept.code), literal="*" in concept.code))


def _notices(facts: Facts, concepts: Sequence[Concept], vetoed: Bools, dropped: list[str]) -> list[str]:
    linked = {facts.source_of(code) for code in np.unique(facts.child).tolist()}
    sources = {key_of(each.source) for each in concepts if each.descendants} & set(facts.sources)
    notices = [
        f"This cohort has no hierarchy for “{source}”, so descendants are not found. Import CONCEPT_ANCESTOR with it."
        for source in sorted(sources - linked)
        if not is_icd(source)
    ]
    if unplaced := sum(each.source == UNPLACED for each in concepts):
        notices.append(
            f"The file gives only a CONCEPT_ID for {unplaced:,} of its concepts, and this cohort has no such id. "
            "Records that were imported with CONCEPT go by code: export the set with CONCEPT_CODE and DOMAIN_ID."
        )
    if dropped:
        notices.append(f"These are left out, as the set takes in none of the codes used here: {', '.join(dropped)}.")
    if vetoed.any():
        notices.append(
            "Some codes that the set leaves out lie under codes that it takes in, so they are vetoes here. "
            "A patient who has one is not anchored, even if they also have a code of the set."
        )
    return notices
