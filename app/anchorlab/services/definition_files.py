"""A definition as a file that can be kept, read and passed on. It holds nothing about any patient."""

from typing import Literal

from pydantic import BaseModel, ValidationError

from anchorlab.core.definition import Definition
from anchorlab.core.errors import UserError
from anchorlab.store.phenotypes import Phenotype


class DefinitionFile(BaseModel):
    format: Literal["anchorlab-definition"] = "anchorlab-definition"
    version: Literal[1] = 1
    name: str
    description: str = ""
    definition: Definition


def write_definition(phenotype: Phenotype) -> bytes:
    file = DefinitionFile(name=phenotype.name, description=phenotype.description, definition=phenotype.definition)
    return file.model_dump_json(indent=2).encode() + b"\n"


def read_definition(content: bytes) -> DefinitionFile:
    try:
        return DefinitionFile.model_validate_json(content, extra="forbid")
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "the file"
        raise UserError(f"This is not a usable definition file. At {place}: {problem['msg']}.") from error
