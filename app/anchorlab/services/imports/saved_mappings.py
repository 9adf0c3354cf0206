"""Keep with a cohort the roles that its tables' columns were given, and say which columns were left out."""

from collections.abc import Collection

from sqlalchemy import Connection

from anchorlab.core.records.editing import without_ids
from anchorlab.ingest.columns.code_sources import named_source
from anchorlab.ingest.columns.mapping import LEFT_OUT, ImportMapping
from anchorlab.ingest.source import column_names
from anchorlab.ingest.source.column_names import key
from anchorlab.services.base.workspace import Workspace
from anchorlab.store import imports

_LATER_ROLES = (
    *column_names.UNIT, *column_names.FLAG, *column_names.STATUS, *column_names.NOT_DONE, *column_names.DONE,
    *column_names.LINE, *column_names.VALUE_PARTS, *column_names.DRUG_CODES, *column_names.CODE_VERSION,
)  # fmt: skip


def saved_mapping(workspace: Workspace, cohort_id: int) -> ImportMapping:
    """The roles of every kind of table that has been imported into the cohort."""
    with workspace.read() as db:
        return ImportMapping.model_validate({"tables": imports.mapped_tables(db, cohort_id)})


def offered_mapping(workspace: Workspace, cohort_id: int) -> ImportMapping:
    """The saved roles, to offer for new files. Columns that were left out for want of a role are guessed anew."""
    with workspace.read() as db:
        tables = imports.mapped_tables(db, cohort_id)
    for table in tables:
        if "fill_down" not in table and set(table["roles"].values()) != {"ignore"}:  # saved before those roles were
            roles = table["roles"].items()
            table["roles"] = {name: role for name, role in roles if role != "ignore" or key(name) not in _LATER_ROLES}
    return ImportMapping.model_validate({"tables": tables})


def save_mapping(db: Connection, cohort_id: int, used: ImportMapping) -> None:
    """Save an import's roles with its cohort.

    An entry replaces an earlier one for the same columns, unless both its file and its codes' sources differ.
    """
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
    """Take erased patients' ids out of the names of the files that were named after them."""
    tables = imports.mapped_tables(db, cohort_id)
    for table in tables:
        table["name"] = without_ids(table["name"], patient_ids)
    imports.set_mapped_tables(db, cohort_id, tables)


def mapping_file(mapping: ImportMapping) -> bytes:
    """A mapping as the file that `import --mapping` reads."""
    return (mapping.model_dump_json(indent=2, exclude_defaults=True) + "\n").encode()


def left_out_notice(workspace: Workspace, cohort_id: int, name: str) -> str | None:
    """A sentence for the user if `name`, an anchor's source or attribute, is a column that an import left out."""
    for table in saved_mapping(workspace, cohort_id).tables:
        for column in table.having("ignore"):
            if key(name) in (key(column), key(named_source(column) or "")) and key(name):
                where = f" of {table.name}" if table.name else ""
                what = "its table" if table.kind == LEFT_OUT and table.name else "it"
                return (
                    f"The column “{column}”{where} is not in this cohort, because {what} was left out of the import. "
                    "To use it, add the file again and choose how that column is read."
                )
    return None
