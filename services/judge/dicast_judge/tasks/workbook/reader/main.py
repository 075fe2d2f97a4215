"""Reads a workbook from standard input, and prints the areas that it is asked for, as the JSON of report.Report."""

import functools
import json
import sys
import warnings

from .books import SAVE_AGAIN, Book, Unreadable
from .formulas import understood


def main(request_path: str) -> None:
    warnings.simplefilter("ignore")
    with open(request_path, "rb") as request:
        areas = json.load(request)
    report: dict[str, object]
    try:
        book = Book(sys.stdin.buffer.read())
        report = {"counts_from_1904": book.counts_from_1904, "areas": [cells_of(book, *area) for area in areas]}
    except Unreadable as refusal:
        report = {"refusal": str(refusal)}
    except MemoryError:
        raise
    except Exception:  # noqa: BLE001 (a damaged file can raise almost anything)
        report = {"refusal": f"The file is damaged, or is not a workbook. {SAVE_AGAIN}"}
    sys.stdout.write(json.dumps(report, separators=(",", ":")))


def cells_of(book: Book, with_formulas: bool, name: str, *bounds: int) -> list[object] | None:
    if not (sheet := book.sheet(name)):
        return None
    meaning = functools.cache(lambda text: understood(text if with_formulas else "", book.names_of_cells))
    return [
        (value, is_error, book.formats.get(style, "General"), None if formula is None else meaning(formula))
        for value, is_error, style, formula in sheet.contents(*bounds)
    ]
