"""The templates, and what they can call."""

import zlib
from collections.abc import MutableMapping
from typing import Any

import jinja2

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
from dicast_gateway.pages.cells import board_cells, grid_cells, group_spans, test_rows
from dicast_gateway.pages.static_files import STATIC_URL, imported_by
from dicast_gateway.pages.urls import contest_url, images_url, problem_url, url_of_problem_in, with_query
from dicast_gateway.tasks.kinds import TASK_KINDS, task_of
from dicast_rules import exchanges
from dicast_rules.languages import languages_for
from dicast_rules.wording import words
from dicast_rules.workbooks.words import checks_in_words


def mark_of(contest: contest_pb2.Contest) -> int:
    """Returns a number that changes whenever the contest's pages would."""
    copy = contest_pb2.Contest()
    copy.CopyFrom(contest)
    copy.ClearField("now")
    return zlib.crc32(copy.SerializeToString(deterministic=True))


def override_of(current: judging_pb2.Judging) -> dict[str, str | int]:
    """Returns the fields of the Override dialog. The score is empty where it is all or nothing, as the verdict says."""
    if not current.overridden:
        return {"verdict": "", "score": "", "reason": ""}
    usual = current.max_score if current.verdict == judging_pb2.VERDICT_ACCEPTED else 0
    score = "" if current.score == usual else f"{current.score:.10g}"
    return {"verdict": current.verdict, "score": score, "reason": current.reason}


def user_role_in_words(role: user_pb2.Role.ValueType) -> str:
    return user_pb2.Role.Name(role).removeprefix("ROLE_").capitalize()


class Templates(jinja2.Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Returns a plain dict. Jinja copies it for each page, include and import, which is slow with its ChainMap."""
        return {**self.globals, **(d or {})}


templates = Templates(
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
    "passes": exchanges.passes_of,
    "turns": exchanges.turns_of,
    "shown_exchange": exchanges.shown_exchange,
    "verdict": words.verdict_in_words,
    "changes": words.changes_in_words,
    "role": user_role_in_words,
    "number": "{:g}".format,
}
templates.tests["cut"] = exchanges.is_cut
templates.globals |= {
    "problem_url": problem_url,
    "contest_url": contest_url,
    "images_url": images_url,
    "with_query": with_query,
    "limits": words.limits_in_words,
    "zip": zip,
    "static": STATIC_URL,
    "SHARED_MODULES": imported_by("app.js"),
    "NO_EXCHANGE": exchanges.NO_EXCHANGE,
    "TASK_KINDS": TASK_KINDS,
    "task_of": task_of,
    "languages_for": languages_for,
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
