"""A frozen scorer: all that it takes to score and select new records, and nothing about any patient."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np

from anchorlab.core.anchors.anchoring import Anchoring, anchor_patients
from anchorlab.core.anchors.definition import Definition, Sources
from anchorlab.core.arrays import Bools, Floats
from anchorlab.core.explore.cluster_rule import ClusterRule
from anchorlab.core.features.as_of import index_as_of, without_sources
from anchorlab.core.index.events import key_of
from anchorlab.core.index.icd import usual_source
from anchorlab.core.index.index import Index, Progress, build_index, no_progress
from anchorlab.core.index.measures import Measure
from anchorlab.core.index.query import Code, Range, Words, parse
from anchorlab.core.models.linear import Contributions, Model, capped, read_index
from anchorlab.core.models.term_answers import answered
from anchorlab.core.ranking.order import Boundary, sort_keys
from anchorlab.core.records.columns import Columns, joined
from anchorlab.core.records.ordering import Tables, order_records
from anchorlab.core.records.tables import HIERARCHY_COLUMNS, Records, Unit
from anchorlab.core.text.assertion.cues import Cues, load_cues

NO_CLUSTER_THRESHOLDS = "No anchor has thresholds by cluster."
_ROUNDING = 1e-9  # a version 1 cut-off is some patient's own score, added up in another order


@dataclass(frozen=True)
class Origin:
    """Which phenotype a scorer was made from."""

    phenotype: str
    revision: int | None = None
    release: str | None = None
    synthetic: bool = False  # it was trained on made-up patients


@dataclass(frozen=True, eq=False)
class Scores:
    """What a scorer makes of some records. Shapes: [row]."""

    index: Index  # what a live score may see of the records
    anchoring: Anchoring  # of that
    whole_anchoring: Anchoring  # of the whole records, which decides who is on the list
    score: Floats  # NaN if the row is not anchored and nothing was learned
    strength: Floats  # the score before an anchor or the cap makes it 1; NaN if nothing was learned
    contributions: Contributions | None


@dataclass(frozen=True, eq=False)
class Scorer:
    """A phenotype's definition, model and cut-off, cut loose from the cohort that they were made on."""

    origin: Origin
    cluster_thresholds: str  # what became of them, in words
    cutoff: float  # the score from which an unanchored patient is selected; 1 if none is
    boundary: Boundary | None  # exactly where the list ends; None in version 1, which kept only `cutoff`
    definition: Definition
    unit: Unit
    languages: list[str]
    cue_lists: dict[str, str]  # the site's own
    hierarchy: list[tuple[str, str, str]]  # source, code, parent
    known_codes: dict[str, list[str]]  # by source whose hierarchy matters, the codes whose place in it is known
    # What a cohort shows and a single record cannot.
    form_headings: list[str]
    zero_attributes: list[str]  # the time zeros that name an attribute rather than a word
    sources: list[str]  # of events, and attributes. Any other would change a record's length or its first time
    measures: dict[str, Measure]  # the units that the cohort gave each test in
    model: Model | None  # None if there was too little to learn from
    time_zones: tuple[str, ...] = ()  # the cohort's, if it has one; new times that name a zone are put on its clock
    cluster_rule: ClusterRule | None = None  # gives the clusters that the definition's thresholds refer to
    withholds_attributes: bool = False  # with an as-of moment; the first release's models learned from them all

    def index_of(self, records: Records | Tables, progress: Progress = no_progress) -> Index:
        """Index new records. Their own hierarchy, if they bring one, adds to the frozen one."""
        tables = Tables.of(records)
        links = {name: joined(self._links[name], tables.hierarchy[name]) for name in HIERARCHY_COLUMNS}
        ordered = order_records(tables._replace(hierarchy=links), self.unit)
        return self.adopted(build_index(ordered, self.languages, self._cues, progress))

    def adopted(self, index: Index) -> Index:
        """Any index, read as the training cohort was."""
        attributes = sorted({*index.events.attributes, *self.zero_attributes})
        events = replace(index.events, attributes=attributes, measures=index.events.measures | self.measures)
        return replace(index, form_headings=self.form_headings, events=events)

    def score(self, index: Index, by_cluster: Anchoring | None = None) -> Scores:
        """Score every row of an index from `index_of` or `adopted`.

        `by_cluster` is for a scorer that `lacks_clusters`: the anchoring that the cohort with the map gives.
        """
        known = without_sources(index, self.unmet_sources(index))
        live = index_as_of(known, self._sources_as_trained(known), self.definition.time_zeros)
        clusters = self.cluster_rule.clusters_in(known) if self.cluster_rule else None
        whole = by_cluster or anchor_patients(known, self.definition, clusters)
        anchoring = anchor_patients(live, self.definition) if self.definition.learn_from.withholds else whole
        contributions = read_index(self.model, live, self.definition) if self.model else None
        strength = contributions.strength(anchoring) if contributions else np.full(index.size, np.nan)
        return Scores(live, anchoring, whole, capped(strength, anchoring.anchored), strength, contributions)

    def _sources_as_trained(self, index: Index) -> Sources:
        sources = self.definition.learn_from
        return sources if self.withholds_attributes else replace(sources, known_early=tuple(index.events.attributes))

    def selected(self, scores: Scores, live: bool = False) -> Bools:
        """Whether each row is on the phenotype's list, before any label. Shape: [row].

        With `live`, only the anchors and vetoes that a live score may see count.
        """
        anchoring = scores.anchoring if live else scores.whole_anchoring
        if self.boundary is None:
            return np.asarray(anchoring.anchored | (scores.score >= self.cutoff - _ROUNDING))
        unlabelled = np.zeros(scores.index.size, np.int8)
        return sort_keys(scores.index, anchoring, unlabelled, scores.strength).within(self.boundary)

    @property
    def lacks_clusters(self) -> bool:
        """Whether the strictest thresholds stand in for those by cluster, because their map gave it no rule."""
        return self.cluster_rule is None and self.cluster_thresholds != NO_CLUSTER_THRESHOLDS

    @property
    def time_zeros(self) -> set[str]:
        """The time zeros of the definition's windows and of the map's, other than the first record."""
        window = self.cluster_rule.scope.window if self.cluster_rule else None
        return self.definition.time_zeros | ({window.zero} if window and window.zero else set())

    @cached_property
    def named_patterns(self) -> list[Code | Range]:
        """The codes and ranges that its anchors, confirmed terms and time zeros name."""
        zeros = [zero for zero in self.time_zeros if key_of(zero) not in self.zero_attributes]
        confirmed = answered(self.definition, "yes")
        patterns = chain(*(anchor.patterns for anchor in self.definition.anchors), *map(parse, zeros + confirmed))
        return [pattern for pattern in patterns if not isinstance(pattern, Words)]

    def unmet_sources(self, index: Index) -> list[str]:
        """The sources that the training cohort did not have, and that no anchor or time zero names."""
        return [source for source in index.events.sources if source not in self._known_sources]

    @cached_property
    def _known_sources(self) -> set[str]:
        sources = {*self.sources, *(pattern.source for pattern in self.named_patterns)}
        return sources | set(map(usual_source, sources))

    @cached_property
    def _cues(self) -> Cues:
        return load_cues(self.languages, self.cue_lists)

    @cached_property
    def _links(self) -> Columns:
        described = [(*link, "") for link in self.hierarchy]
        return {name: [link[position] for link in described] for position, name in enumerate(HIERARCHY_COLUMNS)}
