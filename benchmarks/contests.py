"""A contest of 30,000 teams, 12 problems and 300,000 results, beside one of 300."""

import asyncio
import contextlib
import functools
import itertools
import random
import statistics
import time
from collections.abc import AsyncIterator, Awaitable, Iterable, Sequence
from pathlib import Path

import uvloop

from benchmarks.crowd import Browser
from benchmarks.peer import BUSY
from benchmarks.statements import log_statements
from benchmarks.timing import in_turn, report, report_ratio, report_speedup, seconds
from dicast import AsyncClient, Client
from dicast.v1.contest_pb2 import CONTEST_RULE_ICPC
from dicast.v1.files_pb2 import File
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_WRONG_ANSWER
from dicast.v1.user_pb2 import Credentials
from dicast_server.lifecycle import allow_many_connections
from tests.contests.playing import enrolled, make_up_results, solve
from tests.running import RIGHT, RunningStack, at, published

SIZES, CROWD = {"large": 30_000, "small": 300}, 1000


def measure(scratch: Path) -> None:
    allow_many_connections()
    with RunningStack(scratch / "data") as stack, stack.client() as admin:
        rejudging(admin)
        people = {}
        for slug, teams in SIZES.items():
            started = time.perf_counter()
            people[slug] = enrolled(admin, slug, CONTEST_RULE_ICPC, teams, 12)
            report(f"creating 12 problems, and {teams:,} accounts from a CSV", time.perf_counter() - started, "s", None)
            make_up_results(stack, slug)
            before = resident_mb(stack)
            took = seconds(functools.partial(admin.get_scoreboard, slug))
            report("  a catalog's first look at it", took, "s", None, f"and {resident_mb(stack) - before} MB")
        reading(stack, admin, people)
        uvloop.run(crowd(stack, admin, people["large"][:CROWD]))


def resident_mb(stack: RunningStack) -> int:
    return int(Path(f"/proc/{stack.pid_of('catalog')}/statm").read_text().split()[1]) // 256


def reading(stack: RunningStack, admin: Client, people: dict[str, Sequence[Credentials]]) -> None:
    tokens = {slug: admin.sign_in(each[-1].user.name, each[-1].password).secret for slug, each in people.items()}
    teams = {slug: stack.client(token) for slug, token in tokens.items()}
    sent = {slug: solve(team, slug, "L").id for slug, team in teams.items()}
    verdicts = {slug: itertools.cycle([VERDICT_WRONG_ANSWER, VERDICT_ACCEPTED]) for slug in SIZES}

    def result(slug: str) -> None:
        admin.override_submission(sent[slug], next(verdicts[slug]))
        admin.get_scoreboard(slug, rows=1)

    def page(slug: str) -> None:
        query, headers = {"skip": random.randrange(SIZES[slug] - 50)}, {"Authorization": f"Bearer {tokens[slug]}"}
        http.get(f"/contests/{slug}/scoreboard", params=query, headers=headers).raise_for_status()

    def after_a_result(step: object, slug: str) -> float:
        """So that no page is one that was kept."""
        result(slug)
        return seconds(functools.partial(step, slug))

    with stack.http() as http:
        for name, step in {
            "a page of the board over gRPC": lambda slug: teams[slug].get_scoreboard(
                slug, skip=random.randrange(SIZES[slug] - 50)
            ),
            "a page of the board as HTML": page,
            "storing a result and ranking it": result,
            "submit to verdict to rank": lambda slug: (solve(teams[slug], slug, "K"), teams[slug].get_scoreboard(slug)),
        }.items():
            times = in_turn(*(functools.partial(after_a_result, step, slug) for slug in SIZES), rounds=41)
            report_ratio(f"{name}, 30,000 / 300", times, 2)
        whole = seconds(lambda: http.get("/v1/contests/large/scoreboard.csv").raise_for_status())
        report("the whole large board as CSV", whole, "s", None)
    for team in teams.values():
        team.close()


async def crowd(stack: RunningStack, admin: Client, people: Sequence[Credentials]) -> None:
    browsers = [Browser(stack.url) for _ in people]
    chosen = [f"chosen-{number},a long password" for number in range(CROWD)]
    roster = "\n".join(["username,password", *chosen]).encode()
    report("creating 1,000 accounts with chosen passwords", seconds(lambda: admin.import_roster(roster)), "s", None)
    async with AsyncClient(stack.url, stack.token) as client:
        for name, requests in {
            "signing in with chosen passwords": (
                each.fetch("POST /sign-in", name=f"chosen-{number}", password="a long password")
                for number, each in enumerate(browsers)
            ),
            "signing in with made-up passwords": (
                each.fetch("POST /sign-in", name=person.user.name, password=person.password)
                for each, person in zip(browsers, people, strict=True)
            ),
            "opening a problem": (
                each.fetch(f"GET /contests/large/problems/{random.choice('ABC')}") for each in browsers
            ),
        }.items():
            await all_at_once(client, name, requests)
        await viewing(stack, admin, browsers)


async def all_at_once(client: AsyncClient, name: str, requests: Iterable[Awaitable[tuple[bool, float]]]) -> None:
    async with repeating(client.get_user) as probes, repeating(lambda: judge_one(client)) as verdicts:
        worked, times = zip(*await asyncio.gather(*requests), strict=True)
    detail = f"99th percentile {percentile(times):.2f} s; meanwhile another request's {percentile(probes):.3f} s"
    report(f"1,000 people {name}", worked.count(False), "errors", 0, f"{detail}, and {len(verdicts)} verdicts")


async def judge_one(client: AsyncClient) -> None:
    assert (await client.wait((await client.submit("large.A", RIGHT)).id)).judging.verdict == VERDICT_ACCEPTED
    await asyncio.sleep(0.1)


@contextlib.asynccontextmanager
async def repeating(step: object) -> AsyncIterator[list[float]]:
    async def repeat() -> None:
        while going:
            started = time.perf_counter()
            await step()
            times.append(time.perf_counter() - started)
            await asyncio.sleep(0.02)

    times, going, task = [], True, asyncio.create_task(repeat())
    yield times
    going = False
    await task


def percentile(times: Sequence[float]) -> float:
    return sorted(times)[len(times) * 99 // 100]


async def viewing(stack: RunningStack, admin: Client, browsers: Sequence[Browser]) -> None:
    """Each viewer has a row of their own, and the first page, on which every verdict changes a cell."""
    admin.update_contest("large", freeze_minutes=0)
    rows = admin.get_scoreboard("large").rows
    chances = iter([(row.team_id, cell.problem_id) for row in rows for cell in row.problems if not cell.solved][::7])
    statements_of, counts = log_statements(stack, rb"(FROM|INTO) nodes"), []

    async def verdict_to_last_viewer(viewers: Sequence[Browser]) -> float:
        team, label = next(chances)
        with stack.client(admin.create_token(user=team).secret) as client:
            await asyncio.to_thread(solve, client, "large", label)
        judged = time.perf_counter()
        await asyncio.sleep(2)
        assert min(each.heard for each in viewers) > judged - 0.5
        return max(each.heard for each in viewers) - judged

    loop = asyncio.get_running_loop()
    for viewers in (browsers[:10], browsers):
        tasks = [asyncio.create_task(each.listen("/contests/large/events?board=yes")) for each in viewers]
        await asyncio.sleep(1 + len(viewers) / 200)
        delays: list[float] = []

        def five_verdicts(viewers: Sequence[Browser] = viewers, delays: list[float] = delays) -> None:
            delays += (
                asyncio.run_coroutine_threadsafe(verdict_to_last_viewer(viewers), loop).result() for _ in range(5)
            )

        counts.append(len(await asyncio.to_thread(statements_of, five_verdicts)))
        detail = f"median {statistics.median(delays):.2f} s"
        report(f"from a verdict to the last of {len(viewers):,} viewers, at worst", max(delays), "s", 1, detail)
        for task, each in zip(tasks, viewers, strict=True):
            task.cancel()
            each.close()
    report(
        "queries meanwhile, with 1,000 viewers / 10",
        counts[1] / counts[0],
        "times",
        1.1,
        f"{counts[1]} against {counts[0]}",
    )


def rejudging(admin: Client) -> None:
    published(admin, "slow", [(b"%d" % number, b"1") for number in range(50)])
    for salt in range(4):
        source = BUSY.replace("SALT", str(salt + 1)).replace("200000000", "50000000")
        admin.wait(admin.submit("slow", File(filename="a.c", content=source.encode())).id)
    admin.update_test("slow", 25, test_input=b"99", **at(admin, "slow"))
    admin.publish("slow", **at(admin, "slow"))

    def rejudge(full: bool) -> float:
        started = time.perf_counter()
        found = admin.wait_for_rejudge(admin.create_rejudge("slow", full=full).id)
        took = time.perf_counter() - started
        admin.discard_rejudge(found.id)
        return took

    times = in_turn(lambda: rejudge(False), lambda: rejudge(True), rounds=1)
    report_speedup("a rejudge after one of 50 tests changed, against a full one", times, 10)
