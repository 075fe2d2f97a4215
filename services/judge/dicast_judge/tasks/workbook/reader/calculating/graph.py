"""What depends on what. A node is an area: the cells that one formula fills, or a range that something refers to."""

import contextlib
import graphlib
from collections.abc import Collection, Iterable, Iterator

from ..areas import Area, Position
from ..books import Book
from .results import Error, Result, Results
from .translating import Translation, Translator

MOST_ROWS_IN_A_LEAF = 16


class Graph:
    """All that some areas depend on. The rest of the workbook is never calculated."""

    def __init__(self, book: Book, wanted: Iterable[Area], inputs: Collection[Position]) -> None:
        """`inputs` are the cells that rules will change, which the file may have left out."""
        self.book = book
        self.formulas: dict[Area, Translation] = {}
        self.precedents: dict[Area, list[Area]] = {}
        self.constants: dict[Area, list[Position]] = {}
        """For each range that is not split further, those of its cells that are in use and have no formula."""
        self.saved: Results = {}
        self.owners = owners_in(book)
        """For each cell that a formula fills, that formula's node."""
        self._used = used_columns(book, [*self.owners, *inputs])
        self._last_row = max((max(rows, default=1) for rows in self._used), default=1)
        self._translator = Translator(book, self._last_row)
        self._explore(wanted)
        self.order = in_order(self.precedents)
        """Each node after its precedents, without those that are in a circle or depend on one."""

    def name_of(self, node: Area) -> str:
        return f"{self.book.sheet_names[node.sheet][:31]}!{node.address}"

    def cells_of(self, node: Area) -> Iterable[Position]:
        """Returns the cells that hold the node's own values. A range that is split has none."""
        return node.positions() if node in self.formulas else self.constants.get(node, ())

    def upstream(self, nodes: Iterable[Area], stop_at: Collection[Area]) -> set[Area]:
        """Returns these nodes and all that they depend on, other than through the nodes of `stop_at`."""
        found = set()
        waiting = list(nodes)
        while waiting:
            node = waiting.pop()
            if node not in found and node not in stop_at:
                found.add(node)
                waiting += self.precedents[node]
        return found

    def _explore(self, wanted: Iterable[Area]) -> None:
        waiting = list(wanted)
        while waiting:
            node = waiting.pop()
            if node not in self.precedents:
                self.precedents[node] = self._add(node)
                waiting += self.precedents[node]

    def _add(self, node: Area) -> list[Area]:
        """Notes what the node holds, and returns its precedents."""
        if source := self.book.sheets[node.sheet].sources.get((node.top, node.left, node.bottom, node.right)):
            self.formulas[node] = self._translator.translate(source, node)
            for position in node.positions():
                self.saved[position] = saved_at(self.book, position) if self.book.has_saved_values else None
            return self.formulas[node].references
        if node.bottom - node.top >= MOST_ROWS_IN_A_LEAF:
            return [half for half in halves_of(node) if half.top <= self._last_row]
        formulas: dict[Area, None] = {}
        self.constants[node] = []
        for position in self._used_in(node):
            if owner := self.owners.get(position):
                formulas[owner] = None
            else:
                self.constants[node].append(position)
                self.saved[position] = saved_at(self.book, position)
        return list(formulas)

    def _used_in(self, area: Area) -> Iterator[Position]:
        span = range(area.left, area.right + 1)
        for row in range(area.top, area.bottom + 1):
            used = self._used[area.sheet].get(row, ())
            for column in span if len(span) < len(used) else used:
                if column in span and column in used:
                    yield area.sheet, row, column


def halves_of(area: Area) -> tuple[Area, Area]:
    """Splits at the roundest row in binary, so that the ranges of a running total share nearly all their parts."""
    shift = (area.top ^ area.bottom).bit_length() - 1
    middle = area.bottom >> shift << shift
    return area._replace(bottom=middle - 1), area._replace(top=middle)


def owners_in(book: Book) -> dict[Position, Area]:
    owners = {}
    for number, sheet in enumerate(book.sheets):
        for bounds in sheet.sources:
            area = Area(number, *bounds)
            for position in area.positions():
                owners[position] = area
    return owners


def used_columns(book: Book, more: Iterable[Position]) -> list[dict[int, set[int]]]:
    """Returns, for each sheet, the columns that are in use in each row."""
    used = [{row: set(cells) for row, cells in sheet.rows.items()} for sheet in book.sheets]
    for sheet, row, column in more:
        used[sheet].setdefault(row, set()).add(column)
    return used


def saved_at(book: Book, position: Position) -> Result:
    sheet, row, column = position
    content = book.sheets[sheet].rows.get(row, {}).get(column)
    if content is None or content[0] is None:
        return None
    value, is_error, _, _ = content
    return Error(str(value)) if is_error else value


def in_order(precedents: dict[Area, list[Area]]) -> list[Area]:
    sorter = graphlib.TopologicalSorter(precedents)
    with contextlib.suppress(graphlib.CycleError):  # it still gives out every node that no circle holds back
        sorter.prepare()
    order: list[Area] = []
    while ready := sorter.get_ready():
        order += ready
        sorter.done(*ready)
    return order
