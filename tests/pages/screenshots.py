"""`python -m tests.pages.screenshots FOLDER [all]` photographs the pages of a made-up class on a stack of its own.

By default it takes those that the docs show. With `all`, or the names of some, it takes them dark and on a phone too.
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from dicast import Client
from dicast.v1.contest_pb2 import CONTEST_RULE_ICPC, CONTEST_RULE_IOI
from dicast.v1.files_pb2 import File
from dicast.v1.program_pb2 import PROGRAM_ROLE_SOLUTION, Group, Program, TokenRule
from dicast.v1.test_pb2 import TestChanges
from dicast.v1.user_pb2 import ROLE_STUDENT, ROLE_TEACHER
from dicast_rules.expectations import EXPECTATIONS
from tests.contests.playing import enrolled, make_up_results, pass_time
from tests.pages.browsing import button, chromium, open_page, upload
from tests.running import RunningStack, at, published, zip_of
from tests.testfiles.packages.making import LEGACY
from tests.workbooks.making import BUDGET, published_task, workbook

EXAMPLE = Path(__file__).parents[2] / "examples" / "sum"
IN_DOCS = ("problem", "tests", "zip-report", "submission", "status", "verification", "scoreboard")
CONTEST_TABS = ("submissions", "clarifications", "teams", "rejudges", "record", "settings")
SUM, GRADED = "/library/problems/sum", "/library/problems/graded"
TASK = "/library/problems/budget"
ZIP = zip_of(
    {"big/1.in": "1 9\r\n", "big/1.out": "45\r\n", "big/2.in": "2 2\n", "big/2.ans": "2\n", "big/notes.txt": ""}
)
BAD_ZIP = zip_of({"1.in": "1".encode("utf-16"), "1.out": "", "2": "", "2.a": "", "2.ok": "", ".DS_Store": ""})


def set_up(stack: RunningStack, teacher: Client) -> int:
    """Returns the id of a wrong submission."""
    tests = [
        tuple((EXAMPLE / "tests" / f"{number}.{end}").read_text() for end in ("in", "out")) for number in range(1, 6)
    ]
    published(teacher, "sum", tests, samples=[("2 4\n", "9\n")], title="Sum of a range", public=True)
    statement = (
        EXAMPLE / "statement.md"
    ).read_text() + "\nThat is $$\\sum_{i=a}^{b} i$$\n\nA loop will be **too slow**."
    teacher.publish("sum", revision=teacher.update_draft("sum", statement=statement, **at(teacher, "sum")).revision)
    published(teacher, "large", [(f"{n}\n" * n, f"{n}\n") for n in range(500)], title="Five hundred tests", public=True)
    teacher.create_problem("empty", title="Not started")
    for number, name in enumerate(["right.cpp", "slow.py", "right.py", "wrong.py", "wrong.py"], 1):
        with stack.client(teacher.create_user(f"student{number}", ROLE_STUDENT).token) as student:
            last = student.wait(student.submit("sum", EXAMPLE / "solutions" / name).id)
    teacher.wait(teacher.submit("large", File(filename="echo.c", content=b'int main() { puts("7"); }')).id)
    teacher.update_tests("sum", [5], TestChanges(points=6, time_limit_ms=2000), **at(teacher, "sum"))
    subtasks(teacher, tests)
    published_task(teacher, "budget", title="A monthly budget", model=BUDGET)
    teacher.upload_attachment("budget", workbook(), **at(teacher, "budget"))
    contests(stack, teacher)
    return int(last.id)


def subtasks(teacher: Client, tests: list[tuple[str, ...]]) -> None:
    published(teacher, "graded", tests, title="Sum, with subtasks", time_limit_ms=500)
    groups = [Group(name="small", points=30), Group(name="large", points=70, requires=["small"])]
    teacher.update_draft("graded", groups=groups, comparison=TokenRule(), **at(teacher, "graded"))
    for group, ids in (("small", [1, 2, 3]), ("large", [4, 5])):
        teacher.update_tests("graded", ids, TestChanges(group=group), **at(teacher, "graded"))
    expected = {
        "right.cpp": "accepted",
        "right.py": "accepted",
        "slow.py": "time-limit-exceeded",
        "wrong.py": "accepted",
    }
    for name, expect in expected.items():
        program = Program(role=PROGRAM_ROLE_SOLUTION, expectation=EXPECTATIONS[expect])
        teacher.put_program("graded", program, EXAMPLE / "solutions" / name, **at(teacher, "graded"))
    teacher.verify("graded")


def contests(stack: RunningStack, teacher: Client) -> None:
    for slug, rule, teams in (
        ("club", CONTEST_RULE_ICPC, 5),
        ("open", CONTEST_RULE_ICPC, 5000),
        ("ioi", CONTEST_RULE_IOI, 9),
    ):
        title = f"The {slug} round"
        enrolled(teacher, slug, rule, teams, 12 if teams > 100 else 4, public_scoreboard=True, title=title)
        make_up_results(stack, slug)
        teacher.add_participants(slug, ["student"], organization="School 1")
    teacher.clarify("club", "In the second sample, the range is empty.", problem="B")
    teacher.update_team("club", "club-2", extra_minutes=20)
    teacher.wait_for_rejudge(teacher.create_rejudge("A", contest="club").id)
    enrolled(teacher, "over", CONTEST_RULE_ICPC, 9, 4)
    make_up_results(stack, "over")
    pass_time(stack, "over", 100)


def click(*names: str) -> Callable[[Any], None]:
    def act(page: Any) -> None:
        for name in names:
            page.get_by_role("checkbox", name=name).click() if name.startswith("Select") else button(
                page, name
            ).first.click()

    return act


def check_zip(content: bytes) -> Callable[[Any], None]:
    def act(page: Any) -> None:
        button(page, "Upload ZIP").click()
        page.set_input_files("[name=archive]", upload("tests.zip", content))
        button(page, "Check ZIP").click()

    return act


def check_package(page: Any) -> None:
    button(page, "Import a package").click()
    page.set_input_files("[name=package]", upload("sum.zip", zip_of(LEGACY | {"generators/make.py": ""})))
    button(page, "Check package").click()


def solve(page: Any) -> None:
    page.set_input_files("#source-file", EXAMPLE / "solutions" / "wrong.py")
    button(page, "Submit").click()
    page.wait_for_selector("#outcome .detail")


def hand_in(page: Any) -> None:
    page.set_input_files("[name=source]", upload("budget.xlsx", workbook([1250]).content))
    button(page, "Submit").click()
    page.wait_for_selector("#outcome table")


def views(wrong: int) -> dict[str, tuple[str, str, Callable[[Any], None]]]:
    """By name: who looks, at which address, after doing what."""
    plain = {
        **{name: f"{SUM}/{name}" for name in ("statement", "submissions", "results", "versions", "settings")},
        **{name: f"/{name}" for name in ("library", "users", "account", "api")},
        **{f"empty-{tab}": f"/library/problems/empty/{tab}" for tab in ("tests", "results", "statement")},
        "problem": SUM,
        "empty-problem": "/library/problems/empty",
        "large-tests": "/library/problems/large/tests",
        "submission": f"/submissions/{wrong}",
        "large-submission": f"/submissions/{wrong + 1}",
        "missing": "/nowhere",
        **{f"contest-{tab}": f"/contests/club/{tab}" for tab in CONTEST_TABS},
        "contests": "/contests",
        "rejudge": "/rejudges/1",
        "record": f"{SUM}/record",
        "grading": f"{GRADED}/grading",
        "verification": f"{GRADED}/grading/verification",
        "rules": f"{TASK}/rules",
        "task-tests": f"{TASK}/tests",
        "grouped-tests": f"{GRADED}/tests",
    }
    tests = f"{SUM}/tests"
    return {name: ("teacher", path, click()) for name, path in plain.items()} | {
        "status": ("admin", "/status", click()),
        "sign-in": ("", "/sign-in", click()),
        "empty-library": ("newcomer", "/library?show=mine", click()),
        "create": ("teacher", "/library", click("New problem")),
        "publish": ("teacher", SUM, click("Publish…")),
        "tests": ("teacher", tests, click("Test 5", "Actions for Test 3")),
        "add-test": ("teacher", tests, click("Add test")),
        "edit-test": ("teacher", tests, click("Actions for Test 6", "Edit…")),
        "selection": ("teacher", "/library/problems/large/tests", click("Select all")),
        "bulk": ("teacher", "/library/problems/large/tests", click("Select all", "Points and limits…")),
        "delete": ("teacher", tests, click("Select Test 2", "Delete…")),
        "zip": ("teacher", tests, click("Upload ZIP")),
        "zip-report": ("teacher", tests, check_zip(ZIP)),
        "zip-refused": ("teacher", tests, check_zip(BAD_ZIP)),
        "add-program": ("teacher", f"{GRADED}/grading", click("Add program")),
        "edit-group": ("teacher", f"{GRADED}/grading", click("Edit large")),
        "publish-unverified": ("teacher", GRADED, click("Publish…")),
        "package": ("teacher", "/library", check_package),
        "roster": ("teacher", "/users", click("Import a roster")),
        "password": ("teacher", "/users", click("Reset password…", "Reset password")),
        "new-contest": ("teacher", "/contests", click("New contest")),
        "reveal": ("teacher", "/contests/over/scoreboard?public=yes", click("Reveal the next")),
        "contest": ("student", "/contests/club", click()),
        "contest-problem": ("student", "/contests/club/problems/A", click()),
        "scoreboard": ("student", "/contests/open/scoreboard", click()),
        "small-scoreboard": ("", "/contests/club/scoreboard", click()),
        "points-scoreboard": ("student", "/contests/ioi/scoreboard", click()),
        "student-tests": ("student", tests, click()),
        "edit-rule": ("teacher", f"{TASK}/rules", click("Edit Rule 1")),
        "rules-as-text": ("teacher", f"{TASK}/rules", click("Edit as text…")),
        "handing-in": ("student", TASK, hand_in),
        "solving": ("student", SUM, solve),
    }


def main(folder: Path, wanted: list[str]) -> None:
    looks: dict[str, dict[str, Any]] = {"": {}}
    if wanted:
        looks |= {"-dark": {"color_scheme": "dark"}, "-phone": {"viewport": {"width": 390, "height": 800}}}
    with (
        tempfile.TemporaryDirectory() as scratch,
        RunningStack(Path(scratch, "data"), "--judges", "2") as stack,
        stack.client() as admin,
    ):
        roles = {"teacher": ROLE_TEACHER, "newcomer": ROLE_TEACHER, "student": ROLE_STUDENT}
        tokens = {name: admin.create_user(name, role).token for name, role in roles.items()}
        tokens["admin"] = stack.token
        with stack.client(tokens["teacher"]) as teacher, chromium() as browser:
            for name, (who, path, act) in views(set_up(stack, teacher)).items():
                for suffix, look in looks.items() if wanted == ["all"] or name in (wanted or IN_DOCS) else ():
                    page = open_page(browser, stack.url, tokens.get(who), **look)
                    page.goto(path)
                    act(page)
                    page.wait_for_timeout(300)
                    page.screenshot(path=folder / f"{name}{suffix}.png")
                    page.context.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
