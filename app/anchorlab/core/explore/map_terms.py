"""Choose the words or codes by which a map compares patients, and how much each matters."""

import re
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
import scipy.sparse as sp

from anchorlab.core.anchors.definition import Scope
from anchorlab.core.arrays import Bools, Floats, Ints
from anchorlab.core.explore.counting import count_codes, count_words, in_scope, is_affirmed, tally
from anchorlab.core.explore.fixed_text import FixedText, filler, find_fixed_text
from anchorlab.core.features.vocabulary import Vocabulary
from anchorlab.core.index.index import Index
from anchorlab.core.text.token_stream import spread

# "published" is every word of the notes by its tf-ipf, as in the delirium paper. "notes" leaves out their fixed text.
Basis: TypeAlias = Literal["notes", "codes", "published"]

_LEARNED_FROM = 20_000  # patients, for ipf and the principal components
_FIXED_TEXT_FROM = 3_000_000  # tokens
# Counts are raised to this power, so that one word of a long stay does not drown the rest. With 0.5, an even group
# was at times split by which of its words a patient lacked.
_DAMPING = 0.6
_MOSTLY = 0.5
_LIKELIER, _FEWEST_WITH_BOTH = 3, 3  # see _form_words
_MOST_REPETITION, _PRIOR_PATIENTS = 2, 5  # see _repetition
_A_WORD = re.compile(r"\b[^\W\d]{3,}\b")


@dataclass(frozen=True, eq=False)
class MapTerms:
    """What a map is learned from."""

    rows: Ints  # [patient] some of the members who have any term, in random order
    counts: sp.csr_array  # [patient, term]
    names: list[str]  # [term]
    emphasis: Floats | None  # [term] 0 for one that is left out
    fixed_text: FixedText | None


def usual_basis(index: Index) -> Basis:
    """The notes, unless the cohort has only codes."""
    return "codes" if index.events.event_count and not len(index.notes.row) else "notes"


def term_names(index: Index, basis: Basis) -> list[str]:
    """The cohort's tokens or codes, each written as it is in every version. Shape: [term]."""
    if basis != "codes":
        return index.stream.vocabulary
    events = index.events
    return [f"{events.source_of(code)}:{key}" for code, key in enumerate(events.keys)]


def count_terms(index: Index, basis: Basis, scope: Scope, fixed_text: FixedText | None) -> sp.csr_array:
    """How much of each term each patient has. Shape: [row, term]."""
    if basis == "codes":
        return count_codes(index, scope.window)
    counts = count_words(index, scope, fixed_text)
    return counts if basis == "published" else _raised(counts, _DAMPING)


def learn_terms(index: Index, vocabulary: Vocabulary, basis: Basis, scope: Scope, members: Bools) -> MapTerms:
    """Count the terms of a sample of the members, and weigh them."""
    positions = _some_text(index, scope, members) if basis == "notes" else np.zeros(0, np.int64)
    fixed_text = find_fixed_text(index, positions) if basis == "notes" else None
    counts = count_terms(index, basis, scope, fixed_text)
    rows = np.random.default_rng(0).permutation(np.flatnonzero(members & (np.diff(counts.indptr) > 0)))[:_LEARNED_FROM]
    counts, emphasis = counts[rows], None
    if fixed_text:
        emphasis = _repetition(_raised(counts, 1 / _DAMPING)) ** 2 * ~(
            filler(index) | _form_words(index, positions, fixed_text)
        )
    elif basis == "codes":
        emphasis = _telling_codes(index, vocabulary, counts).astype(float)
    return MapTerms(rows, counts, term_names(index, basis), emphasis, fixed_text)


def code_name(code: str, description: str) -> str:
    """What a code is called: its description, or the code itself where that is in words. "" if it has no name."""
    in_words = code.replace("_", " ")
    return description or (in_words if _A_WORD.search(in_words) else "")


def _raised(counts: sp.csr_array, power: float) -> sp.csr_array:
    return sp.csr_array((counts.data**power, counts.indices, counts.indptr), shape=counts.shape)


def _some_text(index: Index, scope: Scope, members: Bools) -> Ints:
    """The positions in scope of a random sample of the members."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(members))
    lengths = np.diff(index.row_start)[rows]
    rows = np.sort(rows[np.cumsum(lengths) - lengths < _FIXED_TEXT_FROM])
    return in_scope(index, spread(index.row_start[rows], index.row_start[rows + 1])[0], scope)


def _form_words(index: Index, positions: Ints, fixed_text: FixedText) -> Bools:
    """Whether each token is mostly written in fixed text, so that the rest is a variant of the form.

    A stock sentence can also be a finding, such as one about a hearing aid. Then those who have it are much likelier
    than others to have its words elsewhere too, and these are kept.
    """
    affirmed, covered = is_affirmed(index, positions), fixed_text.covers(index, positions)
    fixed, free = (
        tally(index, range(index.size), part, index.stream.tokens[part], len(index.stream.vocabulary))
        for part in (positions[affirmed & covered], positions[affirmed & ~covered])
    )
    patients = np.count_nonzero(np.diff(fixed.indptr) + np.diff(free.indptr))
    with_fixed, with_free, with_both = (part.sign().sum(axis=0, dtype=float) for part in (fixed, free, fixed * free))
    likelier = with_both * (patients - with_fixed) > _LIKELIER * (with_free - with_both) * with_fixed
    mostly_fixed = fixed.sum(axis=0) > _MOSTLY * (fixed + free).sum(axis=0)
    return np.asarray(mostly_fixed & ~(likelier & (with_both >= _FEWEST_WITH_BOTH)))


def _repetition(counts: sp.csr_array) -> Floats:
    """How many patients would have each word if its mentions fell at random, over how many do. Shape: [term].

    What is true of a patient is written of them again and again, while a turn of phrase is scattered.
    """
    patients = max(1, counts.shape[0])
    by_chance = -patients * np.expm1(-counts.sum(axis=0, dtype=float) / patients)
    observed = np.bincount(counts.indices, minlength=counts.shape[1])
    return np.asarray(np.clip((by_chance + _PRIOR_PATIENTS) / (observed + _PRIOR_PATIENTS), 1, _MOST_REPETITION))


def _telling_codes(index: Index, vocabulary: Vocabulary, counts: sp.csr_array) -> Bools:
    """The commonest code of each name, since one drug can have many. Nameless codes count only where most are so."""
    events, patients = index.events, np.bincount(counts.indices, minlength=counts.shape[1])
    learnable = set(vocabulary.names[vocabulary.n_text_terms :])
    commonest_first = np.argsort(-patients, kind="stable")[: np.count_nonzero(patients)].tolist()
    named: dict[str, int] = {}
    nameless = []
    for code in (code for code in commonest_first if events.written(code) in learnable):
        if name := code_name(events.codes[code], events.descriptions[code]):
            named.setdefault(name.casefold(), code)
        else:
            nameless.append(code)
    return np.isin(np.arange(len(patients)), [*named.values(), *(nameless if len(nameless) > len(named) else ())])
