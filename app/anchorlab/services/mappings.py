"""The mapping that is saved with a cohort: the roles of every kind of table that has been imported into it."""

import re
from collections.abc import Collection

from sqlalchemy import Connection

from anchorlab.ingest.mapping import ImportMapping
from anchorlab.services.workspace import Workspace
from anchorlab.store import imports


def saved_mapping(workspace: Workspace, cohort_id: int) -> ImportMapping:
    with workspace.read() as db:
        return ImportMapping.model_validate({"tables": imports.mapped_tables(db, cohort_id)})


def save_mapping(db: Connection, cohort_id: int, used: ImportMapping) -> None:
    """An entry replaces an earlier one for the same columns, unless both its file and its codes' sources differ."""
    new = list({repr((table.roles, table.sources)): table for table in used.tables}.values())
    kept = [
        old
        for old in imports.mapped_tables(db, cohort_id)
        if not any(
            table.roles.keys() == old["roles"].keys() and (table.name == old["name"] or table.sources == old["sources"])
            for table in new
        )
    ]
    imports.set_mapped_tables(db, cohort_id, [table.model_dump() for table in new] + kept)


def forget_file_names(db: Connection, cohort_id: int, patient_ids: Collection[str]) -> None:
    """Take their ids out of the names of the files that were named after them."""
    tables = imports.mapped_tables(db, cohort_id)
    for table in tables:
        for patient_id in patient_ids:
            table["name"] = re.sub(rf"(?<!\d){re.escape(patient_id)}(?!\d)", "", table["name"])
    imports.set_mapped_tables(db, cohort_id, tables)


def mapping_file(mapping: ImportMapping) -> bytes:
    return (mapping.model_dump_json(indent=2, exclude_defaults=True) + "\n").encode()
