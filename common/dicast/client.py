"""The Python client. Methods return the messages of `dicast.v1`, and raise `DicastError`."""

import asyncio
import functools
import threading
import time
import uuid
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Iterator
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from dicast import uploads
from dicast.addresses import find_destination
from dicast.connection import Connection
from dicast.errors import Invalid, Unavailable
from dicast.localfiles import FileLike, opened, read_source
from dicast.v1 import archive_pb2, language_pb2, problem_pb2, submission_pb2, test_pb2
from dicast.v1.archive_pb2 import ArchiveReport
from dicast.v1.archive_pb2_grpc import ArchiveServiceStub
from dicast.v1.files_pb2 import File
from dicast.v1.language_pb2_grpc import LanguageServiceStub
from dicast.v1.problem_pb2 import Problem
from dicast.v1.problem_pb2_grpc import ProblemServiceStub
from dicast.v1.submission_pb2 import Submission
from dicast.v1.submission_pb2_grpc import SubmissionServiceStub
from dicast.v1.test_pb2 import TestList, TestSettings
from dicast.v1.test_pb2_grpc import TestServiceStub

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
RECONNECT_SECONDS = 120


class AsyncClient:
    """Without arguments it uses DICAST_URL and DICAST_TOKEN, or else the stack that `dicast up` runs for this user.

    Once the server has answered, calls that are safe to repeat wait out an outage of up to two minutes.
    """

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        self._connection = Connection(*find_destination(url, token))
        self._has_answered = False
        self._problems = self._connection.stub(ProblemServiceStub)
        self._tests = self._connection.stub(TestServiceStub)
        self._archives = self._connection.stub(ArchiveServiceStub)
        self._languages = self._connection.stub(LanguageServiceStub)
        self._submissions = self._connection.stub(SubmissionServiceStub)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._connection.close()

    async def create_problem(
        self,
        slug: str,
        *,
        title: str = "",
        time_limit_ms: int | None = None,
        memory_limit_mb: int | None = None,
        public: bool = False,
        kind: problem_pb2.ProblemKind.ValueType = problem_pb2.PROBLEM_KIND_PROGRAM,
    ) -> Problem:
        problem = Problem(
            slug=slug,
            title=title,
            time_limit_ms=time_limit_ms,
            memory_limit_mb=memory_limit_mb,
            public=public,
            kind=kind,
        )
        request = problem_pb2.CreateProblemRequest(problem=problem, request_id=uuid.uuid4().hex)
        return await self._repeatable(self._problems.CreateProblem, request)

    async def get_problem(self, problem: str) -> Problem:
        return await self._repeatable(self._problems.GetProblem, problem_pb2.GetProblemRequest(problem=problem))

    async def publish(self, problem: str, *, revision: int, public: bool | None = None) -> Problem:
        request = problem_pb2.PublishProblemRequest(problem=problem, revision=revision, public=public)
        return await self._problems.PublishProblem(request)

    async def list_tests(self, problem: str, *, version: str = "") -> TestList:
        return await self._repeatable(
            self._tests.ListTests, test_pb2.ListTestsRequest(problem=problem, version=version)
        )

    async def check_archive(
        self,
        problem: str,
        archive: FileLike,
        *,
        replace: bool = False,
        keep_line_endings: bool = False,
        settings: TestSettings | None = None,
    ) -> ArchiveReport:
        with opened(archive) as (name, stream):
            request = archive_pb2.CheckArchiveRequest(
                problem=problem,
                archive=File(filename=name),
                replace=replace,
                keep_line_endings=keep_line_endings,
                settings=settings,
            )
            return await self._archives.CheckArchive(uploads.split(request, {"archive": stream}))

    async def import_tests(self, problem: str, report: ArchiveReport) -> TestList:
        """Imports what `check_archive` reported, unless it found errors or the problem has changed since."""
        if report.errors:
            raise Invalid(" ".join(report.errors), "archive")
        request = archive_pb2.ImportTestsRequest(problem=problem, import_id=report.import_id, revision=report.revision)
        return await self._archives.ImportTests(request)

    async def list_languages(self) -> list[language_pb2.Language]:
        response = await self._repeatable(self._languages.ListLanguages, language_pb2.ListLanguagesRequest())
        return list(response.languages)

    async def submit(self, problem: str, source: FileLike, *, language: str = "") -> Submission:
        """Returns once the submission is stored. `wait` gives its verdict."""
        request = submission_pb2.CreateSubmissionRequest(
            problem=problem, source=read_source(source), language=language, request_id=uuid.uuid4().hex
        )
        return await self._repeatable(self._submissions.CreateSubmission, request)

    async def get_submission(self, submission: int) -> Submission:
        request = submission_pb2.GetSubmissionRequest(submission=submission)
        return await self._repeatable(self._submissions.GetSubmission, request)

    async def watch(self, submission: int) -> AsyncGenerator[Submission]:
        """The submission whenever it changes. The last one is finished."""
        request = submission_pb2.WatchSubmissionRequest(submission=submission)
        broken_since = None
        while True:
            try:
                async for update in self._submissions.WatchSubmission(request):
                    self._has_answered, broken_since = True, None
                    yield update
                return
            except Unavailable as outage:
                await self._pause_or_raise(outage, broken_since := broken_since or time.monotonic())

    async def wait(self, submission: int) -> Submission:
        async for update in self.watch(submission):
            last = update
        return last

    async def _repeatable(self, method: Callable[[Any], Awaitable[Result]], request: object) -> Result:
        since = time.monotonic()
        while True:
            try:
                response = await method(request)
            except Unavailable as outage:
                await self._pause_or_raise(outage, since)
            else:
                self._has_answered = True
                return response

    async def _pause_or_raise(self, outage: Unavailable, since: float) -> None:
        if not self._has_answered or time.monotonic() - since > RECONNECT_SECONDS:
            raise outage
        await asyncio.sleep(0.25)


@functools.cache
def background_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="dicast", daemon=True).start()
    return loop


def wait_for(work: Coroutine[Any, Any, Result]) -> Result:
    future = asyncio.run_coroutine_threadsafe(work, background_loop())
    try:
        return future.result()
    finally:
        future.cancel()


def blocking(
    method: Callable[Concatenate[AsyncClient, Arguments], Coroutine[Any, Any, Result]],
) -> Callable[Concatenate["Client", Arguments], Result]:
    def call(client: "Client", /, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        return wait_for(method(client._client, *arguments, **keywords))

    functools.update_wrapper(call, method)
    return call


class Client:
    """AsyncClient for code without an event loop. It has the same methods, and threads can share it."""

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        async def connect() -> AsyncClient:
            return AsyncClient(url, token)

        self._client = wait_for(connect())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def watch(self, submission: int) -> Iterator[Submission]:
        updates = self._client.watch(submission)

        async def next_update() -> Submission | None:
            return await anext(updates, None)

        while update := wait_for(next_update()):
            yield update

    close = blocking(AsyncClient.close)
    create_problem = blocking(AsyncClient.create_problem)
    get_problem = blocking(AsyncClient.get_problem)
    publish = blocking(AsyncClient.publish)
    list_tests = blocking(AsyncClient.list_tests)
    check_archive = blocking(AsyncClient.check_archive)
    import_tests = blocking(AsyncClient.import_tests)
    list_languages = blocking(AsyncClient.list_languages)
    submit = blocking(AsyncClient.submit)
    get_submission = blocking(AsyncClient.get_submission)
    wait = blocking(AsyncClient.wait)
