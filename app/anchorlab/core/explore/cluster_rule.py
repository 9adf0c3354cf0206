"""The rule that gives a record its cluster, on the map and in a model file alike.

A consensus clustering says only where the sampled patients belong. Going by a record's nearest neighbours among them
would take their coordinates, which must not leave the site. So a linear rule is fitted to the sample's leaves, and then
decides everyone's, the sample's too. Like a ranking model, it has only a weight for each term that enough people have.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy.sparse as sp

from anchorlab.core.anchors.definition import Scope
from anchorlab.core.arrays import Floats, Ints
from anchorlab.core.explore.clustering import NO_CLUSTER
from anchorlab.core.explore.counting import in_scope
from anchorlab.core.explore.embedding import Projection, columns_of, digests_of, tf_ipf
from anchorlab.core.explore.fixed_text import FixedText, without_rare_passages
from anchorlab.core.explore.map_terms import Basis, MapTerms, count_terms, term_names
from anchorlab.core.features.ngrams import MIN_PATIENTS
from anchorlab.core.index import icd
from anchorlab.core.index.index import Index
from anchorlab.core.index.long_arrays import run_batches
from anchorlab.core.models.solver import on_one_thread

# scikit-learn's C. On five maps, 10 left more of the sample outside its own leaf, and 100 or 1,000 placed a held-out
# fifth less well.
_INVERSE_PENALTY = 30
_DECIMALS = 4  # keeps a model file small
_TOKENS_AT_ONCE = 1_000_000


@dataclass(frozen=True, eq=False)
class ClusterRule:
    """A record belongs to the leaf for which its terms' tf-ipf, weighted, adds up to most."""

    basis: Basis
    scope: Scope
    fixed_text: FixedText | None
    digests: list[str]  # [term]
    ipf: Floats  # [term]
    weights: Floats  # [leaf, term]
    intercepts: Floats  # [leaf]
    clusters: Ints  # [leaf] its own number or, in a rule that has been cut, that of its cluster

    def cut(self, cluster_of_leaf: Ints) -> Self:
        """The rule that gives the clusters of one of the tree's cuts."""
        return replace(self, clusters=cluster_of_leaf[self.clusters])

    def without_rare_passages(self, index: Index) -> Self:
        """The rule without the fixed text that too few of this cohort's people have now, as after an erasure."""
        if self.fixed_text is None:
            return self
        starts = index.row_start
        batches = (np.arange(starts[rows.start], starts[rows.stop]) for rows in run_batches(starts, _TOKENS_AT_ONCE))
        stretches = (in_scope(index, positions, self.scope) for positions in batches)
        return replace(self, fixed_text=without_rare_passages(self.fixed_text, index, stretches, MIN_PATIENTS))

    def without_rare_terms(self, counts: sp.csr_array, names: list[str], people: Ints) -> Self | None:
        """The rule without the terms that too few of these rows' people have now. None if that leaves nothing."""
        if self.basis == "codes":
            counts, names = _spellings_joined(counts, names)
        holders = np.append(_people_with(counts, people), 0)[columns_of(self.digests, names)]
        if not len(kept := np.flatnonzero(holders >= MIN_PATIENTS)):
            return None
        digests = [self.digests[term] for term in kept]
        return replace(self, digests=digests, ipf=self.ipf[kept], weights=self.weights[:, kept])

    def clusters_in(self, index: Index) -> Ints:
        """Each row's cluster, by its own record alone. NO_CLUSTER if it has none of the terms. Shape: [row]."""
        counts = count_terms(index, self.basis, self.scope, self.fixed_text)
        return self.clusters_from(counts, term_names(index, self.basis))

    def clusters_from(self, counts: sp.csr_array, names: list[str]) -> Ints:
        """The same, from terms that have been counted already. `counts` is [row, name]."""
        if self.basis == "codes":
            counts, names = _spellings_joined(counts, names)
        amounts = tf_ipf(counts, columns_of(self.digests, names), self.ipf)
        best = (amounts @ self.weights.T + self.intercepts).argmax(axis=1)
        return np.where(np.diff(amounts.indptr) > 0, self.clusters[best], NO_CLUSTER)


def learn_rule(
    index: Index, basis: Basis, scope: Scope, terms: MapTerms, projection: Projection, leaves: Ints
) -> ClusterRule | None:
    """Fit the rule to the rows of `terms`, whose `leaves` are NO_CLUSTER outside the sample.

    A term or a leaf of too few people is left out, since it could point to one of them. None if that leaves nothing.
    """
    people, columns = index.person[terms.rows], projection.columns_in(terms.names)
    is_common = _people_with(terms.counts[:, columns], people) >= MIN_PATIENTS
    amounts = tf_ipf(terms.counts, np.where(is_common, columns, -1), projection.ipf)
    leaves = np.where(np.diff(amounts.indptr) > 0, leaves, NO_CLUSTER)
    leaves_by_person = np.unique(np.stack([leaves, people]), axis=1)[0]
    taught = (leaves != NO_CLUSTER) & (np.bincount(leaves_by_person)[leaves] >= MIN_PATIENTS)
    if not taught.any():
        return None
    # With no intercept, the coordinates' length cannot change which leaf wins, so the axes fold into the weights.
    weights = _directions(projection.coordinates(amounts[taught]), leaves[taught]) @ projection.axes
    names = [terms.names[column] for column in columns[is_common]]
    return ClusterRule(
        basis=basis,
        scope=scope,
        fixed_text=projection.fixed_text,
        digests=digests_of(map(_undotted, names) if basis == "codes" else names),
        ipf=projection.ipf[is_common],
        weights=weights[:, is_common].round(_DECIMALS),
        intercepts=(-weights @ projection.mean).round(_DECIMALS),
        clusters=np.unique(leaves[taught]),
    )


def _undotted(code: str) -> str:
    """A `source:code` as it is at any site, since some write an ICD code with its dot and some without."""
    return code.replace(".", "") if icd.systems_of(code.partition(":")[0]) else code


def _spellings_joined(counts: sp.csr_array, codes: list[str]) -> tuple[sp.csr_array, list[str]]:
    """Who has each code in any spelling, and the codes without their dots."""
    joined, columns = np.unique(np.array(list(map(_undotted, codes)), str), return_inverse=True)
    joining = sp.csr_array((np.ones(len(codes)), (np.arange(len(codes)), columns)), shape=(len(codes), len(joined)))
    return (counts @ joining).sign(), joined.tolist()


def _people_with(counts: sp.csr_array, people: Ints) -> Ints:
    """How many people have each term. All the stays of one person count once. Shape: [term]."""
    if (np.diff(np.sort(people)) > 0).all():  # nobody has two, so no copy of the counts is needed
        return np.bincount(counts.indices, minlength=counts.shape[1])
    stays = sp.csr_array((np.ones(len(people), np.float32), (people, np.arange(len(people)))))
    return np.bincount((stays @ counts).indices, minlength=counts.shape[1])


@on_one_thread
def _directions(coordinates: Floats, leaves: Ints) -> Floats:
    """The coefficients of a multinomial logistic regression, by ascending leaf. Shape: [leaf, component]."""
    from sklearn.linear_model import LogisticRegression

    if (leaf_count := len(np.unique(leaves))) == 1:
        return np.zeros((1, coordinates.shape[1]))
    regression = LogisticRegression(C=_INVERSE_PENALTY, fit_intercept=False, max_iter=1000).fit(coordinates, leaves)
    return np.vstack([-regression.coef_, regression.coef_]) if leaf_count == 2 else np.asarray(regression.coef_)
