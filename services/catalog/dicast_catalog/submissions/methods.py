"""SubmissionService."""

import contextlib
import functools
from collections.abc import AsyncIterator

from google.protobuf.empty_pb2 import Empty
from nats.aio.client import Client

from dicast.errors import NotFound, NotReady
from dicast.v1 import submission_pb2 as api
from dicast.v1.judging_pb2 import TestResult
from dicast.v1.submission_pb2 import Submission
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.judgings.plans import Plans
from dicast_catalog.platform.database import Database
from dicast_catalog.platform.requests import Page
from dicast_catalog.problems import access
from dicast_catalog.runs import store as run_store
from dicast_catalog.runs.rules import kind_of_run
from dicast_catalog.scopes import kinds as scopes
from dicast_catalog.submissions import store
from dicast_catalog.submissions.feedback import ReadableSubmission
from dicast_catalog.submissions.grade_methods import Grades
from dicast_catalog.submissions.intake import Intake
from dicast_catalog.submissions.watching import follow
from dicast_catalog.tasks.contract import Feature
from dicast_catalog.tasks.kinds import task_of
from dicast_rules.line_ends import as_tests_are_stored
from dicast_server.blobs import Blobs
from dicast_server.lifecycle import all_or_first_error


class Submissions(Grades):
    def __init__(self, database: Database, nats: Client, blobs: Blobs, plans: Plans, intake: Intake) -> None:
        self._database = database
        self._nats = nats
        self._blobs = blobs
        self._plans = plans
        self._intake = intake

    async def CreateSubmission(self, request: api.CreateSubmissionRequest, caller: Caller) -> Submission:
        taken = await self._intake.take(request, caller, api.RUN_KIND_UNSPECIFIED)
        return await self._answer(caller, taken)

    async def CreateRun(self, request: api.CreateRunRequest, caller: Caller) -> Submission:
        kind = kind_of_run(request)
        own_input = as_tests_are_stored(request.input.content)
        taken = await self._intake.take(request, caller, kind, request.draft, own_input)
        return await self._answer(caller, taken)

    async def DeleteRun(self, request: api.DeleteRunRequest, caller: Caller) -> Empty:
        readable = await self._read(caller, request.submission)
        if not readable.whole.run:
            raise NotReady("This is a submission, which stays on record. Only a run can be deleted.")
        async with self._database.transaction() as sql:
            await run_store.delete(sql, [request.submission])
        return Empty()

    async def RetrySubmission(self, request: api.RetrySubmissionRequest, caller: Caller) -> Submission:
        readable = await self._read(caller, request.submission)
        await self._intake.retry(readable, caller)
        return await self._answer(caller, request.submission)

    async def ListSubmissions(self, request: api.ListSubmissionsRequest, caller: Caller) -> api.ListSubmissionsResponse:
        page = Page(request)
        selection = await scopes.select(self._database, caller, request)
        found = await store.search(self._database, caller, request, selection, page)
        submissions, token = page.cut(found, lambda each: each.id)
        if request.problem and not submissions and not selection:  # a mistyped slug is an error, not an empty list
            await access.as_reader(self._database, caller, request.problem)
        return api.ListSubmissionsResponse(submissions=submissions, next_page_token=token)

    async def GetSubmission(self, request: api.GetSubmissionRequest, caller: Caller) -> Submission:
        readable = await self._read(caller, request.submission, with_source=True)
        return readable.shown()

    async def WatchSubmission(self, request: api.WatchSubmissionRequest, caller: Caller) -> AsyncIterator[Submission]:
        read = functools.partial(self._read, caller, request.submission)
        updates = follow(self._database, self._nats, self._plans, request.submission, read)
        async with contextlib.aclosing(updates):
            async for submission in updates:
                yield submission

    async def GetTestResult(self, request: api.GetTestResultRequest, caller: Caller) -> TestResult:
        readable = await self._read(caller, request.submission)
        submission = readable.shown()
        result = next((test for test in submission.judging.tests if test.number == request.number), None)
        if not result:
            raise NotFound(f"Submission {submission.id} has no finished result for test {request.number}.", "number")
        has_files = submission.run != api.RUN_KIND_OWN_INPUT and Feature.TESTS in task_of(submission.kind).features
        if has_files and not result.withheld:
            await self._add_previews(result, readable)
        return result

    async def _add_previews(self, result: TestResult, readable: ReadableSubmission) -> None:
        """Adds the start of the test's input and of its expected output, if the caller may see them."""
        version = await store.version_with_id(self._database, readable.version_id)
        result.interactive = version.interactive
        result.recordable = version.interactive and readable.sees_everything
        if version.interactive and not readable.sees_everything:
            return  # an interactor's files hold what the solution is to find out
        if result.number > len(version.tests):
            return  # a draft has just lost this test
        test = version.tests[result.number - 1]
        previews = [self._blobs.preview(test.input), self._blobs.preview(test.output)]
        result.input, result.expected = await all_or_first_error(previews)

    async def _answer(self, caller: Caller, taken: Submission | int) -> Submission:
        """Returns the submission, which is read first if only its id is known."""
        if isinstance(taken, Submission):
            return taken
        readable = await self._read(caller, taken)
        return readable.shown()

    async def _read(self, caller: Caller, submission_id: int, with_source: bool = False) -> ReadableSubmission:
        return await store.readable(self._database, caller, submission_id, with_source)
