"""Takes in a submission or a run: stores it, pinned to a version, and sends its job."""

from dicast import queue
from dicast.blobs import Blobs
from dicast.errors import AlreadyExists, Conflict
from dicast.internal.v1.job_pb2 import JobResult
from dicast.languages import choose_language
from dicast.limits import check_source
from dicast.settings import number_setting
from dicast.v1.files_pb2 import File
from dicast.v1.judging_pb2 import JUDGING_STATE_QUEUED
from dicast.v1.submission_pb2 import RUN_KIND_OWN_INPUT, CreateRunRequest, CreateSubmissionRequest, RunKind, Submission
from dicast.v1.user_pb2 import ROLE_STUDENT
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.database import Database
from dicast_catalog.problems import access
from dicast_catalog.rates import Rate
from dicast_catalog.requests import checked_line, checked_request_id
from dicast_catalog.submissions import job_store, rules, store
from dicast_catalog.submissions.dispatch import Dispatcher
from dicast_catalog.submissions.job_store import Pending

TOO_FAST = "You are sending solutions too fast. Wait a few seconds, and send this one again."
STAFF_FACTOR = 100


class Intake:
    def __init__(self, database: Database, blobs: Blobs, dispatcher: Dispatcher) -> None:
        self._database, self._blobs, self._dispatcher = database, blobs, dispatcher
        burst = number_setting("SUBMISSION_BURST", 300)
        self._students = Rate("submissions", burst, 1, TOO_FAST)
        self._staff = Rate("staff submissions", burst * STAFF_FACTOR, 1 / STAFF_FACTOR, TOO_FAST)

    async def take(
        self,
        request: CreateSubmissionRequest | CreateRunRequest,
        caller: Caller,
        run: RunKind.ValueType,
        draft: bool = False,
        own_input: bytes = b"",
    ) -> Submission | int:
        """The new submission, or the id of the one that an earlier request with this request id made."""
        stored = await access.as_reader(self._database, caller, request.problem)
        rules.check_takes_submissions(stored.problem, draft)
        version_id, version, published = await access.version_of(
            self._database, stored, "draft" if draft else "published"
        )
        request_id = checked_request_id(request.request_id)
        filename, source = checked_line(request.source.filename, "filename", 255), request.source.content
        check_source(filename, source)
        language = choose_language(await job_store.languages(self._database), request.language, filename).id
        await (self._students if caller.role == ROLE_STUDENT else self._staff).spend(self._database, caller.sender)

        manifest = rules.manifest_for(
            version, run, await self._blobs.write(own_input) if run == RUN_KIND_OWN_INPUT else None
        )
        job = rules.new_job(stored.problem, language, manifest, run)
        # Samples come first, so a run on them can use the manifest that was stored when the version was published.
        known = published if run != RUN_KIND_OWN_INPUT else None
        job.manifest.CopyFrom(known or await self._blobs.write(manifest.SerializeToString()))
        if len(source) > queue.MAX_INLINE_BYTES:
            job.source_blob.CopyFrom(await self._blobs.write(source))
        else:
            job.source = source
        submission = Submission(
            problem=request.problem,
            user=caller.name,
            external_user=caller.external,
            run=run,
            draft=draft,
            language=language,
            source=File(filename=filename, content=source, size=len(source)),
            judging=rules.judging_of(version, run, job, JobResult(), JUDGING_STATE_QUEUED),
        )

        arguments = (caller, stored.id, version_id, submission, job, request_id)
        if draft:  # which must not change between reading it and storing the run, or the run would outlive that change
            async with access.locked(self._database, caller, request.problem) as (sql, now):
                if now.problem.revision != stored.problem.revision:
                    raise Conflict("The draft changed while the run was starting. Run it again.")
                row = await store.insert(sql, *arguments)
        else:
            row = await store.insert(self._database, *arguments)
        if not row:
            if earlier := await store.id_of_request(self._database, caller, request_id, stored.id, submission):
                return earlier
            raise AlreadyExists(
                "This request id was used for another solution, so nothing was stored. Use a new one.", "request_id"
            )
        submission.id = job.submission_id = row["id"]
        self._dispatcher.send_soon(Pending(job, row["lane"]))
        submission.create_time.FromDatetime(row["created_at"])
        submission.source.ClearField("content")
        return submission
