"""Formulas whose result hangs on a rounding error, such as INT(33.12*100) or 0.1+0.2-0.3=0.

Both engines keep such errors, while Excel and LibreOffice each hide some. Calculating once more with every
intermediate number rounded shows what the student's program may have got instead.
"""

import math
from dataclasses import dataclass

from ..formulas import function_name
from .functions import ADD_UP, GIVE_ONE_VALUE
from .results import Result
from .translating import tokens_of

DECIMALS = 8
ARITHMETIC = ("+", "-", "*", "/", "^")
ENDS_AN_OPERAND = ("=", "<", ">", "&", ",", ";")


@dataclass
class Group:
    """What has been read of one pair of brackets."""

    function: str = ""
    text: str = ""
    operand: str = ""
    is_arithmetic: bool = False
    is_array: bool = False
    """Whether the operand may be an array, which formualizer's ROUND does not take."""
    has_array: bool = False
    """Whether any operand so far may be one."""

    def end_operand(self, sign: str) -> str:
        needs_rounding = self.is_arithmetic and not self.is_array
        self.text += f"ROUND({self.operand},{DECIMALS})" if needs_rounding else self.operand
        self.text += sign
        self.has_array |= self.is_array
        self.operand = ""
        self.is_arithmetic = False
        self.is_array = False
        return self.text


def with_rounding(formula: str) -> str:
    groups = [Group()]
    for token in tokens_of(formula):
        group = groups[-1]
        if token["function"] or token["sign"] in ("(", "{"):
            function = function_name(token["function"] or "")
            group.is_arithmetic |= function in ADD_UP
            groups.append(Group(function, token[0], has_array=token["sign"] == "{"))
        elif token["sign"] in (")", "}") and len(groups) > 1:
            groups.pop()
            groups[-1].operand += group.end_operand(token[0])
            groups[-1].is_array |= group.has_array and group.function not in GIVE_ONE_VALUE
        elif token["sign"] in ENDS_AN_OPERAND:
            group.end_operand(token[0])
        else:
            group.is_arithmetic |= token["sign"] in ARITHMETIC and bool(group.operand)
            group.is_array |= ":" in (token["cells"] or "")
            group.operand += token[0]
    return groups[0].end_operand("")


def explains(rounded: Result, plain: Result, saved: Result) -> bool:
    """Tells whether rounding takes the engines' result to the saved value."""
    if isinstance(rounded, float) and isinstance(plain, float) and isinstance(saved, float):
        return jumps(rounded, plain) and abs(rounded - saved) < abs(plain - saved) / 100
    return rounded == saved


def jumps(rounded: Result, plain: Result) -> bool:
    """Tells whether rounding changes a result by more than the digits that it drops."""
    if isinstance(rounded, float) and isinstance(plain, float):
        if rounded.is_integer() and plain.is_integer():
            return rounded != plain
        return not math.isclose(rounded, plain, rel_tol=1e-4, abs_tol=1e-6)
    return rounded != plain
