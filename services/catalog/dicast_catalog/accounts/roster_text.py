"""The cells of a roster that was saved as CSV or other delimited text."""

import codecs
import csv
import functools
import io
import itertools
import re
from collections.abc import Iterator

from dicast.errors import Invalid
from dicast_catalog.accounts.roster_tables import HEADER_WITHIN_ROWS, SAVE_AS, Row, Table

SEPARATORS = ",;\t|"
HEADER_WITHIN_CHARACTERS = 100_000


def text_tables(content: bytes) -> list[Table]:
    """Returns a table for each separator that the file may have."""
    text = decoded(content)
    start = text[:HEADER_WITHIN_CHARACTERS].encode()
    whole = text.encode()  # as a string, and above all in a StringIO, it can take four times the memory
    tables = []
    for separator in SEPARATORS:
        rows = rows_of(start, separator, strict=False)
        first_rows = list(itertools.islice(rows, HEADER_WITHIN_ROWS))
        tables.append(Table(first_rows, functools.partial(rows_of, whole, separator), separator=separator))
    return tables


def decoded(content: bytes) -> str:
    """Decodes UTF-8, or UTF-16 with a byte-order mark, as Excel's "Unicode Text" and Blackboard's downloads are."""
    is_utf_16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if is_utf_16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise Invalid(f"The roster is not UTF-8 text (line {line}). {SAVE_AS}", "roster") from None
    if "\0" in text:
        raise Invalid(f"The roster is not UTF-8 text. {SAVE_AS}", "roster")
    if re.match(r"\s*<(\?xml|!doctype|html|table|meta|head)", text, re.IGNORECASE):
        raise Invalid(f"The roster is a web page or XML, whatever its name says. Open it. {SAVE_AS}", "roster")
    return text


def rows_of(utf_8: bytes, separator: str, strict: bool = True) -> Iterator[Row]:
    lines = io.TextIOWrapper(io.BytesIO(utf_8), "utf-8", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield Row(reader.line_num, cells)
    except csv.Error:
        raise Invalid(
            f"Line {reader.line_num} of the roster has a quote that is out of place or never closed.", "roster"
        ) from None
