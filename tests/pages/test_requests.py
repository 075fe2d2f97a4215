"""What a browser's requests may do, tried without a browser."""

import re

import httpx
import pytest

from dicast.limits import MB
from dicast.v1.contest_pb2 import CONTEST_RULE_ICPC
from dicast_gateway.pages.routes import MODULES
from dicast_gateway.pages.static_files import FILES, stripped
from tests.contests.playing import from_now


@pytest.fixture
def browser_of(stack):
    with httpx.Client(base_url=stack.url, trust_env=False) as client:

        def signed_in(account):
            client.cookies.set(f"dicast-{stack.url.rpartition(':')[2]}", account.token)
            return client

        yield signed_in


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Sec-Fetch-Site": "same-origin"}, 200),
        ({"Origin": "{url}"}, 200),
        ({"Sec-Fetch-Site": "same-site", "Origin": "{url}"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({}, 403),
    ],
)
def test_a_cookie_changes_things_only_from_our_own_pages(stack, browser_of, student, headers, status):
    headers = {name: value.format(url=stack.url) for name, value in headers.items()}
    for path in ("/account/tokens", "/v1/users/me/tokens"):
        assert browser_of(student).post(path, files={"label": (None, "x")}, headers=headers).status_code == status


@pytest.mark.parametrize(
    ("target", "location"),
    [
        ("/account?a=b", "/account?a=b"),
        *((each, "/library") for each in ("//a.example", "/\\a.example", "https://a.example", "/\t/a")),
    ],
)
def test_signing_in_leads_only_to_our_own_pages(stack, browser_of, student, target, location):
    form = {
        name: (None, value)
        for name, value in {"name": student.name, "password": student.password, "next": target}.items()
    }
    assert (
        browser_of(student).post("/sign-in", files=form, headers={"Origin": stack.url}).json()["location"] == location
    )


def test_no_route_fails_on_odd_input_or_serves_a_stranger(stack, browser_of, teacher, admin, problem):
    admin.add_editor(problem, teacher.name)
    teacher.create_contest(problem, CONTEST_RULE_ICPC, 60, problems=[problem], start_time=from_now(days=1))
    odd = ("", "0", "-1", "99999999999999999999", "x\0", "1e999", "٣")
    fields = [
        "revision",
        "tests",
        "offset",
        "points",
        "role",
        "feedback",
        "version",
        "count",
        "time_limit_ms",
        "memory_limit_mb",
        "sample_id",
        *("minutes", "start_time", "rule", "id", "extra_minutes", "verdict", "score", "problem", "label"),
    ]
    endless = "/contests/{contest}/events"
    for method, path, _ in (
        each for module in MODULES for each in module.pages.handlers if each[1] not in ("/sign-out", endless)
    ):
        for value in odd:
            address = path.format(
                problem=problem,
                contest=problem,
                label="A",
                **dict.fromkeys(("rejudge", "test", "submission", "number", "token", "code", "revision", "name"), "1"),
            )
            query = dict.fromkeys(("after", "version", "verdict", "from", "q", "user", "skip"), value)
            form = dict.fromkeys(fields, (None, value)) if method == "POST" else None
            response = browser_of(teacher).request(
                method, address, params=query, files=form, headers={"Origin": stack.url}
            )
            assert response.status_code < 500, (method, address, value)
        if method == "GET" and not path.startswith(("/sign-in", "/api")) and not path.endswith("/events"):
            assert httpx.get(stack.url + address, trust_env=False).status_code == 303, address


def test_pages_carry_a_strict_policy_and_are_not_cached(browser_of, student):
    headers = browser_of(student).get("/library").headers
    assert (headers["cache-control"], "unsafe" in headers["content-security-policy"]) == ("no-store", False)
    assert "default-src 'none'" in headers["content-security-policy"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"GIF89a".ljust(2 * MB), '"name":"a-b.gif"'),
        (b"GIF89a".ljust(2 * MB + 1), "limit for an image"),
        (b"<svg/>", "not a PNG"),
    ],
    ids=["at the limit", "past it", "SVG"],
)
def test_an_image_is_a_picture_of_at_most_2_mb(http, admin, problem, content, words):
    form = {"image": ("../a b.gif", content), "revision": (None, str(admin.get_problem(problem).revision))}
    assert words in http.post(f"/v1/problems/{problem}/draft/images", files=form).text


def test_a_browser_keeps_a_script_only_under_the_address_of_its_own_version(http):
    [address] = re.findall(r'src="(/static/\w+/app\.js)"', http.get("/sign-in").text)
    ours = http.get(address)
    assert ours.headers["content-encoding"] == "gzip"
    assert "immutable" in ours.headers["cache-control"]
    of_another_version = http.get("/static/0123/app.js", headers={"Accept-Encoding": "identity"})
    assert of_another_version.headers["cache-control"] == "no-store"
    assert of_another_version.content == ours.content
    assert http.get(address.replace("app", "missing")).status_code == 404


def test_scripts_lose_only_their_indentation_and_lines_of_comment():
    source = b'// Why.\n  get("//a"); // how\n  /* Both. */\n/* a */ b { } /* c */\n'
    assert stripped(source) == b'\nget("//a"); // how\n\n/* a */ b { } /* c */\n'
    for name, content in FILES.items():
        for line in content.splitlines():
            assert line.count(b"`") % 2 == 0, f"{name} has a string that spans lines, which stripping would change"
