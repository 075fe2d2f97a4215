"""ScoreboardService."""

from collections.abc import AsyncIterator, Iterator

from dicast import spreadsheets
from dicast.errors import Invalid, NotReady
from dicast.spreadsheets import CsvWriter, Rows
from dicast.v1 import scoreboard_pb2 as api
from dicast.v1.files_pb2 import File
from dicast.v1.scoreboard_pb2 import Scoreboard, ScoreboardRow
from dicast.xlsx import XlsxWriter
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.contests import rules, team_store
from dicast_catalog.contests.access import as_jury, as_viewer, locked
from dicast_catalog.contests.board import Board
from dicast_catalog.contests.live import LiveContests
from dicast_catalog.contests.rules import ContestAccess
from dicast_catalog.contests.running_scores import scores_from
from dicast_catalog.platform.database import Database
from dicast_catalog.platform.record import note
from dicast_catalog.platform.requests import DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE
from dicast_catalog.submissions import store as submissions

ROWS_AT_ONCE = 200
SUBMISSIONS_AT_ONCE = 1000


class Scoreboards:
    def __init__(self, database: Database, live: LiveContests) -> None:
        self._database = database
        self._live = live

    async def GetScoreboard(self, request: api.GetScoreboardRequest, caller: Caller) -> Scoreboard:
        live = await self._live.of(access := await as_viewer(self._database, caller, request.contest))
        answer = Scoreboard(own_row=live.own_row(access) if access.has_started else None)
        answer.MergeFrom(page_of(access, live.board_for(access, request.as_public), request.skip, request.page_size)[1])
        return answer

    async def ReadScoreboard(self, request: api.ReadScoreboardRequest, caller: Caller) -> AsyncIterator[Scoreboard]:
        access, board = await self._as_it_is_now(caller, request.contest, request.as_public)
        for page in pages_of(access, board):
            yield page

    def ExportScoreboard(self, request: api.ExportScoreboardRequest, caller: Caller) -> AsyncIterator[File]:
        return spreadsheets.download(f"{request.contest}-scoreboard", CsvWriter(), self._rows(request, caller))

    def ExportScoreboardWorkbook(
        self, request: api.ExportScoreboardWorkbookRequest, caller: Caller
    ) -> AsyncIterator[File]:
        return spreadsheets.download(f"{request.contest}-scoreboard", XlsxWriter(), self._rows(request, caller))

    async def ReadRunningScores(
        self, request: api.ReadRunningScoresRequest, caller: Caller
    ) -> AsyncIterator[api.RunningScores]:
        access = await as_jury(self._database, caller, request.contest)
        if len(request.submissions) > SUBMISSIONS_AT_ONCE:
            raise Invalid(f"Name up to {SUBMISSIONS_AT_ONCE:,} submissions at a time.", "submissions")
        firsts = await team_store.firsts_in_cells(self._database, access.id, list(request.submissions))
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
        live = await self._live.of(await as_jury(self._database, caller, request.contest))
        step = None if request.all else live.public_board.next_to_reveal()
        async with locked(self._database, caller, request.contest, request.only_if_reversible) as (sql, access):
            rules.check_over(access, "The scoreboard can be revealed")
            if not rules.is_frozen(access):
                raise NotReady("The scoreboard is not frozen, so there is nothing to reveal.")
            if not access.contest.HasField("reveal_time"):
                access.contest.reveal_time.FromDatetime(access.now)
                await note(sql, caller, "Began the reveal.", contest_id=access.id)
            if step:
                await team_store.reveal(sql, *step)
            else:
                access.contest.thaw_time.FromDatetime(access.now)
                await note(sql, caller, "Revealed the whole scoreboard.", contest_id=access.id)
        if not step:
            return api.RevealResponse(finished=True)
        await live.catch_up()
        board = live.public_board
        if finished := not board.next_to_reveal():
            await self.Reveal(api.RevealRequest(contest=request.contest, all=True), caller)
        return api.RevealResponse(row=board.row(step[0]), label=board.terms.labels.get(step[1], ""), finished=finished)

    async def _rows(
        self, request: api.ExportScoreboardRequest | api.ExportScoreboardWorkbookRequest, caller: Caller
    ) -> AsyncIterator[Rows]:
        access, board = await self._as_it_is_now(caller, request.contest, request.as_public)
        by_points = board.terms.by_points
        with_usernames = access.on_jury and not request.as_public
        for number, page in enumerate(pages_of(access, board)):
            headings = heading(page, by_points)
            rows = [cells(row, by_points) for row in page.rows]
            if with_usernames:
                headings.append("usernames")
                members = await team_store.members_of(self._database, access.id, [row.team_id for row in page.rows])
                for row, line in zip(page.rows, rows, strict=True):
                    line.append(" ".join(members.get(row.team_id, [])))
            if number == 0:
                yield [headings]
            yield rows

    async def _as_it_is_now(self, caller: Caller, slug: str, as_public: bool) -> tuple[ContestAccess, Board]:
        live = await self._live.of(access := await as_viewer(self._database, caller, slug))
        return access, live.board_for(access, as_public).copy()


def page_of(access: ContestAccess, board: Board, skip: int, size: int) -> tuple[int, Scoreboard]:
    if skip < 0 or size < 0:
        raise Invalid("A page size and the rows to skip cannot be negative.", "skip" if skip < 0 else "page_size")
    mark, page = board.page(skip, min(size or DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE))
    if access.has_started or access.on_jury:
        return mark, page
    # Before the start, even the number of problems is the jury's.
    (bare := Scoreboard(total_size=page.total_size)).rows.extend(page.rows)
    for row in bare.rows:
        row.ClearField("problems")
    return mark + 1, bare


def pages_of(access: ContestAccess, board: Board) -> Iterator[Scoreboard]:
    return (page_of(access, board, skip, ROWS_AT_ONCE)[1] for skip in range(0, len(board) or 1, ROWS_AT_ONCE))


def heading(page: Scoreboard, by_points: bool) -> list[str | float]:
    each = page.labels if by_points else [f"{label} {what}" for label in page.labels for what in ("tries", "minute")]
    return ["rank", "team", "name", "organization", *(["score"] if by_points else ["solved", "penalty"]), *each]


def cells(row: ScoreboardRow, by_points: bool) -> list[str | float]:
    found: list[str | float] = [row.rank, row.team_id, row.team_name, row.organization]
    if by_points:
        return [*found, row.score.score, *(cell.score if cell.num_judged else "" for cell in row.problems)]
    found += [row.score.num_solved, row.score.total_time]
    for cell in row.problems:
        found += [cell.num_judged + cell.num_pending or "", cell.time if cell.solved else ""]
    return found
