"""How one text differs from another."""

import difflib


def changed_lines(before: str, after: str) -> list[str]:
    """Returns the lines of a unified diff. It can take quadratic time."""
    return list(difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm=""))[2:]
