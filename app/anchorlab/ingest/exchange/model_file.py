"""Read and write the model file, with which a phenotype scores records away from its cohort.

The schemas here are the format. A field that is added later needs a default that says what older files meant,
because a file leaves out what is default and its checksums cover only what it holds.
"""

import hashlib
import json
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, Field

from anchorlab.core.anchors import schema
from anchorlab.core.errors import UserError
from anchorlab.core.features.ngrams import LONGEST_PHRASE
from anchorlab.core.index.measures import Measure
from anchorlab.core.index.query import Pattern, Words, parse
from anchorlab.core.models.anchor_trust import AnchorTrust
from anchorlab.core.models.linear import Model
from anchorlab.core.ranking.order import Boundary, Tier
from anchorlab.core.scoring.scorer import Origin, Scorer
from anchorlab.core.text.assertion.cues import load_cues
from anchorlab.core.text.tokenizer import with_token_spaces
from anchorlab.ingest.exchange.cluster_rule_schema import ClusterRuleSchema
from anchorlab.ingest.exchange.json_errors import FieldError, Place, check_version, parse_json, text_of, validated
from anchorlab.ingest.values.time_zones import checked_zone

FORMAT: Literal["anchorlab-model"] = "anchorlab-model"
VERSION = 2  # the newest that can be read
MAX_BYTES = 50_000_000


class OriginSchema(BaseModel):
    """Which phenotype the model was made from."""

    phenotype: str
    revision: int | None = None
    release: str | None = None
    synthetic: bool = False


class SelectionSchema(BaseModel):
    """Where the list ends."""

    ends_among: Literal["anchored", "unanchored"]
    least_strength: float | None
    tied_share: float = Field(ge=0, le=1)

    @classmethod
    def of(cls, boundary: Boundary) -> Self:
        """The boundary as the file holds it."""
        ends_among: Literal["anchored", "unanchored"] = "anchored" if boundary.tier == Tier.ANCHORED else "unanchored"
        return cls(ends_among=ends_among, least_strength=boundary.strength, tied_share=boundary.tied_share)

    def to_boundary(self) -> Boundary:
        """The boundary that these fields describe."""
        tier = Tier.ANCHORED if self.ends_among == "anchored" else Tier.UNANCHORED
        return Boundary(tier, self.least_strength, self.tied_share)


class MeasureSchema(BaseModel):
    """The units that the cohort gave one test in."""

    medians: dict[str, float]  # by unit
    assumed: str  # the unit of a number that states none
    monovalent: bool  # mEq is mmol

    @classmethod
    def of(cls, measure: Measure) -> Self:
        """The measure as the file holds it."""
        return cls(medians=measure["medians"], assumed=measure["assumed"], monovalent=measure["monovalent"])

    def to_measure(self) -> Measure:
        """The measure that these fields describe."""
        return Measure(medians=self.medians, assumed=self.assumed, monovalent=self.monovalent)


class TrustSchema(BaseModel):
    """The weights that order the anchored among themselves."""

    intercept: float
    evidence: float
    repeats: float
    length: float
    usual_note_type: float
    note_types: dict[str, Annotated[float, Field(ge=0, le=1)]]

    @classmethod
    def of(cls, trust: AnchorTrust) -> Self:
        """The weights as the file holds them."""
        repeats, length, usual_note_type = trust.clues
        return cls(
            intercept=trust.intercept,
            evidence=trust.evidence,
            repeats=repeats,
            length=length,
            usual_note_type=usual_note_type,
            note_types=trust.note_types,
        )

    def to_trust(self) -> AnchorTrust:
        """The weights that these fields describe."""
        clues = [self.repeats, self.length, self.usual_note_type]
        return AnchorTrust(self.intercept, self.evidence, clues, self.note_types)


class WeightsSchema(BaseModel):
    """The terms and their weights. Each list of numbers has one for every name."""

    names: list[str]
    written: int  # how many of the names, from the first, are words and phrases
    record: list[float]
    negated: list[float]
    word: list[float]
    form_headings: list[str]
    plain: bool
    intercept: float
    c: float
    # From version 2.
    likely: Annotated[float, Field(gt=0, lt=1)] = 0.9
    searched: int = 0  # how many of the names, from the last, are found as an anchor is
    trust: TrustSchema | None = None  # with it, a score is the chance of being a case

    @classmethod
    def of(cls, model: Model) -> Self:
        """The model as the file holds it."""
        return cls(
            names=model.names,
            written=model.n_text_terms,
            record=model.record.tolist(),
            negated=model.negated.tolist(),
            word=model.word.tolist(),
            form_headings=model.form_headings,
            plain=model.plain,
            intercept=model.intercept,
            c=model.c,
            likely=model.likely,
            searched=model.n_searched,
            trust=TrustSchema.of(model.trust) if model.trust else None,
        )

    def to_model(self) -> Model:
        """The model that these fields describe."""
        return Model(
            names=self.names,
            n_text_terms=self.written,
            record=np.array(self.record, float),
            negated=np.array(self.negated, float),
            word=np.array(self.word, float),
            form_headings=self.form_headings,
            plain=self.plain,
            intercept=self.intercept,
            c=self.c,
            likely=self.likely,
            n_searched=self.searched,
            trust=self.trust.to_trust() if self.trust else None,
        )


class ModelFile(BaseModel):
    """The whole file. docs/reference/scoring.md describes its fields."""

    format: Literal["anchorlab-model"]
    version: Literal[1, 2]
    origin: OriginSchema
    cluster_thresholds: str
    cluster_rule: ClusterRuleSchema | None = None  # from version 2
    cutoff: float
    selection: SelectionSchema | None = None  # from version 2
    definition: schema.Definition
    unit: Literal["patient", "stay"]
    languages: list[str]
    cue_lists: dict[str, str]
    hierarchy: list[tuple[str, str, str]]
    known_codes: dict[str, list[str]] = {}  # from version 2
    form_headings: list[str]
    zero_attributes: list[str]
    sources: list[str]
    measures: dict[str, MeasureSchema] = {}  # from version 2
    time_zone: str = ""  # from version 2
    withholds_attributes: bool = False  # from version 2
    model: WeightsSchema | None
    checksums: dict[str, str]

    @classmethod
    def of(cls, scorer: Scorer) -> Self:
        """The scorer as the file holds it, with no checksums yet."""
        origin = scorer.origin
        return cls(
            format=FORMAT,
            version=2 if scorer.boundary or scorer.known_codes else 1,  # an old release stays as it was
            origin=OriginSchema(
                phenotype=origin.phenotype, revision=origin.revision, release=origin.release, synthetic=origin.synthetic
            ),
            cluster_thresholds=scorer.cluster_thresholds,
            cluster_rule=ClusterRuleSchema.of(scorer.cluster_rule) if scorer.cluster_rule else None,
            cutoff=scorer.cutoff,
            selection=SelectionSchema.of(scorer.boundary) if scorer.boundary else None,
            definition=schema.Definition.from_core(scorer.definition),
            unit=scorer.unit,
            languages=scorer.languages,
            cue_lists=scorer.cue_lists,
            hierarchy=scorer.hierarchy,
            known_codes=scorer.known_codes,
            form_headings=scorer.form_headings,
            zero_attributes=scorer.zero_attributes,
            sources=scorer.sources,
            measures={name: MeasureSchema.of(measure) for name, measure in scorer.measures.items()},
            time_zone=scorer.time_zones[0] if scorer.time_zones else "",
            withholds_attributes=scorer.withholds_attributes,
            model=WeightsSchema.of(scorer.model) if scorer.model else None,
            checksums={},
        )

    def to_scorer(self) -> Scorer:
        """The scorer that these fields describe."""
        origin = self.origin
        return Scorer(
            origin=Origin(origin.phenotype, origin.revision, origin.release, origin.synthetic),
            cluster_thresholds=self.cluster_thresholds,
            cluster_rule=self.cluster_rule.to_rule() if self.cluster_rule else None,
            cutoff=self.cutoff,
            boundary=self.selection.to_boundary() if self.selection else None,
            definition=self.definition.to_core(),
            unit=self.unit,
            languages=self.languages,
            cue_lists=self.cue_lists,
            hierarchy=self.hierarchy,
            known_codes=self.known_codes,
            form_headings=self.form_headings,
            zero_attributes=self.zero_attributes,
            sources=self.sources,
            measures={name: measure.to_measure() for name, measure in self.measures.items()},
            time_zones=(checked_zone(self.time_zone),) if self.time_zone else (),
            withholds_attributes=self.withholds_attributes,
            model=self.model.to_model() if self.model else None,
        )


def write_model(scorer: Scorer) -> str:
    """The text of a scorer's model file, with one field on each line."""
    data = _as_json(ModelFile.of(scorer))
    data["checksums"] = _checksums(data)
    lines = (f' "{name}": {json.dumps(value, ensure_ascii=False)}' for name, value in data.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def read_model(content: bytes) -> Scorer:
    """The scorer in a model file. One that is damaged, edited or too new is refused, with the name of the field."""
    if len(content) > MAX_BYTES:
        raise UserError(f"This file is over {MAX_BYTES // 10**6} MB, so it is no model. Choose another.")
    data = parse_json(text_of(content))
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise FieldError(("format",), f"this must be “{FORMAT}”. Choose a file from `anchorlab model export`.")
    check_version(data, VERSION)
    file = validated(ModelFile, data)
    _check_unchanged(file)
    for field, problem in _faults(file):
        raise FieldError(field, problem)
    return file.to_scorer()


def _as_json(file: ModelFile) -> dict[str, Any]:
    return file.model_dump(mode="json", exclude_defaults=True)


def _checksums(data: dict[str, Any]) -> dict[str, str]:
    """One for each field, so that a change can be named. They show accidents, and do not stop a forger."""
    parts = {name: value for name, value in data.items() if name not in ("format", "version", "checksums")}
    if parts["model"]:
        parts |= {f"model.{name}": value for name, value in parts.pop("model").items()}
    return {
        name: hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
        for name, value in parts.items()
    }


def _check_unchanged(file: ModelFile) -> None:
    checksums = _checksums(_as_json(file))
    for name in checksums | file.checksums:  # an optional field may have been removed
        if name not in file.checksums and not name.startswith("model"):
            raise FieldError(("checksums", name), "this field is missing. Export the model again.")
        if file.checksums.get(name) != checksums.get(name):
            raise FieldError((name,), "this has been changed since the export. Export the model again.")


def _faults(file: ModelFile) -> Iterator[tuple[Place, str]]:
    """What a file that another program wrote, checksums and all, could still get wrong."""
    try:
        load_cues(file.languages, file.cue_lists)
    except UserError as error:
        yield ("languages and cue_lists",), str(error)
    if not 0 <= file.cutoff <= 1:
        yield ("cutoff",), "this must be from 0 to 1."
    if rule := file.cluster_rule:
        by_term = {("ipf",): rule.ipf} | {("leaves", n, "weights"): leaf.weights for n, leaf in enumerate(rule.leaves)}
        for place, numbers in by_term.items():
            if len(numbers) != len(rule.terms):
                yield ("cluster_rule", *place), "this must hold one number for each of the terms."
    if (model := file.model) is None:
        return
    for name, weights in {"record": model.record, "negated": model.negated, "word": model.word}.items():
        if len(weights) != len(model.names):
            yield ("model", name), "this must hold one number for each of the names."
    if not 0 <= model.written <= len(model.names):
        yield ("model", "written"), "this must be from 0 to the number of names."
    if not 0 < model.c <= 1:
        yield ("model", "c"), "this must be above 0, and at most 1."
    first_searched = len(model.names) - model.searched
    if not model.written <= first_searched <= len(model.names):
        yield ("model", "searched"), "this must be from 0 to the number of names after the words and phrases."
    for term, name in enumerate(model.names):
        if term < model.written:
            fits = with_token_spaces(name).count(" ") < LONGEST_PHRASE
        else:
            patterns = _patterns_of(name)
            is_structured = len(patterns) == 1 and not isinstance(patterns[0], Words)
            fits = is_structured if term < first_searched else bool(patterns)
        if not fits:
            yield ("model", "names", term), "this is not a term of the kind that its place calls for."


def _patterns_of(name: str) -> tuple[Pattern, ...]:
    try:
        return parse(name)
    except UserError:
        return ()
