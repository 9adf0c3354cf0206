"""Write a command's table in the format that its file's name promises."""

from pathlib import Path

import pandas as pd

from anchorlab.services.spreadsheets import to_csv
from anchorlab.services.workbooks import to_xlsx


def write_table(out: Path, title: str, table: pd.DataFrame) -> None:
    out.write_bytes(to_xlsx({title: table}) if out.suffix.lower() == ".xlsx" else to_csv(table))
