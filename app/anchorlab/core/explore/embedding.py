"""Turn each patient's words or codes into a few coordinates: counts, then tf-ipf, then principal components."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np
import scipy.sparse as sp

from anchorlab.core.anchors.definition import Scope
from anchorlab.core.arrays import Floats, Ints
from anchorlab.core.errors import UserError
from anchorlab.core.explore.fixed_text import FixedText
from anchorlab.core.index.index import Index
from anchorlab.core.text.sections import section_name
from anchorlab.core.text.tokenizer import fold

MOST_TERMS = 5_000
FEWEST_PATIENTS_PER_TERM = 3
_NEGLIGIBLE = 1e-6  # of a unit-length row


def named_scope(index: Index, note_types: Sequence[str], sections: Sequence[str]) -> Scope:
    """The scope of note types and sections as a user typed them. A name that no note has is refused."""
    return Scope(
        _known("note type", note_types, index.notes.types, lambda name: fold(name).strip()),
        _known("section", sections, index.sections.names, section_name),
    )


def _known(noun: str, typed: Sequence[str], names: list[str], key: Callable[[str], str]) -> tuple[str, ...]:
    keys, named = {key(name): name for name in names}, list(filter(None, names))
    for name in typed:
        if key(name) not in keys:
            close = ", ".join(f"“{match}”" for match in get_close_matches(key(name), named, 8, cutoff=0))
            remedy = f"The closest are {close}." if close else f"This cohort has no {noun}s, so name none."
            raise UserError(f"No note has the {noun} “{name}”. {remedy}")
    return tuple(sorted({keys[key(name)] for name in typed}))


@dataclass(frozen=True, eq=False)
class Projection:
    """The way from words to coordinates. It outlives its records, so it holds digests of words and not the words."""

    digests: list[str]  # [term]
    ipf: Floats  # [term] log(patients / patients who have it), times any emphasis
    mean: Floats  # [term]
    axes: Floats  # [component, term]
    fixed_text: FixedText | None = None  # what is left out of the notes

    def columns_in(self, vocabulary: list[str]) -> Ints:
        """The index of each term in a vocabulary, or -1. Shape: [term]."""
        return columns_of(self.digests, vocabulary)

    def coordinates(self, weights: sp.csr_array) -> Floats:
        """Project tf-ipf rows, and scale them to unit length so that vague records do not gather round the origin."""
        centred = weights @ self.axes.T - self.axes @ self.mean
        return np.asarray(centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), _NEGLIGIBLE))


def columns_of(digests: list[str], vocabulary: list[str]) -> Ints:
    """Where in a vocabulary the term with each digest is, or -1. Shape: [digest]."""
    columns = {digest: column for column, digest in enumerate(digests_of(vocabulary))}
    return np.array([columns.get(digest, -1) for digest in digests])


def tf_ipf(counts: sp.csr_array, columns: Ints, ipf: Floats) -> sp.csr_array:
    """Weigh counts by rarity, in rows of unit length so that a stay's length does not matter. Shape: [row, term]."""
    from sklearn.preprocessing import normalize

    known = np.flatnonzero(columns >= 0)
    weighting = sp.csr_array((ipf[known], (columns[known], known)), shape=(counts.shape[1], len(columns)))
    return sp.csr_array(normalize(counts @ weighting, copy=False))


def learn_projection(
    counts: sp.csr_array, vocabulary: list[str], components: int, emphasis: Floats | None = None
) -> tuple[Projection, Floats] | None:
    """Learn a projection, with the share of variance along twice as many axes. None if the rows do not differ.

    `emphasis` multiplies each term's weight, and leaves out those for which it is 0. Shape: [vocabulary].
    """
    from sklearn.decomposition import PCA

    rows, patients = counts.shape[0], np.bincount(counts.indices, minlength=len(vocabulary))
    emphasis = np.ones(len(vocabulary)) if emphasis is None else emphasis
    telling = np.flatnonzero((patients >= FEWEST_PATIENTS_PER_TERM) & (patients < rows) & (emphasis > 0))
    columns = np.sort(telling[np.argsort(-patients[telling], kind="stable")[:MOST_TERMS]])
    if len(columns) < 2:
        return None
    ipf = np.log(rows / patients[columns]) * emphasis[columns]
    weights = tf_ipf(counts, columns, ipf)
    if (weights.max(axis=0) - weights.min(axis=0)).max() < _NEGLIGIBLE:
        return None
    pca = PCA(min(2 * components, min(weights.shape) - 1), svd_solver="arpack", random_state=0).fit(weights)
    shares = pca.explained_variance_ratio_[pca.explained_variance_ratio_ > _NEGLIGIBLE]
    axes = pca.components_[: min(components, len(shares))].round(6)  # halves what is stored
    return Projection(digests_of(vocabulary[column] for column in columns), ipf, pca.mean_, axes), shares


def digests_of(words: Iterable[str]) -> list[str]:
    """What is stored in place of each word or code."""
    return [hashlib.blake2b(word.encode(), digest_size=8).hexdigest() for word in words]
