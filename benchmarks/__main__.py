"""`python -m benchmarks [--data FOLDER] [NAME ...]`: run the named benchmarks, or all of them."""

import argparse
import importlib
import os
import platform
from pathlib import Path

from benchmarks.support.cohorts import cohort_names

NAMES = (
    "quality",
    "long_records",
    "negation",
    "speed",
    "features",
    "published",
    "scale",
    "extremes",
    "paper",
    "maps",
    "validation",
    "methods",
    "screening",
    "portability",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description="See benchmarks/README.md.")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(NAMES)}")
parser.add_argument("--data", type=Path, help="a folder of labelled cohorts; without it, the synthetic ward is used")
options = parser.parse_args()
if unknown := set(options.names) - set(NAMES):
    parser.error(f"There is no benchmark {', '.join(sorted(unknown))}. Choose from: {', '.join(NAMES)}.")
if options.data and not cohort_names(options.data):
    parser.error(f"No folder in {options.data} has a tasks.json. benchmarks/README.md gives the format.")
print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
for name in options.names or NAMES:
    importlib.import_module(f"benchmarks.{name}").run(options.data)
