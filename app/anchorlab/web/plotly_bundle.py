"""Plotly's script, as the `plotly` package ships it."""

import re
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path


@dataclass(frozen=True)
class Bundle:
    path: Path
    version: str
    # The script adds inline styles with these ids, which the security policy forbids, unless the page has the ids.
    style_ids: list[str]


@cache
def plotly_bundle() -> Bundle:
    path = Path(str(files("plotly") / "package_data" / "plotly.min.js"))
    bundled = re.findall(r'createElement\("style"\);\w+\.id="(\w+)"', path.read_text("utf-8"))
    return Bundle(path, version("plotly"), ["plotly.js-style-global", *bundled])
