"""The methods of SubmissionService that give a problem's results to its editors."""

from collections.abc import AsyncIterator

from dicast.v1 import submission_pb2 as api
from dicast.v1.files_pb2 import File
from dicast.v1.version_pb2 import Version
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Database
from dicast_catalog.platform.requests import MAX_PAGE_SIZE, Page
from dicast_catalog.platform.searching import search_patterns
from dicast_catalog.problems import access
from dicast_catalog.submissions import grade_store, store
from dicast_rules import spreadsheets
from dicast_rules.spreadsheets import CsvWriter, Rows
from dicast_rules.wording.words import verdict_in_words
from dicast_rules.xlsx import Cell, XlsxWriter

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
    "percent",
    "outdated",
)


class Grades:
    _database: Database

    async def ListResults(self, request: api.ListResultsRequest, caller: Caller) -> api.ListResultsResponse:
        stored = await access.as_editor(self._database, caller, request.problem)
        page = Page(request)
        counting = await grade_store.counting_of(self._database, stored.id)
        patterns = search_patterns(request.query)
        found = await grade_store.best_of_each_user(self._database, counting, page.after, page.limit, patterns)
        results, token = page.cut(found, grade_store.key_of)
        return api.ListResultsResponse(results=results, next_page_token=token)

    async def CountFailures(self, request: api.CountFailuresRequest, caller: Caller) -> api.Failures:
        stored = await access.as_editor(self._database, caller, request.problem)
        if not stored.problem.published_version:
            return api.Failures()
        published = (await access.version_of(self._database, stored, "published")).version
        counting = await grade_store.counting_of(self._database, stored.id)
        version_ids = await self._versions_with_tests_of(published, counting)
        counts = await grade_store.failure_counts(self._database, counting, version_ids)
        failures = api.Failures(
            version=published.number,
            submissions=counts.pop(0, 0),
            outdated_submissions=await grade_store.count_outdated(self._database, counting),
        )
        for number, count in counts.items():
            failures.tests.add(number=number, name=published.tests[number - 1].name, count=count)
        return failures

    def ExportResults(self, request: api.ExportResultsRequest, caller: Caller) -> AsyncIterator[File]:
        return spreadsheets.download(f"{request.problem}-results", CsvWriter(), self._rows(request.problem, caller))

    def ExportResultsWorkbook(self, request: api.ExportResultsWorkbookRequest, caller: Caller) -> AsyncIterator[File]:
        return spreadsheets.download(f"{request.problem}-results", XlsxWriter(), self._rows(request.problem, caller))

    async def _versions_with_tests_of(self, wanted: Version, counting: grade_store.Counting) -> list[int]:
        """Returns their ids. `wanted` need not be a current one, since another may have been published a moment ago."""
        groups = [counting.current_version_ids, *counting.older_version_ids]
        if len(groups) == 1:
            return groups[0]
        tests = identities_of_tests(wanted)
        version_ids = []
        for group in groups:
            version = await store.version_with_id(self._database, group[0])
            if identities_of_tests(version) == tests:
                version_ids += group
        return version_ids

    async def _rows(self, problem: str, caller: Caller) -> AsyncIterator[Rows]:
        stored = await access.as_editor(self._database, caller, problem)
        counting = await grade_store.counting_of(self._database, stored.id)
        yield [RESULT_COLUMNS]
        after = ""
        while results := await grade_store.best_of_each_user(self._database, counting, after, MAX_PAGE_SIZE):
            yield map(result_row, results)
            after = grade_store.key_of(results[-1])


def identities_of_tests(version: Version) -> list[object]:
    """Returns what makes each test the one that it is. Its name, points and limits are no part of that."""
    return [(test.input.hash, test.output.hash, test.rule) for test in version.tests]


def result_row(result: api.Result) -> list[Cell]:
    best = result.best
    return [
        best.user,
        result.display_name,
        best.external_user,
        best.judging.score,
        best.judging.max_score,
        verdict_in_words(best.judging.verdict),
        result.tries,
        best.judging.version,
        best.id,
        best.create_time.ToDatetime(),
        result.percent,
        "yes" if result.outdated else "no",
    ]
