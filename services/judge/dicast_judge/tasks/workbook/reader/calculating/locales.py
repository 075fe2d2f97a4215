"""Formulas whose result depends on the student's country or program, of which the engines know nothing."""

import functools
import re
from collections.abc import Callable

from ..areas import Area
from ..formulas import STRING
from .functions import CALENDAR
from .graph import Graph
from .results import Result, Results
from .translating import Translation

LOCAL_NUMBER = re.compile(r"[<>=\s]*[-+$€£]?\s*\d+(?:[,./: -]+\w+){1,5}[\s%€]*")
"""Such as 1,5 or >31.03.2024, which only some countries read as a number."""
WRITTEN_LOCALLY = re.compile(r"\d\.\d|TRUE|FALSE")
JOINING = frozenset(["CONCAT", "CONCATENATE", "TEXTJOIN"])
ADDING_UP = frozenset(["AVERAGE", "COUNT", "COUNTIF", "MAX", "MIN", "PRODUCT", "SUM", "SUMIF", "SUMPRODUCT"])
COMPARES_ORDER = re.compile(r"<(?!>)|(?<!<)>")
ORDERING = frozenset(["HLOOKUP", "MATCH", "SORT", "SORTBY", "VLOOKUP", "XLOOKUP", "XMATCH"])
TAKING_DATES = CALENDAR - {"DATE"}
FIRST_OF_MARCH_1900 = 61
MOST_CHARACTERS = 30
WRITES_A_VALUE = "writes a value as text, which differs between countries"


class Locales:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def objection(self, node: Area, results: Results) -> str:
        """Returns why this formula could have another result on the student's computer, or else ""."""
        formula = self._graph.formulas[node]
        literals = (text[1:-1] for text in re.findall(STRING, formula.text))
        if any(map(is_local_number, literals)) or not self._with_local_numbers.isdisjoint(formula.references):
            return "reads a text that some countries take for a number or a date"
        if writes_a_value(formula, node, results):
            return WRITES_A_VALUE
        if formula.functions & ADDING_UP and not self._with_booleans.isdisjoint(formula.references):
            return "reads TRUE or FALSE, which LibreOffice counts as a number and Excel does not"
        if self._orders_accents(formula):
            return "may put letters with accents in order, which differs between countries"
        if self._takes_early_dates(formula):
            return "may use a date before March 1900, which programs count differently"
        if "MOD" in formula.functions and self._has_fractions(formula):
            return "calls MOD with a fraction, which programs round differently"
        return ""

    def _orders_accents(self, formula: Translation) -> bool:
        if not formula.functions & ORDERING and not COMPARES_ORDER.search(formula.text):
            return False
        return not formula.text.isascii() or not self._with_accents.isdisjoint(formula.references)

    def _takes_early_dates(self, formula: Translation) -> bool:
        if formula.functions & CALENDAR and "1900" in formula.text:
            return True
        return bool(formula.functions & TAKING_DATES) and not self._with_early_dates.isdisjoint(formula.references)

    def _has_fractions(self, formula: Translation) -> bool:
        return "." in formula.text or "/" in formula.text or not self._with_fractions.isdisjoint(formula.references)

    @functools.cached_property
    def _with_accents(self) -> set[Area]:
        return self._holding(lambda value: isinstance(value, str) and not value.isascii())

    @functools.cached_property
    def _with_early_dates(self) -> set[Area]:
        return self._holding(lambda value: isinstance(value, float) and value < FIRST_OF_MARCH_1900)

    @functools.cached_property
    def _with_fractions(self) -> set[Area]:
        return self._holding(lambda value: isinstance(value, float) and not value.is_integer())

    @functools.cached_property
    def _with_local_numbers(self) -> set[Area]:
        return self._holding(is_local_number)

    @functools.cached_property
    def _with_booleans(self) -> set[Area]:
        return self._holding(lambda value: isinstance(value, bool))

    def _holding(self, is_wanted: Callable[[Result], bool]) -> set[Area]:
        """Returns the nodes that have such a saved value in one of their own cells."""
        graph = self._graph
        found: set[Area] = set()
        for node in graph.order:
            has_such_part = node not in graph.formulas and not found.isdisjoint(graph.precedents[node])
            if has_such_part or any(is_wanted(graph.saved[position]) for position in graph.cells_of(node)):
                found.add(node)
        return found


def writes_a_value(formula: Translation, node: Area, results: Results) -> bool:
    if "&" not in formula.text and not formula.functions & JOINING:
        return False
    texts = (results[position] for position in node.positions())
    return any(isinstance(text, str) and WRITTEN_LOCALLY.search(text) for text in texts)


def is_local_number(value: Result) -> bool:
    return isinstance(value, str) and len(value) <= MOST_CHARACTERS and bool(LOCAL_NUMBER.fullmatch(value))
