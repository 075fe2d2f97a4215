import asyncio
from collections.abc import AsyncGenerator, Callable

from dicast.client.calling import Calling, Listing, new_request_id
from dicast.v1 import history_pb2 as history
from dicast.v1 import rejudge_pb2 as api
from dicast.v1.history_pb2_grpc import HistoryServiceStub
from dicast.v1.judging_pb2 import VERDICT_UNSPECIFIED, Judging, Verdict
from dicast.v1.rejudge_pb2 import Rejudge
from dicast.v1.rejudge_pb2_grpc import RejudgeServiceStub
from dicast.v1.submission_pb2 import Submission


class HistoryCalls(Calling):
    """Changing results, and following what has changed."""

    async def create_rejudge(
        self,
        problem: str = "",
        *,
        contest: str = "",
        verdict: Verdict.ValueType = VERDICT_UNSPECIFIED,
        language: str = "",
        user: str = "",
        team: str = "",
        version: int = 0,
        newest: bool = False,
        full: bool = False,
    ) -> Rejudge:
        """Nothing changes until `apply_rejudge`. A contest's versions are used unless `newest` or `version` is set."""
        rejudge = Rejudge(
            problem=problem,
            contest=contest,
            verdict=verdict,
            language=language,
            user=user,
            team=team,
            version=version,
            newest=newest,
            full=full,
        )
        request = api.CreateRejudgeRequest(rejudge=rejudge, request_id=new_request_id())
        return await self._repeatable(self._stub(RejudgeServiceStub).CreateRejudge, request)

    async def get_rejudge(self, rejudge: int) -> Rejudge:
        return await self._repeatable(self._stub(RejudgeServiceStub).GetRejudge, api.GetRejudgeRequest(rejudge=rejudge))

    async def wait_for_rejudge(self, rejudge: int, progress: Callable[[Rejudge], object] = lambda _: None) -> Rejudge:
        pause = 0.02
        while (found := await self.get_rejudge(rejudge)).state == api.REJUDGE_STATE_RUNNING:
            progress(found)
            pause = min(pause * 1.1, 1)
            await asyncio.sleep(pause)
        return found

    async def list_rejudges(
        self, problem: str = "", *, contest: str = "", limit: int | None = None, after: str = ""
    ) -> Listing[Rejudge]:
        request = api.ListRejudgesRequest(problem=problem, contest=contest)
        return await self._pages(self._stub(RejudgeServiceStub).ListRejudges, request, "rejudges", limit, after)

    async def list_rejudge_versions(self, contest: str, problem: str = "") -> list[api.RejudgeVersion]:
        """Returns what `create_rejudge` with `newest` would judge on."""
        request = api.ListRejudgeVersionsRequest(contest=contest, problem=problem)
        return list((await self._repeatable(self._stub(RejudgeServiceStub).ListRejudgeVersions, request)).versions)

    async def apply_rejudge(self, rejudge: int) -> Rejudge:
        return await self._stub(RejudgeServiceStub).ApplyRejudge(api.ApplyRejudgeRequest(rejudge=rejudge))

    async def discard_rejudge(self, rejudge: int) -> Rejudge:
        return await self._stub(RejudgeServiceStub).DiscardRejudge(api.DiscardRejudgeRequest(rejudge=rejudge))

    async def override_submission(
        self,
        submission: int,
        verdict: Verdict.ValueType,
        *,
        score: float | None = None,
        reason: str = "",
        revision: int | None = None,
    ) -> Submission:
        """VERDICT_UNSPECIFIED gives it the judge's verdict again.

        Replacing another juror's override raises Conflict, unless `revision` is that of the first of `list_judgings`.
        """
        request = api.OverrideSubmissionRequest(
            submission=submission, verdict=verdict, score=score, reason=reason, revision=revision
        )
        return await self._stub(RejudgeServiceStub).OverrideSubmission(request)

    async def ignore_submission(self, submission: int, *, undo: bool = False, reason: str = "") -> Submission:
        request = api.IgnoreSubmissionRequest(submission=submission, undo=undo, reason=reason)
        return await self._stub(RejudgeServiceStub).IgnoreSubmission(request)

    async def list_judgings(self, submission: int) -> list[Judging]:
        request = api.ListJudgingsRequest(submission=submission)
        return list((await self._repeatable(self._stub(RejudgeServiceStub).ListJudgings, request)).judgings)

    async def list_actions(
        self, problem: str = "", *, contest: str = "", limit: int | None = None, after: str = ""
    ) -> Listing[history.Action]:
        request = history.ListActionsRequest(problem=problem, contest=contest)
        return await self._pages(self._stub(HistoryServiceStub).ListActions, request, "actions", limit, after)

    def watch_results(
        self, problem: str = "", *, contest: str = "", resume_token: str = "", until_now: bool = False
    ) -> AsyncGenerator[history.ResultBatch]:
        """Store each batch's `resume_token` once you have dealt with it."""
        request = history.WatchResultsRequest(
            problem=problem, contest=contest, resume_token=resume_token, until_now=until_now
        )
        return self._resumed(self._stub(HistoryServiceStub).WatchResults, request)

    def watch_contest_events(
        self, contest: str, *, resume_token: str = "", until_now: bool = False
    ) -> AsyncGenerator[history.ContestEvents]:
        request = history.WatchContestEventsRequest(contest=contest, resume_token=resume_token, until_now=until_now)
        return self._resumed(self._stub(HistoryServiceStub).WatchContestEvents, request)
