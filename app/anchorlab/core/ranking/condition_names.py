"""From a condition's name to what a cohort may call it, and whether a title means the same."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, TypeAlias

from anchorlab.core.arrays import Bools
from anchorlab.core.features.ngrams import MIN_PATIENTS
from anchorlab.core.index.icd import is_diagnosis_source
from anchorlab.core.index.index import Index
from anchorlab.core.index.query import Words, tidy, write_words
from anchorlab.core.index.search import find_words
from anchorlab.core.knowledge.meanings import Knowledge, is_readable
from anchorlab.core.knowledge.synonyms import exact_synonyms, findings_also_called
from anchorlab.core.ranking.anchor_advice import respellings
from anchorlab.core.text.stop_words import stop_words
from anchorlab.core.text.tokenizer import is_word, tokenize, without_accents

# How a code stands to a name. "listed" is one that ICD files the name under, and "like" merely has its words.
Match: TypeAlias = Literal["same", "kind", "listed", "like"]

_SPELLINGS, _RELATED_NAMES = 3, 6
_A_SLIP = 0.8  # the share of letters in common
_SHORTEST_INFLECTED = 4  # letters; a shorter word is mostly an abbreviation, and "ms" is no plural of "m"
_SHARED_START = 3  # letters
_ENRICHED = 2  # times as common among the anchored as among everyone
_CLOSELY = 5  # times; conditions that merely share their risk factors reach two or three
# What a code's title can add to a name without naming anything else.
_FILLERS = frozenset({"unspecified", "nos", "organism", "essential", "site", "not", "specified", "of", "the"})
_GRADES = frozenset({"mild", "moderate", "severe", "acute", "subacute", "chronic", "recurrent", "persistent"}) | {
    *("paroxysmal", "left", "right", "bilateral", "other", "and", "on", "or")
}
_CAUSE_OR_COMPLICATION = re.compile(r"\b(?:with|without|due to)\b", re.IGNORECASE)
_LEFT_OPEN = re.compile(r", [^,]*unspecified[^,]*$", re.IGNORECASE)  # as in ", episode of care unspecified"
_NOT_THE_PATIENTS_OWN = re.compile("allerg|intoleran|family|sensitiv|suscept")  # in the name of a source
_INITIALS = range(3, 6)  # letters; two could stand for too much
_RULED_OUT = re.compile(r"\b(?:without|not|except|excluding|other than)\b[^,]*|\bnon-\w+", re.IGNORECASE)


@dataclass(frozen=True)
class Wording:
    """Words that may stand for a condition."""

    text: str  # as an anchor
    reason: str
    is_name: bool  # it means just what the name does, and not something broader, narrower or merely alike
    is_related: bool = False  # the name is an abbreviation of it, or a loose synonym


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
    related = _titles_with_initials(index, plain)[:_RELATED_NAMES]
    if knowledge and is_readable(" ".join(words), index.languages):
        synonyms = (exact_synonyms(knowledge, " ".join(form)) for form in (words, *_forms(index, words)))
        exact = next(filter(None, synonyms), [])
        for synonym in filter(words_of, exact):
            wordings.append(Wording(write_words(tokenize(synonym)), "a medical synonym", True))
        related += [] if exact else findings_also_called(knowledge, " ".join(words))[:_RELATED_NAMES]
    for text in dict.fromkeys(write_words(words_of(text)) for text in related):
        wordings.append(Wording(text, "what it may stand for", False, is_related=True))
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
    """Whether a text has all the words of a name, if only in an aside such as "[HIV]"."""
    return _essence(re.sub(r"[()\[\]]", " ", text)) >= _essence(name) != set()


def is_kind_of(title: str, name: str) -> bool:
    """Whether a title adds to a name only a grade, a side, a cause or a complication, as "Severe sepsis" does."""
    head = _essence(_CAUSE_OR_COMPLICATION.split(_LEFT_OPEN.sub("", title), maxsplit=1)[0])
    return head >= _essence(name) != set() and head - _essence(name) <= _GRADES


def match_of(title: str, name: str) -> Match | None:
    """How a code's title stands to a name. None if it lacks the name, or rules it out, as "without coma" does."""
    if is_same_name(title, name):
        return "same"
    if is_kind_of(title, name):
        return "kind"
    return "like" if holds_name(title if _RULED_OUT.search(name) else _RULED_OUT.sub(" ", title), name) else None


def resembles_name(title: str, name: str) -> bool:
    """Whether most of a name's words begin as one of a title's does, as "sepsis" and "septicemia" do."""
    starts = {word[:_SHARED_START] for word in _essence(_RULED_OUT.sub(" ", title))}
    words = [word for word in _essence(name) if word.isalpha()]
    return 2 * sum(word[:_SHARED_START] in starts for word in words) > len(words)


def may_hold_name(text: str, name: str) -> bool:
    """A quick test of a long, lower-case text. If it fails, no part of the text holds the name."""
    return all(word in text or _british(word) in text for word in _essence(name))


def is_unrelated(holders: Bools, named: Bools) -> bool:
    """Whether a term's patients are enough to tell, and are hardly more often among the `named` than anyone is."""
    expected = holders.sum() * named.mean()
    return bool(expected >= 1 and (holders & named).sum() < min(_ENRICHED * expected, holders.sum() / 2))


def goes_closely_with(holders: Bools, named: Bools) -> bool:
    """Whether a term's patients are among the `named` several times as often as anyone is."""
    return bool((holders & named).sum() >= max(1, _CLOSELY * holders.sum() * named.mean()))


def is_patients_own(source: str) -> bool:
    """Whether a source tells what the patient has, unlike one of allergies, relatives or a germ's sensitivities."""
    return not _NOT_THE_PATIENTS_OWN.search(source)


def _titles_with_initials(index: Index, name: str) -> list[str]:
    """The cohort's titles of diagnoses that a name may abbreviate, as "uti" does "Urinary tract infection, site …"."""
    if not name.isalpha() or len(name) not in _INITIALS:
        return []
    events = index.events
    codes = (code for source in events.sources if is_diagnosis_source(source) for code in events.codes_of(source))
    heads = {events.descriptions[code].lower().partition(",")[0] for code in codes}
    return sorted(head for head in heads if "".join(word[0] for word in head.split()) == name)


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


@lru_cache(maxsize=10_000)
def _essence(name: str) -> frozenset[str]:
    """Its telling words. "(primary)" and "[dysrhythmia]" in a code's title are asides."""
    words = words_of(re.sub(r"[(\[].*?[)\]]", " ", without_accents(name)))
    plain = (_american(word) for word in words if word not in _FILLERS)
    return frozenset(word.removesuffix("s") if len(word) > _SHORTEST_INFLECTED else word for word in plain)
