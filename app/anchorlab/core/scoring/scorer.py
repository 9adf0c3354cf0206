"""A frozen scorer: all that it takes to score new records, and nothing about any patient."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np

from anchorlab.core.anchoring import Anchoring, anchor_patients
from anchorlab.core.arrangement import Tables, arrange
from anchorlab.core.arrays import Floats
from anchorlab.core.columns import Columns, joined
from anchorlab.core.context.cues import Cues, load_cues
from anchorlab.core.definition import Definition
from anchorlab.core.facts import key_of
from anchorlab.core.index import Index, Progress, build_index, no_progress
from anchorlab.core.learning.model import Model, capped
from anchorlab.core.learning.reading import Reading, read_index
from anchorlab.core.patterns import Words, parse
from anchorlab.core.records import HIERARCHY_COLUMNS, Records, Unit
from anchorlab.core.scoring.sight import live_index, without_sources


@dataclass(frozen=True)
class Origin:
    phenotype: str
    revision: int | None = None
    release: str | None = None
    synthetic: bool = False  # it was trained on made-up patients


@dataclass(frozen=True, eq=False)
class Scores:
    index: Index  # what they saw
    anchoring: Anchoring
    score: Floats  # [row] NaN if the row is not anchored and nothing was learned
    reading: Reading | None = None


@dataclass(frozen=True, eq=False)
class Scorer:
    origin: Origin
    cluster_thresholds: str  # what became of them, in words
    cutoff: float  # the score from which a patient counts as found
    definition: Definition
    unit: Unit
    languages: list[str]
    cue_lists: dict[str, str]  # the site's own
    hierarchy: list[tuple[str, str, str]]  # source, code, parent
    # What a cohort shows and a single record cannot.
    form_headings: list[str]
    zero_attributes: list[str]  # the time zeros that name an attribute rather than a word
    sources: list[str]  # of events, and attributes. Any other would change a record's length or its first time
    model: Model | None  # None if there was too little to learn from

    def index_of(self, records: Records | Tables, progress: Progress = no_progress) -> Index:
        """The records' own hierarchy, if they bring one, adds to the frozen one."""
        tables = Tables.of(records)
        links = {name: joined(self._links[name], tables.hierarchy[name]) for name in HIERARCHY_COLUMNS}
        arrangement = arrange(tables._replace(hierarchy=links), self.unit)
        return self.adopted(build_index(arrangement, self.languages, self._cues, progress))

    def adopted(self, index: Index) -> Index:
        """Any index, read as the training cohort was."""
        facts = replace(index.facts, attributes=sorted({*index.facts.attributes, *self.zero_attributes}))
        return replace(index, form_headings=self.form_headings, facts=facts)

    def score(self, index: Index) -> Scores:
        """`index` comes from `index_of` or `adopted`."""
        live = live_index(self.without_unmet(index), self.definition.learn_from)
        anchoring = anchor_patients(live, self.definition)
        if self.model is None:
            return Scores(live, anchoring, capped(np.full(index.size, np.nan), anchoring.anchored))
        reading = read_index(self.model, live, self.definition)
        return Scores(live, anchoring, reading.score(anchoring), reading)

    def unmet_sources(self, index: Index) -> list[str]:
        """Those that the training cohort did not have, and that no anchor or time zero names."""
        return [source for source in index.facts.sources if source not in self._known_sources]

    def without_unmet(self, index: Index) -> Index:
        return without_sources(index, self.unmet_sources(index))

    @cached_property
    def _known_sources(self) -> set[str]:
        anchors = self.definition.anchors
        zeros = [zero for zero in self.definition.time_zeros if key_of(zero) not in self.zero_attributes]
        patterns = chain(*(anchor.patterns for anchor in anchors), *map(parse, zeros))
        return {*self.sources, *(pattern.source for pattern in patterns if not isinstance(pattern, Words))}

    @cached_property
    def _cues(self) -> Cues:
        return load_cues(self.languages, self.cue_lists)

    @cached_property
    def _links(self) -> Columns:
        return {name: [(*link, "")[place] for link in self.hierarchy] for place, name in enumerate(HIERARCHY_COLUMNS)}
