"""Limits that a process sets on itself before it reads what a user wrote."""

import resource
import sys
from pathlib import Path


def set_limit(kind: int, value: int) -> None:
    _, hard = resource.getrlimit(kind)
    resource.setrlimit(kind, (value if hard == resource.RLIM_INFINITY else min(value, hard), hard))


def limit_growth(most_bytes: int) -> None:
    """Lets the process's memory grow by no more than this."""
    if sys.platform == "linux":
        pages = int(Path("/proc/self/statm").read_text().split()[0])
        set_limit(resource.RLIMIT_AS, pages * resource.getpagesize() + most_bytes)
