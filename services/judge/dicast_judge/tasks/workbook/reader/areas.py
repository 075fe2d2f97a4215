"""Cells and ranges of one workbook. Sheets count from 0, and rows and columns from 1."""

from collections.abc import Iterator
from typing import NamedTuple

from openpyxl.utils.cell import get_column_letter

LAST_ROW = 1_048_576
LAST_COLUMN = 16_384
Position = tuple[int, int, int]
"""A cell's sheet, row and column."""


class Area(NamedTuple):
    sheet: int
    top: int
    left: int
    bottom: int
    right: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top + 1, self.right - self.left + 1

    @property
    def address(self) -> str:
        first = f"{get_column_letter(self.left)}{self.top}"
        if self.top == self.bottom and self.left == self.right:
            return first
        return f"{first}:{get_column_letter(self.right)}{self.bottom}"

    def positions(self) -> Iterator[Position]:
        for row in range(self.top, self.bottom + 1):
            for column in range(self.left, self.right + 1):
                yield self.sheet, row, column

    def overlaps(self, other: Area) -> bool:
        shares_rows = self.top <= other.bottom and other.top <= self.bottom
        shares_columns = self.left <= other.right and other.left <= self.right
        return self.sheet == other.sheet and shares_rows and shares_columns


def area_at(position: Position) -> Area:
    sheet, row, column = position
    return Area(sheet, row, column, row, column)
