"""What a replica keeps in memory of each contest that someone looks at, so that viewers cost the database nothing.

It follows the contest's events, and reads again whatever they name. A team is always read whole, so the order in which
results arrive cannot matter.
"""

import asyncio
import contextlib
import heapq
import itertools
import logging
import math
import time
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

from dicast.errors import Unavailable
from dicast.v1.clarification_pb2 import Clarification
from dicast.v1.contest_pb2 import CONTEST_RULE_IOI, Contest
from dicast.v1.scoreboard_pb2 import ScoreboardRow
from dicast_catalog.contests import attempt_store, clarification_rules, clarification_store, store, team_store
from dicast_catalog.contests.board import Board
from dicast_catalog.contests.scores import Entrant, Terms
from dicast_catalog.platform import events
from dicast_catalog.platform.database import Database
from dicast_catalog.platform.news import RECHECK_SECONDS, News, Shared, wait_for
from dicast_catalog.scopes.contest import rules
from dicast_catalog.scopes.contest.rules import ContestAccess
from dicast_rules.contests import start_of

# A viewer watches some of these topics, and is woken when one has news. A team's id is a topic too.
EVERYONE = ("everyone",)
JURY = ("jury",)
BOARD = ("board",)
STANDINGS = ("standings",)
STANDINGS_PER_ROUND = 250
"""One result can change every team's rank, so those who follow only their rank are told a few at a time."""
TEAMS_AT_ONCE = 500
PAUSE_SECONDS = 0.25
KEEP_SECONDS = 3600
NO_BOARD = Board(Terms(by_points=False, start=0, labels={}), {})
log = logging.getLogger(__name__)


class LiveContest:
    """One contest's scoreboards and clarifications, kept up to date, and the viewers who wait for them to change."""

    def __init__(self, database: Database, news: News, contest_id: int) -> None:
        self._database = database
        self._news = news
        self._id = contest_id
        self._position: int | None = None
        self._watchers: defaultdict[Hashable, set[asyncio.Event]] = defaultdict(set)
        self._topics_with_news: set[Hashable] = set()
        self._standings_changed = False
        self._standings_to_tell: list[asyncio.Event] = []
        self.contest = Contest()
        self.entrants: dict[int, Entrant] = {}
        self.read_times: dict[int, int] = {}
        """When each team's submissions were last read, in nanoseconds since 1970."""
        self.changes: Counter[int | None] = Counter()
        """How often each team, or who is in it, has changed."""
        self.true_board = NO_BOARD
        """The scoreboard without the freeze, as the jury sees it."""
        self.public_board = NO_BOARD
        self.clarifications: defaultdict[Hashable, dict[int, Clarification]] = defaultdict(dict)
        """The clarifications by the topic of those who see them, the last changed last."""
        self.catch_up = Shared(self._catch_up)
        self.last_used = time.monotonic()

    def board_for(self, access: ContestAccess, as_public: bool) -> Board:
        return self.true_board if access.on_jury and not as_public else self.public_board

    def own_row(self, access: ContestAccess) -> ScoreboardRow | None:
        if access.team_id is None or access.team_id not in self.entrants:
            return None
        return self.public_board.row(access.team_id, self.true_board.terms)

    def clarifications_for(self, access: ContestAccess) -> Iterator[Clarification]:
        """Returns the clarifications that the caller may see, the last changed first."""
        if access.on_jury:
            return reversed(self.clarifications[JURY].values())
        own = self.clarifications.get(access.team.id, {}) if access.team else {}
        others = (each for each in reversed(self.clarifications[EVERYONE].values()) if each.id not in own)
        found = heapq.merge(reversed(own.values()), others, key=changed_at, reverse=True)
        return found if access.has_started else map(clarification_rules.without_problem, found)

    @contextlib.contextmanager
    def watching(self, topics: Iterable[Hashable]) -> Iterator[asyncio.Event]:
        woken = asyncio.Event()
        groups = [self._watchers[topic] for topic in topics]
        for group in groups:
            group.add(woken)
        try:
            yield woken
        finally:
            for group in groups:
                group.discard(woken)

    async def follow(self) -> None:
        """Follows events until nobody has looked for a long time. It pauses, so that a round tells of many results."""
        with self._news.listening() as heard:
            while self._watchers[EVERYONE] or time.monotonic() - self.last_used < KEEP_SECONDS:
                is_telling = self._standings_to_tell or self._standings_changed
                await wait_for(heard, 0 if is_telling else RECHECK_SECONDS)
                with contextlib.suppress(Unavailable):
                    await self.catch_up()
                topics = self._topics_with_news
                self._topics_with_news = set()
                for topic in topics:
                    for woken in self._watchers.get(topic, ()):
                        woken.set()
                self._tell_some_standings()
                await asyncio.sleep(PAUSE_SECONDS)

    def _tell_some_standings(self) -> None:
        if self._standings_changed and not self._standings_to_tell:
            self._standings_changed = False
            self._standings_to_tell = list(self._watchers[STANDINGS])
        for woken in self._standings_to_tell[-STANDINGS_PER_ROUND:]:
            woken.set()
        del self._standings_to_tell[-STANDINGS_PER_ROUND:]

    async def _catch_up(self) -> None:
        latest = await self._news.latest()
        if latest == self._position:
            return
        if self._position is None:
            # An earlier try may have left boards behind.
            self.true_board = NO_BOARD
            self.public_board = NO_BOARD
            await self._read_teams(await team_store.ids(self._database, self._id))
            await self._read_contest()
            await self._read_clarifications(None)
        else:
            changed = await events.changed_in(self._database, self._id, self._position, latest)
            # First, so that a new freeze is in force before the results that it is to hide.
            if changed.contest:
                await self._read_contest()
            teams = sorted({*changed.teams, *changed.submitters})
            await self._read_teams(teams)
            self.changes.update(changed.teams)
            self._topics_with_news.update(self.entrants[team].team.id for team in teams)
            if changed.clarifications:
                await self._read_clarifications(changed.clarifications)
        self._position = latest

    async def _read_contest(self) -> None:
        contest, ids = await store.with_problem_ids(self._database, self._id)
        labels = {ids[each.problem]: each.label for each in contest.problems if not each.withdrawn}
        maxima = {ids[each.problem]: each.max_score for each in contest.problems}
        true_terms = Terms(contest.rule == CONTEST_RULE_IOI, start_of(contest).timestamp(), labels, maxima=maxima)
        freeze = rules.freeze_of(contest)
        public_terms = true_terms._replace(freeze=freeze.timestamp() if freeze else math.inf)
        true_board = await self._board_with(true_terms, (self.true_board, self.public_board))
        self.public_board = await self._board_with(public_terms, (true_board, self.public_board))
        self.true_board = true_board
        self.contest = contest
        self._topics_with_news.add(EVERYONE)

    async def _board_with(self, terms: Terms, boards: Iterable[Board]) -> Board:
        """Returns one of `boards` that has these terms, or else builds one, which can take seconds."""
        for board in boards:
            if board.terms == terms and list(board.terms.labels) == list(terms.labels):
                return board
        return await asyncio.to_thread(Board, terms, self.entrants)

    async def _read_teams(self, ids: Sequence[int]) -> None:
        for start in range(0, len(ids), TEAMS_AT_ONCE):
            found = await attempt_store.entrants(self._database, ids[start : start + TEAMS_AT_ONCE])
            self.entrants |= found
            self.read_times |= dict.fromkeys(found, time.time_ns())
            if self._position is not None:  # the first reading builds its boards afterwards
                for board in {self.true_board, self.public_board}:
                    for team, entrant in found.items():
                        board.put(team, entrant)
            self._topics_with_news.add(BOARD)
            self._standings_changed = True

    async def _read_clarifications(self, ids: Sequence[int] | None) -> None:
        for each in await clarification_store.find(self._database, self._id, ids):
            copies: dict[Hashable, Clarification] = {JURY: each}
            if each.team_id:
                copies[each.team_id] = clarification_rules.for_own_team(each)
            if public := clarification_rules.for_other_teams(each):
                copies[EVERYONE] = public
            elif self.clarifications[EVERYONE].pop(each.id, None):
                self._topics_with_news.add(EVERYONE)
            for topic, copy in copies.items():
                put_in_order(self.clarifications[topic], copy)
            self._topics_with_news.update(copies)


def changed_at(clarification: Clarification) -> int:
    return clarification.update_time.ToMicroseconds()


def put_in_order(listed: dict[int, Clarification], new: Clarification) -> None:
    """Keeps the last changed last, as pages need, even if `new` is only told of again or was committed late."""
    known = listed.get(new.id)
    if known and changed_at(known) == changed_at(new):
        listed[new.id] = new
        return
    listed.pop(new.id, None)
    later = list(itertools.takewhile(lambda each: changed_at(each) > changed_at(new), reversed(listed.values())))
    listed[new.id] = new
    for each in reversed(later):
        listed[each.id] = listed.pop(each.id)


class LiveContests:
    def __init__(self, database: Database, news: News, tasks: asyncio.TaskGroup) -> None:
        self._database = database
        self._news = news
        self._tasks = tasks
        self._kept: dict[int, LiveContest] = {}

    async def of(self, access: ContestAccess) -> LiveContest:
        """Returns the contest with all that was committed before this call, on any replica."""
        live = self._kept.get(access.id)
        if not live:
            live = LiveContest(self._database, self._news, access.id)
            self._kept[access.id] = live
            self._tasks.create_task(self._keep(access.id, live))
        live.last_used = time.monotonic()
        await live.catch_up()
        return live

    async def _keep(self, contest_id: int, live: LiveContest) -> None:
        try:
            await live.follow()
        except Exception:
            log.exception("Following a contest failed")
        finally:
            del self._kept[contest_id]
