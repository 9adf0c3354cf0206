"""The limits past which a file is refused. Each is far above real use."""

from anchorlab.core.errors import UserError

MAX_UNPACKED_BYTES = 8 * 10**9  # of one file or archive; a file is held in memory while it is read
MAX_PACKING_RATIO = 200  # the sample exports pack between 3 and 15 to 1
ALWAYS_UNPACKED_BYTES = 200 * 10**6  # below this the ratio is not asked
MAX_ARCHIVE_DEPTH = 4  # a workbook in a gzip in a zip is 3
MAX_NESTING = 100  # of JSON values and XML elements
MAX_CELL_CHARACTERS = 10**7
MAX_COLUMNS = 5_000
MAX_SHEET_CELLS = 10**8  # from A1 to the last cell in use, empty ones included


class LimitError(UserError):
    """Past a stated limit. It stops the import, even when the file was only found in a folder."""


def check_cell(length: int, where: str) -> None:
    if length > MAX_CELL_CHARACTERS:
        raise LimitError(
            f"{where} has a cell of {length:,} characters; the limit is {MAX_CELL_CHARACTERS:,}. Split or remove it."
        )


def check_nesting(depth: int, where: str) -> None:
    if depth > MAX_NESTING:
        raise LimitError(f"{where} is nested more than {MAX_NESTING} levels deep. Export it as a flat table.")


def check_columns(count: int, where: str) -> None:
    if count > MAX_COLUMNS:
        raise LimitError(f"{where} has {count:,} columns; the limit is {MAX_COLUMNS:,}. Export fewer.")
