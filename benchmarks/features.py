"""Features through each interface, at a usual size and at ten times that, ranked against asking who one is."""

import functools
import io
import random
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

from benchmarks.judge import ADD
from benchmarks.timing import in_turn, seconds
from benchmarks.workbooks import row_of
from dicast import Client
from dicast.v1.contest_pb2 import CONTEST_RULE_ICPC
from dicast.v1.files_pb2 import File
from dicast.v1.program_pb2 import PROGRAM_ROLE_SOLUTION, Program
from dicast.v1.test_pb2 import TestChanges
from dicast_rules.expectations import EXPECTATIONS
from tests.contests.playing import enrolled, make_up_results
from tests.running import RunningStack, at, published
from tests.workbooks.making import published_task, with_cells

USUAL, INTERFACES = 50, ("gRPC", "REST", "command", "page")
OWN_PAGE = {"Sec-Fetch-Site": "same-origin"}
World = SimpleNamespace


class Feature(NamedTuple):
    """Texts are filled in from a World. A path with `FIELD=@FILE` after it is posted as a form."""

    name: str
    grpc: Callable[[Client, World], object]
    rest: str = ""
    command: str = ""
    page: str = ""


BASELINE = Feature("who am I", lambda c, _: c.get_user(), "users/me", "user show", "account")
PROBLEM = "library/problems/{problem}"
FEATURES = [
    Feature(
        "a submission's result",
        lambda c, w: c.get_submission(w.submission),
        *("submissions/{submission}", "submissions show {submission}", "submissions/{submission}"),
    ),
    Feature(
        "comparing versions",
        lambda c, w: c.compare_versions(w.problem),
        *("problems/{problem}/versions:compare", "problem diff {problem}", f"{PROBLEM}/versions"),
    ),
    Feature(
        "grading settings",
        lambda c, w: c.get_version(w.problem),
        *("problems/{problem}/versions/latest", "programs list {problem}", f"{PROBLEM}/grading"),
    ),
    Feature(
        "a verification's grid",
        lambda c, w: c.get_verification(w.problem),
        *("problems/{problem}/verification", "", f"{PROBLEM}/grading/verification"),
    ),
    Feature("verifying", lambda c, w: c.verify(w.problem), command="problem verify {problem}"),
    Feature(
        "exporting a package",
        lambda c, w: c.export_package(w.problem, io.BytesIO()),
        *("problems/{problem}/package.zip", "problem export {problem} {out}"),
    ),
    Feature(
        "checking a package",
        lambda c, w: c.check_package(w.package),
        "packages:check package=@{package}",
        *("problem import {package} --slug new --check", "library/packages/check package=@{package}"),
    ),
    Feature(
        "listing rules",
        lambda c, w: c.list_rules(w.task),
        *("problems/{task}/rules", "rules list {task}", "library/problems/{task}/rules"),
    ),
    Feature(
        "setting rules",
        lambda c, w: c.import_rules(w.task, w.rules, revision=w.revision),
        *("problems/{task}/draft/rules?revision={revision} file=@{rules}", "rules set {task} {rules}"),
    ),
    Feature("grading a workbook", lambda c, w: c.wait(c.submit(w.task, w.book).id), command="submit {task} {book}"),
    Feature(
        "a page of accounts", lambda c, _: c.list_users(limit=50), "users?page_size=50", "user list --limit 50", "users"
    ),
    Feature(
        "a page of the scoreboard",
        lambda c, w: c.get_scoreboard(w.contest),
        *("contests/{contest}/scoreboard", "contest scoreboard {contest} --top 50", "contests/{contest}/scoreboard"),
    ),
    Feature(
        "the whole scoreboard",
        lambda c, w: c.read_scoreboard(w.contest),
        *("contests/{contest}/scoreboard:read", "contest scoreboard {contest}", "clics/contests/{contest}/scoreboard"),
    ),
    Feature(
        "the scoreboard as CSV",
        lambda c, w: c.export_scoreboard(w.contest, io.BytesIO()),
        *("contests/{contest}/scoreboard.csv", "contest scoreboard {contest} --csv {out}"),
    ),
    Feature(
        "a page of teams",
        lambda c, w: c.list_teams(w.contest, limit=50),
        *("contests/{contest}/teams?page_size=50", "contest teams {contest} --limit 50", "contests/{contest}/teams"),
    ),
    Feature(
        "a page of a contest's submissions",
        lambda c, w: c.list_submissions(contest=w.contest, limit=50),
        "submissions?contest={contest}&page_size=50",
        *("submissions list --contest {contest}", "contests/{contest}/submissions"),
    ),
    Feature(
        "clarifications",
        lambda c, w: c.list_clarifications(w.contest, limit=50),
        "contests/{contest}/clarifications?page_size=50",
        *("clarifications list {contest}", "contests/{contest}/clarifications"),
    ),
    Feature(
        "a page of the record",
        lambda c, w: c.list_actions(contest=w.contest, limit=50),
        *("actions?contest={contest}&page_size=50", "record --contest {contest}", "contests/{contest}/record"),
    ),
    Feature(
        "reviewing a rejudge",
        lambda c, w: c.get_rejudge(w.rejudge),
        *("rejudges/{rejudge}", "rejudge show {rejudge}", "rejudges/{rejudge}"),
    ),
    Feature(
        "a contest's sources",
        lambda c, w: c.export_sources(w.contest, io.BytesIO()),
        *("contests/{contest}/sources.zip", "contest sources {contest} {out}"),
    ),
    Feature("the status", lambda c, _: c.get_status(), "status", "status", "status"),
]


def measure(scratch: Path) -> None:
    with RunningStack(scratch / "data") as stack, stack.client() as client, stack.http() as http:
        large, usual = (world_of(stack, client, size, scratch) for size in (10 * USUAL, USUAL))

        def request(text: str) -> None:
            path, _, upload = text.partition(" ")
            field, _, file = upload.partition("=@")
            files = {field: (Path(file).name, Path(file).read_bytes())} if upload else None
            http.request("POST" if upload else "GET", path, files=files, headers=OWN_PAGE).raise_for_status()

        def timed(way: Callable[[Client, World], object] | str, interface: str, world: World) -> float:
            world.revision = client.get_problem(world.task).revision
            world.out.unlink(missing_ok=True)
            if callable(way):
                return seconds(lambda: way(client, world))
            text = way.format(**vars(world))
            if interface == "command":
                return seconds(lambda: stack.run(*text.split()).check_returncode())
            return seconds(lambda: request(f"/v1/{text}" if interface == "REST" else f"/{text}"))

        rows = []
        for feature in FEATURES:
            for interface, way, baseline in zip(INTERFACES, feature[1:], BASELINE[1:], strict=True):
                if way:
                    cases = (way, large), (way, usual), (baseline, usual)
                    steps = (functools.partial(timed, each, interface, world) for each, world in cases)
                    rows.append((feature.name, interface, *in_turn(*steps, rounds=3)))
    for name, interface, much, some, floor in sorted(rows, key=lambda row: row[4] / row[2]):
        times = f"{some * 1000:7.1f} ms, and {much * 1000:7.1f} ms at ten times the size"
        print(f"{name:<34} {interface:<8} {times}: {much / some:4.1f} times that, {much / floor:6.1f} baselines")


def world_of(stack: RunningStack, client: Client, size: int, scratch: Path) -> World:
    """So many tests, rules and announcements. Ten times as many teams, and ten results for each."""
    world = World(problem=f"p{size}", task=f"t{size}", contest=f"c{size}", out=scratch / "out")
    world.package, world.rules, world.book = (scratch / f"{size}.{end}" for end in ("zip", "toml", "xlsx"))
    problem, pairs = world.problem, [(random.randrange(10**9), random.randrange(10**9)) for _ in range(size)]
    published(client, problem, [(f"{a} {b}\n", f"{a + b}\n") for a, b in pairs])
    world.submission = client.wait(client.submit(problem, ADD.encode(), language="c").id).id
    client.update_tests(problem, range(1, size + 1), TestChanges(points=2), **at(client, problem))
    for name, source in (("accepted", ADD), ("wrong-answer", ADD.replace("a + b", "a - b"))):
        program = Program(role=PROGRAM_ROLE_SOLUTION, expectation=EXPECTATIONS[name])
        client.put_program(problem, program, File(filename=f"{name}.c", content=source.encode()), **at(client, problem))
    client.verify(problem)
    client.export_package(problem, world.package)

    rows = [[random.randrange(10**6) / 4 for _ in range(9)] for _ in range(10 * size)]
    world.book.write_bytes(with_cells(*(row_of(number, row) for number, row in enumerate(rows, 1))).content)
    world.rules.write_text("".join(f'[[rule]]\ncell = "J{n + 1}"\nvalue = {sum(rows[n])}\n' for n in range(size)))
    published_task(client, world.task, world.rules)

    enrolled(client, world.contest, CONTEST_RULE_ICPC, 10 * size, 12)
    make_up_results(stack, world.contest)
    for number in range(size):
        client.clarify(world.contest, f"Announcement {number}")
    world.rejudge = client.wait_for_rejudge(client.create_rejudge("L", contest=world.contest).id).id
    return world
