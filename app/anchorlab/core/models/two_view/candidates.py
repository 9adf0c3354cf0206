"""Choose a few hundred candidate terms for the classifier that judges whether a term means the same as an anchor."""

import re
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from anchorlab.core.anchors.definition import Anchor
from anchorlab.core.arrays import Bools, Floats, Ints, positions_with_prefix
from anchorlab.core.features.ngrams import MIN_PATIENTS
from anchorlab.core.features.presence import held, people_holding
from anchorlab.core.features.searched_terms import search_cells
from anchorlab.core.features.similarity import poisson_llr, spelling_similarity, top_k
from anchorlab.core.features.word_forms import abbreviation_fit, are_opposites
from anchorlab.core.index.query import Words
from anchorlab.core.models.two_view.seeds import Seeds
from anchorlab.core.models.two_view.word_pairs import find_word_pairs
from anchorlab.core.text.tokenizer import without_accents

# How many terms are taken in each way.
_BY_CONTEXT, _BY_SPELLING, _BY_FORM, _BY_INITIALS = 200, 40, 50, 25
_BY_CO_OCCURRENCE, _BY_ANCHORED_SHARE = 80, 50
_BY_MEANING, _COMMON_BY_MEANING = 150, 70
_LEADERS = 8  # the terms most like a seed, whose other forms are taken too
_SAME_INITIAL = 400  # the terms that are tried as an abbreviation, or as what one stands for
_COMMON = 1 / 30  # of the positives


@dataclass(frozen=True, eq=False)
class Candidates:
    """Terms of the vocabulary, and after them pairs of nearby words."""

    terms: Ints  # ascending
    names: list[str]  # [candidate] as an anchor
    texts: list[str]  # [candidate] in words
    words: list[list[str]]  # [candidate] without stop words and accents
    tokens: Ints  # [candidate, LONGEST_PHRASE] all PAD for a code
    cells: sp.csc_array  # [row, candidate]
    holders: sp.csc_array  # [row, candidate] 1 where it counts

    def padded(self, by_term: Floats | Bools) -> Floats:
        """The candidates' values, from those of the whole vocabulary; a pair gets 0."""
        return np.pad(by_term[self.terms].astype(float), (0, len(self.names) - len(self.terms)))


def find_candidates(seeds: Seeds) -> Candidates:
    """The terms that are written, spelled or meant as a seed is, or that the positives have more often than others."""
    training_set = seeds.training_set
    index, vocabulary, features = training_set.index, training_set.vocabulary, training_set.features
    terms = without_opposites(seeds, _choose_terms(seeds))

    tokens = index.stream.vocabulary
    pairs = [pair for pair in find_word_pairs(seeds) if not _opposes(seeds, f"{tokens[pair[0]]} {tokens[pair[1]]}")]
    pair_cells = search_cells(index, training_set.definition, [f"{tokens[a]} NEAR {tokens[b]}" for a, b in pairs])
    kept = people_holding(index, pair_cells.tocsr()) >= MIN_PATIENTS
    kept &= ~training_set.positive @ pair_cells.astype(bool)
    # A pair of an anchor's own words would count the mentions that the anchor's threshold or scope leaves out.
    kept &= np.array([_is_free(seeds, {tokens[a], tokens[b]}) for a, b in pairs], bool)
    pairs = [pair for pair, is_kept in zip(pairs, kept, strict=True) if is_kept]

    texts = [vocabulary.texts[term] for term in terms.tolist()] + [f"{tokens[a]} {tokens[b]}" for a, b in pairs]
    ngrams = np.full((len(texts), vocabulary.ngrams.shape[1]), -1)
    ngrams[: np.searchsorted(terms, vocabulary.n_text_terms)] = vocabulary.ngrams[
        terms[terms < vocabulary.n_text_terms]
    ]
    ngrams[len(terms) :, :2] = np.array(pairs, int).reshape(-1, 2)
    cells = sp.hstack([features.by_term[:, terms], pair_cells[:, np.flatnonzero(kept)]], format="csc")
    return Candidates(
        terms=terms,
        names=[vocabulary.names[term] for term in terms.tolist()] + [f"{tokens[a]} NEAR {tokens[b]}" for a, b in pairs],
        texts=texts,
        words=[main_words(seeds, text) for text in texts],
        tokens=ngrams,
        cells=cells,
        holders=held(cells).astype(np.float32),
    )


def resemblance(seeds: Seeds) -> Floats:
    """A rough order of the terms by their likeness to a seed, which needs no positives. Shape: [term]."""
    patients = seeds.training_set.features.affirmed[: len(seeds.usable)]
    alike = (seeds.context + 0.02) ** (4 / 3) * np.exp(2.5 * seeds.spelling) * (seeds.context + seeds.spelling > 0)
    return np.asarray(alike * seeds.usable * patients / (patients + MIN_PATIENTS))


def without_opposites(seeds: Seeds, terms: Ints) -> Ints:
    """The terms that are not built to say the opposite of a seed."""
    texts = seeds.training_set.vocabulary.texts
    return np.array([term for term in terms.tolist() if not _opposes(seeds, texts[term])], np.int64)


def main_words(seeds: Seeds, text: str) -> list[str]:
    """The words of a text, without stop words and accents."""
    stream, stop_words = seeds.training_set.index.stream, seeds.training_set.vocabulary.stop_words
    words = re.findall(r"\w+", text)
    return [without_accents(word) for word in words if (token := stream.id_of(word)) < 0 or not stop_words[token]]


def _opposes(seeds: Seeds, text: str) -> bool:
    words = text.split()
    return any(are_opposites(words, seed.split()) for seed in seeds.texts)


def _is_free(seeds: Seeds, words: set[str]) -> bool:
    """Whether the words are not just those of an anchor that has a threshold, a scope or another option."""
    narrowed = (anchor for anchor in seeds.training_set.definition.anchors if anchor != Anchor(anchor.text))
    phrases = (pattern for anchor in narrowed for pattern in anchor.patterns if isinstance(pattern, Words))
    return not any(words <= set(phrase.tokens) for phrase in phrases)


def _choose_terms(seeds: Seeds) -> Ints:
    training_set = seeds.training_set
    vocabulary, features, positive = training_set.vocabulary, training_set.features, training_set.positive
    size = len(vocabulary.names)
    together = training_set.term_counts(np.flatnonzero(positive), np.ones(positive.sum()))[0, :size]
    patients = features.affirmed[:size]
    expected = patients * (training_set.lengths[positive] + 1).sum() / (training_set.lengths + 1).sum()
    usable = seeds.usable & (patients > together)

    alike = resemblance(seeds) * usable
    leaders = [without_accents(vocabulary.texts[term]) for term in top_k(alike, _LEADERS).tolist()]
    closeness = seeds.closeness * usable
    chosen = [
        top_k(alike, _BY_CONTEXT),
        top_k(seeds.spelling * usable, _BY_SPELLING),
        top_k(spelling_similarity(vocabulary.spellings, leaders) * usable, _BY_FORM),
        _abbreviations(seeds, usable),
        top_k(poisson_llr(together, expected) * (together > expected) * usable, _BY_CO_OCCURRENCE),
        top_k(together / (patients + 2 * MIN_PATIENTS) * usable, _BY_ANCHORED_SHARE),
        top_k(closeness, _BY_MEANING),
        top_k(closeness * (patients - together >= max(2 * MIN_PATIENTS, _COMMON * positive.sum())), _COMMON_BY_MEANING),
        np.flatnonzero(seeds.same_drug & usable),
    ]
    return np.unique(np.concatenate(chosen))


def _abbreviations(seeds: Seeds, usable: Bools) -> Ints:
    """Terms that may abbreviate a seed, or that a seed may abbreviate."""
    vocabulary, index = seeds.training_set.vocabulary, seeds.training_set.index
    same_initial = np.zeros(len(index.stream.vocabulary), bool)
    for initial in {text[0] for text in seeds.texts if text}:
        tokens = positions_with_prefix(index.stream.vocabulary, initial)
        same_initial[tokens.start : tokens.stop] = True
    patients = seeds.training_set.features.affirmed[: vocabulary.n_text_terms]
    promise = ((seeds.context + 0.02) * usable)[: vocabulary.n_text_terms] * patients / (patients + MIN_PATIENTS)
    terms = top_k(promise * same_initial[vocabulary.ngrams[:, 0]], _SAME_INITIAL)
    fits = [max(abbreviation_fit(vocabulary.texts[term], text) for text in seeds.texts) for term in terms.tolist()]
    return terms[top_k(promise[terms] * np.array(fits), _BY_INITIALS)]
