"""CSV for people to open in a spreadsheet program, where users' text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from datetime import datetime

from dicast.v1.user_pb2 import Credentials

# Also after a semicolon or tab, where a program set to another separator starts a new cell.
FORMULA_START = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@＝＋－＠])")
# What would be shown as another number or as a date, such as 007, 1e5 or 3-4.
ALTERED_NUMBER = re.compile(r"(?![1-9][0-9]{0,10}$)[0-9][0-9eE.,:/%+\- ]*")


def as_csv(rows: Iterable[Sequence[str | float | datetime]]) -> str:
    """With the byte-order mark by which Excel knows UTF-8."""
    text = io.StringIO()
    csv.writer(text).writerows(map(written, row) for row in rows)
    return "\ufeff" + text.getvalue()


def written(cell: str | float | datetime) -> str:
    if isinstance(cell, str):
        return as_text(cell)
    return f"{cell:%Y-%m-%d %H:%M:%S}" if isinstance(cell, datetime) else f"{cell:.15g}"


def as_text(cell: str) -> str:
    return f"'{cell}" if ALTERED_NUMBER.fullmatch(cell) else FORMULA_START.sub(r"\1'", cell)


def passwords_as_csv(created: Iterable[Credentials]) -> str:
    rows = ((each.user.name, each.user.display_name, each.password) for each in created)
    return as_csv([("username", "name", "password"), *rows])
