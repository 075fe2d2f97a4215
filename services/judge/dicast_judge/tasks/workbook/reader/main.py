"""Reads a workbook from standard input, and prints the areas that it is asked for, as the JSON of report.Report."""

import gc
import json
import os
import sys
import warnings
from typing import Any

from .answers import CalculatedAnswers, SavedAnswers
from .books import SAVE_AGAIN, Book, Unreadable
from .questions import question_in


def main(request_path: str) -> None:
    warnings.simplefilter("ignore")
    gc.disable()  # nearly everything that is made here is needed to the end
    with open(request_path, "rb") as file:
        request = json.load(file)
    with open(os.dup(sys.stdout.fileno()), "w") as output:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # an engine prints its own warnings there
        output.write(json.dumps(report_on(sys.stdin.buffer.read(), request), separators=(",", ":")))


def report_on(content: bytes, request: dict[str, Any]) -> dict[str, object]:
    try:
        book = Book(content)
    except Unreadable as refusal:
        return {"refusal": str(refusal)}
    except MemoryError:
        raise
    except Exception:  # noqa: BLE001 (a damaged file can raise almost anything)
        return {"refusal": f"The file is damaged, or is not a workbook. {SAVE_AGAIN}"}
    questions = [question_in(book, asked) for asked in request["questions"]]
    answers = SavedAnswers(book)
    if request["calculates"]:
        answers = CalculatedAnswers(book, [each for each in questions if each])
    return {
        "counts_from_1904": book.counts_from_1904,
        "areas": [answers.cells(each) if each else None for each in questions],
        "missing_sheets": [each.missing_sheet if each else None for each in questions],
    }
