"""The methods of SubmissionService that give a problem's results to its editors."""

import asyncio
from collections.abc import AsyncIterator
from datetime import datetime

from dicast import uploads
from dicast.spreadsheets import as_csv
from dicast.v1 import submission_pb2 as api
from dicast.v1.files_pb2 import File
from dicast.words import verdict_in_words
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.database import Database
from dicast_catalog.problems import access
from dicast_catalog.requests import Page
from dicast_catalog.submissions import grade_store

RESULT_COLUMNS = (
    "username",
    "name",
    "external_user",
    "score",
    "max_score",
    "verdict",
    "tries",
    "version",
    "submission",
    "time_utc",
)


class Grades:
    _database: Database

    async def ListResults(self, request: api.ListResultsRequest, caller: Caller) -> api.ListResultsResponse:
        stored, page = await access.as_editor(self._database, caller, request.problem), Page(request)
        found = await grade_store.best_of_each_user(self._database, stored.id, page)
        results, token = page.cut(found, lambda each: f"{each.best.user} {each.best.external_user}")
        return api.ListResultsResponse(results=results, next_page_token=token)

    async def CountFailures(self, request: api.CountFailuresRequest, caller: Caller) -> api.Failures:
        stored = await access.as_editor(self._database, caller, request.problem)
        if not stored.problem.published_version:
            return api.Failures()
        version_id, version, _ = await access.version_of(self._database, stored, "published")
        counts = await grade_store.failure_counts(self._database, version_id)
        failures = api.Failures(version=version.number, submissions=counts.pop(0, 0))
        for number, count in counts.items():
            failures.tests.add(number=number, name=version.tests[number - 1].name, count=count)
        return failures

    async def ExportResults(self, request: api.ExportResultsRequest, caller: Caller) -> AsyncIterator[File]:
        stored = await access.as_editor(self._database, caller, request.problem)
        rows = await grade_store.best_of_each_user(self._database, stored.id, None)
        text = await asyncio.to_thread(lambda: as_csv([RESULT_COLUMNS, *map(result_row, rows)]))
        for piece in uploads.download(f"{request.problem}-results.csv", text.encode()):
            yield piece


def result_row(result: api.Result) -> list[str | float | datetime]:
    best, judging = result.best, result.best.judging
    return [
        *(best.user, result.display_name, best.external_user, judging.score, judging.max_score),
        *(verdict_in_words(judging.verdict), result.tries, judging.version, best.id, best.create_time.ToDatetime()),
    ]
