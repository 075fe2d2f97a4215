"""Decides the value of each formula in the workbook as it was handed in."""

import time
from collections.abc import Collection, Mapping

from ..areas import Area
from .arrays import array_objection
from .engines import Attempt
from .functions import SKIP_EACH_OTHER
from .graph import Graph
from .locales import Locales
from .results import Error, Results, confirms, is_same
from .rounding import explains

MOST_ROUNDS = 8
LAST_START_SECONDS = 12
"""No calculation starts after this much CPU time, which leaves the time to finish and to report."""
DISPUTED = "has a formula on which dicast's two engines do not agree"
OUT_OF_TIME = "takes too long to calculate"


class Settlement:
    """The formulas are settled in rounds.

    Once an engine has a cell wrong, its results for all that depends on the cell mean nothing. Those formulas wait for
    the next round, in which the engines get every settled cell as a constant.
    """

    def __init__(self, graph: Graph) -> None:
        self.values = dict(graph.saved)
        self.obstacles = known_obstacles(graph)
        """Why each formula that kept its saved value unchecked did so, or "" if a precedent's obstacle says why."""
        self._graph = graph
        self._locales = Locales(graph)
        self._open = {node: formula for node, formula in graph.formulas.items() if node not in self.obstacles}
        self._hold_back_what_lacks_a_value()
        for _ in range(MOST_ROUNDS):
            if self._open and has_time():
                self._settle_round()
                self._hold_back_what_lacks_a_value()
        self.obstacles |= dict.fromkeys(self._open, DISPUTED if has_time() else OUT_OF_TIME)
        self.doubts = doubts_from(graph, self.obstacles)
        """For each node that has an obstacle or depends on one, a sentence that names it."""

    def _hold_back_what_lacks_a_value(self) -> None:
        """An engine would take a formula with no value for an empty cell, and calculate nonsense from it."""
        valueless = {node: reason for node, reason in self.obstacles.items() if not self._is_saved(node)}
        for node in doubts_from(self._graph, valueless):
            if self._open.pop(node, None):
                self.obstacles[node] = ""

    def _settle_round(self) -> None:
        attempt = Attempt(len(self._graph.book.sheets), self.values, self._open)
        if all(self._is_confirmed(node, attempt.first) for node in self._open):
            self._open.clear()
            return
        first_astray: set[Area] = set()
        second_astray: set[Area] = set()
        for node in self._graph.order:
            precedents = self._graph.precedents[node]
            if node in self._graph.formulas and node not in self._open:
                continue
            if not first_astray.isdisjoint(precedents):
                first_astray.add(node)
            if not second_astray.isdisjoint(precedents):
                second_astray.add(node)
            if node not in self._open:
                continue
            opinions = [(attempt.first, first_astray), (attempt.second, second_astray)]
            self._settle(node, attempt, [results for results, astray in opinions if node not in astray])
            for results, astray in opinions:
                if node in self._open or not are_same(node, results, self.values):
                    astray.add(node)

    def _settle(self, node: Area, attempt: Attempt, opinions: list[Results]) -> None:
        """`opinions` has the results of the engines that had all its precedents right."""
        if any(self._is_confirmed(node, results) for results in opinions):
            del self._open[node]
            return
        if len(opinions) < 2:
            return
        first, second = opinions
        if self._is_saved(node) and self._is_explained_by_rounding(node, attempt):
            del self._open[node]
            return
        obstacle = self._objection(node, first) if are_same(node, first, second) else DISPUTED
        if obstacle:
            self.obstacles[node] = obstacle
        else:
            self.values |= {position: first.get(position) for position in node.positions()}
        del self._open[node]

    def _objection(self, node: Area, results: Results) -> str:
        """Returns why the student's program could rightly have saved something other than what both engines give."""
        if not self._is_saved(node):
            return ""
        if has_error(node, results):
            return "comes to an error in dicast's engines"
        return array_objection(self._graph.formulas[node]) or self._locales.objection(node, results)

    def _is_confirmed(self, node: Area, results: Results) -> bool:
        return all(confirms(results.get(position), self._graph.saved[position]) for position in node.positions())

    def _is_explained_by_rounding(self, node: Area, attempt: Attempt) -> bool:
        for position in node.positions():
            plain = attempt.first.get(position)
            saved = self._graph.saved[position]
            if not confirms(plain, saved) and not explains(attempt.rounded.get(position), plain, saved):
                return False
        return True

    def _is_saved(self, node: Area) -> bool:
        return self._graph.saved[node.sheet, node.top, node.left] is not None


def known_obstacles(graph: Graph) -> dict[Area, str]:
    ordered = set(graph.order)
    subtotals = [node for node, formula in graph.formulas.items() if formula.functions & SKIP_EACH_OTHER]
    obstacles = {}
    for node, formula in graph.formulas.items():
        if formula.obstacle:
            obstacles[node] = formula.obstacle
        elif node not in ordered:
            obstacles[node] = "depends on a circular reference"
        elif "SUBTOTAL" in formula.functions and any_overlap(formula.references, subtotals):
            obstacles[node] = "calls SUBTOTAL on other subtotals"  # once settled, they would count as plain numbers
        elif graph.saved[node.sheet, node.top, node.left] is None and (objection := array_objection(formula)):
            obstacles[node] = objection  # there is no saved value to check the engines by
    return obstacles


def any_overlap(first: Collection[Area], second: Collection[Area]) -> bool:
    return any(one.overlaps(other) for one in first for other in second)


def doubts_from(graph: Graph, obstacles: Mapping[Area, str], stop_at: Collection[Area] = ()) -> dict[Area, str]:
    """Passes each obstacle on to all that depends on it, other than through the nodes of `stop_at`."""
    doubts = {node: f"{graph.name_of(node)} {reason}" for node, reason in obstacles.items() if reason}
    if not doubts:
        return doubts
    for node in graph.order:
        if node in stop_at:
            continue
        for precedent in graph.precedents[node]:
            if precedent in doubts:
                doubts.setdefault(node, doubts[precedent])
                break
    return doubts


def are_same(node: Area, first: Results, second: Results) -> bool:
    return all(first.get(each) is not None and is_same(first[each], second.get(each)) for each in node.positions())


def has_error(node: Area, results: Results) -> bool:
    return any(isinstance(results.get(position), Error | None) for position in node.positions())


def has_time() -> bool:
    return time.process_time() < LAST_START_SECONDS
