"""CSV and .xlsx files for people to open in a spreadsheet program, where users' text never runs as a formula."""

import asyncio
import codecs
import csv
import io
import re
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator, Sequence
from datetime import datetime

from dicast import uploads
from dicast.v1.files_pb2 import File
from dicast.v1.user_pb2 import Credentials
from dicast_rules.xlsx import Cell, XlsxWriter

Rows = Iterable[Sequence[Cell]]
# Also after a semicolon or tab, where a program set to another separator starts a new cell.
FORMULA_START = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@＝＋－＠])")
PASSWORDS_AT_ONCE = 200


class CsvWriter:
    """Each method returns the next bytes of the file. It starts with the byte-order mark by which Excel knows UTF-8."""

    suffix = ".csv"

    def __init__(self) -> None:
        self._encoder = codecs.getincrementalencoder("utf-8-sig")()

    def add(self, rows: Rows) -> bytes:
        text = io.StringIO()
        csv.writer(text).writerows(map(written, row) for row in rows)
        return self._encoder.encode(text.getvalue())

    def finish(self) -> bytes:
        return b""


Writer = CsvWriter | XlsxWriter


def written(cell: Cell) -> str:
    if isinstance(cell, str):
        return as_text(cell)
    if isinstance(cell, datetime):
        return cell.isoformat(" ")[: len("YYYY-MM-DD hh:mm:ss")]
    return f"{cell:.15g}"


def as_text(cell: str) -> str:
    if cell[:1].isalnum() and cell.isprintable() and ";" not in cell:
        return cell  # most cells are like this, and the pattern takes ten times as long to say so
    return FORMULA_START.sub(lambda start: start[1] + "'", cell)  # a template would be looked up for every cell


def download(stem: str, writer: Writer, batches: AsyncIterable[Rows]) -> AsyncIterator[File]:
    """Streams a file while its rows are still coming, and lets other requests run after each batch."""

    async def pieces() -> AsyncIterator[File]:
        async for rows in batches:
            for piece in uploads.download("", writer.add(rows)):
                yield piece
            await asyncio.sleep(0)
        yield File(content=writer.finish())

    return uploads.named(stem + writer.suffix, pieces())


def password_pieces(created: Sequence[Credentials], writer: Writer) -> Iterator[bytes]:
    yield writer.add([("username", "name", "password")])
    for start in range(0, len(created), PASSWORDS_AT_ONCE):
        batch = created[start : start + PASSWORDS_AT_ONCE]
        yield writer.add((each.user.name, each.user.display_name, each.password) for each in batch)
    yield writer.finish()


async def password_file(created: Sequence[Credentials], writer: Writer) -> File:
    """Returns the whole file, and lets other requests run while it is written."""
    content = io.BytesIO()
    for piece in password_pieces(created, writer):
        content.write(piece)
        await asyncio.sleep(0)
    return File(filename=f"passwords{writer.suffix}", content=content.getvalue())
