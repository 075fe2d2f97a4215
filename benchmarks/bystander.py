"""What a bystander waits, and how much each service grows, while one person does their worst.

Each abuse gets a new stack. ABUSE in the environment picks those whose names match it.
"""

import contextlib
import multiprocessing
import os
import re
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import uvloop

from benchmarks import abuses
from benchmarks.abuses import Scene
from benchmarks.cluster import cpu_seconds
from benchmarks.timing import Step, report, seconds
from dicast import Client
from dicast.v1.contest_pb2 import CONTEST_RULE_ICPC
from dicast.v1.user_pb2 import ROLE_STUDENT, ROLE_TEACHER
from dicast_server.lifecycle import allow_many_connections
from tests.running import RIGHT, SUM_TESTS, RunningStack, descendants, published

SERVICES = ("gateway", "catalog", "testfiles", "judge-1")
TIMES_IDLE, LEAST_ALLOWED_SECONDS, MOST_GROWTH_MB = 20, 0.25, 150
CHOSEN = "a chosen password"


def measure(scratch: Path) -> None:
    allow_many_connections()
    for abuse in abuses.ABUSES:
        if re.search(os.environ.get("ABUSE", ""), abuse.__name__):
            with RunningStack(scratch / abuse.__name__, "--slots", "1") as stack:
                suffer(stack, abuse)


def suffer(stack: RunningStack, abuse: Callable) -> None:
    scene = set_the_scene(stack)
    spawn = multiprocessing.get_context("spawn")
    with bystander(stack, scene) as (steps, submit), ProcessPoolExecutor(1, spawn) as abuser:
        abuser.submit(run, None, scene).result()  # it has started before anything is timed
        idle = {name: statistics.median(seconds(step) for _ in range(9)) for name, step in steps.items()}
        idle_cost = cost_of_a_submission(stack, submit)
        before = memory_mb(stack)
        most = dict(before)
        outcome = abuser.submit(run, abuse, scene)
        with ThreadPoolExecutor(len(steps)) as threads:
            waits = {name: threads.submit(worst_wait, step, outcome) for name, step in steps.items()}
            while not outcome.done():
                most = {name: max(most[name], now) for name, now in memory_mb(stack).items()}
                time.sleep(0.1)
        worst = {name: each.result() for name, each in waits.items()}
        report_waits(abuse.__name__.replace("_", " "), idle, worst)
        grown = max(SERVICES, key=lambda name: most[name] - before[name])
        report("  the most that a service grew", most[grown] - before[grown], "MB", MOST_GROWTH_MB, grown)
        print(f"  the abuser got {outcome.result()}")
        if abuse is abuses.three_thousand_streams_of_results:
            outcome = abuser.submit(run, abuse, scene)
            time.sleep(abuses.SECONDS + 2)
            ratio = cost_of_a_submission(stack, submit) / idle_cost
            report("  the catalog's CPU for another's submission, against idle", ratio, "times", 2)


def worst_wait(step: Step, abuse: Future) -> float:
    """Each step is repeated in a thread of its own, so that a stall meets every one of them."""
    worst = 0.0
    while not abuse.done():
        worst = max(worst, seconds(step))
        time.sleep(0.1)
    return worst


def run(abuse: Callable | None, scene: Scene) -> str:
    return uvloop.run(abuse(scene)) if abuse else ""


def set_the_scene(stack: RunningStack) -> Scene:
    with stack.client() as admin:
        student = admin.create_user("student", ROLE_STUDENT)
        teacher = admin.create_user("teacher", ROLE_TEACHER)
        victim = admin.create_user("victim", ROLE_TEACHER)
    with stack.client(victim.token) as client:
        client.change_password(victim.password, CHOSEN)
    with stack.client(teacher.token) as client:
        published(client, abuses.PROBLEM, SUM_TESTS, public=True)
        published(client, "contested", SUM_TESTS)
        client.create_contest(abuses.CONTEST, CONTEST_RULE_ICPC, 300, problems=["contested"], public_scoreboard=True)
        client.import_participants(abuses.CONTEST, b"username\n" + b"".join(b"team-%d\n" % n for n in range(1000)))
    return Scene(stack.url, stack.settings["DICAST_GRPC"], student.token, teacher.token, victim.user.name)


@contextlib.contextmanager
def bystander(stack: RunningStack, scene: Scene) -> Iterator[tuple[dict[str, Step], Step]]:
    """Gives what the victim does, by name, and a step that has a solution of theirs judged."""
    with stack.client("") as stranger:
        token = stranger.sign_in(scene.victim, CHOSEN).secret
    with stack.client(token) as client, stack.http() as http:
        published(client, "quiet", SUM_TESTS)
        http.headers["Authorization"] = f"Bearer {client.create_token().secret}"
        sign_in = {"name": scene.victim, "password": CHOSEN}
        with stack.client(client.create_token().secret) as lasting:
            steps = {
                "gRPC": lasting.get_user,
                "REST": lambda: http.get("/v1/users/me").raise_for_status(),
                "a new connection": lambda: http.get("/v1/users/me", headers={"Connection": "close"}),
                "a page": lambda: http.get("/library/problems/quiet").raise_for_status(),
                "a test's preview": lambda: lasting.preview_test("quiet", 1),
                "signing in": lambda: http.post("/v1/tokens:signIn", json=sign_in).raise_for_status(),
            }
            yield steps, judging_step(lasting)


def judging_step(client: Client) -> Step:
    return lambda: client.wait(client.submit("quiet", RIGHT).id)


def cost_of_a_submission(stack: RunningStack, submit: Step) -> float:
    before = cpu_seconds(stack.pid_of("catalog"))
    seconds(submit, 50)
    return (cpu_seconds(stack.pid_of("catalog")) - before) / 50


def memory_mb(stack: RunningStack) -> dict[str, float]:
    """Returns each service's own resident memory, with that of its child processes."""
    found = dict.fromkeys(SERVICES, 0.0)
    for name in SERVICES:
        service = stack.pid_of(name)
        for pid in (service, *descendants(service)):
            with contextlib.suppress(OSError):
                sizes = re.findall(r"RssAnon:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text())
                found[name] += sum(map(int, sizes)) / 1024
    return found


def report_waits(title: str, idle: dict[str, float], worst: dict[str, float]) -> None:
    def share_of_allowed(name: str) -> float:
        return worst[name] / max(TIMES_IDLE * idle[name], LEAST_ALLOWED_SECONDS)

    name = max(worst, key=share_of_allowed)
    detail = f"{name}: {worst[name] * 1000:.0f} ms at worst, and {idle[name] * 1000:.1f} ms when idle"
    report(f"{title}: worst wait / allowed", share_of_allowed(name), "times", 1, detail)
