"""`make bench`: every target is a ratio or a difference between two things measured in turn, in one run."""

import importlib
import sys
import tempfile
from pathlib import Path

GROUPS = [
    "judge",
    "languages",
    "peer",
    "stack",
    "executions",
    "endurance",
    "compare",
    "grading",
    "workbooks",
    "archives",
    "editing",
    "pages",
    "features",
    "cluster",
    "slots",
    "history",
    "contests",
    "bystander",
]

for group in sys.argv[1:] or GROUPS:
    if group not in GROUPS:
        sys.exit(f"The groups are: {', '.join(GROUPS)}")
    with tempfile.TemporaryDirectory() as scratch:
        importlib.import_module(f"benchmarks.{group}").measure(Path(scratch))
