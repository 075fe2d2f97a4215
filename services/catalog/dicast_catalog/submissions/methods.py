"""SubmissionService and LanguageService."""

import contextlib
from collections.abc import AsyncIterator

from nats.aio.client import Client

from dicast import queue
from dicast.blobs import Blobs
from dicast.errors import NotFound
from dicast.internal.v1.job_pb2 import JobResult
from dicast.languages import choose_language
from dicast.limits import check_source
from dicast.scoring import tally
from dicast.v1.files_pb2 import File
from dicast.v1.judging_pb2 import JUDGING_STATE_QUEUED
from dicast.v1.language_pb2 import ListLanguagesRequest, ListLanguagesResponse
from dicast.v1.submission_pb2 import CreateSubmissionRequest, GetSubmissionRequest, Submission, WatchSubmissionRequest
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.database import Database
from dicast_catalog.problems import access
from dicast_catalog.problems.rules import manifest_of
from dicast_catalog.requests import checked_line, checked_request_id
from dicast_catalog.submissions import job_store, rules, store
from dicast_catalog.submissions.dispatch import Dispatcher
from dicast_catalog.submissions.job_store import Pending
from dicast_catalog.submissions.watching import follow


class Submissions:
    def __init__(self, database: Database, nats: Client, blobs: Blobs, dispatcher: Dispatcher) -> None:
        self._database, self._nats, self._blobs, self._dispatcher = database, nats, blobs, dispatcher

    async def ListLanguages(self, request: ListLanguagesRequest, caller: Caller) -> ListLanguagesResponse:
        return ListLanguagesResponse(languages=await job_store.languages(self._database))

    async def CreateSubmission(self, request: CreateSubmissionRequest, caller: Caller) -> Submission:
        stored = await access.as_reader(self._database, caller, request.problem)
        rules.check_takes_submissions(stored.problem)
        request_id = checked_request_id(request.request_id)
        filename, source = checked_line(request.source.filename, "filename", 255), request.source.content
        check_source(filename, source)
        language = choose_language(await job_store.languages(self._database), request.language, filename).id
        version_id, version, manifest_digest = await access.version_of(self._database, stored, "published")
        assert manifest_digest

        manifest = manifest_of(version)
        job = rules.new_job(language, manifest, manifest_digest)
        if len(source) > queue.MAX_INLINE_BYTES:
            job.source_blob.CopyFrom(await self._blobs.write(source))
        else:
            job.source = source
        submission = Submission(
            problem=request.problem,
            user=caller.name,
            language=language,
            source=File(filename=filename, content=source, size=len(source)),
            judging=tally(manifest, job.tests, JobResult()),
        )
        submission.judging.state, submission.judging.version = JUDGING_STATE_QUEUED, version.number

        row = await store.insert(self._database, caller, stored.id, version_id, submission, job, request_id)
        if not row:
            return await self._read(caller, await store.id_of_request(self._database, caller, request_id))
        submission.id = job.submission_id = row["id"]
        self._dispatcher.send_soon(Pending(job, row["lane"]))
        submission.create_time.FromDatetime(row["created_at"])
        submission.source.ClearField("content")
        return submission

    async def GetSubmission(self, request: GetSubmissionRequest, caller: Caller) -> Submission:
        return await self._read(caller, request.submission, with_source=True)

    async def WatchSubmission(self, request: WatchSubmissionRequest, caller: Caller) -> AsyncIterator[Submission]:
        updates = follow(self._database, self._nats, request.submission, lambda: self._read(caller, request.submission))
        async with contextlib.aclosing(updates):
            async for submission in updates:
                yield submission

    async def _read(self, caller: Caller, submission_id: int, with_source: bool = False) -> Submission:
        if submission := await store.find(self._database, caller, submission_id, with_source):
            return submission
        raise NotFound(f"There is no submission {submission_id} that you can see.", "submission")
