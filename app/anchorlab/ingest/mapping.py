"""Which column plays which role. A mapping is saved as JSON and reused on later files."""

from typing import Literal, TypeAlias

from pydantic import BaseModel, ConfigDict

Role: TypeAlias = Literal[
    "patient_id", "visit_id", "note_id", "time", "note_type", "section", "text",
    "source", "code", "code_version", "description", "value", "parent", "attribute", "ignore",
]  # fmt: skip


class TableMapping(BaseModel):
    """The roles of one table's columns. It applies to any table with the same columns, whatever its name."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = ""
    roles: dict[str, Role]
    sources: dict[str, str] = {}  # code column -> event source, for tables without a source column


class ImportMapping(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    tables: list[TableMapping] = []
    day_first: bool | None = None
