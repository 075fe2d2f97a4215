"""The CLICS Contest API. CLICS_SCHEMAS can name the folder json-schema of icpc/ccs-specs, to validate replies.

The schemas lag behind the specification's text, which these tests go by.
"""

import io
import json
import os
import zipfile
from pathlib import Path

import httpx
import pytest
from jsonschema import Draft202012Validator
from referencing import Registry, Resource

from dicast.v1.contest_pb2 import CONTEST_RULE_ICPC, CONTEST_RULE_IOI
from dicast.v1.judging_pb2 import VERDICT_WRONG_ANSWER
from dicast_gateway.clics.routes import COLLECTIONS
from tests.contests.playing import BROKEN, WRONG, from_now, give_groups, pass_time, solve
from tests.running import python

REFERENCES = {"organization_id": "organizations", "language_id": "languages", "problem_id": "problems"}
REFERENCES |= {"submission_id": "submissions", "judgement_type_id": "judgement-types", "reply_to_id": "clarifications"}
REFERENCES |= dict.fromkeys(["team_id", "from_team_id", "to_team_ids"], "teams")
REFERENCES |= dict.fromkeys(["group_ids", "to_group_ids", "main_scoreboard_group_id"], "groups")


def checked(schema, reply):
    if folder := os.environ.get("CLICS_SCHEMAS"):
        schemas = {path.stem: json.loads(path.read_text()) for path in Path(folder).glob("*.json")}
        registry = Registry().with_resources((each["$id"], Resource.from_contents(each)) for each in schemas.values())
        Draft202012Validator(schemas[schema], registry=registry).validate(reply)
    return reply


def check_references(known):
    for kind, objects in known.items():
        for each in objects.values():
            for name, target in REFERENCES.items():
                value = each.get(name) or []
                assert set(value if isinstance(value, list) else [value]) <= known.get(target, {}).keys(), (kind, each)


def replayed(lines, known):
    """At no time may anything name what is not there."""
    for line in filter(None, lines):
        event = checked("event-feed", json.loads(line))
        if event["data"] is None:
            known.setdefault(event["type"], {}).pop(event["id"], None)
        elif isinstance(event["data"], list):
            known[event["type"]] = {each["id"]: each for each in checked(event["type"], event["data"])}
        else:
            checked(event["type"].removesuffix("s"), event["data"])
            if event["type"] in COLLECTIONS:
                assert event["data"].keys() <= set(COLLECTIONS[event["type"]].split())
            known.setdefault(event["type"], {})[event["id"]] = event["data"]
        check_references(known)
    return event


class Tool:
    """Follows a contest's feed, and resumes it for each look."""

    def __init__(self, stack, c):
        self.known = {}
        self.lines = []
        self._url = f"{stack.url}/clics/contests/{c.slug}"
        self._auth = ("any", c.jury.token)
        self._token = ""

    def get(self, path, **params):
        return httpx.get(f"{self._url}/{path}", params=params, auth=self._auth, trust_env=False).raise_for_status()

    def look(self, kind):
        """Returns that collection as the feed has it, which must be as its endpoint has it."""
        self.lines = self.get("event-feed", stream="false", since_token=self._token).text.splitlines()
        self._token = replayed(self.lines, self.known)["token"]
        assert self.known[kind] == {each["id"]: each for each in self.get(kind).json()}
        return self.known[kind]


@pytest.mark.parametrize("rule", [CONTEST_RULE_ICPC, CONTEST_RULE_IOI], ids=["icpc", "ioi"])
def test_a_tool_follows_a_contest_and_resumes(stack, set_up, rule):
    c = set_up(rule, 60, freeze_minutes=20, start_time=from_now(minutes=5))
    c.jury.update_team(c.slug, c.one.name, organization="A school", extra_minutes=5)
    c.jury.clarify(c.slug, "Welcome."), solve(c.jury, c.slug, "A")
    pass_time(stack, c.slug, 15)
    first, ignored = solve(c.one, c.slug, "A").id, solve(c.two, c.slug, "A", WRONG).id
    solve(c.two, c.slug, "B", BROKEN), c.jury.answer(c.slug, c.two.clarify(c.slug, "Why?", problem="B").id, "So.")

    with httpx.Client(base_url=f"{stack.url}/clics/", auth=("any", c.jury.token), trust_env=False) as http:

        def get(path, schema="", **options):
            return checked(schema or path, http.get(f"contests/{c.slug}/{path}".rstrip("/"), **options).json())

        known, feed = {}, f"contests/{c.slug}/event-feed"
        token = replayed(http.get(feed, params={"stream": "false"}).text.splitlines(), known)["token"]
        assert {kind: list(known[kind].values()) for kind in COLLECTIONS} == {kind: get(kind) for kind in COLLECTIONS}
        assert [each["contest_time"][:4] for each in get("submissions", params={"team_id": c.two.name})] == ["0:10"] * 2
        assert get(f"judgements/{first}", "judgement")["judgement_type_id"] == "AC"
        source = http.get(known["submissions"][str(ignored)]["files"][0]["href"]).content
        assert zipfile.ZipFile(io.BytesIO(source)).read("solution.py") == WRONG.content
        assert (get("", "contest")["duration"], len(get("access")["endpoints"])) == ("1:05:00.000", 13)
        assert checked("contests", http.get("contests").json())
        assert checked("api_information", http.get("").json())["version"] == "2026-01"

        with http.stream("GET", feed, params={"since_token": token}) as response:
            pass_time(stack, c.slug, 40)
            last = solve(c.three, c.slug, "A").id
            c.jury.ignore_submission(ignored), c.jury.put_contest_problem(c.slug, "B", withdrawn=True)
            boards = get("scoreboard"), get("scoreboard", auth=("any", c.two.token))
            pass_time(stack, c.slug, 20)
            c.jury.reveal(c.slug, everything=True), c.jury.update_contest(c.slug, final=True)
            end = replayed(response.iter_lines(), known)
        assert (end["data"], all(end["data"].values())) == (get("state"), True)
        assert (list(known["submissions"]), list(known["problems"])) == ([str(first), str(last)], ["A"])
        cells = [next(row for row in each["rows"] if row["team_id"] == c.three.name)["problems"][0] for each in boards]
        assert [(cell["num_judged"], cell["num_pending"]) for cell in cells] == [(1, 0), (0, 1)]

        for path in ("event-feed", "judgements", "submissions"):
            assert http.get(f"contests/{c.slug}/{path}", auth=("any", c.two.token)).status_code == 403
        assert http.get(feed, auth=("any", "wrong")).headers["WWW-Authenticate"].startswith("Basic")
        assert http.get(feed, params={"since_token": "x"}).status_code == 400


def test_a_private_answer_names_its_team_and_takes_the_place_of_a_broadcast(stack, set_up):
    c = set_up()
    tool = Tool(stack, c)
    asked = c.one.clarify(c.slug, "Why?", problem="B").id
    for to_all, teams in ((False, [c.one.name]), (True, None), (False, [c.one.name])):
        c.jury.answer(c.slug, asked, "So.", to_all=to_all)
        found = tool.look("clarifications")
        assert (found[f"a{asked}"]["to_team_ids"], found[f"q{asked}"]["to_team_ids"]) == (teams, None)
    about_answer = [each["data"] for each in map(json.loads, tool.lines) if each["id"] == f"a{asked}"]
    assert about_answer == [None, found[f"a{asked}"]]


def test_nothing_names_a_team_or_a_problem_that_is_gone(stack, set_up):
    c = set_up()
    tool = Tool(stack, c)
    private = c.one.clarify(c.slug, "Mine?", problem="B").id
    public = c.one.clarify(c.slug, "Anyone's?", problem="B").id
    c.jury.answer(c.slug, private, "Yours.")
    c.jury.answer(c.slug, public, "Yes.", to_all=True)
    tool.look("clarifications")
    c.jury.put_contest_problem(c.slug, "B", label="C")
    assert {each["problem_id"] for each in tool.look("clarifications").values()} == {"C"}
    c.jury.remove_contest_problem(c.slug, "C")
    c.jury.remove_participant(c.slug, c.one.name)
    assert list(tool.look("clarifications")) == [f"a{public}"]
    c.jury.add_participants(c.slug, [c.one.name])
    assert len(tool.look("clarifications")) == 4


def test_only_the_ranked_teams_and_the_allowed_languages_are_offered(stack, set_up):
    c = set_up(languages=["python"])
    c.jury.update_team(c.slug, c.one.name, disqualified=True)
    tool = Tool(stack, c)
    teams = tool.look("teams")
    group = tool.known["contest"][None]["main_scoreboard_group_id"]
    assert {name for name, team in teams.items() if group in team["group_ids"]} == {c.two.name, c.three.name}
    assert list(tool.look("languages")) == ["python3"]


def test_a_tool_that_takes_the_best_solved_judgement_gets_the_scoreboards_points(stack, set_up):
    c = set_up(CONTEST_RULE_IOI)
    give_groups(c, 20, 30, 50)
    tool = Tool(stack, c)

    def judgements():
        found = tool.look("judgements")
        return [(found[str(each)]["judgement_type_id"], found[str(each)]["score"]) for each in sent]

    sent = [solve(c.one, c.slug, "A", python(f"print({answer})")).id for answer in (3, 30, 3, 7)]
    assert judgements() == [("AC", 20), ("AC", 50), ("AC", 20), ("WA", 0)]
    c.jury.override_submission(sent[0], VERDICT_WRONG_ANSWER)
    assert judgements() == [("WA", 0), ("AC", 30), ("AC", 50), ("WA", 0)]
    give_groups(c, 2, 3, 5)
    assert judgements() == [("WA", 0), ("AC", 3), ("AC", 5), ("WA", 0)]
    assert tool.get("scoreboard").json()["rows"][0]["score"]["score"] == 5
