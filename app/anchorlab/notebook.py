"""The Python API, which `anchorlab` itself offers. It needs no server, database or data folder."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

import numpy as np
import pandas as pd

from anchorlab.core.anchoring import anchor_patients
from anchorlab.core.arrangement import arrange
from anchorlab.core.context.cues import load_cues
from anchorlab.core.definition import Definition
from anchorlab.core.errors import UserError
from anchorlab.core.index import build_index
from anchorlab.core.learning.features import build_features, feature_scope
from anchorlab.core.learning.lexicon import build_lexicon
from anchorlab.core.records import Records, Unit
from anchorlab.core.scoring.freezing import freeze
from anchorlab.core.scoring.scorer import Origin, Scorer
from anchorlab.core.scoring.sight import live_index
from anchorlab.core.scoring.training import rank_live
from anchorlab.ingest import reading
from anchorlab.ingest.model_files import write_model
from anchorlab.services.definition_files import read_definition_at
from anchorlab.services.scoring import read_model_at, score_table

FileName: TypeAlias = str | PathLike[str]


def read_records(*sources: FileName | pd.DataFrame, day_first: bool | None = None) -> Records:
    """Read files, folders, archives and data frames as `anchorlab import` would. A damaged row is an error."""
    with TemporaryDirectory(prefix="anchorlab-") as folder:
        paths = [_as_file(source, Path(folder) / f"frame-{place}.csv") for place, source in enumerate(sources, 1)]
        found = reading.read_records(paths, reading.ReadOptions(day_first=day_first))
    for name, line, reason, _ in found.rejected.itertuples(index=False):
        raise UserError(f"Line {line} of {name} cannot be read. {reason} Correct it, or leave it out.")
    return found.records


def load_definition(path: FileName) -> Definition:
    """Read a definition file, for `train`."""
    return read_definition_at(Path(path)).definition


def train(
    records: Records,
    anchors: str | Sequence[str] | Definition,
    *,
    name: str = "Phenotype",
    language: str = "en",
    unit: Unit = "patient",
) -> Scorer:
    """Learn the model that the workbench would, from anchors as they are typed there or from a definition."""
    typed = [anchors] if isinstance(anchors, str) else anchors
    definition = typed if isinstance(typed, Definition) else Definition.typed(typed)
    cues = load_cues(language.replace(",", " ").split(), {})
    index = build_index(arrange(records, unit), [each.language for each in cues.lists], cues)
    lexicon, live = build_lexicon(index), live_index(index, definition.learn_from)
    features, taught = build_features(live, lexicon, feature_scope(definition)), anchor_patients(index, definition)
    ranking = rank_live(live, lexicon, features, definition, taught, np.zeros(index.size, np.int8))
    if ranking.reason:
        raise UserError(ranking.reason)
    links = records.hierarchy[["source", "code", "parent"]].itertuples(index=False, name=None)
    return freeze(Origin(name), index, definition, ranking.model, links, {})


def save_model(model: Scorer, path: FileName) -> None:
    """Write the file that `anchorlab score` and `load_model` read."""
    Path(path).write_bytes(write_model(model).encode())


def load_model(path: FileName) -> Scorer:
    """Read a file from `anchorlab model export` or `save_model`."""
    return read_model_at(Path(path))


def score(model: Scorer | FileName, records: Records | FileName | pd.DataFrame) -> pd.DataFrame:
    """A row for each patient: `patient_id`, `anchored`, `score` and `evidence`; for stays, also `visit_id`."""
    scorer = model if isinstance(model, Scorer) else load_model(model)
    index = scorer.index_of(records if isinstance(records, Records) else read_records(records))
    return score_table(scorer, index, evidence=True)


def _as_file(source: FileName | pd.DataFrame, spare: Path) -> Path:
    if not isinstance(source, pd.DataFrame):
        return Path(source)
    # A gap turns a column of whole numbers into floats, and the code 3 would be written as 3.0.
    source.convert_dtypes().to_csv(spare, index=any(source.index.names))
    return spare
