"""What the term judge is told about each candidate. docs/methods/ranking.md lists the signals."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from anchorlab.core.arrays import Bools, Floats, Ints, positions_with_prefix, run_of
from anchorlab.core.features.ngrams import Finder
from anchorlab.core.features.presence import AFFIRMED, NEGATED
from anchorlab.core.features.searched_terms import search_cells
from anchorlab.core.features.similarity import letter_grams, spelling_similarity, top_k
from anchorlab.core.features.word_forms import abbreviation_fit, shared_stem
from anchorlab.core.knowledge.meanings import meanings_of
from anchorlab.core.models.linear import length_scale
from anchorlab.core.models.term_answers import answered, answered_terms
from anchorlab.core.models.two_view.candidates import Candidates, main_words, resemblance
from anchorlab.core.models.two_view.record_view import RecordView
from anchorlab.core.models.two_view.seeds import Seeds
from anchorlab.core.text.assertion.status import Assertion
from anchorlab.core.text.token_stream import spread
from anchorlab.core.text.tokenizer import without_accents

Signals = dict[str, Floats]  # each by candidate

_LISTED_WITHIN = (1, 8)  # tokens between two terms of one list
_MOST_READ = 150_000  # tokens of the seeds' notes
_LEADERS = 8
_IN_CONTEXT = (0.5, 0.9)  # an abbreviation's context among the best, from where it begins to count to where it is sure
_LIKE_A_NAME = (0.35, 0.7)  # the encoder's cosine, from where a term begins to read as a name for the condition
_OF_A_SEED = {
    **dict.fromkeys(("all_words_match", "a_word_matches", "no_other_word", "spelling"), 0.8),
    **dict.fromkeys(("meaning", "synonym", "kind", "same_concept", "medical"), 0.9),
    "other_finding": 0.0,
    "margin": 0.9,
}
_LEAST_GAP = 1e-3
_LEAST_SEPARATION = 0.2  # standard deviations; a view that seems useless still breaks ties, and labels can revive it


@dataclass(frozen=True, eq=False)
class RecordScores:
    """The record view, and how the cohort scores in it."""

    view: RecordView
    scores: Floats  # [row]
    usual: float  # the mean of the unlabelled
    spread: float  # their standard deviation
    gap: float  # how far above them the positives score, in views that did not see them
    skew: float  # of the scores of the unlabelled

    @property
    def separation(self) -> float:
        """How well the view tells unseen positives from the rest: near 0 if not at all, and about 1 as a rule."""
        return float(np.log1p(max(self.gap / self.spread, _LEAST_SEPARATION)))

    @property
    def reliability(self) -> float:
        """What one standard deviation is worth here, beside other tasks.

        Where a few rare terms give the scores a long tail, being many deviations out is common and says less.
        """
        return self.separation / max(self.skew, 1)


def gather_signals(seeds: Seeds, candidates: Candidates, record: RecordScores) -> Signals:
    """All the signals. Those from the medical knowledge are there only if it can read the seeds."""
    signals = {
        **_wording(seeds, candidates),
        **_patients(seeds, candidates, record),
        **_denials(seeds, candidates),
        **_distances(seeds, candidates),
        **_answers(seeds, candidates),
    }
    if seeds.condition and (known := seeds.training_set.knowledge):
        meanings = known.terms.of(candidates.terms)
        meanings = meanings.followed_by(meanings_of(known.knowledge, candidates.texts[len(candidates.terms) :]))
        signals |= seeds.condition.signals(meanings, candidates.words)
        rejected = known.terms.of(_rejected(seeds)).vectors
        nearest = (meanings.vectors @ rejected.T).max(axis=1, initial=0)
        signals["rejected_meaning"] = np.maximum(nearest - signals["meaning"], 0)
    # Neither spelling nor the encoder knows a local abbreviation. One that is also written just where a seed is
    # gets the signals of the seed itself.
    stands_for_seed = (signals["abbreviation"] > 0) * np.interp(signals["context_among_best"], _IN_CONTEXT, (0, 1))
    for name, of_seed in _OF_A_SEED.items():
        if name in signals:
            signals[name] = signals[name] + stands_for_seed * (of_seed - signals[name])
    return signals


def _rejected(seeds: Seeds) -> Ints:
    """The rejected terms, without bands between the user's own cut points."""
    terms = answered_terms(seeds.training_set, "no")
    return terms[terms < len(seeds.usable)]


def _wording(seeds: Seeds, candidates: Candidates) -> Signals:
    """How the term is written and spelled, beside the seeds."""
    is_pair = np.arange(len(candidates.names)) >= len(candidates.terms)
    return {
        "context": candidates.padded(seeds.context),
        "spelling": spelling_similarity(_grams(candidates), list(map(without_accents, seeds.texts))),
        "abbreviation": np.array(
            [max((abbreviation_fit(text, seed) for seed in seeds.texts), default=0) for text in candidates.texts]
        ),
        "context_among_best": candidates.padded(seeds.context)
        / (np.sort(seeds.context * seeds.usable)[-5:].sum() / 5 + 0.01),
        "form_of_leader": _form_of_leader(seeds, candidates),
        "letters": np.array(list(map(len, candidates.texts)), float),
        "words": (candidates.tokens >= 0).sum(axis=1).astype(float),
        "pair": is_pair.astype(float),
        "code": (candidates.tokens[:, 0] < 0).astype(float),
        **_word_forms(seeds, candidates),
    }


def _form_of_leader(seeds: Seeds, candidates: Candidates) -> Floats:
    """How closely the term is spelled like one of the few that most resemble a seed, as "welts" is like "welt"."""
    by_wording = resemblance(seeds)
    alike = candidates.padded(np.maximum(by_wording / by_wording.max(initial=1e-9), seeds.closeness**4))
    leaders, grams = top_k(alike, _LEADERS), _grams(candidates).tocsr()
    cosines = (grams @ grams[leaders].T).toarray() * alike[leaders]
    cosines[leaders, np.arange(len(leaders))] = 0
    return np.asarray(cosines.max(axis=1, initial=0))


def _grams(candidates: Candidates) -> sp.csc_array:
    return letter_grams(list(map(without_accents, candidates.texts)))


def _word_forms(seeds: Seeds, candidates: Candidates) -> Signals:
    """How well the term's words match those of a seed, word by word."""
    vocabulary = sorted({word for words in candidates.words for word in words})
    number, grams = {word: position for position, word in enumerate(vocabulary)}, letter_grams(vocabulary)
    width = max(map(len, candidates.words), default=0) + 1
    words = np.array([[number[word] for word in term] + [-1] * (width - len(term)) for term in candidates.words], int)
    words = words.reshape(len(candidates.words), width)
    all_matched, best_matched, nothing_else, shared = np.zeros((4, len(words)))
    for seed in filter(None, (main_words(seeds, text) for text in seeds.texts)):
        by_word = np.zeros((len(seed), len(vocabulary) + 1))
        for row, seed_word in zip(by_word, seed, strict=True):
            row[:-1] = spelling_similarity(grams, [seed_word])
            alike = positions_with_prefix(vocabulary, seed_word[:3])
            stems = [shared_stem(seed_word, vocabulary[position]) for position in alike]
            row[alike.start : alike.stop] = np.maximum(row[alike.start : alike.stop], stems)
        matches = by_word[:, words]  # [seed's word, candidate, its word]
        all_matched = np.maximum(all_matched, matches.max(axis=2).min(axis=0))
        best_matched = np.maximum(best_matched, matches.max(axis=(0, 2)))
        worst = np.where(words >= 0, matches.max(axis=0), 1).min(axis=1)
        nothing_else = np.maximum(nothing_else, worst * (words[:, 0] >= 0))
        shared[np.isin(words, [number[word] for word in seed if word in number]).any(axis=1)] = 1
    return {
        "all_words_match": all_matched,
        "a_word_matches": best_matched,
        "no_other_word": nothing_else,
        "shares_a_word": shared,
    }


def _patients(seeds: Seeds, candidates: Candidates, record: RecordScores) -> Signals:
    """Who has the term: how many, how often with a seed, and how like the positives the others look."""
    training_set = seeds.training_set
    positive, others, lengths = training_set.positive, ~training_set.positive, training_set.lengths + 1
    log_lengths = np.log(lengths) - np.log(lengths).mean()
    by_row = [
        positive,
        others,
        lengths,
        others * log_lengths,
        others * (record.scores - record.usual),
        others * length_scale(training_set.lengths),
    ]
    together, apart, length, log_length, excess, scale = (
        candidates.holders.T @ np.column_stack(by_row).astype(np.float32)
    ).T
    expected = length / lengths.mean() * lengths[positive].sum() / lengths.sum()

    weights = np.zeros(training_set.features.by_row.shape[1] + 1)  # the last is for a token that is no term
    weights[record.view.terms[~record.view.negated]] = record.view.weights[~record.view.negated]
    own = weights[training_set.vocabulary.word_terms[candidates.tokens]].sum(axis=1)
    own = np.where(candidates.tokens[:, 0] < 0, candidates.padded(weights), own) * scale
    gap = max(record.gap, _LEAST_GAP)
    return {
        "patients": np.log(apart),
        "share_of_cohort": np.log((apart + together) / len(positive)),
        "beside_positives": np.log(apart / positive.sum()),
        "positive_share": (together + 0.1) / (together + apart + 2),
        "of_positives": np.log((together + 0.5) / (positive.sum() + 5)),
        "lift": np.log((together + 1) / (expected + 1)),
        "record_length": log_length / apart,
        "own_weight": own / apart / gap,
        "company": (excess - own) / gap / (apart + 5),
        "company_evidence": np.arcsinh((excess - own) / record.spread / np.sqrt(apart)),
    }


def _denials(seeds: Seeds, candidates: Candidates) -> Signals:
    """How often a record affirms one and denies the other, as in "nausea but no vomiting". Synonyms never do."""
    index, positive = seeds.training_set.index, seeds.training_set.positive
    denies_seed = np.zeros(index.size, bool)
    for words, found in seeds.phrases:
        negated = found[index.statuses_of(found, len(words.tokens)) & Assertion.NEGATED.value > 0]
        denies_seed[run_of(index.row_start, negated)] = True
    denies_seed &= ~positive
    cells = candidates.cells
    only_denied = (cells.data & (NEGATED | AFFIRMED) == NEGATED).astype(np.float32)
    term_denied = positive @ sp.csc_array((only_denied, cells.indices, cells.indptr), shape=cells.shape)
    seed_denied, together, apart = (candidates.holders.T @ np.column_stack([denies_seed, positive, ~positive])).T
    return {
        "contradiction": (term_denied + seed_denied) / (term_denied + seed_denied + together + 5),
        "anchor_denied": seed_denied / (apart + 3),
    }


def _distances(seeds: Seeds, candidates: Candidates) -> Signals:
    """Where the term stands when it shares a note with a seed.

    A list names different things ("hives and severe itching"), and brackets give another name ("hives (urticaria)").
    """
    index, stream = seeds.training_set.index, seeds.training_set.index.stream
    none = np.zeros(0, np.int64)
    starts = np.sort(np.concatenate([none, *(found for _, found in seeds.phrases)]))
    ends = np.sort(np.concatenate([none, *(found + len(words.tokens) for words, found in seeds.phrases)]))
    notes = np.unique(index.note_of(starts))
    notes = notes[seeds.training_set.positive[index.notes.row[notes]]]
    notes = notes[:: 1 + int((stream.note_start[notes + 1] - stream.note_start[notes]).sum()) // _MOST_READ]
    positions, note = spread(stream.note_start[notes], stream.note_start[notes + 1])
    text_terms = int(np.searchsorted(candidates.terms, seeds.training_set.vocabulary.n_text_terms))
    at, length, term = Finder(candidates.tokens[:text_terms], len(stream.vocabulary)).find(stream.tokens[positions])
    first, last = positions[at], positions[at] + length

    def within(near: int, far: int) -> Bools:
        before = np.searchsorted(starts, last + near) < np.searchsorted(starts, last + far, side="right")
        return np.asarray(
            before | (np.searchsorted(ends, first - far) < np.searchsorted(ends, first - near, side="right"))
        )

    def notes_with(mentions: Bools) -> Ints:
        pairs = np.unique(term[mentions].astype(np.int64) * len(notes) + note[at[mentions]])
        return np.bincount(pairs // max(len(notes), 1), minlength=len(candidates.names))

    opening, closing = stream.id_of("("), stream.id_of(")")
    bracket = (stream.tokens[first - 1] == opening) & (stream.tokens[last] == closing) | (
        stream.tokens[last] == opening
    )
    glossed = bracket & within(1, 1)
    together = notes_with(np.ones(len(at), bool))
    return {
        "listed": (notes_with(within(*_LISTED_WITHIN) & ~glossed) + 1) / (together + 3),
        "adjacent": notes_with(within(0, 0)) / (together + 2),
        "in_brackets": notes_with(glossed) / (together + 2),
    }


def _answers(seeds: Seeds, candidates: Candidates) -> Signals:
    """What the user has said of other terms."""
    training_set = seeds.training_set
    definition, texts = training_set.definition, training_set.vocabulary.texts
    has_rejected = np.zeros(training_set.index.size, bool)
    has_rejected[search_cells(training_set.index, definition, answered(definition, "no")).indices] = True
    others = ~training_set.positive
    rejected = [without_accents(texts[term]) for term in _rejected(seeds).tolist()]
    # A no to "shift" or "fever" says nothing of the condition's other names, and a no to "dizziness" for vertigo does.
    like_names = np.maximum(seeds.spelling, np.interp(seeds.closeness, _LIKE_A_NAME, (0, 1)))[_rejected(seeds)]
    return {
        "rejected_names": np.full(len(candidates.names), np.log1p(like_names.sum())),
        "confirmed_terms": np.full(len(candidates.names), np.log1p(len(answered(definition, "yes")))),
        "rejected_patients": (others & has_rejected) @ candidates.holders / (others @ candidates.holders),
        "rejected_spelling": spelling_similarity(_grams(candidates), rejected),
    }
