from collections.abc import AsyncGenerator, Mapping, Sequence
from datetime import datetime

from dicast.client.calling import Calling, Listing, given, new_request_id, save, upload
from dicast.localfiles import FileLike, Target, names_a_workbook
from dicast.v1 import clarification_pb2 as clarifications
from dicast.v1 import contest_pb2 as api
from dicast.v1 import scoreboard_pb2 as boards
from dicast.v1 import team_pb2 as teams
from dicast.v1.clarification_pb2 import Clarification
from dicast.v1.clarification_pb2_grpc import ClarificationServiceStub
from dicast.v1.contest_pb2 import Contest, ContestProblem, ContestRule
from dicast.v1.contest_pb2_grpc import ContestServiceStub
from dicast.v1.scoreboard_pb2 import Scoreboard
from dicast.v1.scoreboard_pb2_grpc import ScoreboardServiceStub
from dicast.v1.team_pb2 import Enrolment, Team
from dicast.v1.team_pb2_grpc import TeamServiceStub
from dicast.v1.user_pb2 import EMPTY_TEAM_UNSPECIFIED, EmptyTeam, RosterColumns


class ContestCalls(Calling):
    """To read or solve a contest's problem, give `CONTEST.LABEL` to the methods that take a problem.

    With `only_if_reversible`, a change that cannot be undone raises NotReady, which names its consequences.
    To make the change only if they are still the same, repeat it with that message as `agreed_consequences`.
    """

    async def create_contest(
        self,
        slug: str,
        rule: ContestRule.ValueType,
        minutes: int,
        *,
        problems: Sequence[str] = (),
        title: str = "",
        start_time: datetime | None = None,
        freeze_minutes: int = 0,
        languages: Sequence[str] = (),
        public_scoreboard: bool = False,
        full_feedback: bool = False,
        only_if_reversible: bool = False,
        agreed_consequences: str = "",
    ) -> Contest:
        contest = Contest(
            slug=slug,
            rule=rule,
            minutes=minutes,
            problems=[ContestProblem(problem=each) for each in problems],
            title=title,
            freeze_minutes=freeze_minutes,
            languages=languages,
            public_scoreboard=public_scoreboard,
            full_feedback=full_feedback,
        )
        if start_time:
            contest.start_time.FromDatetime(start_time)
        request = api.CreateContestRequest(
            contest=contest,
            only_if_reversible=only_if_reversible,
            agreed_consequences=agreed_consequences,
            request_id=new_request_id(),
        )
        return await self._repeatable(self._stub(ContestServiceStub).CreateContest, request)

    async def get_contest(self, contest: str) -> Contest:
        return await self._repeatable(self._stub(ContestServiceStub).GetContest, api.GetContestRequest(contest=contest))

    async def list_contests(self, *, limit: int | None = None, after: str = "") -> Listing[Contest]:
        method = self._stub(ContestServiceStub).ListContests
        return await self._pages(method, api.ListContestsRequest(), "contests", limit, after)

    async def update_contest(
        self,
        /,
        contest: str,
        *,
        revision: int | None = None,
        only_if_reversible: bool = False,
        agreed_consequences: str = "",
        **settings: object,
    ) -> Contest:
        """Takes the settings of `create_contest`, and `reopened` and `final`."""
        values, mask = given(**settings)
        request = api.UpdateContestRequest(
            slug=contest,
            contest=Contest(**values),
            update_mask=mask,
            revision=revision,
            only_if_reversible=only_if_reversible,
            agreed_consequences=agreed_consequences,
        )
        return await self._stub(ContestServiceStub).UpdateContest(request)

    async def put_contest_problem(
        self,
        contest: str,
        problem: str,
        *,
        label: str = "",
        version: int | str = "",
        withdrawn: bool | None = None,
        revision: int | None = None,
        only_if_new: bool = False,
        only_if_reversible: bool = False,
        agreed_consequences: str = "",
    ) -> Contest:
        request = api.PutContestProblemRequest(
            contest=contest,
            problem=problem,
            label=label,
            version=str(version),
            withdrawn=withdrawn,
            revision=revision,
            only_if_new=only_if_new,
            only_if_reversible=only_if_reversible,
            agreed_consequences=agreed_consequences,
        )
        return await self._stub(ContestServiceStub).PutContestProblem(request)

    async def remove_contest_problem(
        self, contest: str, problem: str, *, only_if_reversible: bool = False, agreed_consequences: str = ""
    ) -> Contest:
        request = api.RemoveContestProblemRequest(
            contest=contest,
            problem=problem,
            only_if_reversible=only_if_reversible,
            agreed_consequences=agreed_consequences,
        )
        return await self._stub(ContestServiceStub).RemoveContestProblem(request)

    async def add_juror(
        self, contest: str, user: str, *, only_if_reversible: bool = False, agreed_consequences: str = ""
    ) -> Contest:
        request = api.AddJurorRequest(
            contest=contest, user=user, only_if_reversible=only_if_reversible, agreed_consequences=agreed_consequences
        )
        return await self._stub(ContestServiceStub).AddJuror(request)

    async def remove_juror(self, contest: str, user: str) -> Contest:
        return await self._stub(ContestServiceStub).RemoveJuror(api.RemoveJurorRequest(contest=contest, user=user))

    def watch_contest(
        self,
        contest: str,
        *,
        rows: int = 0,
        skip: int = 0,
        as_public: bool = False,
        with_standing: bool = False,
        with_submissions: bool = False,
    ) -> AsyncGenerator[api.ContestUpdate]:
        """With `rows`, it follows that many of the scoreboard too."""
        request = api.WatchContestRequest(
            contest=contest,
            page_size=rows,
            skip=skip,
            as_public=as_public,
            with_standing=with_standing,
            with_submissions=with_submissions,
        )
        return self._resumed(self._stub(ContestServiceStub).WatchContest, request)

    async def export_sources(self, contest: str, to: Target) -> None:
        await save(self._stub(ContestServiceStub).ExportSources(api.ExportSourcesRequest(contest=contest)), to)

    async def add_participants(
        self, contest: str, users: Sequence[str], *, team: str = "", organization: str = ""
    ) -> Enrolment:
        request = teams.AddParticipantsRequest(contest=contest, users=users, team=team, organization=organization)
        return await self._repeatable(self._stub(TeamServiceStub).AddParticipants, request)

    async def import_participants(
        self,
        contest: str,
        roster: FileLike,
        *,
        columns: Mapping[str, str] | None = None,
        sheet: str = "",
        empty_team: EmptyTeam.ValueType | None = None,
        with_workbook: bool = False,
    ) -> Enrolment:
        """`columns` gives the headings that dicast does not know, as in {"team": "Joukkue"}."""
        request = teams.ImportParticipantsRequest(
            contest=contest,
            columns=RosterColumns(**(columns or {})),
            sheet=sheet,
            empty_team=empty_team or EMPTY_TEAM_UNSPECIFIED,
            with_workbook=with_workbook,
        )
        return await upload(self._stub(TeamServiceStub).ImportParticipants, request, roster=roster)

    async def remove_participant(self, contest: str, user: str) -> None:
        await self._stub(TeamServiceStub).RemoveParticipant(teams.RemoveParticipantRequest(contest=contest, user=user))

    async def get_team(self, contest: str, team: str) -> Team:
        """Takes the team's id, the name of one of its accounts, or its own name."""
        request = teams.GetTeamRequest(contest=contest, id=team)
        return await self._repeatable(self._stub(TeamServiceStub).GetTeam, request)

    async def list_teams(
        self, contest: str, query: str = "", *, limit: int | None = None, after: str = ""
    ) -> Listing[Team]:
        request = teams.ListTeamsRequest(contest=contest, query=query)
        return await self._pages(self._stub(TeamServiceStub).ListTeams, request, "teams", limit, after)

    async def update_team(self, /, contest: str, team: str, *, revision: int | None = None, **settings: object) -> Team:
        """Takes `name`, `organization`, `hidden`, `disqualified` and `extra_minutes`."""
        values, mask = given(**settings)
        request = teams.UpdateTeamRequest(
            contest=contest, id=team, team=Team(**values), update_mask=mask, revision=revision
        )
        return await self._stub(TeamServiceStub).UpdateTeam(request)

    async def get_scoreboard(
        self, contest: str, *, rows: int = 50, skip: int = 0, as_public: bool = False
    ) -> Scoreboard:
        request = boards.GetScoreboardRequest(contest=contest, page_size=rows, skip=skip, as_public=as_public)
        return await self._repeatable(self._stub(ScoreboardServiceStub).GetScoreboard, request)

    async def read_scoreboard(self, contest: str, *, as_public: bool = False) -> Scoreboard:
        """Every row."""
        request = boards.ReadScoreboardRequest(contest=contest, as_public=as_public)
        whole = Scoreboard()
        async for page in self._stub(ScoreboardServiceStub).ReadScoreboard(request):
            whole.ClearField("labels")
            whole.MergeFrom(page)
        return whole

    async def export_scoreboard(self, contest: str, to: Target, *, as_public: bool = False, xlsx: bool = False) -> None:
        """Saves CSV, or a workbook if `xlsx` is set or the path ends in .xlsx."""
        stub = self._stub(ScoreboardServiceStub)
        if xlsx or names_a_workbook(to):
            request = boards.ExportScoreboardWorkbookRequest(contest=contest, as_public=as_public)
            await save(stub.ExportScoreboardWorkbook(request), to)
        else:
            await save(stub.ExportScoreboard(boards.ExportScoreboardRequest(contest=contest, as_public=as_public)), to)

    async def read_running_scores(
        self, contest: str, submissions: Sequence[int], *, later_up_to: int = 0
    ) -> list[boards.RunningScore]:
        """Returns a score for each of these submissions, such that a team's highest so far is its points."""
        request = boards.ReadRunningScoresRequest(contest=contest, submissions=submissions, later_up_to=later_up_to)
        pages = self._stub(ScoreboardServiceStub).ReadRunningScores(request)
        return [each async for page in pages for each in page.scores]

    async def reveal(
        self, contest: str, *, everything: bool = False, only_if_reversible: bool = False, agreed_consequences: str = ""
    ) -> boards.RevealResponse:
        request = boards.RevealRequest(
            contest=contest,
            all=everything,
            only_if_reversible=only_if_reversible,
            agreed_consequences=agreed_consequences,
        )
        return await self._stub(ScoreboardServiceStub).Reveal(request)

    async def clarify(self, contest: str, text: str, *, problem: str = "") -> Clarification:
        """A team's question, or the jury's announcement."""
        request = clarifications.CreateClarificationRequest(
            contest=contest, text=text, problem=problem, request_id=new_request_id()
        )
        return await self._repeatable(self._stub(ClarificationServiceStub).CreateClarification, request)

    async def get_clarification(self, contest: str, clarification: int) -> Clarification:
        request = clarifications.GetClarificationRequest(contest=contest, clarification=clarification)
        return await self._repeatable(self._stub(ClarificationServiceStub).GetClarification, request)

    async def answer(
        self, contest: str, clarification: int, text: str, *, to_all: bool = False, revision: int | None = None
    ) -> Clarification:
        """Replacing another juror's text raises Conflict, unless `revision` is the clarification's present one."""
        request = clarifications.AnswerClarificationRequest(
            contest=contest, clarification=clarification, answer=text, to_all=to_all, revision=revision
        )
        return await self._repeatable(self._stub(ClarificationServiceStub).AnswerClarification, request)

    async def withdraw_clarification(
        self, contest: str, clarification: int, *, reason: str = "", revision: int | None = None
    ) -> Clarification:
        """Takes back an answer or an announcement. The teams that could read it are told, with the reason."""
        request = clarifications.WithdrawClarificationRequest(
            contest=contest, clarification=clarification, reason=reason, revision=revision
        )
        return await self._stub(ClarificationServiceStub).WithdrawClarification(request)

    async def list_clarifications(
        self, contest: str, *, unanswered: bool = False, team: str = "", limit: int | None = None, after: str = ""
    ) -> Listing[Clarification]:
        request = clarifications.ListClarificationsRequest(contest=contest, unanswered=unanswered, team=team)
        method = self._stub(ClarificationServiceStub).ListClarifications
        return await self._pages(method, request, "clarifications", limit, after)
