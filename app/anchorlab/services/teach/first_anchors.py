"""Offer a phenotype its first anchors from the condition's name, and add those that are chosen."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from anchorlab.core.anchors.anchoring import anchor_patients
from anchorlab.core.anchors.definition import Anchor, Certainty, Definition, Period
from anchorlab.core.arrays import Bools
from anchorlab.core.errors import UserError
from anchorlab.core.features.structured import results_of
from anchorlab.core.features.word_forms import abbreviation_fit
from anchorlab.core.index.codes import is_drug_source
from anchorlab.core.index.index import Index
from anchorlab.core.index.query import Code, Words, parse
from anchorlab.core.index.search import find, find_events
from anchorlab.core.knowledge.meanings import CohortKnowledge
from anchorlab.core.models.training_set import TrainingSet, make_training_set
from anchorlab.core.models.two_view.nearest_terms import nearest_terms
from anchorlab.core.ranking.anchor_advice import advise
from anchorlab.core.ranking.condition_names import (
    Wording,
    drugs_given_with,
    goes_closely_with,
    holds_name,
    is_dose_or_product,
    is_kind_of,
    is_same_name,
    is_unrelated,
    wordings_of,
    words_of,
)
from anchorlab.core.ranking.highlights import Segment
from anchorlab.core.sharing.local_synonyms import occurs, title_of
from anchorlab.ingest.exchange.definition_file import ImportedDefinition
from anchorlab.services.base.names import checked_name
from anchorlab.services.cohorts.codes import browse_codes
from anchorlab.services.cohorts.indexing.indexes import open_features, open_index
from anchorlab.services.cohorts.indexing.term_meanings import cohort_knowledge
from anchorlab.services.phenotypes.labels import rows_of
from anchorlab.services.phenotypes.phenotypes import edit_definition
from anchorlab.services.sharing.adapt import Choices, adapt
from anchorlab.services.sharing.library import list_entries
from anchorlab.services.teach.questions import held_back
from anchorlab.services.workbench.snippets import examples_of
from anchorlab.services.workbench.state import WorkbenchState

Kind: TypeAlias = Literal["words", "code", "drug"]

_MOST_CODES, _MOST_ALIKE, _MOST_DRUGS, _EXAMPLES = 8, 5, 4, 2
_CLOSE = 0.4  # the least likeness of a term that is offered for being near the name, where the nearest has 1
_LOOKED_AT = 20  # of those terms; each is a search
_FEW_PATIENTS = 10
_ABBREVIATES = 0.7  # see `abbreviation_fit`
_NOT_THE_PATIENTS_OWN = re.compile("allerg|intoleran|family|sensitiv")  # in the name of a source


@dataclass(frozen=True)
class Preview:
    """How many patients an anchor finds, and what their records say."""

    patients: int
    examples: list[list[Segment]]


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
class Offers:
    """What a cohort has for one name."""

    name: str
    offers: list[Offer]
    starter: ImportedDefinition | None
    period: Period  # that they were counted with


@dataclass(frozen=True)
class _Candidate:
    anchor: Anchor
    reason: str
    ticked: bool = False
    title: str = ""
    is_guess: bool = False  # worth a line only if it goes with the ticked ones
    must_overlap: bool = False  # and, however rare, only if it goes with them closely: it may be a sibling


def offers_for(
    state: WorkbenchState, name: str, user: str, period: Period | None = None, shown: Collection[Anchor] = ()
) -> Offers:
    """The cohort's words, codes and drugs for a condition, apart from the anchors and those that are already `shown`.

    Without a `period`, a phenotype that has no anchor yet takes that of the starter which has this name.
    """
    name, definition = checked_name(name, "condition"), state.phenotype.definition
    knowledge = cohort_knowledge(state.workspace, state.cohort, wait=not state.workspace.serves_pages)
    wordings = wordings_of(state.index, name, knowledge.knowledge if knowledge else None)
    names, others = ([wording for wording in wordings if wording.is_name == wanted] for wanted in (True, False))
    starter, is_its_starter = _starter_for(state, [wording.text for wording in names])
    if period is None and starter and is_its_starter and not definition.anchors:
        period = starter.definition.period
    definition = replace(definition, period=period or definition.period)

    shortlist = _Shortlist(state, definition, shown)
    for candidate in (*_as_typed(name), *_from_wordings(names)):
        is_avoided = starter and is_its_starter and _leaves_out(starter, candidate.anchor.text)
        shortlist.add([_Candidate(candidate.anchor, "the starter leaves it out") if is_avoided else candidate])
    if starter:
        shortlist.add(_from_starter(state, starter, is_its_starter), keep_covered=True)
    shortlist.add(_from_wordings(others))
    codes = _described_codes(state, definition, names) or _described_codes(state, definition, others)
    shortlist.add(codes, _MOST_CODES)
    if seeds := shortlist.ticked_anchors() or [candidate.anchor for candidate in _from_wordings(names[:1])]:
        training_set = _training_set(state, seeds, knowledge)
        shortlist.add(_alike(training_set), _MOST_ALIKE)
        drugs = drugs_given_with(training_set, _MOST_DRUGS)
        shortlist.add((_term(training_set, term, "often goes with it") for term in drugs), kind="drug")
    return Offers(name, shortlist.offers(user), starter, definition.period)


def previews_of(state: WorkbenchState, anchors: Sequence[Anchor], period: Period, user: str) -> list[Preview]:
    """Each anchor's patients and passages. Nobody is quoted whom the user may yet have to review blind."""
    definition = replace(state.phenotype.definition, period=period)
    state = replace(state, phenotype=replace(state.phenotype, definition=definition), fit=None)
    blind, previews = rows_of(state.index, held_back(state, user)), []
    for anchor in anchors:
        rows = _rows_of(state.index, definition, anchor)
        if isinstance(anchor.patterns[0], Words):
            passages = examples_of(state, anchor, np.append(blind[blind >= 0], np.flatnonzero(~rows)))
        else:
            passages = [[Segment(name)] for name in _commonest_codes(state.index, anchor)]
        distinct = {"".join(segment.text for segment in passage).casefold(): passage for passage in passages}
        previews.append(Preview(int(rows.sum()), list(distinct.values())[:_EXAMPLES]))
    return previews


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


class _Shortlist:
    """Keeps the candidates that find somebody, and that are worth a line beside those before them."""

    def __init__(self, state: WorkbenchState, definition: Definition, shown: Collection[Anchor]) -> None:
        self._state, self._definition = state, definition
        self._seen = {anchor.patterns for anchor in (*definition.anchors, *shown)}
        self._kept: list[tuple[_Candidate, Kind, Bools]] = []
        self._named = np.zeros(state.index.size, bool)  # [row] found by a ticked one

    def add(
        self,
        candidates: Iterable[_Candidate],
        most: int | None = None,
        keep_covered: bool = False,
        kind: Kind | None = None,
    ) -> None:
        """Keep up to `most`. Unless `keep_covered`, none is kept whose patients an earlier one of its kind all has."""
        before = len(self._kept)
        for candidate in filter(None, map(self._usable, candidates)):
            rows = _rows_of(self._state.index, self._definition, candidate.anchor)
            its_kind = kind or _kind_of(candidate.anchor)
            is_covered = any(
                other_kind == its_kind and other.ticked >= candidate.ticked and others[rows].all()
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
                title=candidate.title or title_of(candidate.anchor.patterns[0]),
                reason=candidate.reason,
                ticked=candidate.ticked,
                preview=preview,
                also_named=int((rows & self._named).sum()),
            )
            for (candidate, kind, rows), preview in zip(kept, previews, strict=True)
        ]

    def _usable(self, candidate: _Candidate) -> _Candidate | None:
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


def _rows_of(index: Index, definition: Definition, anchor: Anchor) -> Bools:
    return anchor_patients(index, replace(definition, anchors=(anchor,))).anchored


def _kind_of(anchor: Anchor) -> Kind:
    pattern = anchor.patterns[0]
    return "words" if isinstance(pattern, Words) else "drug" if is_drug_source(pattern.source) else "code"


def _commonest_codes(index: Index, anchor: Anchor) -> list[str]:
    """The names of the codes that an anchor takes in, commonest first, unless it is just one."""
    codes, uses = np.unique(index.events.code[find(index, anchor.patterns[0])], return_counts=True)
    commonest = codes[np.argsort(-uses, kind="stable")].tolist() if len(codes) > 1 else []
    return [index.events.descriptions[code] or index.events.codes[code] for code in commonest]


def _as_typed(name: str) -> Iterator[_Candidate]:
    """A name that is written as an anchor, such as icd10:I50 or confus*, or in capitals, such as ALL."""
    with suppress(UserError):
        if not isinstance(parse(name)[0], Words) or name.endswith("*") or (name.isupper() and name.isalpha()):
            yield _Candidate(Anchor(name), "the name", ticked=True)


def _from_wordings(wordings: list[Wording]) -> Iterator[_Candidate]:
    for wording in wordings:
        with suppress(UserError):  # a name need not read as an anchor
            yield _Candidate(Anchor(wording.text), wording.reason, wording.is_name)


def _starter_for(state: WorkbenchState, names: list[str]) -> tuple[ImportedDefinition | None, bool]:
    """The starter for a condition, and whether it is for just that and not for something broader or related."""
    starters = [
        entry.imported for entry in list_entries(state.workspace) if entry.shelf == "starters" and entry.imported
    ]
    related = []
    for starter in starters:
        as_anchor = [name for name in names for anchor in starter.definition.anchors if is_same_name(name, anchor.text)]
        short = " ".join(words_of(starter.name))
        if any(is_same_name(name, starter.name) for name in names) or any(
            len(short) < len(name) and " " in name and abbreviation_fit(short, name) >= _ABBREVIATES
            for name in as_anchor
        ):
            return starter, True
        if any(holds_name(name, starter.name) for name in names[:1]):
            related.append(starter)
    return next(iter(related), None), False


def _leaves_out(starter: ImportedDefinition, text: str) -> bool:
    """A starter lacks its own name as an anchor where that means other things too, as "fall" does."""
    anchors = starter.definition.anchors
    return is_same_name(text, starter.name) and not any(is_same_name(text, anchor.text) for anchor in anchors)


def _from_starter(state: WorkbenchState, starter: ImportedDefinition, is_its_starter: bool) -> Iterator[_Candidate]:
    """A drug is only a treatment, and an anchor that needs a threshold or a second part is only a sign."""
    for anchor in adapt(state.workspace, state.cohort, starter, Choices())[0].anchors:
        is_plain = anchor.certainty == Certainty() and len(anchor.patterns) == 1 and _kind_of(anchor) != "drug"
        yield _Candidate(
            anchor,
            "in the starter",
            is_its_starter and is_plain,
            is_guess=not is_its_starter,
            must_overlap=not is_its_starter,
        )


def _described_codes(state: WorkbenchState, definition: Definition, wordings: list[Wording]) -> list[_Candidate]:
    """The codes whose title holds a wording: first those that are called just that, and then the commonest."""
    described = []
    for wording in (wording for wording in wordings if " NEAR " not in wording.text):
        for branch in browse_codes(state.index, definition, search=" ".join(words_of(wording.text))).shown:
            title = branch.description if holds_name(branch.description, wording.text) else branch.name
            # A group without a title of its own is described by a few of its codes.
            if not holds_name(title, wording.text) or (branch.has_children and "; " in title):
                continue
            with suppress(UserError):  # a code can be longer than an anchor
                anchor = Anchor(branch.anchor)
                is_same = is_same_name(title, wording.text)
                names_it = wording.is_name and (is_same or is_kind_of(title, wording.text))
                ticked = names_it and _is_a_finding(state.index, anchor)
                reason = "has a like name" if not ticked else "has this name" if is_same else "is a kind of it"
                candidate = _Candidate(anchor, reason, ticked, branch.description, must_overlap=not wording.is_name)
                described.append(((not ticked, not is_same, -branch.patients, branch.has_children), candidate))
    return [candidate for _, candidate in sorted(described, key=lambda entry: entry[0])]


def _is_a_finding(index: Index, anchor: Anchor) -> bool:
    """A test for something, or an allergy to it, can go by its name too."""
    code = anchor.patterns[0]
    if not isinstance(code, Code) or _NOT_THE_PATIENTS_OWN.search(code.source):
        return False
    events = find_events(index.events, code)
    is_test = np.isfinite(index.events.value[events]).any() or results_of(index.events, events)
    return is_drug_source(code.source) or not is_test


def _training_set(state: WorkbenchState, anchors: list[Anchor], knowledge: CohortKnowledge | None) -> TrainingSet:
    """With the default settings, since their matrices are always ready."""
    index, definition = state.index, Definition(tuple(anchors))
    vocabulary = open_index(state.workspace, state.cohort).vocabulary
    features, anchoring = open_features(state.workspace, state.cohort, definition), anchor_patients(index, definition)
    return make_training_set(
        index, vocabulary, features, definition, anchoring, np.zeros(index.size, np.int8), knowledge
    )


def _alike(training_set: TrainingSet) -> Iterator[_Candidate]:
    """Without the encoder, the words beside a few mentions would lead anywhere."""
    has_encoder = training_set.knowledge and list(training_set.index.languages) == ["en"]
    if has_encoder or not 0 < training_set.anchored.sum() < _FEW_PATIENTS:
        nearest = nearest_terms(training_set)
        for term in nearest.terms[nearest.chances >= _CLOSE][:_LOOKED_AT].tolist():
            if not is_dose_or_product(training_set, term):
                yield _term(training_set, term, "may be related")


def _term(training_set: TrainingSet, term: int, reason: str) -> _Candidate:
    vocabulary = training_set.vocabulary
    return _Candidate(Anchor(vocabulary.names[term]), reason, title=vocabulary.descriptions[term], is_guess=True)
