"""The ZIP of a contest's submissions, with an index that says whose each one is."""

import asyncio
import functools
import io
from collections.abc import AsyncIterator, Mapping, Sequence

import asyncpg

from dicast import uploads
from dicast.v1.files_pb2 import File
from dicast.v1.judging_pb2 import Verdict
from dicast.v1.language_pb2 import Language
from dicast.v1.problem_pb2 import ProblemKind
from dicast_catalog.contests import source_store
from dicast_catalog.contests.source_store import SenderKey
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
        @functools.lru_cache(1000)
        def suffix_of(kind: ProblemKind.ValueType, language: str, filename: str) -> str:
            return suffix_for(kind, languages, language, filename)

        self._suffix_of = suffix_of
        self._packer = Packer()
        self._writer = CsvWriter()
        self._index = io.BytesIO()
        self._index.write(self._writer.add([INDEX_COLUMNS]))

    def add(self, rows: Sequence[asyncpg.Record], senders: Mapping[SenderKey, asyncpg.Record]) -> bytes:
        pieces = []
        index_rows = []
        for row in rows:
            sender = senders[sender_key(row)]
            suffix = self._suffix_of(row["kind"], row["language"], row["filename"])
            path = f"{sender['handle']}/{row['label']}/{row['id']}-{verdict_in_path(row['verdict'])}{suffix}"
            pieces.append(self._packer.add(path, row["source"]))
            index_rows.append(index_row(path, row, sender))
        self._index.write(self._writer.add(index_rows))
        return b"".join(pieces)

    def finish(self) -> bytes:
        return self._packer.add(INDEX, self._index.getvalue()) + self._packer.finish()


def download(sql: Sql, contest_id: int, slug: str, languages: Sequence[Language]) -> AsyncIterator[File]:
    async def pieces() -> AsyncIterator[File]:
        archive = SourcesZip(languages)
        senders: dict[SenderKey, asyncpg.Record] = {}
        after = 0
        while rows := await source_store.sources(sql, contest_id, after):
            if new_senders := {key for key in map(sender_key, rows) if key not in senders}:
                senders |= await source_store.senders(sql, new_senders)
            for piece in uploads.download("", await asyncio.to_thread(archive.add, rows, senders)):
                yield piece
            after = rows[-1]["id"]
        for piece in uploads.download("", await asyncio.to_thread(archive.finish)):
            yield piece

    return uploads.named(f"{slug}-sources.zip", pieces())


def sender_key(row: asyncpg.Record) -> SenderKey:
    return row["team_id"], row["user_id"]


def index_row(path: str, row: asyncpg.Record, sender: asyncpg.Record) -> list[Cell]:
    return [
        path,
        row["id"],
        sender["username"],
        sender["display_name"],
        sender["handle"],
        sender["team_name"],
        sender["organization"],
        " ".join(sender["members"]),
        row["label"],
        row["time_utc"],
        row["language"],
        verdict_in_index(row["verdict"]),
        row["score"] if row["verdict"] else "",
        "yes" if row["ignored"] else "no",
    ]


@functools.cache
def verdict_in_path(verdict: Verdict.ValueType | None) -> str:
    return Verdict.Name(verdict).removeprefix("VERDICT_").lower() if verdict else "pending"


@functools.cache
def verdict_in_index(verdict: Verdict.ValueType | None) -> str:
    return verdict_in_words(verdict) if verdict else "Pending"
