"""Formulas that apply a function to each cell of a range, such as SUMPRODUCT(--ISNUMBER(A1:A9)).

For many functions, both engines then take one cell or none. So they agree, and are wrong.
"""

from collections.abc import Container
from dataclasses import dataclass

from ..formulas import function_name
from .functions import names
from .translating import PARAMETER_PREFIX, Translation, tokens_of

OPERATORS = frozenset("+-*/^&=<>%")
ANY = range(255)
EVEN = range(0, 255, 2)
FIRST_AND_ODD = frozenset([0, *range(1, 255, 2)])
SUMMARIES: dict[str, Container[int]] = {
    **dict.fromkeys(names("AND AVERAGE AVERAGEA COLUMNS CONCAT CORREL COUNT COUNTA COUNTBLANK COVARIANCE.P"), ANY),
    **dict.fromkeys(names("COVARIANCE.S INTERCEPT MAX MEDIAN MIN MODE MODE.SNGL OR PRODUCT ROWS RSQ SLOPE"), ANY),
    **dict.fromkeys(names("STDEV STDEV.P STDEV.S SUM SUMPRODUCT SUMSQ VAR VAR.P VAR.S XOR"), ANY),
    **dict.fromkeys(names("AVERAGEIF COUNTIF COUNTIFS SUMIF"), EVEN),
    **dict.fromkeys(names("AVERAGEIFS MAXIFS MINIFS SUMIFS"), FIRST_AND_ODD),
    **dict.fromkeys(names("LARGE PERCENTILE PERCENTILE.EXC PERCENTILE.INC"), (0,)),
    **dict.fromkeys(names("QUARTILE QUARTILE.EXC QUARTILE.INC SMALL"), (0,)),
    **dict.fromkeys(names("HLOOKUP MATCH RANK RANK.AVG RANK.EQ VLOOKUP XMATCH"), (1,)),
    **dict.fromkeys(names("FORECAST NPV SUBTOTAL"), ANY[1:]),
    **dict.fromkeys(names("NETWORKDAYS TEXTJOIN WORKDAY"), ANY[2:]),
}
"""The functions that make one value of an array, each with the positions of the arguments that may be one."""
PICKERS: dict[str, Container[int]] = {"INDEX": (0,), "XLOOKUP": (1, 2)}
"""Likewise, though where arrays are calculated they can give a whole row."""
RESHAPERS: dict[str, Container[int]] = {
    **dict.fromkeys(["", "{"], ANY),
    **dict.fromkeys(names("FILTER FREQUENCY HSTACK IF IFERROR LET MMULT SORTBY VSTACK"), ANY),
    **dict.fromkeys(names("CHOOSECOLS DROP SORT TAKE TRANSPOSE UNIQUE"), (0,)),
}
"""Likewise, for those that give an array again. Plain brackets have no name."""
TAKE_ARRAYS = SUMMARIES | PICKERS | RESHAPERS


@dataclass
class Call:
    function: str
    position: int = 0
    has_array: bool = False
    argument_has_array: bool = False
    argument_has_operator: bool = False

    def next_argument(self) -> None:
        self.position += 1
        self.argument_has_array = False
        self.argument_has_operator = False


def array_objection(formula: Translation) -> str:
    """Returns where the formula has an array in place of one value, or else ""."""
    calculates_arrays = formula.is_array or "SUMPRODUCT" in formula.functions
    calls = [Call("")]
    for token in tokens_of(formula.text):
        is_array = ":" in (token["cells"] or "")
        if token["function"]:
            function = function_name(token["function"])
            calls.append(Call(function, has_array=function == "SEQUENCE"))
        elif token["sign"] == "(":
            calls.append(Call(""))
        elif token["sign"] == "{":
            calls.append(Call("{", has_array=True))
        elif token["sign"] == ",":
            calls[-1].next_argument()
        elif token["sign"] in OPERATORS:
            calls[-1].argument_has_operator = True
        elif token["sign"] in (")", "}") and len(calls) > 1:
            closed = calls.pop()
            gives_one = closed.function in SUMMARIES or (closed.function in PICKERS and not calculates_arrays)
            is_array = closed.has_array and not gives_one
        elif token[0].startswith(PARAMETER_PREFIX):
            is_array = any(call.function == "LET" and call.has_array for call in calls)
        call = calls[-1]
        if is_array:
            if call.position not in TAKE_ARRAYS.get(call.function, ()):
                return f"applies {call.function} to each cell of a range"
            call.has_array = True
            call.argument_has_array = True
        if call.argument_has_array and call.argument_has_operator and not calculates_arrays:
            # Excel takes the one cell in the formula's own row, as in MAX(0,Hours-40). The engines may take them all.
            return "calculates with a range outside an array formula"
    return ""
