"""When a cell has the expected value, and how to say what it has."""

import contextlib
import datetime
import math
import unicodedata
from typing import NamedTuple

from dicast.errors import quoted
from dicast.v1.rule_pb2 import CellValue
from dicast_judge.tasks.workbook.formats import kinds_of
from dicast_judge.tasks.workbook.report import Cell

DAY_ZERO = datetime.datetime(1899, 12, 30)
DAY = datetime.timedelta(days=1)
DAYS_TO_1904 = 1462
USUAL_TOLERANCE = 1e-9
USUAL_SHARE = 1e-6
HALF_A_SECOND = 0.5 / 86_400
RELATIVE_NOISE = 1e-13
"""A file keeps 15 digits, and a long sum can spoil the last two."""


class Moment(NamedTuple):
    """A date counts from DAY_ZERO, and a time of day from midnight."""

    days: float
    is_date: bool


Expected = float | str | bool | Moment


def expected_of(value: CellValue) -> Expected:
    if value.date:
        date = datetime.datetime.fromisoformat(value.date)
        return Moment((date - DAY_ZERO) / DAY, is_date=True)
    if value.time:
        time = datetime.datetime.combine(DAY_ZERO, datetime.time.fromisoformat(value.time))
        return Moment((time - DAY_ZERO) / DAY, is_date=False)
    if value.HasField("boolean"):
        return value.boolean
    if value.HasField("text"):
        return value.text
    return value.number


def as_expected(cell: Cell, from_1904: bool) -> Expected:
    """Returns the value that a cell of the model workbook asks for."""
    if isinstance(cell.value, float) and "date" in kinds_of(cell.format):
        days = cell.value + DAYS_TO_1904 if from_1904 else cell.value
        return Moment(days, is_date=True)
    if isinstance(cell.value, float) and is_noise(cell.value):
        return 0.0
    return "" if cell.value is None else cell.value


def is_equal(cell: Cell, from_1904: bool, expected: Expected, tolerance: float | None) -> bool:
    found = "" if cell.value is None else cell.value
    if isinstance(found, float) and isinstance(expected, float):
        usual = min(USUAL_TOLERANCE, USUAL_SHARE * abs(expected)) or USUAL_TOLERANCE
        return is_near(found, expected, usual if tolerance is None else tolerance)
    if isinstance(found, float) and isinstance(expected, Moment):
        days = found + DAYS_TO_1904 if from_1904 and expected.is_date else found
        return is_near(days, expected.days, max(tolerance or 0, HALF_A_SECOND))
    if isinstance(found, str) and isinstance(expected, str):
        return found == expected or tidy(found) == tidy(expected)
    return found is expected


def is_near(found: float, expected: float, tolerance: float) -> bool:
    are_exact = found.is_integer() and expected.is_integer() and abs(expected) < 1e15
    noise = 0 if are_exact else RELATIVE_NOISE * max(abs(expected), tolerance)
    return abs(found - expected) <= tolerance + noise


def is_noise(number: float) -> bool:
    """Tells whether a number is only a rounding error.

    What is left of 0.1 + 0.2 - 0.3 is tiny and, unlike a tiny quantity, has only a few binary digits.
    """
    digits = math.frexp(number)[0] * 2**16
    return abs(number) < USUAL_TOLERANCE and abs(digits - round(digits)) < 1e-9


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n").strip()


def content_in_words(cell: Cell, from_1904: bool) -> str:
    if cell.value is None or cell.value == "":
        return "is empty"
    if isinstance(cell.value, bool):
        return f"is {str(cell.value).upper()}"
    if isinstance(cell.value, str):
        return f"has the {'error' if cell.is_error else 'text'} {quoted(cell.value)}"
    with contextlib.suppress(OverflowError):
        if isinstance(date := as_expected(cell, from_1904), Moment):
            return f"has the date {moment_at(date.days).isoformat(' ').removesuffix(' 00:00:00')}"
        if "time" in kinds_of(cell.format) and 0 <= cell.value < 1:
            return f"has the time {moment_at(cell.value).time()}"
    return f"has the number {cell.value:.15g}"


def moment_at(days: float) -> datetime.datetime:
    return DAY_ZERO + datetime.timedelta(seconds=round(days * 86_400))
