"""Gather what a cohort has for a condition's name, and add the anchors that are chosen."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from anchorlab.core.anchors.definition import Anchor, Definition, Period
from anchorlab.core.errors import UserError
from anchorlab.core.index.query import Words, parse
from anchorlab.core.ranking.condition_names import (
    Wording,
    wordings_of,
)
from anchorlab.ingest.exchange.definition_file import ImportedDefinition
from anchorlab.services.base.names import checked_name
from anchorlab.services.cohorts.indexing.term_meanings import cohort_knowledge
from anchorlab.services.phenotypes.phenotypes import edit_definition
from anchorlab.services.teach.first_anchors.from_codes import codes_called
from anchorlab.services.teach.first_anchors.from_meaning import terms_alike, terms_related, training_set_for
from anchorlab.services.teach.first_anchors.from_starters import from_starter, leaves_out, starter_for
from anchorlab.services.teach.first_anchors.shortlist import Candidate, Offer, Shortlist
from anchorlab.services.workbench.state import WorkbenchState

_MOST_TICKED_CODES, _MOST_OTHER_CODES, _MOST_ALIKE = 20, 8, 5


@dataclass(frozen=True)
class Offers:
    """What a cohort has for one name."""

    name: str
    offers: list[Offer]
    starter: ImportedDefinition | None
    period: Period  # that they were counted with


def offers_for(
    state: WorkbenchState, name: str, user: str, period: Period | None = None, shown: Collection[Anchor] = ()
) -> Offers:
    """The cohort's words, codes, drugs and tests for a condition, apart from the anchors and those already `shown`.

    Without a `period`, a phenotype that has no anchor yet takes that of the starter which has this name.
    """
    name, definition = checked_name(name, "condition"), state.phenotype.definition
    knowledge = cohort_knowledge(state.workspace, state.cohort, wait=not state.workspace.serves_pages)
    wordings = wordings_of(state.index, name, knowledge.knowledge if knowledge else None)
    names, others = ([wording for wording in wordings if wording.is_name == wanted] for wanted in (True, False))
    starter, is_its_starter = starter_for(state, [wording.text for wording in names])
    if period is None and starter and is_its_starter and not definition.anchors:
        period = starter.definition.period
    definition = replace(definition, period=period or definition.period)

    shortlist = Shortlist(state, definition, shown)
    for candidate in (*_as_typed(name), *_from_wordings(names)):
        is_avoided = starter and is_its_starter and leaves_out(starter, candidate.anchor.text)
        shortlist.add([Candidate(candidate.anchor, "the starter leaves it out") if is_avoided else candidate])
    if starter:
        shortlist.add(from_starter(state, starter, is_its_starter), keep_covered=True)
    shortlist.add(_from_wordings(others))
    meanings = [wording for wording in wordings if wording.is_name or wording.is_related]
    codes = codes_called(state.index, definition, meanings) or codes_called(state.index, definition, others)
    shortlist.add((code for code in codes if code.ticked), _MOST_TICKED_CODES)
    shortlist.add((code for code in codes if not code.ticked), _MOST_OTHER_CODES)
    if seeds := shortlist.ticked_anchors() or [candidate.anchor for candidate in _from_wordings(names[:1])]:
        training_set = training_set_for(state, seeds, knowledge)
        shortlist.add(terms_alike(training_set), _MOST_ALIKE)
        for candidate, kind in terms_related(training_set, [wording.text for wording in meanings]):
            shortlist.add([candidate], kind=kind)
    return Offers(name, shortlist.offers(user), starter, definition.period)


def with_chosen(definition: Definition, chosen: Sequence[Anchor], period: Period) -> Definition:
    """The definition with these anchors as well. One that it has is left as it is."""
    present = {anchor.patterns for anchor in definition.anchors}
    new = {anchor.patterns: anchor for anchor in chosen if anchor.patterns not in present}
    return replace(definition, anchors=(*definition.anchors, *new.values()), period=period)


def add_chosen(state: WorkbenchState, chosen: Sequence[Anchor], period: Period, author: str) -> None:
    """Add the ticked offers as one step. It is safe to repeat."""
    if not chosen and not state.phenotype.definition.anchors:
        raise UserError("Nothing is ticked. Tick at least one word or code, or look up another name.")
    summary = "Added " + ", ".join(f"“{anchor}”" for anchor in chosen) if chosen else "Changed the period"
    edit_definition(state.workspace, state.phenotype.id, lambda old: with_chosen(old, chosen, period), summary, author)


def _as_typed(name: str) -> Iterator[Candidate]:
    """A name that is written as an anchor, such as icd10:I50 or confus*, or in capitals, such as ALL."""
    with suppress(UserError):
        if not isinstance(parse(name)[0], Words) or name.endswith("*") or (name.isupper() and name.isalpha()):
            yield Candidate(Anchor(name), "the name", ticked=True)


def _from_wordings(wordings: list[Wording]) -> Iterator[Candidate]:
    for wording in wordings:
        with suppress(UserError):  # a name need not read as an anchor
            yield Candidate(Anchor(wording.text), wording.reason, wording.is_name)
