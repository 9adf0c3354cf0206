"""A definition as a file that can be kept, read and passed on. It holds nothing about any patient."""

import re
from pathlib import Path, PurePath

from anchorlab.core.errors import UserError
from anchorlab.core.prose import interval
from anchorlab.core.validation.metrics import MEASURES, Estimates
from anchorlab.core.validation.reportable import WITHHELD
from anchorlab.ingest.exchange.anchor_list import read_list, write_list
from anchorlab.ingest.exchange.atlas import is_concept_set, read_concept_set
from anchorlab.ingest.exchange.definition_file import Figure, ImportedDefinition, Validation, read_own, write_own
from anchorlab.ingest.exchange.json_errors import parse_json, text_of
from anchorlab.services.base.names import MAX_NAME_LENGTH
from anchorlab.services.base.workspace import Workspace
from anchorlab.services.sharing.history import authors_of
from anchorlab.services.validation.report import latest_report
from anchorlab.store.phenotypes import Phenotype

MAX_BYTES = 5_000_000
MAX_ANCHORS = 5000
_DECIMALS = 4


def read_definition(content: bytes, file_name: str = "") -> ImportedDefinition:
    """Read a file in any of the formats, told apart by content. One that holds no name is named after its file."""
    if len(content) > MAX_BYTES:
        raise UserError(f"This file is over {MAX_BYTES // 10**6} MB, so it is no definition. Choose another.")
    text, file_name = text_of(content), file_name.encode(errors="replace").decode()
    name = re.sub(r"\.(txt|json)$", "", PurePath(file_name).name).replace("_", " ")[:MAX_NAME_LENGTH].strip()
    if text.lstrip().startswith(("{", "[")):
        data = parse_json(text)
        if isinstance(data, list):
            raise UserError("This file is a JSON list. Save one definition or one concept set as a file of its own.")
        imported = read_concept_set(data, name) if is_concept_set(data) else read_own(data)
    else:
        imported = read_list(text, name)
    if len(imported.definition.anchors) > MAX_ANCHORS:
        raise UserError(f"This file holds more than {MAX_ANCHORS:,} anchors. Shorten it, or use wildcards for codes.")
    return imported


def read_definition_at(path: Path) -> ImportedDefinition:
    """Read the definition in the file at this path."""
    with path.open("rb") as file:
        return read_definition(file.read(MAX_BYTES + 1), path.name)


def write_definition(workspace: Workspace, phenotype: Phenotype, with_validation: bool = True) -> bytes:
    """The phenotype as a definition file, with the validation's figures for publication."""
    validation = _validation(workspace, phenotype) if with_validation else None
    about = phenotype.description, authors_of(workspace, phenotype), validation
    return write_own(ImportedDefinition(phenotype.name, phenotype.definition, *about)).encode()


def write_anchor_list(phenotype: Phenotype) -> tuple[bytes, list[str]]:
    """The anchors as a plain list, and what such a list cannot express."""
    text, losses = write_list(phenotype.definition)
    return text.encode(), losses


def _validation(workspace: Workspace, phenotype: Phenotype) -> Validation | None:
    if (report := latest_report(workspace, phenotype)) is None:
        return None
    return Validation(
        drawn_on=report.drawn_at.date(),
        figures=_rounded(report.shown.views["model"]),
        anchors_alone=_rounded(report.shown.views.get("anchors_alone", {})),
        cutoff=report.cutoff,
        reviewed=report.shown.decided,
        synthetic=report.synthetic,
        warnings=(*report.warnings, *_ranges(report.shown.views["model"], report.threshold)),
    )


def _rounded(figures: Estimates) -> dict[str, Figure]:
    """Only those that are as measured, since a file cannot mark the others."""
    return {
        name: Figure(**{part: round(number, _DECIMALS) for part, number in vars(figure).items()})
        for name, figure in figures.items()
        if figure.estimate is not None
    }


def _ranges(figures: Estimates, threshold: int) -> list[str]:
    """A warning that gives the others in words."""
    ranges = [
        f"{MEASURES[name]} {interval(figure.low, figure.high, 2, 'f')}"
        for name, figure in figures.items()
        if figure.estimate is None and figure.low is not None and figure.high is not None and figure != WITHHELD
    ]
    return [f"To hide counts under {threshold}, these are given only as ranges: {', '.join(ranges)}."] if ranges else []
