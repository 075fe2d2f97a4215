"""The ZIP of a contest's submissions, with an index that says whose each one is."""

import asyncio
import io
from collections.abc import AsyncIterator, Sequence
from datetime import UTC

import asyncpg

from dicast import uploads
from dicast.v1.files_pb2 import File
from dicast.v1.judging_pb2 import Verdict
from dicast.v1.language_pb2 import Language
from dicast_catalog.contests import store
from dicast_catalog.platform.database import Sql
from dicast_rules.languages import suffix_for
from dicast_rules.spreadsheets import CsvWriter
from dicast_rules.wording.words import verdict_in_words
from dicast_rules.xlsx import Cell
from dicast_rules.zipping import Packer

INDEX = "index.csv"
INDEX_COLUMNS = (
    "file",
    "submission",
    "username",
    "name",
    "team",
    "team_name",
    "organization",
    "team_usernames",
    "problem",
    "time_utc",
    "language",
    "verdict",
    "score",
    "ignored",
)


class SourcesZip:
    """Each method returns the next bytes of the ZIP."""

    def __init__(self, languages: Sequence[Language]) -> None:
        self._languages = languages
        self._packer = Packer()
        self._writer = CsvWriter()
        self._index = io.BytesIO()
        self._index.write(self._writer.add([INDEX_COLUMNS]))

    def add(self, rows: Sequence[asyncpg.Record]) -> bytes:
        paths = [source_path(row, self._languages) for row in rows]
        self._index.write(self._writer.add(map(index_row, paths, rows)))
        pieces = [self._packer.add(path, row["source"]) for path, row in zip(paths, rows, strict=True)]
        return b"".join(pieces)

    def finish(self) -> bytes:
        return self._packer.add(INDEX, self._index.getvalue()) + self._packer.finish()


def download(sql: Sql, contest_id: int, slug: str, languages: Sequence[Language]) -> AsyncIterator[File]:
    async def pieces() -> AsyncIterator[File]:
        archive = SourcesZip(languages)
        after = 0
        while rows := await store.sources(sql, contest_id, after):
            for piece in uploads.download("", await asyncio.to_thread(archive.add, rows)):
                yield piece
            after = rows[-1]["id"]
        for piece in uploads.download("", await asyncio.to_thread(archive.finish)):
            yield piece

    return uploads.named(f"{slug}-sources.zip", pieces())


def source_path(row: asyncpg.Record, languages: Sequence[Language]) -> str:
    verdict = Verdict.Name(row["verdict"]).removeprefix("VERDICT_").lower() if row["verdict"] else "pending"
    suffix = suffix_for(row["kind"], languages, row["language"], row["filename"])
    return f"{row['handle']}/{row['label']}/{row['id']}-{verdict}{suffix}"


def index_row(path: str, row: asyncpg.Record) -> list[Cell]:
    return [
        path,
        row["id"],
        row["username"],
        row["display_name"],
        row["handle"],
        row["team_name"],
        row["organization"],
        " ".join(row["members"]),
        row["label"],
        row["created_at"].astimezone(UTC).replace(tzinfo=None),
        row["language"],
        verdict_in_words(row["verdict"]) if row["verdict"] else "Pending",
        row["score"] if row["verdict"] else "",
        "yes" if row["ignored"] else "no",
    ]
