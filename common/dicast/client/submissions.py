import contextlib
import os
from collections.abc import AsyncGenerator

from dicast.client.calling import Calling, Listing, new_request_id, save
from dicast.client.waiting import waiting_for
from dicast.errors import Invalid, quoted
from dicast.limits import MAX_OWN_INPUT_BYTES
from dicast.localfiles import FileLike, Target, names_a_workbook, read_small, read_source
from dicast.v1 import submission_pb2 as api
from dicast.v1.files_pb2 import File
from dicast.v1.judging_pb2 import JUDGING_STATE_FINISHED, VERDICT_UNSPECIFIED, TestResult, Verdict
from dicast.v1.language_pb2 import Language, ListLanguagesRequest
from dicast.v1.language_pb2_grpc import LanguageServiceStub
from dicast.v1.submission_pb2 import Submission
from dicast.v1.submission_pb2_grpc import SubmissionServiceStub


class SubmissionCalls(Calling):
    """A source is a path, whose suffix selects the language, or bytes with a `language`."""

    async def list_languages(self) -> list[Language]:
        response = await self._repeatable(self._stub(LanguageServiceStub).ListLanguages, ListLanguagesRequest())
        return list(response.languages)

    async def submit(self, problem: str, source: FileLike, *, language: str = "", request_id: str = "") -> Submission:
        """Returns once the submission is stored. `wait` gives its verdict."""
        request = api.CreateSubmissionRequest(
            problem=problem, source=solution_file(source), language=language, request_id=request_id or new_request_id()
        )
        return await self._repeatable(self._stub(SubmissionServiceStub).CreateSubmission, request)

    async def run(
        self,
        problem: str,
        source: FileLike,
        *,
        language: str = "",
        own_input: FileLike | None = None,
        draft: bool = False,
        all_tests: bool = False,
        request_id: str = "",
    ) -> Submission:
        """Starts a run on the samples, on one's own input, or on all the tests of the draft."""
        check_names_a_file("own_input", own_input, "own_input=text.encode()")
        request = api.CreateRunRequest(
            problem=problem,
            source=solution_file(source),
            language=language,
            request_id=request_id or new_request_id(),
            kind=api.RUN_KIND_ALL_TESTS if all_tests else api.RUN_KIND_UNSPECIFIED,
            input=None if own_input is None else read_small(own_input, MAX_OWN_INPUT_BYTES, "one's own input"),
            draft=draft,
        )
        return await self._repeatable(self._stub(SubmissionServiceStub).CreateRun, request)

    async def delete_run(self, run: int) -> None:
        await self._stub(SubmissionServiceStub).DeleteRun(api.DeleteRunRequest(submission=run))

    async def retry_submission(self, submission: int) -> Submission:
        """For one whose verdict is Judge error."""
        return await self._stub(SubmissionServiceStub).RetrySubmission(
            api.RetrySubmissionRequest(submission=submission)
        )

    async def get_submission(self, submission: int) -> Submission:
        request = api.GetSubmissionRequest(submission=submission)
        return await self._repeatable(self._stub(SubmissionServiceStub).GetSubmission, request)

    async def get_test_result(self, submission: int, number: int) -> TestResult:
        request = api.GetTestResultRequest(submission=submission, number=number)
        return await self._repeatable(self._stub(SubmissionServiceStub).GetTestResult, request)

    async def list_submissions(
        self,
        problem: str = "",
        *,
        contest: str = "",
        team: str = "",
        user: str = "",
        query: str = "",
        external_user: str = "",
        verdict: Verdict.ValueType = VERDICT_UNSPECIFIED,
        language: str = "",
        version: int = 0,
        draft: bool = False,
        limit: int | None = None,
        after: str = "",
    ) -> Listing[Submission]:
        request = api.ListSubmissionsRequest(
            problem=problem,
            contest=contest,
            team=team,
            user=user,
            query=query,
            external_user=external_user,
            verdict=verdict,
            language=language,
            version=version,
            draft=draft,
        )
        return await self._pages(
            self._stub(SubmissionServiceStub).ListSubmissions, request, "submissions", limit, after
        )

    async def list_results(
        self, problem: str, *, query: str = "", limit: int | None = None, after: str = ""
    ) -> Listing[api.Result]:
        request = api.ListResultsRequest(problem=problem, query=query)
        return await self._pages(self._stub(SubmissionServiceStub).ListResults, request, "results", limit, after)

    async def count_failures(self, problem: str) -> api.Failures:
        request = api.CountFailuresRequest(problem=problem)
        return await self._repeatable(self._stub(SubmissionServiceStub).CountFailures, request)

    async def export_results(self, problem: str, to: Target, *, xlsx: bool = False) -> None:
        """Saves CSV, or a workbook if `xlsx` is set or the path ends in .xlsx."""
        stub = self._stub(SubmissionServiceStub)
        if xlsx or names_a_workbook(to):
            await save(stub.ExportResultsWorkbook(api.ExportResultsWorkbookRequest(problem=problem)), to)
        else:
            await save(stub.ExportResults(api.ExportResultsRequest(problem=problem)), to)

    def watch(self, submission: int) -> AsyncGenerator[Submission]:
        """The submission whenever it changes. The last one is finished."""
        request = api.WatchSubmissionRequest(submission=submission)
        return self._resumed(self._stub(SubmissionServiceStub).WatchSubmission, request)

    async def wait(self, submission: int, *, timeout: float | None = None) -> Submission:
        """Returns the submission once it has its verdict, or raises StillJudging after `timeout` seconds."""
        async with (
            waiting_for(f"Submission {submission}", timeout) as note_answer,
            contextlib.aclosing(self.watch(submission)) as updates,
        ):
            async for update in updates:
                if update.judging.state == JUDGING_STATE_FINISHED:
                    break
                note_answer()
        return update


def check_names_a_file(argument: str, file: FileLike | None, way_out: str) -> None:
    """Refuses the text itself in place of a path."""
    if isinstance(file, str) and not os.path.exists(file):
        cause = f"A str is a path, and there is no file {quoted(file)}."
        raise Invalid(f"{cause} To send the text itself, pass it as bytes: {way_out}.", argument)


def solution_file(source: FileLike) -> File:
    check_names_a_file("source", source, 'source.encode(), language="python"')
    return read_source(source)
