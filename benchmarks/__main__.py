"""`python -m benchmarks [NAME ...]`: run the named benchmarks, or all of them."""

import importlib
import os
import platform
import sys

from benchmarks.cohorts import SHARED

NAMES = (
    "quality",
    "long_records",
    "negation",
    "speed",
    "published",
    "scale",
    "paper",
    "maps",
    "validation",
    "review",
    "portability",
)

chosen = sys.argv[1:] or NAMES
if unknown := set(chosen) - set(NAMES):
    sys.exit(f"There is no benchmark {', '.join(unknown)}. Choose from: {', '.join(NAMES)}.")
if not SHARED.is_dir():
    sys.exit(f"The benchmarks need the labelled cohorts in {SHARED}. docs/benchmarks.md says where they come from.")
print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
for name in chosen:
    importlib.import_module(f"benchmarks.{name}").run(SHARED)
