"""Tables, and the cells that a structured reference such as Costs[[#This Row],[Price]] stands for."""

import contextlib
import re
import zipfile
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ParseError, fromstring

from openpyxl.packaging.relationship import get_dependents
from openpyxl.utils.cell import range_boundaries
from openpyxl.utils.escape import unescape

from .areas import Area

SPECIFIER = re.compile(r"\[((?:'.|[^\[\]'])*+)\]", re.DOTALL)


class Table(NamedTuple):
    area: Area
    columns: list[str]
    header_rows: int
    totals_rows: int

    def part(self, brackets: str, own_row: int) -> Area | None:
        """Returns the cells that these brackets pick for a formula in `own_row`, or None if the table has none."""
        rows: list[int] = []
        columns = []
        for specifier in SPECIFIER.findall(brackets):
            name = re.sub(r"'(.)", r"\1", specifier).casefold()
            if specifier.startswith("#"):
                picked = self._rows(name, own_row)
                if not picked:
                    return None
                rows += [picked[0], picked[-1]]
            elif name in self.columns:
                columns.append(self.area.left + self.columns.index(name))
            elif name:
                return None
        data = self._rows("#data", own_row)
        if not data:
            return None
        rows = rows or [data[0], data[-1]]
        columns = columns or [self.area.left, self.area.right]
        return Area(self.area.sheet, min(rows), min(columns), max(rows), max(columns))

    def _rows(self, item: str, own_row: int) -> range:
        whole = range(self.area.top, self.area.bottom + 1)
        data = range(whole.start + self.header_rows, whole.stop - self.totals_rows)
        items = {
            "#all": whole,
            "#data": data,
            "#headers": range(whole.start, data.start),
            "#totals": range(data.stop, whole.stop),
        }
        if own_row in data:
            items["#this row"] = range(own_row, own_row + 1)
        return items.get(item, range(0))


def tables_on(archive: zipfile.ZipFile, sheet_part: str, sheet: int) -> dict[str, Table]:
    """Returns the sheet's tables, by their names in capitals."""
    folder, _, name = sheet_part.rpartition("/")
    relations_part = f"{folder}/_rels/{name}.rels"
    tables = {}
    # A workbook without tables has no such part. One with a damaged table can still be graded by its saved values.
    with contextlib.suppress(KeyError, ValueError, TypeError, ParseError):
        for relation in get_dependents(archive, relations_part):
            if relation.Type.endswith("/table"):
                element = fromstring(archive.read(relation.target))
                tables[element.get("displayName", "").upper()] = table_of(element, sheet)
    return tables


def table_of(element: Element, sheet: int) -> Table:
    bounds: Any = range_boundaries(element.get("ref", ""))
    left, top, right, bottom = map(int, bounds)
    columns = element.iterfind("{*}tableColumns/{*}tableColumn")
    return Table(
        area=Area(sheet, top, left, bottom, right),
        columns=[unescape(each.get("name", "")).casefold() for each in columns],
        header_rows=int(element.get("headerRowCount", 1)),
        totals_rows=int(element.get("totalsRowCount", 0)),
    )
