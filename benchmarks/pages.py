"""The web pages, with little to list and with much."""

import functools
import statistics
from collections.abc import Callable
from pathlib import Path

from benchmarks.statements import log_statements
from benchmarks.timing import in_turn, report, report_ratio, seconds
from dicast import Client
from dicast.limits import KB
from dicast.v1.user_pb2 import ROLE_STUDENT, ROLE_TEACHER
from dicast_gateway.pages.static_files import COMPRESSED, FILES
from tests.pages.browsing import chromium, open_page
from tests.running import RunningStack, at, published

TABS = ("", "/tests", "/statement", "/submissions", "/results", "/versions", "/settings")
# From a step to the frame that shows it.
UNTIL_PAINTED = """async (step) => {
    const start = performance.now();
    typeof step === "number" ? scrollTo(0, step) : document.querySelector(step).click();
    await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
    return performance.now() - start;
}"""


def measure(scratch: Path) -> None:
    report("stylesheet and scripts", sum(map(len, FILES.values())) / KB, "KB", 100)
    report("stylesheet and scripts, compressed as they are sent", sum(map(len, COMPRESSED.values())) / KB, "KB", None)
    with RunningStack(scratch / "data") as stack, stack.client() as admin, stack.http() as http:
        tokens = {count: admin.create_user(f"t{count}", ROLE_TEACHER).token for count in (5, 500)}
        paths = {count: fill(stack, token, count) for count, token in tokens.items()}

        def get(count: int, path: str) -> None:
            http.get(path, headers={"Authorization": f"Bearer {tokens[count]}"}).raise_for_status()

        with stack.client(tokens[500]) as teacher:
            tests_page(functools.partial(get, 500), teacher)
        for few, many in zip(paths[5], paths[500], strict=True):
            times = in_turn(lambda: seconds(lambda: get(500, many)), lambda: seconds(lambda: get(5, few)), rounds=15)  # noqa: B023
            report_ratio(f"{many}, with much / little", times, None)
        statements_of = log_statements(stack)

        def calls(count: int, path: str) -> int:
            """Every RPC looks up its token once."""
            return sum(b"FROM tokens t JOIN users" in each for each in statements_of(lambda: get(count, path)))

        counts = [(calls(5, few), calls(500, many)) for few, many in zip(paths[5], paths[500], strict=True)]
        detail = f"from {min(counts)[0]} to {max(counts)[0]} a page"
        report(
            "RPCs of a page with much - with little, at worst",
            max(many - few for few, many in counts),
            "more",
            0,
            detail,
        )
        in_the_browser(stack, tokens[500])


def fill(stack: RunningStack, token: str, count: int) -> list[str]:
    """Gives a teacher `count` tests, and a tenth as many of everything else. Returns their pages."""
    with stack.client(token) as teacher:
        slug = published(teacher, f"p{count}", [(f"{n}\n" * n, f"{n}\n") for n in range(count)], public=True).slug
        for number in range(max(count // 10, 1)):
            teacher.create_problem(f"{slug}-{number}")
            teacher.publish(slug, revision=teacher.update_draft(slug, title=f"{number}", **at(teacher, slug)).revision)
            with stack.client(teacher.create_user(f"{slug}-{number}", ROLE_STUDENT).token) as student:
                last = student.submit(slug, b"int main(void) {}", language="c").id
                student.wait(last)
    return [*(f"/library/problems/{slug}{tab}" for tab in TABS), "/library?show=mine", "/users", f"/submissions/{last}"]


def tests_page(get: Callable[[str], None], teacher: Client) -> None:
    def its_calls() -> None:
        teacher.get_user()
        teacher.get_problem("p500")
        teacher.list_tests("p500")

    times = in_turn(lambda: seconds(lambda: get("/library/problems/p500/tests")), lambda: seconds(its_calls), rounds=61)
    report_ratio("the tests page with 500 tests / the RPCs behind it", times, 3)


def in_the_browser(stack: RunningStack, token: str) -> None:
    steps = {
        "selecting all": ["#all"] * 10,
        "ticking one": ["#hidden-tests tbody input"] * 10,
        "opening a menu": [f"#hidden-tests tr:nth-child({row}) .more" for row in range(1, 11)],
        "scrolling": list(range(1000, 16_000, 1500)),
    }
    with chromium() as browser:
        page = open_page(browser, stack.url, token)
        page.goto("/library/problems/p500/tests")
        for name, each in steps.items():
            report(
                f"{name} among 500 tests, until painted",
                statistics.median(page.evaluate(UNTIL_PAINTED, step) for step in each),
                "ms",
                100,
            )
