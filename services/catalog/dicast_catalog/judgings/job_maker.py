"""Makes the job of a submission or a run, and sends it once it is stored."""

import logging
from collections.abc import Sequence

from dicast import logs
from dicast.errors import Invalid, NotReady
from dicast.internal.v1.job_pb2 import Job
from dicast.settings import number_setting
from dicast.v1.language_pb2 import Language
from dicast.v1.program_pb2 import PROGRAM_ROLE_INCLUDED, Program
from dicast_catalog.judgings.intake_store import Inserted
from dicast_catalog.judgings.plans import Plan
from dicast_catalog.judgings.solutions import Solution
from dicast_catalog.problems.rules import StoredProblem
from dicast_catalog.queue.dispatch import Dispatcher
from dicast_catalog.queue.job_store import QueuedJob
from dicast_catalog.queue.new_jobs import QueueAdmission
from dicast_catalog.queue.overview import Overview
from dicast_catalog.tasks.kinds import task_of
from dicast_rules.languages import choose_solutions_language
from dicast_rules.manifests import with_program
from dicast_rules.wording.words import role_in_words
from dicast_server import queue
from dicast_server.blobs import Blobs
from dicast_server.routes import route_of

log = logging.getLogger(__name__)


class JobMaker:
    def __init__(self, blobs: Blobs, overview: Overview, dispatcher: Dispatcher) -> None:
        self._blobs = blobs
        self._overview = overview
        self._dispatcher = dispatcher
        self._max_pending_per_user = number_setting("MAX_PENDING_PER_USER", 2000)
        self._max_pending_per_lane = number_setting("MAX_PENDING_PER_LANE", 50_000)

    async def language(self, plan: Plan, wanted: str, filename: str = "") -> str:
        """Returns the id of the language in which the nodes will take a solution."""
        try:
            return offered_language(self._overview, plan, wanted, filename)
        except Invalid, NotReady:  # a node that has it may just have joined, through another replica
            await self._overview.refresh_nodes()
            return offered_language(self._overview, plan, wanted, filename)

    async def job(self, stored: StoredProblem, plan: Plan, language: str, solution: Solution | Program) -> Job:
        """Returns the job for a solution, or one of the problem's own programs. The blobs that it names are written."""
        check_can_be_judged(stored.problem.slug, plan, language, self._overview.languages)
        job = plan.job(language)
        if not plan.manifest_blob:
            job.manifest.CopyFrom(await self._blobs.write(plan.manifest.SerializeToString()))
        return await with_solution(job, solution, self._blobs)

    def admission(self, sender: str, lane: str) -> QueueAdmission:
        """Returns what the queue takes from this sender now. It takes a contest's jobs however full it is."""
        full_lanes = []
        if lane != queue.CONTEST:
            full_lanes = [each.name for each in self._overview.lanes if each.jobs >= self._max_pending_per_lane]
        return QueueAdmission(sender, lane, self._overview.window, self._max_pending_per_user, full_lanes)

    def send_unless_held(self, job: Job, inserted: Inserted) -> None:
        logs.submission.set(inserted.id)
        log.info("Taken, for the %s lane.", inserted.lane)
        if inserted.held:
            self.watch_held(job, inserted.sender)
        else:
            self.send(job, inserted.id, inserted.lane)

    def watch_held(self, job: Job, sender: str) -> None:
        self._dispatcher.release_soon(sender, route_of(job))

    def send(self, job: Job, work_id: int, lane: str) -> None:
        job.work_id = work_id
        self._dispatcher.send_soon(QueuedJob(job, lane, route=route_of(job)))


async def with_solution(job: Job, solution: Solution | Program, blobs: Blobs) -> Job:
    """Puts the files into the job, and returns it. Those that do not fit in its message are written as blobs."""
    if isinstance(solution, Program):
        return with_program(job, solution)
    room = queue.MAX_INLINE_BYTES
    for file in solution.files:
        if len(file.content) <= room:
            job.files.add(name=file.filename, content=file.content)
            room -= len(file.content)
        else:
            job.files.add(name=file.filename, digest=await blobs.write(file.content))
    return job


def offered_language(overview: Overview, plan: Plan, wanted: str, filename: str = "") -> str:
    """Returns a solution's language, or the name of its kind in place of one. Refuses what no node offers."""
    task = task_of(plan.kind)
    language = task.shared.name
    if task.shared.has_languages:
        language = choose_solutions_language(plan.kind, overview.languages, wanted, filename).id
    if plan.kind not in overview.kinds:
        raise task.no_node()
    return language


def check_can_be_judged(slug: str, plan: Plan, language: str, offered: Sequence[Language]) -> None:
    if not plan.numbers:
        raise task_of(plan.kind).nothing_to_run(slug, plan.run)
    chosen = next((each for each in offered if each.id == language), None)
    if chosen and plan.most_memory_mb > chosen.max_memory_limit_mb:
        raise NotReady(
            f"This problem allows {plan.most_memory_mb} MB, and no judge node can give {chosen.name} more than "
            f"{chosen.max_memory_limit_mb} MB. Ask its editor to lower the limit, or the admin for a larger node."
        )
    for program in plan.manifest.programs:
        if program.role != PROGRAM_ROLE_INCLUDED and all(each.id != program.language for each in offered):
            role = role_in_words(program.role)
            raise NotReady(f"This problem's {role} is in {program.language}, which no judge node has. Tell the admin.")
