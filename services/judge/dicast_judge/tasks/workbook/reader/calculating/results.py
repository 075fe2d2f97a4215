"""What a formula can come to, and when two results are the same."""

import math
from typing import NamedTuple

from ..areas import Position

RELATIVE_TOLERANCE = 1e-10
LARGEST_RESIDUE = 1e-9


class Error(NamedTuple):
    code: str
    """Such as #N/A."""


Result = float | str | bool | Error | None
Results = dict[Position, Result]


def is_same(first: Result, second: Result) -> bool:
    if isinstance(first, float) and isinstance(second, float):
        return math.isclose(first, second, rel_tol=RELATIVE_TOLERANCE)
    return type(first) is type(second) and first == second


def confirms(calculated: Result, saved: Result) -> bool:
    """Tells whether a spreadsheet program may have saved this value for that result."""
    if calculated is None or saved is None:
        return False
    if isinstance(saved, Error):  # newer errors, such as #CALC!, are saved as #VALUE!
        return calculated == saved or (isinstance(calculated, Error) and saved.code == "#VALUE!")
    if isinstance(calculated, bool):  # LibreOffice saves a number unless the cell has the boolean format
        return calculated == saved
    if isinstance(calculated, float) and saved == 0:  # Excel makes 0 of what rounding leaves of a subtraction
        return abs(calculated) < LARGEST_RESIDUE
    if isinstance(calculated, float) and isinstance(saved, float) and abs(calculated - saved) < LARGEST_RESIDUE:
        return math.isclose(calculated, saved, rel_tol=0.01)  # rounding spoils more digits of a tiny result
    if saved == "":  # Google Sheets leaves a reference to an empty cell empty
        return calculated in ("", 0)
    return is_same(calculated, saved)
