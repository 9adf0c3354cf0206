"""From word counts to a few coordinates: tf-ipf, then principal components. Once learned it never changes."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from anchorlab.core.arrays import Floats, Ints

MOST_TERMS = 5_000
FEWEST_PATIENTS_PER_TERM = 3
_NEGLIGIBLE = 1e-6  # of a unit-length row


@dataclass(frozen=True, eq=False)
class Projection:
    """It outlives the records that it was learned from, so it holds digests of their words and not the words."""

    digests: list[str]  # [term]
    ipf: Floats  # [term] log(patients / patients who have it)
    mean: Floats  # [term]
    axes: Floats  # [component, term]

    def columns_in(self, vocabulary: list[str]) -> Ints:
        """[term] its place in the vocabulary, or -1."""
        places = {digest: place for place, digest in enumerate(_digests(vocabulary))}
        return np.array([places.get(digest, -1) for digest in self.digests])

    def coordinates(self, weights: sp.csr_array) -> Floats:
        """Unit length again: otherwise the records that are short or vague all gather round the origin."""
        centred = weights @ self.axes.T - self.axes @ self.mean
        return np.asarray(centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), _NEGLIGIBLE))


def tf_ipf(counts: sp.csr_array, columns: Ints, ipf: Floats) -> sp.csr_array:
    """[row, term] in rows of unit length, so that a long stay does not differ from a short one by its length alone."""
    from sklearn.preprocessing import normalize

    known = np.flatnonzero(columns >= 0)
    picking = sp.csr_array((ipf[known], (columns[known], known)), shape=(counts.shape[1], len(columns)))
    return sp.csr_array(normalize(counts @ picking, copy=False))


def learn_projection(counts: sp.csr_array, vocabulary: list[str], components: int) -> tuple[Projection, Floats] | None:
    """With the share of variance along each axis, and along as many again. None if the rows do not differ."""
    from sklearn.decomposition import PCA

    rows, patients = counts.shape[0], np.bincount(counts.indices, minlength=len(vocabulary))
    telling = np.flatnonzero((patients >= FEWEST_PATIENTS_PER_TERM) & (patients < rows))
    columns = np.sort(telling[np.argsort(-patients[telling], kind="stable")[:MOST_TERMS]])
    if len(columns) < 2:
        return None
    ipf = np.log(rows / patients[columns])
    weights = tf_ipf(counts, columns, ipf)
    if (weights.max(axis=0) - weights.min(axis=0)).max() < _NEGLIGIBLE:
        return None
    pca = PCA(min(2 * components, min(weights.shape) - 1), svd_solver="arpack", random_state=0).fit(weights)
    shares = pca.explained_variance_ratio_[pca.explained_variance_ratio_ > _NEGLIGIBLE]
    axes = pca.components_[: min(components, len(shares))].round(6)  # halves what is stored
    return Projection(_digests(vocabulary[column] for column in columns), ipf, pca.mean_, axes), shares


def _digests(words: Iterable[str]) -> list[str]:
    return [hashlib.blake2b(word.encode(), digest_size=8).hexdigest() for word in words]
