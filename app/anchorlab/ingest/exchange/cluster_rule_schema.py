"""The part of the model file that gives a record its cluster."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, Field

from anchorlab.core.anchors import schema
from anchorlab.core.explore.cluster_rule import ClusterRule
from anchorlab.core.explore.clustering import MOST_CLUSTERS
from anchorlab.core.explore.fixed_text import FixedText

# Eight bytes, as text because many JSON tools would round so large a number.
_Digest = Annotated[str, Field(pattern="^[0-9a-f]{16}$")]


class FixedTextSchema(BaseModel):
    """What the map left out of the notes."""

    passages: list[_Digest]
    normal_words: list[_Digest]

    @classmethod
    def of(cls, fixed_text: FixedText) -> Self:
        """The fixed text as the file holds it."""
        return cls(passages=_written(fixed_text.passages), normal_words=_written(fixed_text.normal_words))

    def to_fixed_text(self) -> FixedText:
        """The fixed text that these fields describe."""
        return FixedText(_read(self.passages), _read(self.normal_words))


class LeafSchema(BaseModel):
    """One cluster of the map's finest cut."""

    cluster: int = Field(ge=1, le=MOST_CLUSTERS)  # that it is part of, at the definition's cut
    intercept: float
    weights: list[float]  # one for each term


class ClusterRuleSchema(BaseModel):
    """What the map compared patients by, and each leaf's weights."""

    basis: Literal["notes", "codes", "published"]
    scope: schema.Scope
    fixed_text: FixedTextSchema | None
    terms: list[_Digest] = Field(min_length=1)
    ipf: list[float]  # one for each term
    leaves: list[LeafSchema] = Field(min_length=1)

    @classmethod
    def of(cls, rule: ClusterRule) -> Self:
        """The rule as the file holds it."""
        leaves = zip(rule.clusters.tolist(), rule.intercepts.tolist(), rule.weights.tolist(), strict=True)
        return cls(
            basis=rule.basis,
            scope=schema.Scope.from_core(rule.scope),
            fixed_text=FixedTextSchema.of(rule.fixed_text) if rule.fixed_text else None,
            terms=rule.digests,
            ipf=rule.ipf.tolist(),
            leaves=[
                LeafSchema(cluster=cluster, intercept=intercept, weights=weights)
                for cluster, intercept, weights in leaves
            ],
        )

    def to_rule(self) -> ClusterRule:
        """The rule that these fields describe."""
        return ClusterRule(
            basis=self.basis,
            scope=self.scope.to_core(),
            fixed_text=self.fixed_text.to_fixed_text() if self.fixed_text else None,
            digests=self.terms,
            ipf=np.array(self.ipf),
            weights=np.array([leaf.weights for leaf in self.leaves]),
            intercepts=np.array([leaf.intercept for leaf in self.leaves]),
            clusters=np.array([leaf.cluster for leaf in self.leaves]),
        )


def _written(digests: tuple[int, ...]) -> list[str]:
    return [digest.to_bytes(8, "little", signed=True).hex() for digest in digests]


def _read(digests: list[str]) -> tuple[int, ...]:
    return tuple(int.from_bytes(bytes.fromhex(digest), "little", signed=True) for digest in digests)
