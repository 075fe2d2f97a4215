"""The templates, and what they can call."""

import itertools
import zlib
from collections.abc import Iterable, Iterator
from urllib.parse import quote, urlencode

import jinja2
from starlette.requests import Request

from dicast.limits import size_in_words
from dicast.v1 import (
    cluster_pb2,
    contest_pb2,
    judging_pb2,
    problem_pb2,
    program_pb2,
    rejudge_pb2,
    submission_pb2,
    user_pb2,
    verification_pb2,
)
from dicast.v1.scoreboard_pb2 import ScoreboardRow
from dicast.v1.test_pb2 import TestList
from dicast.workbooks.words import checks_in_words
from dicast_gateway.pages.static_files import STATIC_URL, imported_by
from dicast_gateway.tasks import TASK_KINDS, task_of_problem, task_of_submission
from dicast_rules import exchanges
from dicast_rules.verification import is_partial
from dicast_rules.wording import words

MAX_COLSPAN = 1000
"""Browsers let no cell span more columns."""


def problem_url(slug: str) -> str:
    return f"/library/problems/{quote(slug, safe='')}"


def contest_url(slug: str) -> str:
    return f"/contests/{quote(slug, safe='')}"


def url_of_problem_in(submission: submission_pb2.Submission) -> str:
    if submission.contest:
        return f"{contest_url(submission.contest)}/problems/{submission.label}"
    return problem_url(submission.problem)


def images_url(slug: str, version: int | str) -> str:
    return f"/v1/problems/{quote(slug, safe='')}/versions/{version}/images"


def mark_of(contest: contest_pb2.Contest) -> int:
    """Changes whenever its pages would."""
    (copy := contest_pb2.Contest()).CopyFrom(contest)
    copy.ClearField("now")
    return zlib.crc32(copy.SerializeToString(deterministic=True))


def with_query(request: Request, **changes: object) -> str:
    return "?" + urlencode({name: value for name, value in (dict(request.query_params) | changes).items() if value})


def test_rows(listing: TestList) -> tuple[list[tuple[object, ...]], list[tuple[object, ...]]]:
    """The samples' cells and the hidden tests'. Jinja reads a tuple several times as fast as a message."""
    rows: dict[bool, list[tuple[object, ...]]] = {True: [], False: []}
    for test in listing.tests:
        sizes = size_in_words(test.input.size), size_in_words(test.output.size)
        limits = (words.value_in_words(test, field, "—") for field in ("time_limit_ms", "memory_limit_mb"))
        rows[test.sample].append((test.id, test.number, test.name, test.group, *sizes, test.points, *limits))
    return rows[True], rows[False]


def grid_cells(judging: judging_pb2.Judging) -> list[tuple[str, str, str]]:
    """A class, a text and a tooltip for each test, whether or not it has run."""
    cells = [("", "", "")] * judging.test_count
    for test in judging.tests:
        if is_partial(test):
            cells[test.number - 1] = ("shade-3", f"P {test.time_ms}", f"It earns {test.fraction:.1%} of this test.")
        elif test.verdict == judging_pb2.VERDICT_ACCEPTED:
            cells[test.number - 1] = (f"shade-{min(3, 4 * test.time_ms // test.time_limit_ms)}", str(test.time_ms), "")
        else:
            reason = (test.judge_message or test.message)[:200]
            cells[test.number - 1] = ("failed", f"{words.verdict_letter(test.verdict)} {test.time_ms}", reason)
    return cells


def group_spans(groups: Iterable[str]) -> list[tuple[str, int]]:
    """Returns each run of tests in one group: the group's name, and how many tests the run has."""
    spans = []
    for name, tests in itertools.groupby(groups):
        count = len(list(tests))
        spans += [(name, min(MAX_COLSPAN, count - done)) for done in range(0, count, MAX_COLSPAN)]
    return spans


def board_cells(row: ScoreboardRow, by_points: bool) -> Iterator[tuple[str, str, str]]:
    """A class, a text and a smaller text for each."""
    for cell in row.problems:
        tries = f"{cell.num_judged} {'try' if cell.num_judged == 1 else 'tries'}"
        value = f"{cell.score:g}" if by_points and cell.num_judged else str(cell.time) if cell.solved else ""
        if cell.solved:
            yield ("solved first", f"★ {value}", tries) if cell.first_to_solve else ("solved", value, tries)
        elif cell.num_pending:
            judged = f"{cell.num_judged} + " if cell.num_judged else ""
            yield "pending", value or "?", f"{judged}{cell.num_pending} pending"
        elif cell.num_judged:
            yield "partial" if cell.score else "failed", value or "✕", tries
        else:
            yield "", "", ""


def override_of(current: judging_pb2.Judging) -> dict[str, str | int]:
    """Returns the fields of the Override dialog. The score is empty where it is all or nothing, as the verdict says."""
    if not current.overridden:
        return {"verdict": "", "score": "", "reason": ""}
    usual = current.max_score if current.verdict == judging_pb2.VERDICT_ACCEPTED else 0
    score = "" if current.score == usual else f"{current.score:.10g}"
    return {"verdict": current.verdict, "score": score, "reason": current.reason}


templates = jinja2.Environment(
    loader=jinja2.PackageLoader("dicast_gateway"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters |= {
    "size": size_in_words,
    "test_rows": test_rows,
    "seconds": words.seconds,
    "language_settings": words.language_settings,
    "duration": words.duration,
    "node": words.node_in_words,
    "cells": grid_cells,
    "group_spans": group_spans,
    "expectation": words.expectation_in_words,
    "board_cells": board_cells,
    "contest_state": words.contest_state,
    "length_in_words": words.length_in_words,
    "mark": mark_of,
    "origin": words.origin_in_words,
    "override": override_of,
    "problem_name": words.problem_name,
    "rejudge": words.rejudge_in_words,
    "rejudge_state": words.rejudge_state,
    "rule": words.rule_in_words,
    "checks": checks_in_words,
    "team": words.team_in_words,
    "url_of_problem": url_of_problem_in,
    "group": words.group_in_words,
    "package": words.package_in_words,
    "program": words.program_in_words,
    "program_role": words.role_in_words,
    "verification": words.verification_in_words,
    "counted": words.counted,
    "turns": exchanges.turns_of,
    "shown_exchange": exchanges.shown_exchange,
    "verdict": words.verdict_in_words,
    "changes": words.changes_in_words,
    "role": lambda role: user_pb2.Role.Name(role).removeprefix("ROLE_").capitalize(),
    "number": "{:g}".format,
}
templates.tests["cut"] = exchanges.is_cut
templates.globals |= {
    "problem_url": problem_url,
    "contest_url": contest_url,
    "images_url": images_url,
    "with_query": with_query,
    "limits": words.limits_in_words,
}
templates.globals |= {
    "zip": zip,
    "static": STATIC_URL,
    "SHARED_MODULES": imported_by("app.js"),
    "NO_EXCHANGE": exchanges.NO_EXCHANGE,
    "TASK_KINDS": TASK_KINDS,
    "task_of_problem": task_of_problem,
    "task_of_submission": task_of_submission,
    "verdicts": [(each, words.verdict_in_words(each)) for each in judging_pb2.Verdict.values()[1:]],
}
for enum in (
    cluster_pb2.NodeState,
    judging_pb2.Verdict,
    judging_pb2.JudgingState,
    user_pb2.Role,
    user_pb2.EmptyTeam,
    submission_pb2.RunKind,
    contest_pb2.ContestRule,
    contest_pb2.ContestState,
    rejudge_pb2.RejudgeState,
    problem_pb2.Feedback,
    program_pb2.ProgramRole,
    program_pb2.Protocol,
    program_pb2.GroupScoring,
    verification_pb2.VerificationState,
):
    templates.globals |= dict(enum.items())
