"""One walk over every page, on a laptop and on a phone, with long names in several scripts and markup in them."""

from types import SimpleNamespace
from typing import NamedTuple

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from dicast.v1.contest_pb2 import CONTEST_RULE_ICPC
from dicast.v1.files_pb2 import File
from dicast.v1.program_pb2 import PROGRAM_ROLE_SOLUTION, Program
from dicast.v1.test_pb2 import TestChanges
from dicast.v1.user_pb2 import ROLE_STUDENT, ROLE_TEACHER
from dicast_gateway.pages.routes import MODULES
from dicast_rules.expectations import EXPECTATIONS
from tests.running import at, published
from tests.workbooks.making import published_task

MARKUP = "<img src=x onerror=alert(1)>'\"</textarea></pre>"
NAME = f"{MARKUP} Константинопольскаяпреображенская 欧阳明月 عبدالرحمن श्री"
"""It has a word that is wider than a phone."""
SLUG = "averylongslugwithoutanyhyphenatallthatgoesonandonandon"
CONTEST = "averylongcontestnamewithouthyphens"
TEACHER = "wolfeschlegelsteinhausenbergerdorff@mathematics.example.org"
STUDENT = "венкатанарасимхараджуварипета.александрович"
PROBLEM_PAGE = "/library/problems/{problem}"
CONTEST_PAGE = "/contests/{contest}"


class Stop(NamedTuple):
    route: str
    figure: str
    """A selector for what one comes to this page for."""
    viewer: str = "teacher"
    parameters: dict[str, str] | None = None
    """In place of the usual ones in the route."""


STOPS = [
    Stop("/sign-in", "button.primary", viewer="nobody"),
    Stop("/api", "#first-call pre"),
    Stop("/account", "td >> text=Revoke"),
    Stop("/users", "td >> text=Edit…"),
    Stop("/status", "td >> text=/\\d of 2/", viewer="admin"),
    Stop("/library", "td >> text=v2"),
    Stop("/submissions", "td >> text=0 / 8"),
    Stop("/submissions/{submission}", "text=0 / 8"),
    Stop(PROBLEM_PAGE, "text=256 MB"),
    Stop(f"{PROBLEM_PAGE}/statement", "textarea[name=statement]"),
    Stop(f"{PROBLEM_PAGE}/tests", "table >> text=/^7( points)?$/"),
    Stop(f"{PROBLEM_PAGE}/rules", "td >> text=/^\\d+$/", parameters={"problem": f"{SLUG}-task"}),
    Stop(f"{PROBLEM_PAGE}/grading", "td >> text=accepted"),
    Stop(f"{PROBLEM_PAGE}/grading/verification", ".grid td.failed"),
    Stop(f"{PROBLEM_PAGE}/submissions", "td >> text=0 / 8"),
    Stop(f"{PROBLEM_PAGE}/results", "td >> text=0%"),
    Stop(f"{PROBLEM_PAGE}/versions", "text=Version 1"),
    Stop(f"{PROBLEM_PAGE}/record", "td >> text=Published version 1"),
    Stop(f"{PROBLEM_PAGE}/settings", "text=Archive this problem"),
    Stop("/contests", "td >> text=Running"),
    Stop(CONTEST_PAGE, ".clock b", viewer="student"),
    Stop(f"{CONTEST_PAGE}/problems/{{label}}", "button >> text=Submit"),
    Stop(f"{CONTEST_PAGE}/submissions", "td >> text=Wrong answer"),
    Stop(f"{CONTEST_PAGE}/clarifications", ".question"),
    Stop(f"{CONTEST_PAGE}/scoreboard", ".board tbody tr > :nth-child(3)"),
    Stop(f"{CONTEST_PAGE}/teams", "td button"),
    Stop(f"{CONTEST_PAGE}/rejudges", "td >> text=Ready"),
    Stop(f"{CONTEST_PAGE}/record", "td >> text=Created the contest"),
    Stop(f"{CONTEST_PAGE}/settings", "[type=datetime-local]"),
    Stop("/submissions/{submission}", "text=Wrong answer", parameters={"submission": "{in_contest}"}),
    Stop("/rejudges/{rejudge}", "button.primary"),
    Stop(PROBLEM_PAGE, "text=There is no problem", parameters={"problem": f"{SLUG}-missing"}),
]
NOT_PAGES = {
    "/": "a redirect",
    "/sign-in/{code}": "a redirect",
    "/submissions/{submission}/workbook": "a download",
    "/submissions/{submission}/events": "a stream",
    f"{CONTEST_PAGE}/events": "a stream",
    "/submissions/events": "a stream",
    f"{PROBLEM_PAGE}/statement/images/{{revision}}/{{name}}": "an image",
    f"{PROBLEM_PAGE}/tests/{{test}}/values": "data for a dialog",
    f"{CONTEST_PAGE}/choices/students": "data for a list",
    f"{CONTEST_PAGE}/choices/teams": "data for a list",
    f"{CONTEST_PAGE}/choices/problems": "data for a list",
    "/submissions/{submission}/tests/{number}": "a row of details, which the walk opens",
    f"{PROBLEM_PAGE}/tests/{{test}}/preview": "a row of details, which the walk opens",
}
AXE_VIOLATIONS = "async ([part, options]) => (await axe.run(part, options)).violations"
SCROLLS_SIDEWAYS = """[...document.querySelectorAll("html, dialog[open], dialog[open] .body")]
    .some((element) => element.scrollWidth > element.clientWidth)"""
IS_ON_SCREEN = """element => {
    const range = document.createRange();
    range.selectNodeContents(element);
    const box = element.matches("td, th") ? range.getBoundingClientRect() : element.getBoundingClientRect();
    scrollBy(0, box.top - innerHeight / 3);
    const moved = element.getBoundingClientRect();
    const height = moved.top + Math.min(moved.height / 2, 10);
    const isInFront = (x) => document.elementFromPoint(x, height)?.closest("main *")?.contains(element)
        || element.contains(document.elementFromPoint(x, height));
    return box.left >= 0 && box.right <= innerWidth && isInFront(box.left + 2) && isInFront(box.right - 2);
}"""
"""It scrolls only up or down. What is clipped by a scrolling table, or under a sticky column, is not on the screen."""


def test_the_walk_has_every_page():
    """A new page needs a Stop. A GET that is no page goes into NOT_PAGES."""
    routes = {path for module in MODULES for method, path, _ in module.pages.handlers if method == "GET"}
    assert routes == {stop.route for stop in STOPS} | NOT_PAGES.keys()


@pytest.fixture(scope="module")
def school(stack, admin):
    """The viewers, and the parameters of the routes."""
    teacher_token = admin.create_user(TEACHER, ROLE_TEACHER, display_name=NAME).token
    with stack.client(teacher_token) as teacher:
        student_token = teacher.create_user(STUDENT, ROLE_STUDENT, display_name=NAME).token
        with stack.client(student_token) as student:
            parameters = fill(teacher, student)
    tokens = {"teacher": teacher_token, "student": student_token, "admin": stack.token, "nobody": None}
    return SimpleNamespace(tokens=tokens, parameters=parameters)


def fill(teacher, student):
    teacher.create_token(NAME[:100])
    published_task(teacher, f"{SLUG}-task", title=NAME)
    published(teacher, SLUG, [(NAME, NAME)], samples=[(NAME, NAME)], title=NAME, public=True)
    teacher.update_tests(SLUG, [2], TestChanges(points=7), **at(teacher, SLUG))
    teacher.publish(SLUG, **at(teacher, SLUG))
    code = f"import sys; print({NAME!r} + 'x'); print({NAME!r}, file=sys.stderr); 1 is 1"
    source = File(filename=f"{NAME}.py", content=code.encode())
    submission = teacher.wait(teacher.submit(SLUG, source).id)
    student.wait(student.submit(SLUG, source).id)

    teacher.update_draft(SLUG, statement=f"{NAME} $\\text{{{MARKUP}}}$\n\n|a|\n|-:|\n|b|", **at(teacher, SLUG))
    reference = Program(role=PROGRAM_ROLE_SOLUTION, expectation=EXPECTATIONS["accepted"])
    teacher.put_program(SLUG, reference, File(filename=f"{SLUG}.py", content=code.encode()), **at(teacher, SLUG))
    teacher.verify(SLUG)

    published(teacher, f"{SLUG}-a", [(NAME, NAME)], title=NAME)
    teacher.create_contest(CONTEST, CONTEST_RULE_ICPC, 60, problems=[f"{SLUG}-a"], title=NAME, freeze_minutes=10)
    teacher.add_participants(CONTEST, [STUDENT], team=NAME, organization=NAME)
    teacher.answer(CONTEST, student.clarify(CONTEST, NAME).id, NAME)
    in_contest = student.wait(student.submit(f"{CONTEST}.A", source).id)
    teacher.ignore_submission(in_contest.id, undo=True, reason=NAME)
    rejudge = teacher.wait_for_rejudge(teacher.create_rejudge(contest=CONTEST).id)
    return {
        "problem": SLUG,
        "contest": CONTEST,
        "label": "A",
        "submission": submission.id,
        "in_contest": in_contest.id,
        "rejudge": rejudge.id,
    }


def faults_of(page, selector):
    """Returns what is wrong with that part of the page as it stands."""
    options = {"runOnly": ["wcag2a", "wcag2aa", "wcag21aa"], "resultTypes": ["violations"]}
    part = {"include": selector, "exclude": ".reference > section + section"}  # which are all like the first, and huge
    violations = page.evaluate(AXE_VIOLATIONS, [part, options])
    faults = [f"{each['id']}: {each['nodes'][0]['html']}" for each in violations]
    if page.evaluate(SCROLLS_SIDEWAYS):
        faults.append("it scrolls sideways")
    if page.locator("img[src=x]").count():
        faults.append("a text became markup")
    return faults


def faults_at(page, stop):
    """Looks at the page with its rows of details open, and then at each of its dialogs."""
    faults = []
    figure = page.locator("main").locator(stop.figure).filter(visible=True)
    if not figure.count() or not figure.first.evaluate(IS_ON_SCREEN):
        faults.append(f"{stop.figure} is not on the screen")
    for closed in page.locator("button.link[aria-expanded=false]:not([data-first])").element_handles():
        closed.click()
    expect(page.locator("tr.detail")).to_have_count(page.locator("button.link").count())
    page.evaluate(Axe().axe_script)
    faults += faults_of(page, "html")
    for dialog in page.locator("dialog:has(h2)").element_handles():
        dialog.evaluate("dialog => dialog.showModal()")
        faults += [f"in #{dialog.get_attribute('id')}, {fault}" for fault in faults_of(page, "dialog[open]")]
        dialog.evaluate("dialog => dialog.close()")
    return faults


@pytest.mark.parametrize(
    "look", [{}, {"color_scheme": "dark", "viewport": {"width": 390, "height": 740}}], ids=["laptop", "dark phone"]
)
def test_every_page_is_accessible_fits_and_keeps_text_as_text(visit, stack, school, look):
    pages = {}
    requested = []
    for viewer, token in school.tokens.items():
        pages[viewer] = visit(SimpleNamespace(token=token), "/sign-in", expecting=[404], **look)
        pages[viewer].on("request", lambda request: requested.append(request.url))

    faults = []
    for stop in STOPS:
        address = stop.route.format_map(school.parameters | (stop.parameters or {})).format_map(school.parameters)
        pages[stop.viewer].goto(address)
        faults += [f"{stop.route}: {fault}" for fault in faults_at(pages[stop.viewer], stop)]
    assert not faults, "\n".join(faults)
    assert all(url.startswith(f"{stack.url}/") for url in requested)
