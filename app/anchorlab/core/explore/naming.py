"""Name a cluster by a few terms of its cloud."""

import re
from functools import lru_cache
from itertools import product
from textwrap import shorten

from anchorlab.core.explore.cluster_words import CloudTerm
from anchorlab.core.index.icd import condition_titles
from anchorlab.core.knowledge.ontology import Ontology

_MOST_TERMS, _MOST_CHARACTERS = 3, 40
_LIGHTEST = 0.15  # of the heaviest term's weight
_FINDING_COUNTS = 3  # times as much as another term: "dementia" says more than "drip", even if it is written less
_FULLER = 0.3  # a name has "pleural effusion" for "pleural" if this share of the word's patients have it
_SHARED_STEM = 5  # letters
_ENDING = re.compile(r"(?<=\w{4})(?:ation|ion|ness|ing|ed|es|e|s)+\b")
_TITLE_PARTS = re.compile(r", | and (?=\w+$)| with | without | due to | in | \(")
_MIXED_BELOW = 0.2  # of a cluster's patients have the commonest term of its cloud


def cluster_names(clouds: list[list[CloudTerm]], ontology: Ontology | None = None) -> list[str]:
    """Name each cluster by its heaviest terms that say different things, or "" if its cloud is empty.

    Findings that ICD or the ontology names go first. A cluster in which no term is common is called mixed.
    One that would have another's name is named by its next terms.
    """
    findings, names = _finding_stems(ontology), list[str]()
    for cloud in clouds:
        name = _name(cloud, findings)
        if name in names:
            name = _name(cloud[1:], findings) or name
        is_mixed = cloud and max(term.inside for term in cloud) < _MIXED_BELOW
        names.append(f"mixed: {name}" if is_mixed else name)
    return names


def _name(cloud: list[CloudTerm], findings: frozenset[str]) -> str:
    def importance(term: CloudTerm) -> float:
        is_finding = not findings.isdisjoint(map(_stem, [term.label, *term.meaning.split()]))
        return term.weight * (_FINDING_COUNTS if is_finding else 1)

    chosen: list[CloudTerm] = []
    for term in sorted(
        (term for term in cloud if term.weight >= _LIGHTEST * cloud[0].weight), key=importance, reverse=True
    ):
        fuller = (other for other in cloud if _is_pair_with(other, term.label))
        said = next((other for other in fuller if other.inside >= _FULLER * term.inside), term)
        if chosen and _is_pair_with(said, chosen[-1].label) and said is not term:  # "rib", then "rib fractures"
            chosen[-1] = said
        fits = len(chosen) < _MOST_TERMS and len(_joined([*chosen, said])) <= _MOST_CHARACTERS
        if not chosen or (fits and not any(_share_a_stem(said, other) for other in chosen)):
            chosen.append(said)
    return shorten(_joined(chosen), 2 * _MOST_CHARACTERS, placeholder="…")


def _joined(terms: list[CloudTerm]) -> str:
    return ", ".join(term.label for term in terms)


def _is_pair_with(term: CloudTerm, word: str) -> bool:
    words = [part.removesuffix("s") for part in term.meaning.split()]
    return len(words) == 2 and word.removesuffix("s") in words


def _share_a_stem(term: CloudTerm, other: CloudTerm) -> bool:
    pairs = product(term.meaning.split(), other.meaning.split())
    return any(word.startswith(second[:_SHARED_STEM]) or second.startswith(word) for word, second in pairs)


@lru_cache(maxsize=1)
def _finding_stems(ontology: Ontology | None) -> frozenset[str]:
    titles = {title.lower().removeprefix("other ").removeprefix("unspecified ") for title in condition_titles()}
    names = {_TITLE_PARTS.split(title, maxsplit=1)[0] for title in titles}
    if ontology:
        names.update(*(ontology.descriptions[concept].split("; ") for concept in set(ontology.concept.tolist())))
    return frozenset(map(_stem, names))


def _stem(text: str) -> str:
    """A text without its words' endings, so that "confused" meets "confusion", and "deaf" "deafness"."""
    return _ENDING.sub("", text.lower())
