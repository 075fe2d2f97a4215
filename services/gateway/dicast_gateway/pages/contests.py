"""A contest as its teams see it: problems, submissions and the scoreboard."""

import functools
import random
from collections.abc import Sequence
from typing import Any

from markupsafe import Markup
from starlette.responses import RedirectResponse, Response

from dicast.v1.clarification_pb2 import Clarification
from dicast.v1.contest_pb2 import (
    CONTEST_RULE_IOI,
    CONTEST_STATE_OVER,
    CONTEST_STATE_UPCOMING,
    Contest,
    ContestProblem,
    ContestUpdate,
)
from dicast.v1.judging_pb2 import Verdict
from dicast.v1.problem_pb2 import Problem
from dicast.v1.scoreboard_pb2 import Scoreboard
from dicast_gateway.pages.choosers import team_choices
from dicast_gateway.pages.events import event, event_stream
from dicast_gateway.pages.rendering import mark_of, templates
from dicast_gateway.pages.texts import statement_of
from dicast_gateway.pages.urls import contest_url
from dicast_gateway.pages.visit import PAGE_HEADERS, PAGE_SIZE, Pages, Visit, gather_values
from dicast_rules.problem_names import NameInContest
from dicast_rules.wording.contest_words import news_in_words

pages = Pages("/contests")
LONGEST_WAIT_SECONDS = 3600


async def contest_page(visit: Visit, template: str, **context: Any) -> Response:
    context["contest"] = context.get("contest") or visit.api.get_contest(visit.contest)
    return await visit.page(f"contest/{template}", **context)


@pages.get("")
async def contests(visit: Visit) -> Response:
    found = await visit.api.list_contests(**visit.paging)
    return await visit.page("contest/list.html", contests=found, refresh_seconds=seconds_until_change(found))


def seconds_until_change(listed: Sequence[Contest]) -> int:
    """Returns when the first of them will start or end, a little late by chance so that not all viewers ask at once."""
    waits = [LONGEST_WAIT_SECONDS]
    for contest in listed:
        if contest.state != CONTEST_STATE_OVER:
            change = contest.start_time if contest.state == CONTEST_STATE_UPCOMING else contest.end_time
            waits.append(max(change.seconds - contest.now.seconds, 0) + random.randint(1, 5))
    return min(waits)


@pages.get("/{contest}")
async def problems(visit: Visit) -> Response:
    contest = await visit.api.get_contest(visit.contest)
    if not contest.on_jury and not contest.HasField("team"):
        return RedirectResponse(f"{contest_url(contest.slug)}/scoreboard", 303, PAGE_HEADERS)
    board = visit.api.get_scoreboard(contest.slug, rows=1)
    news = visit.api.list_clarifications(contest.slug, limit=3)
    return await contest_page(visit, "problems.html", contest=contest, board=board, clarifications=news)


@pages.get("/{contest}/problems/{label}")
async def problem(visit: Visit) -> Response:
    api = visit.api
    name = str(NameInContest(visit.contest, visit.request.path_params["label"]))
    known = await gather_values(
        me=visit.me(),
        contest=api.get_contest(visit.contest),
        problem=api.get_problem(name),
        version=api.get_version(name),
        languages=api.list_languages(),
        own=api.list_submissions(name, user="me", limit=5),
        recent=api.list_submissions(limit=5),
    )
    allowed = known["contest"].languages
    known["languages"] = [each for each in known["languages"] if not allowed or each.id in allowed]
    statement = await statement_of(visit, name, known["version"])
    entry = entry_of(known["contest"], known["problem"])
    return visit.part("problem.html", **known, entry=entry, statement=statement, comparison=None, verification=None)


def entry_of(contest: Contest, problem: Problem) -> ContestProblem | None:
    """Returns the problem as the contest lists it."""
    name = NameInContest.parse(problem.slug)
    for entry in contest.problems:
        if name and entry.label == name.problem:
            return entry
    return None


@pages.get("/{contest}/submissions")
async def submissions(visit: Visit) -> Response:
    contest = await visit.api.get_contest(visit.contest)
    found = visit.api.list_submissions(
        visit.query("problem"),
        contest=contest.slug,
        team=visit.query("team"),
        user=visit.query("user"),
        query=visit.query("q"),
        verdict=Verdict.ValueType(visit.id_of("verdict")),
        language=visit.query("language"),
        **visit.paging,
    )
    return await contest_page(
        visit,
        "submissions.html",
        contest=contest,
        submissions=found,
        languages=visit.api.list_languages(),
        teams=team_choices(visit, chosen=visit.query("team")) if contest.on_jury else None,
    )


def board_view(visit: Visit) -> dict[str, Any]:
    return {"skip": visit.id_of("skip"), "as_public": bool(visit.query("public"))}


@pages.get("/{contest}/scoreboard")
async def scoreboard(visit: Visit) -> Response:
    view = board_view(visit)
    known = await gather_values(
        me=visit.me_or_nobody(),
        contest=visit.api.get_contest(visit.contest),
        board=visit.api.get_scoreboard(visit.contest, rows=PAGE_SIZE, **view),
    )
    board = known["board"]
    page = Scoreboard(rows=board.rows, total_size=board.total_size, labels=board.labels)
    rows = rows_as_html(page.SerializeToString(), known["contest"].rule == CONTEST_RULE_IOI)
    return visit.part("contest/scoreboard.html", **known, **view, rows=rows, page_size=PAGE_SIZE)


@pages.get("/{contest}/events")
async def events(visit: Visit) -> Response:
    """Streams the contest's changes.

    With `board` it also follows that page of the scoreboard, and with `standing` or `results` the team's own.
    """
    contest = Contest()

    def events_of(update: ContestUpdate) -> bytes:
        found = []
        if update.HasField("contest"):
            contest.CopyFrom(update.contest)
            found.append(event("contest", {"mark": mark_of(contest), "now": contest.now.ToMilliseconds()}))
        if update.HasField("clarifications"):
            found.append(event("clarifications", list(map(news_of, update.clarifications.clarifications))))
        by_points = contest.rule == CONTEST_RULE_IOI
        if update.HasField("scoreboard"):
            found.append(rows_event(update.scoreboard.SerializeToString(), by_points))
        if update.HasField("own_row"):
            found.append(event("own", visit.html("contest/rows.html", rows=[update.own_row], by_points=by_points)))
        if update.HasField("standing"):
            found.append(event("standing", {"rank": update.standing.rank, "teamCount": update.standing.team_count}))
        if update.HasField("submissions_update_time"):
            found.append(event("results", update.submissions_update_time.ToMilliseconds()))
        return b"".join(found)

    def news_of(each: Clarification) -> dict[str, object]:
        waiting = "" if each.answer else each.question
        text = waiting if contest.on_jury else news_in_words(each)
        return {"time": each.update_time.ToMilliseconds(), "text": text[:200]}

    updates = visit.api.watch_contest(
        visit.contest,
        rows=PAGE_SIZE if visit.query("board") else 0,
        with_standing=bool(visit.query("standing")),
        with_submissions=bool(visit.query("results")),
        **board_view(visit),
    )
    return event_stream(updates, events_of)


@functools.lru_cache(64)
def rows_as_html(page: bytes, by_points: bool) -> Markup:
    """Many viewers are sent the same page, and it is rendered once."""
    rows = Scoreboard.FromString(page).rows
    return Markup(templates.get_template("contest/rows.html").render(rows=rows, by_points=by_points))


@functools.lru_cache(64)
def rows_event(page: bytes, by_points: bool) -> bytes:
    return event("rows", {"html": rows_as_html(page, by_points), "total": Scoreboard.FromString(page).total_size})
