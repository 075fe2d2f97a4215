"""Calculates a settled workbook again after some of its cells have been given other values.

A saved value says nothing about a formula that the change reaches. So where the engines cannot calculate such a
formula, or disagree, its result is unknown.
"""

from collections.abc import Iterable

from ..areas import LAST_COLUMN, LAST_ROW, Area, Position, area_at
from ..books import Book
from ..formulas import function_name
from . import functions
from .arrays import array_objection
from .engines import Attempt
from .graph import Graph
from .locales import WRITES_A_VALUE, writes_a_value
from .results import Error, Results
from .rounding import jumps
from .settling import DISPUTED, OUT_OF_TIME, Settlement, any_overlap, are_same, doubts_from, has_time
from .translating import functions_in

ERRORS_OF_THE_DATA = (Error("#DIV/0!"), Error("#N/A"))
"""Any other error can mean that the engines do not understand the formula."""
MAY_SPILL = "has an array whose size may change"


class Change:
    def __init__(self, graph: Graph, settlement: Settlement, inputs: Results, wanted: Iterable[Area]) -> None:
        self._graph = graph
        self._settlement = settlement
        self._inputs = inputs
        self._overwritten = set(map(area_at, inputs))
        needed = graph.upstream(wanted, stop_at=self._overwritten)
        reached = self._reached()
        self._spills = {node: spill_of(node) for node in reached if varies_in_size(graph.book, node)}
        self.values = self._settled_values(needed) | inputs
        formulas = (needed & graph.formulas.keys()) - self._overwritten
        obstacles = {node: obstacle for node in formulas if (obstacle := self._obstacle(node, node in reached))}
        obstacles |= self._calculate((formulas & reached) - obstacles.keys())
        self._unknown = doubts_from(graph, obstacles, stop_at=self._overwritten)
        kept = {node: reason for node, reason in settlement.obstacles.items() if node in formulas}
        self.doubts = doubts_from(graph, kept, stop_at=self._overwritten)
        """As those of the settlement, without the ones that came through a formula which the change overwrites."""

    def why_unknown(self, position: Position) -> str:
        """Returns why this cell's result is unknown, or else ""."""
        if position in self._inputs:
            return ""
        if owner := self._graph.owners.get(position):
            return self._unknown.get(owner, "")
        if self.values.get(position) is None:
            for node, spill in self._spills.items():
                if spill.overlaps(area_at(position)):
                    return f"{self._graph.name_of(node)} {MAY_SPILL}"
        return ""

    def _reached(self) -> set[Area]:
        """Returns the nodes whose values the change may alter."""
        graph = self._graph
        reached = graph.precedents.keys() - set(graph.order)
        reached |= {graph.owners[position] for position in self._inputs if position in graph.owners}
        reached |= {node for node, formula in graph.formulas.items() if formula.may_read_anything}
        reached |= {node for node, cells in graph.constants.items() if not self._inputs.keys().isdisjoint(cells)}
        for node in graph.order:
            if not reached.isdisjoint(graph.precedents[node]):
                reached.add(node)
        return reached

    def _settled_values(self, nodes: Iterable[Area]) -> Results:
        values = {}
        for node in nodes:
            for position in self._graph.cells_of(node):
                values[position] = self._settlement.values[position]
        return values

    def _obstacle(self, node: Area, is_reached: bool) -> str:
        references = self._graph.formulas[node].references
        if node in self._spills:
            return self._graph.formulas[node].obstacle or MAY_SPILL
        if any_overlap(self._spills.values(), references):
            return "reads cells that an array may spill into"
        obstacle = self._settlement.obstacles.get(node, "")
        if not is_reached:
            has_value = self.values[node.sheet, node.top, node.left] is not None
            return "" if has_value else obstacle or "depends on a formula that cannot be calculated"
        if obstacle:
            return obstacle
        if any(position in self._inputs for position in node.positions()):
            return "is an array with one of the changed cells in it"
        return array_objection(self._graph.formulas[node])

    def _calculate(self, nodes: set[Area]) -> dict[Area, str]:
        """Updates the values of these formulas, and returns the obstacles of those that stay unknown."""
        if not nodes or not has_time():
            return dict.fromkeys(nodes, OUT_OF_TIME)
        formulas = {node: self._graph.formulas[node] for node in nodes}
        attempt = Attempt(len(self._graph.book.sheets), self.values, formulas)
        obstacles = {node: self._objection(node, attempt) for node in nodes}
        self.values = self.values | attempt.first
        return {node: obstacle for node, obstacle in obstacles.items() if obstacle}

    def _objection(self, node: Area, attempt: Attempt) -> str:
        if not are_same(node, attempt.first, attempt.second):
            return DISPUTED
        for position in node.positions():
            result = attempt.first[position]
            if isinstance(result, Error) and result not in (*ERRORS_OF_THE_DATA, self._graph.saved[position]):
                return "comes to an error in dicast's engines"
            if jumps(attempt.rounded.get(position), result):
                return "has a result that hangs on a rounding error"
        if writes_a_value(self._graph.formulas[node], node, attempt.first):
            return WRITES_A_VALUE
        return ""


def arrays_that_vary(book: Book) -> list[Area]:
    """Returns the formulas that can come to fill cells which now seem to depend on nothing."""
    nodes = (Area(number, *bounds) for number, sheet in enumerate(book.sheets) for bounds in sheet.sources)
    return [node for node in nodes if varies_in_size(book, node)]


def varies_in_size(book: Book, node: Area) -> bool:
    source = book.sheets[node.sheet].sources.get((node.top, node.left, node.bottom, node.right))
    if not source or not source.is_array:
        return False
    if function_name(source.text.partition("(")[0]) in functions.KEEP_THEIR_SIZE:
        return False
    called = functions_in(source.text)
    return bool(called & functions.VARY_IN_SIZE or called - functions.READ_ONLY_THEIR_ARGUMENTS)


def spill_of(node: Area) -> Area:
    return node._replace(bottom=LAST_ROW, right=LAST_COLUMN)
