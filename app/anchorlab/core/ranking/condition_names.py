"""From a condition's name to what a cohort may call it, and to the drugs that go with it."""

import re
from dataclasses import dataclass

import numpy as np

from anchorlab.core.arrays import Bools
from anchorlab.core.features.ngrams import MIN_PATIENTS
from anchorlab.core.features.presence import held
from anchorlab.core.features.similarity import poisson_llr, top_k
from anchorlab.core.features.structured import structured_pattern
from anchorlab.core.index.codes import is_drug_source
from anchorlab.core.index.index import Index
from anchorlab.core.index.query import Code, Words, tidy, write_words
from anchorlab.core.index.search import find_words
from anchorlab.core.knowledge.meanings import Knowledge, is_readable
from anchorlab.core.knowledge.synonyms import exact_synonyms
from anchorlab.core.models.training_set import TrainingSet
from anchorlab.core.ranking.anchor_advice import respellings
from anchorlab.core.text.stop_words import stop_words
from anchorlab.core.text.tokenizer import is_word, tokenize, without_accents

_SPELLINGS = 3
_A_SLIP = 0.8  # the share of letters in common
_SHORTEST_INFLECTED = 4  # letters; a shorter word is mostly an abbreviation, and "ms" is no plural of "m"
_ENRICHED = 2  # times as common among the anchored as among everyone
_CLOSELY = 5  # times; conditions that merely share their risk factors reach two or three
_USUAL_ENOUGH = 0.05  # the share of the anchored who have a drug
_BEYOND_CHANCE = 5  # a log-likelihood ratio; about p < 0.001
# What a code's title can add to a name without naming anything else.
_FILLERS = frozenset({"unspecified", "nos", "organism", "essential", "site", "not", "specified", "of", "the"})
_GRADES = frozenset({"mild", "moderate", "severe", "acute", "subacute", "chronic", "recurrent", "persistent"}) | {
    *("paroxysmal", "left", "right", "bilateral", "and", "on", "or")
}
_CAUSE_OR_COMPLICATION = re.compile(r"\b(?:with|without|due to)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Wording:
    """Words that may stand for a condition."""

    text: str  # as an anchor
    reason: str
    is_name: bool  # it means just what the name does, and not something broader, narrower or merely alike


def words_of(text: str) -> list[str]:
    """The words and numbers of a text, in lower case."""
    return [token for token in tokenize(text) if any(map(str.isalnum, token))]


def wordings_of(index: Index, name: str, knowledge: Knowledge | None) -> list[Wording]:
    """A name's forms and exact synonyms, whether or not the cohort has them; then its parts and near spellings.

    What stands in brackets, as in "Acute kidney injury (AKI)" or "Stroke (pilot)", may or may not be a name.
    """
    plain = tidy(re.sub(r"\(.*?\)", " ", name)).strip(" .,;:!?").lower()
    tokens = tokenize(plain)
    if not (words := words_of(" ".join(tokens))):
        return []
    wordings = [Wording(plain if re.fullmatch(r"\w[\w '’-]*", plain) else write_words(tokens), "the name", True)]
    wordings += [Wording(write_words(form), "a form of the name", True) for form in _forms(index, tokens)]
    if knowledge and is_readable(" ".join(words), index.languages):
        synonyms = (exact_synonyms(knowledge, " ".join(form)) for form in (words, *_forms(index, words)))
        for synonym in filter(words_of, next(filter(None, synonyms), [])):
            wordings.append(Wording(write_words(tokenize(synonym)), "a medical synonym", True))
    for aside in filter(words_of, re.findall(r"\((.*?)\)", name)):
        wordings.append(Wording(write_words(words_of(aside)), "part of the name", False))
    telling = [word for word in words if word not in stop_words(index.languages) and is_word(word)]
    if len(telling) == 2:
        wordings.append(Wording(" NEAR ".join(telling), "its words, close together", False))
    if len(find_words(index, Words(tuple(tokens)))) < MIN_PATIENTS:
        close = respellings(index, Words(tuple(tokens)), _SPELLINGS, _A_SLIP)
        wordings += [Wording(text, "spelled alike", False) for text in close]
        parts = (words[1:], words[:-1]) if len(words) > 1 else ()
        whole = (part for part in parts if {part[0], part[-1]} <= set(telling))
        wordings += [Wording(write_words(part), "part of the name", False) for part in whole]
    return wordings


def is_same_name(first: str, second: str) -> bool:
    """Whether two names differ only in order, number, spelling and fillers, as "Anaemia, unspecified" and "anemias"."""
    return _essence(first) == _essence(second) != set()


def holds_name(text: str, name: str) -> bool:
    """Whether a text has all the words of a name."""
    return _essence(text) >= _essence(name) != set()


def is_kind_of(title: str, name: str) -> bool:
    """Whether a title adds to a name only a grade, a side, a cause or a complication, as "Severe sepsis" does."""
    head = _CAUSE_OR_COMPLICATION.split(title, maxsplit=1)[0]
    return holds_name(head, name) and _essence(head) - _essence(name) <= _GRADES


def is_unrelated(holders: Bools, named: Bools) -> bool:
    """Whether a term's patients are enough to tell, and are hardly more often among the `named` than anyone is."""
    expected = holders.sum() * named.mean()
    return bool(expected >= 1 and (holders & named).sum() < min(_ENRICHED * expected, holders.sum() / 2))


def goes_closely_with(holders: Bools, named: Bools) -> bool:
    """Whether a term's patients are among the `named` several times as often as anyone is."""
    return bool((holders & named).sum() >= max(1, _CLOSELY * holders.sum() * named.mean()))


def drugs_given_with(training_set: TrainingSet, count: int) -> list[int]:
    """The terms for the drugs that the anchored have far more often than others, each drug once."""
    vocabulary, known, anchored = training_set.vocabulary, training_set.knowledge, training_set.anchored
    drug = known.terms.drug if known else np.full(len(vocabulary.names), -1)
    is_drug = drug >= 0
    for term in range(vocabulary.n_text_terms, len(is_drug)):
        source = structured_pattern(vocabulary.names[term]).source
        is_drug[term] = is_drug_source(source) and not is_dose_or_product(training_set, term)
    terms = np.flatnonzero(is_drug)
    holders = held(training_set.features.by_term[:, terms])
    seen, expected = anchored.astype(float) @ holders, holders.sum(axis=0) * anchored.mean()
    fewest = max(MIN_PATIENTS, _USUAL_ENOUGH * anchored.sum())
    surprise = poisson_llr(seen, expected) * (seen >= np.maximum(_ENRICHED * expected, fewest))
    chosen: dict[int | str, int] = {}
    for term in terms[top_k(surprise * (surprise > _BEYOND_CHANCE), 10 * count)].tolist():
        chosen.setdefault(int(drug[term]) if drug[term] >= 0 else vocabulary.texts[term].partition(" ")[0], term)
    return list(chosen.values())[:count]


def is_dose_or_product(training_set: TrainingSet, term: int) -> bool:
    """Whether a term is a drug's dose, or a product's number in a cohort that also has its drugs by name."""
    if term < training_set.vocabulary.n_text_terms:
        return False
    pattern = structured_pattern(training_set.vocabulary.names[term])
    has_names = "drug" in training_set.index.events.sources
    return is_drug_source(pattern.source) and (not isinstance(pattern, Code) or (has_names and pattern.code.isdigit()))


def _forms(index: Index, tokens: list[str]) -> list[list[str]]:
    """The singular or plural, and the American or British spelling."""
    *start, last = tokens
    forms = []
    if last.isalpha() and len(last) >= _SHORTEST_INFLECTED:
        # "Shingles", "rickets" and "AIDS" are no plurals, so a singular must be the commoner for it to count as one.
        singular = [*start, last.removesuffix("s")]
        uses = [len(find_words(index, Words(tuple(form)))) for form in (singular, tokens)]
        if not last.endswith("s"):
            forms.append([*start, f"{last}s"])
        elif uses[0] > uses[1] and len(last) > _SHORTEST_INFLECTED:
            forms.append(singular)
    if list(index.languages) == ["en"]:
        american = [_american(token) for token in tokens]
        forms += [american, [_british(token) for token in american]]
    return [form for form in forms if form != tokens]


def _american(word: str) -> str:
    return re.sub(r"a(?=em)|o(?=edem|esoph|ea$)", "", word)


def _british(word: str) -> str:
    word = re.sub(r"(?<=^h)(?=em[ao])|(?<=\w\w)(?=emi[ac]$)", "a", word)
    return re.sub(r"^(?=edema|esophag)|(?:(?<=rrh)|(?<=pn))(?=ea$)", "o", word)


def _essence(name: str) -> set[str]:
    """Its telling words. "(primary)" and "[dysrhythmia]" in a code's title are asides."""
    words = words_of(re.sub(r"[(\[].*?[)\]]", " ", without_accents(name)))
    plain = (_american(word) for word in words if word not in _FILLERS)
    return {word.removesuffix("s") if len(word) > _SHORTEST_INFLECTED else word for word in plain}
