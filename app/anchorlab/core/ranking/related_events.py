"""Find the procedures, drugs and results that have to do with a condition without naming it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import rel_entr

from anchorlab.core.arrays import Bools, Floats, Ints
from anchorlab.core.features.ngrams import MIN_PATIENTS
from anchorlab.core.features.presence import held
from anchorlab.core.features.similarity import top_k
from anchorlab.core.features.structured import structured_pattern
from anchorlab.core.features.vocabulary import Vocabulary
from anchorlab.core.features.word_forms import are_opposites
from anchorlab.core.index.codes import is_drug_source
from anchorlab.core.index.icd import is_diagnosis_source
from anchorlab.core.index.lab_results import NEGATIVE
from anchorlab.core.index.query import Code, Range
from anchorlab.core.knowledge.meanings import is_readable
from anchorlab.core.knowledge.relatedness import ConditionMeaning
from anchorlab.core.models.training_set import TrainingSet
from anchorlab.core.ranking.condition_names import is_patients_own, words_of

_MOST_BY_MEANING, _MOST_DRUGS, _MOST_RESULTS = 6, 4, 3
_NEAR = 0.33  # the least cosine; a test or a treatment for the condition has about 0.4
_NEAR_FOR_A_DRUG = 0.48  # the encoder puts every drug's name fairly near every illness
_PLAUSIBLE = 0.22  # the least cosine of a drug or a result that goes only loosely with the related codes
_NEARLY_AS_NEAR = 0.7  # of the nearest term's cosine
_TOO_COMMON = 0.5  # of all patients; what more have, such as a routine test, marks no condition
_ENRICHED = 2  # times as common in a group as outside it
_USUAL_ENOUGH = 0.05  # the share of a group who have a term
_BEYOND_CHANCE = 5  # a log-likelihood ratio; about p < 0.001


@dataclass(frozen=True)
class RelatedEvents:
    """Terms of the vocabulary, the best first."""

    by_meaning: list[int]
    drugs: list[int]
    results: list[int]
    with_anchored: bool  # the drugs and results go with the anchored patients, and not just with `by_meaning`


def related_events(training_set: TrainingSet, names: list[str]) -> RelatedEvents:
    """The codes near the names in meaning, and the drugs and results that the condition's patients have.

    The encoder knows that an anticonvulsant has to do with seizures, but little of any one drug, and not whether a
    result should be high or low. The records tell that. Where nobody is anchored, those who have the nearest codes
    stand in for the condition's patients.
    """
    vocabulary, anchored = training_set.vocabulary, training_set.anchored
    codes = [term for term, kind in enumerate(vocabulary.kinds) if kind == "code" and not training_set.hidden[term]]
    is_usable = np.zeros(len(vocabulary.names), bool)
    is_usable[codes] = [could_be_anchor(training_set, term) and _is_named_event(vocabulary, term) for term in codes]
    is_drug, is_result = _drugs_and_results(training_set, is_usable)
    nearness = _nearness(training_set, names) * is_usable
    near = top_k(nearness * (nearness >= max(_NEAR, _NEARLY_AS_NEAR * nearness.max(initial=0))), 10 * _MOST_BY_MEANING)
    near = np.array([term for term in near.tolist() if not _is_opposite(vocabulary.texts[term], names)], np.int64)

    if with_anchored := bool(anchored.sum() >= MIN_PATIENTS):
        group, by_meaning = anchored, near[_association(training_set, near, anchored) > 0]
    else:
        is_clear = ~(is_drug[near] | _are_drug_names(training_set, near)) | (nearness[near] >= _NEAR_FOR_A_DRUG)
        by_meaning = near[is_clear & ~is_result[near]]
        group = held(training_set.features.by_term[:, by_meaning[:_MOST_BY_MEANING]]).sum(axis=1) > 0
    in_group = training_set.term_counts(np.flatnonzero(group), np.ones(group.sum()))[0, : len(nearness)]
    is_mostly_theirs = 2 * in_group > training_set.features.affirmed[: len(nearness)]
    is_plausible = with_anchored | is_mostly_theirs | (nearness >= _PLAUSIBLE)
    return RelatedEvents(
        _each_once(training_set, by_meaning)[:_MOST_BY_MEANING],
        _seen_with(training_set, np.flatnonzero(is_drug & is_plausible), group)[:_MOST_DRUGS],
        _seen_with(training_set, np.flatnonzero(is_result & is_plausible), group)[:_MOST_RESULTS],
        with_anchored,
    )


def could_be_anchor(training_set: TrainingSet, term: int) -> bool:
    """Whether a term could mark a condition. A dose, a normal result, or merely having been measured cannot.

    Nor is a product's number of use in a cohort that also has its drugs by name.
    """
    vocabulary, events = training_set.vocabulary, training_set.index.events
    if term < vocabulary.n_text_terms:
        return True
    pattern = structured_pattern(vocabulary.names[term])
    if is_drug_source(pattern.source):
        has_names = "drug" in events.sources
        return isinstance(pattern, Code) and not pattern.result and not (has_names and pattern.code.isdigit())
    if isinstance(pattern, Range):
        return not np.isfinite([pattern.low, pattern.high]).all()
    if pattern.result:
        return pattern.result not in (NEGATIVE, "normal")
    # A measure's bands and results follow it in the vocabulary.
    after = vocabulary.names[term + 1] if term + 1 < len(vocabulary.names) else ""
    return not after.startswith(tuple(vocabulary.names[term] + sign for sign in "<=>"))


def _is_named_event(vocabulary: Vocabulary, term: int) -> bool:
    """Nobody can judge a code that has no name, and a diagnosis that is only near the condition is another one."""
    source, words = structured_pattern(vocabulary.names[term]).source, words_of(vocabulary.texts[term])
    return is_patients_own(source) and not is_diagnosis_source(source) and any(map(str.isalpha, words))


def _drugs_and_results(training_set: TrainingSet, is_usable: Bools) -> tuple[Bools, Bools]:
    """Which terms are drugs, given or written in the notes, and which are a test's results. Shapes: [term]."""
    vocabulary, known = training_set.vocabulary, training_set.knowledge
    is_drug, is_result = np.zeros((2, len(is_usable)), bool)
    if known:
        is_drug[: vocabulary.n_text_terms] = known.terms.drug[: vocabulary.n_text_terms] >= 0
    for term in np.flatnonzero(is_usable).tolist():
        pattern = structured_pattern(vocabulary.names[term])
        is_drug[term] = is_drug_source(pattern.source)
        is_result[term] = not is_drug[term] and (isinstance(pattern, Range) or bool(pattern.result))
    return is_drug, is_result


def _is_opposite(text: str, names: list[str]) -> bool:
    """Whether a text is about the opposite condition, as one on hyperkalemia is for hypokalemia.

    An antihypertensive is not about the opposite of hypertension, nor is non-invasive ventilation of anything.
    """
    words = [word for word in text.split() if word != "non" and not word.startswith("anti")]
    return any(are_opposites([word], [other]) for name in names for other in name.split() for word in words)


def _are_drug_names(training_set: TrainingSet, terms: Ints) -> Bools:
    """Whether each term is called just as a drug is, whatever its source."""
    known, texts = training_set.knowledge, training_set.vocabulary.texts
    return np.array([bool(known and known.knowledge.drugs.named(texts[term]) >= 0) for term in terms.tolist()], bool)


def _nearness(training_set: TrainingSet, names: list[str]) -> Floats:
    """Each term's mean cosine with the names, with "drug for" them, and with its definition. Shape: [term].

    Any one of them has chance neighbours, which the others seldom share.
    """
    known, size = training_set.knowledge, len(training_set.vocabulary.names)
    names = [name for name in names if is_readable(name, training_set.index.languages)]
    if not known or not names or known.knowledge.drugs.named(names[0]) >= 0:  # a drug is no condition
        return np.zeros(size)
    condition, meanings = ConditionMeaning(known.knowledge, names), known.terms.known.meanings
    queries = (names, [f"drug for {name}" for name in names])
    cosines = [meanings.vectors @ known.knowledge.encoder.encode(texts).mean(axis=0) for texts in queries]
    if (by_definition := condition.closeness_to_definition(meanings)).any():
        cosines.append(by_definition)
    is_rare = training_set.features.affirmed[:size] <= _TOO_COMMON * training_set.index.size
    return np.asarray(np.mean(cosines, axis=0)[known.terms.text] * is_rare)


def _seen_with(training_set: TrainingSet, terms: Ints, group: Bools) -> list[int]:
    """Those of the terms that the group has far more often than others do, the surest first."""
    association = _association(training_set, terms, group)
    return _each_once(training_set, terms[top_k(association * (association > _BEYOND_CHANCE), len(terms))])


def _association(training_set: TrainingSet, terms: Ints, group: Bools) -> Floats:
    """The log-likelihood ratio of each term's two-by-two table; 0 unless it is usual in the group, and enriched."""
    holders, sizes = held(training_set.features.by_term[:, terms]), np.array([[group.sum()], [(~group).sum()]])
    having = np.stack([group, ~group]).astype(float) @ holders
    expected = sizes * having.sum(axis=0) / len(group)
    ratio = (rel_entr(having, expected) + rel_entr(sizes - having, np.maximum(sizes - expected, 0))).sum(axis=0)
    is_usual = having[0] >= max(MIN_PATIENTS, _USUAL_ENOUGH * group.sum())
    return np.asarray(ratio * (is_usual & (having[0] * sizes[1] >= _ENRICHED * having[1] * sizes[0])))


def _each_once(training_set: TrainingSet, terms: Ints) -> list[int]:
    """The first term for each drug, and for each other name."""
    known, vocabulary = training_set.knowledge, training_set.vocabulary
    chosen: dict[int | str, int] = {}
    for term in terms.tolist():
        drug, text = int(known.terms.drug[term]) if known else -1, vocabulary.texts[term]
        is_given = term >= vocabulary.n_text_terms and is_drug_source(structured_pattern(vocabulary.names[term]).source)
        chosen.setdefault(drug if drug >= 0 else text.partition(" ")[0] if is_given else text, term)
    return list(chosen.values())
