"""IronCalc and formualizer, each as a function from a packed workbook to the results of some of its cells.

An engine that refuses the workbook gives no results. One that crashes or hangs takes the reader with it, and the node
then reads the workbook again without calculating.
"""

import functools
import math
import tempfile
from collections.abc import Mapping

lazy import formualizer
lazy import ironcalc

from ..areas import Area, Position
from .packing import packed
from .results import Error, Result, Results
from .rounding import with_rounding
from .translating import Translation, plain_sheet_name

FORMUALIZER_ERRORS = {
    "Div": "#DIV/0!",
    "Na": "#N/A",
    "Null": "#NULL!",
    "Num": "#NUM!",
    "Ref": "#REF!",
    "Value": "#VALUE!",
}


class Attempt:
    """One calculation of some formulas from some values. An engine runs only when its results are asked for."""

    def __init__(self, sheet_count: int, values: Results, formulas: Mapping[Area, Translation]) -> None:
        self._sheet_count = sheet_count
        self._values = dict(values)
        self._formulas = dict(formulas)
        self._content = packed(sheet_count, values, formulas)
        self._positions = [position for area in formulas for position in area.positions()]

    @functools.cached_property
    def first(self) -> Results:
        return by_ironcalc(self._content, self._positions)

    @functools.cached_property
    def second(self) -> Results:
        return by_formualizer(self._content, self._positions)

    @functools.cached_property
    def rounded(self) -> Results:
        """The results with rounding errors taken out at each step."""
        formulas = {area: each._replace(text=with_rounding(each.text)) for area, each in self._formulas.items()}
        return by_formualizer(packed(self._sheet_count, self._values, formulas), self._positions)


def by_ironcalc(content: bytes, positions: list[Position]) -> Results:
    with tempfile.NamedTemporaryFile() as file:  # it opens only a path
        file.write(content)
        file.flush()
        try:
            model = ironcalc.load_from_xlsx(file.name)
        except ironcalc.WorkbookError:
            return {}
    model.evaluate()
    results: Results = {}
    for position in positions:
        value = model.get_cell_value(*position)
        if isinstance(value, str) and model.get_cell_type(*position) == ironcalc.CellType.ErrorValue:
            results[position] = Error(value)
        else:
            results[position] = plain(value)
    return results


def by_formualizer(content: bytes, positions: list[Position]) -> Results:
    settings = formualizer.EvaluationConfig()
    settings.enable_parallel = False
    config = formualizer.WorkbookConfig(eval_config=settings, enable_changelog=False)
    try:
        model = formualizer.Workbook.from_bytes(content, config=config)
        model.set_temporal_egress("serial")
        model.evaluate_all()
    except OSError, RuntimeError, ValueError, formualizer.ExcelEvaluationError:
        return {}
    results: Results = {}
    for sheet, row, column in positions:
        value = model.get_value(plain_sheet_name(sheet), row, column)
        if isinstance(value, dict):
            results[sheet, row, column] = Error(FORMUALIZER_ERRORS.get(value["kind"], "#NAME?"))
        else:
            results[sheet, row, column] = plain(value)
    return results


def plain(value: object) -> Result:
    if isinstance(value, bool | str):
        return value
    if isinstance(value, int | float):
        return float(value) if math.isfinite(value) else Error("#NUM!")
    return None
