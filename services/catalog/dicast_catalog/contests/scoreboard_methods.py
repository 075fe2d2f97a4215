"""ScoreboardService."""

from collections.abc import AsyncIterator

from dicast.errors import Invalid, NotReady
from dicast.v1 import scoreboard_pb2 as api
from dicast.v1.files_pb2 import File
from dicast.v1.scoreboard_pb2 import Scoreboard
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.contests import attempt_store, team_store
from dicast_catalog.contests.board import Board
from dicast_catalog.contests.live import LiveContests
from dicast_catalog.contests.locking import locked
from dicast_catalog.contests.running_scores import scores_from
from dicast_catalog.contests.scoreboard_views import page_of, pages_of, spreadsheet_headings, spreadsheet_row
from dicast_catalog.platform.database import Database
from dicast_catalog.platform.record import note
from dicast_catalog.scopes.contest import rules
from dicast_catalog.scopes.contest.access import as_jury, as_viewer
from dicast_catalog.scopes.contest.rules import ContestAccess
from dicast_catalog.submissions import store as submissions
from dicast_rules import spreadsheets
from dicast_rules.spreadsheets import CsvWriter, Rows
from dicast_rules.xlsx import XlsxWriter

SUBMISSIONS_AT_ONCE = 1000


class Scoreboards:
    def __init__(self, database: Database, live: LiveContests) -> None:
        self._database = database
        self._live = live

    async def GetScoreboard(self, request: api.GetScoreboardRequest, caller: Caller) -> Scoreboard:
        access = await as_viewer(self._database, caller, request.contest)
        live = await self._live.of(access)
        answer = Scoreboard(own_row=live.own_row(access) if access.has_started else None)
        board = live.board_for(access, request.as_public)
        page = page_of(access, board, request.skip, request.page_size)
        answer.MergeFrom(page.scoreboard)
        return answer

    async def ReadScoreboard(self, request: api.ReadScoreboardRequest, caller: Caller) -> AsyncIterator[Scoreboard]:
        access, board = await self._snapshot(caller, request.contest, request.as_public)
        for page in pages_of(access, board):
            yield page

    def ExportScoreboard(self, request: api.ExportScoreboardRequest, caller: Caller) -> AsyncIterator[File]:
        return spreadsheets.download(
            f"{request.contest}-scoreboard", CsvWriter(), self._spreadsheet_rows(request, caller)
        )

    def ExportScoreboardWorkbook(
        self, request: api.ExportScoreboardWorkbookRequest, caller: Caller
    ) -> AsyncIterator[File]:
        return spreadsheets.download(
            f"{request.contest}-scoreboard", XlsxWriter(), self._spreadsheet_rows(request, caller)
        )

    async def ReadRunningScores(
        self, request: api.ReadRunningScoresRequest, caller: Caller
    ) -> AsyncIterator[api.RunningScores]:
        access = await as_jury(self._database, caller, request.contest)
        if len(request.submissions) > SUBMISSIONS_AT_ONCE:
            raise Invalid(f"Name up to {SUBMISSIONS_AT_ONCE:,} submissions at a time.", "submissions")
        firsts = await attempt_store.firsts_in_cells(self._database, access.id, list(request.submissions))
        live = await self._live.of(access)
        scores, later = scores_from(live.true_board.terms, live.entrants, firsts, request.later_up_to)
        ids = sorted(later.union(request.submissions))
        for start in range(0, len(ids) or 1, SUBMISSIONS_AT_ONCE):
            found = await submissions.summaries(self._database, caller, ids[start : start + SUBMISSIONS_AT_ONCE])
            page = api.RunningScores()
            for each in found:
                if each.contest == access.contest.slug:
                    page.scores.add(submission=each, score=scores.get(each.id, 0))
            yield page

    async def Reveal(self, request: api.RevealRequest, caller: Caller) -> api.RevealResponse:
        access = await as_jury(self._database, caller, request.contest)
        live = await self._live.of(access)
        cell = None if request.all else live.public_board.next_to_reveal()
        async with locked(self._database, caller, request.contest, caution=request) as (sql, access):
            rules.check_over(access, "The scoreboard can be revealed")
            if not rules.is_frozen(access):
                raise NotReady("The scoreboard is not frozen, so there is nothing to reveal.")
            if not access.contest.HasField("reveal_time"):
                access.contest.reveal_time.FromDatetime(access.now)
                await note(sql, caller, "Began the reveal.", contest_id=access.id)
            if cell:
                await team_store.reveal(sql, cell.team, cell.problem)
            else:
                access.contest.thaw_time.FromDatetime(access.now)
                await note(sql, caller, "Revealed the whole scoreboard.", contest_id=access.id)
        if not cell:
            return api.RevealResponse(finished=True)
        await live.catch_up()
        board = live.public_board
        finished = board.next_to_reveal() is None
        if finished:
            await self.Reveal(api.RevealRequest(contest=request.contest, all=True), caller)
        label = board.terms.labels.get(cell.problem, "")
        return api.RevealResponse(row=board.row(cell.team), label=label, finished=finished)

    async def _spreadsheet_rows(
        self, request: api.ExportScoreboardRequest | api.ExportScoreboardWorkbookRequest, caller: Caller
    ) -> AsyncIterator[Rows]:
        access, board = await self._snapshot(caller, request.contest, request.as_public)
        by_points = board.terms.by_points
        with_usernames = access.on_jury and not request.as_public
        for number, page in enumerate(pages_of(access, board)):
            headings = spreadsheet_headings(page, by_points)
            rows = [spreadsheet_row(row, by_points) for row in page.rows]
            if with_usernames:
                headings.append("usernames")
                members = await team_store.members_of(self._database, access.id, [row.team_id for row in page.rows])
                for row, line in zip(page.rows, rows, strict=True):
                    line.append(" ".join(members.get(row.team_id, [])))
            if number == 0:
                yield [headings]
            yield rows

    async def _snapshot(self, caller: Caller, slug: str, as_public: bool) -> tuple[ContestAccess, Board]:
        """Returns a copy of the caller's board, which stays the same while its pages are sent."""
        access = await as_viewer(self._database, caller, slug)
        live = await self._live.of(access)
        return access, live.board_for(access, as_public).copy()
