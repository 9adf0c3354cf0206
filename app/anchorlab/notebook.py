"""The Python API, which `anchorlab` itself offers. It needs no server, database or data folder."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias, get_args

import numpy as np
import pandas as pd
from pandas.util import hash_pandas_object

from anchorlab.core.anchors.anchoring import anchor_patients
from anchorlab.core.anchors.definition import Definition
from anchorlab.core.errors import UserError
from anchorlab.core.features.as_of import live_index
from anchorlab.core.features.matrix import Features, FeatureScope, build_features, feature_scope
from anchorlab.core.features.vocabulary import Vocabulary, build_vocabulary
from anchorlab.core.index.index import Index, build_index
from anchorlab.core.knowledge.meanings import CohortKnowledge, Knowledge, TermMeanings, encode_terms
from anchorlab.core.ranking.anchor_advice import check_units
from anchorlab.core.ranking.rank import rank
from anchorlab.core.records.ordering import order_records
from anchorlab.core.records.tables import Records, Unit
from anchorlab.core.scoring.freeze import freeze
from anchorlab.core.scoring.scorer import Origin, Scorer
from anchorlab.core.sharing.concept_sets import resolve
from anchorlab.core.text.assertion.cues import load_cues
from anchorlab.ingest import read
from anchorlab.ingest.columns.apply import PATIENT_KEPT
from anchorlab.ingest.exchange.definition_file import ImportedDefinition
from anchorlab.ingest.exchange.model_file import write_model
from anchorlab.ingest.values.ids import FOOTER_REASON
from anchorlab.services.base.parallel import cores_of
from anchorlab.services.base.settings import Settings
from anchorlab.services.knowledge.location import open_knowledge
from anchorlab.services.scoring.score import read_model_at, score_table, warnings_on
from anchorlab.services.sharing.definition_files import read_definition_at

FileName: TypeAlias = str | PathLike[str]
Source: TypeAlias = FileName | pd.DataFrame
AnyRecords: TypeAlias = Records | Source | Sequence[Source]


def read_records(*sources: Source, day_first: bool | None = None, encoding: str = "utf-8") -> Records:
    """Read files, folders, archives and data frames as `anchorlab import` would. A damaged row is an error.

    `day_first` says how to read a date such as 01/02/2024, where the rest of its column does not. `encoding` is
    that of text files, such as "windows-1252".

    >>> notes = pd.DataFrame({"patient_id": ["a", "a", "b"], "text": ["Confused.", "Calmer.", "Slept well."]})
    >>> read_records(notes).notes.patient_id.tolist()
    ['a', 'a', 'b']
    """
    with _using_files(), TemporaryDirectory(prefix="anchorlab-") as folder:
        paths = [_as_file(source, Path(folder) / f"frame-{number}.csv") for number, source in enumerate(sources, 1)]
        reading = read.read_records(paths, read.ReadOptions(day_first=day_first, encoding=encoding))
    for name, line, reason, _ in reading.rejected.itertuples(index=False):
        if reason != FOOTER_REASON and not reason.endswith(PATIENT_KEPT):
            raise UserError(f"Line {line} of {name} cannot be read. {reason} Correct it, or leave it out.")
    for notice in reading.notices:
        warnings.warn(notice, stacklevel=2)
    return reading.records


def load_definition(path: FileName) -> Definition | ImportedDefinition:
    """Read a definition file, for `train`. A concept set becomes anchors only once there are records to go by.

    >>> text = '''{"format": "anchorlab-definition", "version": 1, "name": "Delirium",
    ...            "definition": {"anchors": [{"text": "confused"}, {"text": "dementia", "veto": true}]}}'''
    >>> _ = Path("delirium.json").write_text(text)
    >>> [str(anchor) for anchor in load_definition("delirium.json").anchors]
    ['confused', '!dementia']
    """
    with _using_files():
        imported = read_definition_at(Path(path))
    return imported if imported.concepts else imported.definition


def train(
    records: AnyRecords,
    anchors: str | Sequence[str] | Definition | ImportedDefinition,
    *,
    name: str = "Phenotype",
    language: str = "en",
    unit: Unit = "patient",
) -> Scorer:
    """Learn the model that the workbench would, from anchors as they are typed there or from a definition.

    The index of the last records is kept, so trying other anchors on the same records is quick.

    >>> texts = ["Confused and agitated."] * 20 + ["Slept well."] * 60
    >>> notes = pd.DataFrame({"patient_id": range(80), "text": texts})
    >>> model = train(notes, "confused", name="Delirium")
    >>> "agitated" in model.model.names
    True
    """
    if unit not in get_args(Unit):
        raise UserError(f"“{unit}” is no unit. Give “patient” or “stay”.")
    languages = tuple(cue_list.language for cue_list in load_cues(language.replace(",", " ").split(), {}).lists)
    indexed = _indexed(_ByContent(_as_records(records)), languages, unit)
    index, definition = indexed.index, _as_definition(anchors, indexed.index)
    check_units(index, definition)
    anchoring = anchor_patients(index, definition)
    for anchor, observed in zip(definition.anchors, np.diff(anchoring.start), strict=True):
        if not observed:
            warnings.warn(f"“{anchor.text}” matches nothing in these records.", stacklevel=2)
    unlabelled = np.zeros(index.size, np.int8)
    features, knowledge = indexed.features(definition), indexed.knowledge()
    live = live_index(index, definition)
    ranking = rank(index, indexed.vocabulary, features, definition, anchoring, unlabelled, knowledge, live)
    if ranking.reason:
        raise UserError(ranking.reason)
    return freeze(Origin(name), index, definition, ranking.model, {})


def save_model(model: Scorer, path: FileName) -> None:
    """Write the file that `anchorlab score` and `load_model` read. See `load_model` for an example."""
    with _using_files():
        Path(path).write_bytes(write_model(model).encode())


def load_model(path: FileName) -> Scorer:
    """Read a file from `anchorlab model export` or `save_model`.

    >>> notes = pd.DataFrame({"patient_id": range(80), "text": ["Confused, agitated."] * 20 + ["Slept well."] * 60})
    >>> save_model(train(notes, "confused", name="Delirium"), "delirium.model.json")
    >>> load_model("delirium.model.json").origin.phenotype
    'Delirium'
    """
    with _using_files():
        return read_model_at(Path(path))


def score(model: Scorer | FileName, records: AnyRecords) -> pd.DataFrame:
    """Score records with a model, or with the file of one.

    Each patient gets a row with `patient_id`, `anchored`, `score`, `evidence` and `selected`. Stays also get
    `visit_id`, and a definition with a veto adds `vetoed`.

    >>> notes = pd.DataFrame({"patient_id": range(80), "text": ["Confused, agitated."] * 20 + ["Slept well."] * 60})
    >>> new = pd.DataFrame({"patient_id": ["a", "b"], "text": ["Confused overnight.", "Not confused. Slept well."]})
    >>> score(train(notes, "confused"), new)[["patient_id", "anchored", "selected"]]
      patient_id  anchored  selected
    0          a         1         1
    1          b         0         0
    """
    scorer = model if isinstance(model, Scorer) else load_model(model)
    index = scorer.index_of(_as_records(records))
    for warning in warnings_on(scorer, index):
        warnings.warn(warning, stacklevel=2)
    return score_table(scorer, index, evidence=True)


class _ByContent:
    """Records as a cache's key. Their tables can be changed in place, so it goes by what they hold."""

    def __init__(self, records: Records) -> None:
        self.records = records
        tables = (records.patients, records.notes, records.events, records.hierarchy)
        self._content = tuple((*table.columns, hash_pandas_object(table).to_numpy().tobytes()) for table in tables)

    def __hash__(self) -> int:
        return hash(self._content)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _ByContent) and self._content == other._content


@dataclass(frozen=True)
class _Indexed:
    index: Index
    vocabulary: Vocabulary
    _features: dict[FeatureScope, Features] = field(default_factory=dict)
    _meanings: dict[Knowledge, TermMeanings] = field(default_factory=dict)

    def features(self, definition: Definition) -> Features:
        if (scope := feature_scope(definition)) not in self._features:
            self._features.clear()
            live = live_index(self.index, definition)
            self._features[scope] = build_features(live, self.vocabulary, scope)
        return self._features[scope]

    def knowledge(self) -> CohortKnowledge | None:
        if (knowledge := open_knowledge()) is None:
            return None
        if knowledge not in self._meanings:
            self._meanings[knowledge] = encode_terms(
                knowledge, self.vocabulary, self.index.languages, cores=cores_of(Settings())
            )
        return CohortKnowledge(knowledge, self._meanings[knowledge])


@lru_cache(maxsize=1)
def _indexed(key: _ByContent, languages: tuple[str, ...], unit: Unit) -> _Indexed:
    index = build_index(order_records(key.records, unit), languages, load_cues(languages, {}))
    return _Indexed(index, build_vocabulary(index))


def _as_definition(given: str | Sequence[str] | Definition | ImportedDefinition, index: Index) -> Definition:
    if isinstance(given, ImportedDefinition):
        anchors, notices = resolve(index.events, given.concepts)
        for notice in notices:
            warnings.warn(notice, stacklevel=3)
        return Definition(anchors)
    return given if isinstance(given, Definition) else Definition.typed([given] if isinstance(given, str) else given)


def _as_records(given: AnyRecords) -> Records:
    if isinstance(given, Records):
        return given
    return read_records(given) if isinstance(given, str | PathLike | pd.DataFrame) else read_records(*given)


@contextmanager
def _using_files() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"Cannot use {error.filename or 'a file'}: {error.strerror}. Check the path.") from error


def _as_file(source: Source, spare: Path) -> Path:
    if not isinstance(source, pd.DataFrame):
        return Path(source)
    # A gap turns a column of whole numbers into floats, and the code 3 would be written as 3.0.
    source.convert_dtypes().to_csv(
        spare, index=any(source.index.names), encoding="utf-8-sig"
    )  # whatever the files have
    return spare
