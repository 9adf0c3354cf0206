"""Read the objects of JSON Lines, and of JSON documents. Numbers stay as they are written."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any, TypeAlias

from anchorlab.core.errors import UserError
from anchorlab.ingest.source import files
from anchorlab.ingest.source.files import File
from anchorlab.ingest.source.table import Rejection, as_text

Json: TypeAlias = dict[str, Any]

_decoder = partial(json.JSONDecoder, parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)
DECODER = _decoder()
_DROPPING_NULLS = _decoder(object_pairs_hook=lambda pairs: {key: value for key, value in pairs if value is not None})
_WHOLE_LINE = re.compile(r"^\{.*\}[ \t]*$", re.MULTILINE)


def is_json(file: File) -> bool:
    """Whether the file is JSON, by its name or its first characters."""
    return file.suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\s*(?:\[\s*)?\{\s*"', file.head.text) is not None


def is_one_per_line(text: str) -> bool:
    """Whether the text begins as JSON Lines do. The line above an object shows if it is only an item of a list."""
    line = _WHOLE_LINE.search(text)
    if line is None or text.lstrip().startswith("["):
        return False
    return not text[: line.start()].rstrip().endswith(("[", "},"))


def problem_of(error: json.JSONDecodeError) -> str:
    """What is wrong with some JSON, without its position."""
    return re.sub("( starting)? at$", "", error.msg)  # some end where Python would add the place


def objects(
    name: str, lines: Iterable[str], rejected: list[Rejection], keeps_nulls: bool = True
) -> Iterator[tuple[int, Json]]:
    """Each object with its line number or, in a list, its position. Only JSON Lines are read as a stream."""
    lines, beginning = iter(lines), []
    for line in lines:
        beginning.append(line)
        if _WHOLE_LINE.match(line):
            break
    if is_one_per_line("\n".join(beginning)):
        for number, line in enumerate(chain(beginning, lines), 1):
            try:
                value = _parse(line, name, keeps_nulls) if line.strip() else []
            except json.JSONDecodeError as error:
                rejected.append(Rejection(number, f"It is not valid JSON: {problem_of(error)}.", line))
            else:
                yield from listed_objects(value, rejected, number)
        return
    try:
        value = _parse("\n".join(chain(beginning, lines)), name, keeps_nulls)
    except json.JSONDecodeError as error:
        problem = f"at line {error.lineno}: {problem_of(error)}"
        raise UserError(f"{name} is not valid JSON {problem}. Export it again.") from error
    yield from listed_objects(value, rejected, None)


def _parse(text: str, name: str, keeps_nulls: bool) -> object:
    try:
        value = (DECODER if keeps_nulls or "null" not in text else _DROPPING_NULLS).decode(text)
    except RecursionError:
        files.check_nesting(files.MAX_NESTING + 1, name)
    if text.count("{") + text.count("[") > files.MAX_NESTING:
        level, depth = [value], 0
        while level := [item for item in level if isinstance(item, dict | list)]:
            depth += 1
            files.check_nesting(depth, name)
            level = [child for item in level for child in (item.values() if isinstance(item, dict) else item)]
    return value


def listed_objects(value: object, rejected: list[Rejection], line: int | None) -> Iterator[tuple[int, Json]]:
    """An object, or those of a list, each with this line or else its position. Anything else is rejected."""
    for position, item in enumerate(value if isinstance(value, list) else [value], 1):
        if isinstance(item, dict):
            yield line or position, item
        else:
            rejected.append(Rejection(line or position, "It is not a JSON object.", as_text(item)))
