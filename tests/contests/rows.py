"""By RPC: the outcome for each of CALLERS with a private scoreboard and with a public one, and the request."""

import secrets

from dicast.v1.rejudge_pb2 import REJUDGE_STATE_APPLIED
from dicast.v1.user_pb2 import ROLE_TEACHER

CALLERS = ["anonymous", "outsider", "a juror's external user", "a problem's editor", "participant", "juror", "owner"]
VIEWERS = ("u n n n + + +", "+ + + + + + +")
MEMBERS = ("u n n n + + +", "u d d d + + +")
JURY = ("u n n n d + +", "u d d d d + +")
OWNER = ("u n n n d d +", "u d d d d d +")
JURY_REFUSED = ("u n n n d f f", "u d d d d f f")
UNSEEN = ("u n n n n + +",) * 2
SOURCE = {"filename": "a.py", "content": b"print(1)"}


def about(**fields):
    return lambda c: {"contest": c.slug, **fields}


def of_problem(**fields):
    return lambda c: {"problem": f"{c.slug}.A", **fields}


def of_submission(**fields):
    """Another team's."""
    return lambda c: {"submission": c.submission, **fields}


def new_juror(c):
    c.jury.add_juror(c.slug, name := c.account(ROLE_TEACHER).name)
    return {"contest": c.slug, "user": name}


def new_participant(c):
    c.jury.add_participants(c.slug, [name := c.account().name])
    return {"contest": c.slug, "user": name}


def new_rejudge(c):
    for each in c.jury.list_rejudges(contest=c.slug, limit=1):
        if each.state < REJUDGE_STATE_APPLIED:
            c.jury.discard_rejudge(each.id)
    return {"rejudge": {"contest": c.slug, "problem": "B"}}


ROWS = {
    "CreateContest": (
        *["u d d + d + +"] * 2,
        lambda c: {"contest": {"slug": secrets.token_hex(8), "rule": 1, "minutes": 1}},
    ),
    "GetContest": (*VIEWERS, about()),
    "ListContests": (*["u + + + + + +"] * 2, lambda c: {}),
    "UpdateContest": (*JURY, lambda c: {"slug": c.slug, "contest": {"title": "x"}}),
    "PutContestProblem": (*JURY, about(problem="A")),
    "PutContestProblem: a version": (*OWNER, about(problem="A", version="1")),
    "PutContestProblem: a new one": (
        "u n n n d n +",
        "u d d d d n +",
        lambda c: {"contest": c.slug, "problem": c.spare},
    ),
    "RemoveContestProblem": (*JURY_REFUSED, about(problem="A")),
    "AddJuror": (*OWNER, lambda c: {"contest": c.slug, "user": c.juror.name}),
    "RemoveJuror": (*OWNER, new_juror),
    "WatchContest": (*VIEWERS, about(page_size=5)),
    "ExportSources": (*JURY, about()),
    "AddParticipants": (*JURY, lambda c: {"contest": c.slug, "users": [c.three.name]}),
    "ImportParticipants": (*JURY, lambda c: {"contest": c.slug, "roster": {"content": f"user\n{c.slug}-x".encode()}}),
    "RemoveParticipant": (*JURY, new_participant),
    "GetTeam": (*JURY, lambda c: {"contest": c.slug, "id": c.one.name}),
    "ListTeams": (*JURY, about()),
    "UpdateTeam": (*JURY, lambda c: {"contest": c.slug, "id": c.one.name, "team": {"extra_minutes": 1}}),
    "GetScoreboard": (*VIEWERS, about()),
    "ReadScoreboard": (*VIEWERS, about()),
    "ExportScoreboard": (*VIEWERS, about()),
    "ExportScoreboardWorkbook": (*VIEWERS, about()),
    "ReadRunningScores": (*JURY, lambda c: {"contest": c.slug, "submissions": [c.submission]}),
    "Reveal": (*JURY_REFUSED, about()),
    "CreateClarification": (*MEMBERS, about(text="x")),
    "AnswerClarification": (*JURY, lambda c: {"contest": c.slug, "clarification": c.question, "answer": "x"}),
    "GetClarification": (*JURY, lambda c: {"contest": c.slug, "clarification": c.question}),
    "WithdrawClarification": (*JURY, lambda c: {"contest": c.slug, "clarification": c.question}),
    "ListClarifications": (*MEMBERS, about()),
    "ListClarifications: a team's": (*JURY, lambda c: {"contest": c.slug, "team": c.two.name}),
    "CreateRejudge": (*JURY, new_rejudge),
    "GetRejudge": (*UNSEEN, lambda c: {"rejudge": c.rejudge}),
    "ListRejudges": (*JURY, about()),
    "ListRejudgeVersions": (*JURY, about()),
    "ApplyRejudge": (*["u n n n n f f"] * 2, lambda c: {"rejudge": c.rejudge}),
    "DiscardRejudge": (*["u n n n n f f"] * 2, lambda c: {"rejudge": c.rejudge}),
    "OverrideSubmission": (*UNSEEN, of_submission(verdict=2)),
    "IgnoreSubmission": (*UNSEEN, of_submission(undo=True)),
    "ListJudgings": (*UNSEEN, of_submission()),
    "ListActions": (*JURY, about()),
    "ListActions: everywhere": (*["u d d d d d d"] * 2, lambda c: {}),
    "WatchResults": (*MEMBERS, about()),
    "WatchContestEvents": (*JURY, about()),
    "GetSubmission": (*UNSEEN, of_submission()),
    "GetTestResult": (*UNSEEN, of_submission(number=1)),
    "ListSubmissions": (*MEMBERS, about()),
    "ListSubmissions: a team's": (*JURY, lambda c: {"contest": c.slug, "team": c.two.name}),
    "GetVersion": (*MEMBERS, of_problem()),
    "GetVersion: in the library": (*["u n n + n + +"] * 2, lambda c: {"problem": c.a}),
    "PreviewTest": ("u n n n d d d", "u d d d d d d", of_problem(test=1)),
    "ExportTests": ("u n n n d d d", "u d d d d d d", of_problem()),
    "CreateSubmission": (*MEMBERS, of_problem(source=SOURCE)),
    "CreateRun": (*MEMBERS, of_problem(source=SOURCE)),
    "CreateRun: draft": ("u n n n d d d", "u d d d d d d", of_problem(source=SOURCE, draft=True)),
}
