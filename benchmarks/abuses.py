"""What one person can do to dicast. Each function runs in a process of its own, and says what came of it."""

import asyncio
import contextlib
import itertools
import os
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import NamedTuple
from urllib.parse import urlsplit

import grpc

from dicast import AsyncClient
from dicast.errors import DicastError
from dicast.limits import MB
from dicast.v1.files_pb2 import File
from dicast.v1.submission_pb2 import ListSubmissionsRequest
from tests.running import RIGHT, zip_of
from tests.testfiles.packages.making import LEGACY

SECONDS = 5
OPENED_A_SECOND = 1000
PROBLEM, CONTEST = "abused", "open"
EMPTY_SAMPLES = b'{"samples":[' + b"{}," * 4_000_000 + b"{}]}"
UPLOAD = f"POST /v1/problems/{PROBLEM}/tests"
DRAFT = f"PATCH /v1/problems/{PROBLEM}/draft"


class Scene(NamedTuple):
    """The abuser has a student's token and a teacher's. That teacher owns PROBLEM and CONTEST."""

    url: str
    grpc_address: str
    student: str
    teacher: str
    victim: str
    """The name of an account with a chosen password."""


async def open_request(
    scene: Scene, line: str, token: str = "", body: bytes = b"", held_back: int = 0
) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    address = urlsplit(scene.url)
    reader, writer = await asyncio.open_connection(address.hostname, address.port)
    head = f"{line} HTTP/1.1\r\nHost: {address.netloc}\r\nConnection: close\r\nX-Forwarded-For: 192.0.2.66\r\n"
    if token:
        head += f"Authorization: Bearer {token}\r\n"
    writer.write(f"{head}Content-Length: {len(body) + held_back}\r\n\r\n".encode())
    writer.write(body)
    return reader, writer


async def status_of(scene: Scene, line: str, token: str = "", body: bytes = b"") -> str:
    reader, writer = await open_request(scene, line, token, body)
    with contextlib.closing(writer):
        try:
            return (await reader.read())[9:12].decode()
        except ConnectionError:
            return "cut off"


async def hold_open(scene: Scene, lines: list[str], token: str = "", body: bytes = b"", held_back: int = 0) -> str:
    """Starts the requests, OPENED_A_SECOND of them a second, and reads whatever they bring for a while."""
    statuses: Counter[str] = Counter()

    async def hold(number: int, line: str) -> None:
        await asyncio.sleep(number / OPENED_A_SECOND)
        reader, writer = await open_request(scene, line, token, body, held_back)
        with contextlib.closing(writer), contextlib.suppress(ConnectionError):
            statuses[(await reader.readline())[9:12].decode()] += 1
            while await reader.read(MB):
                pass

    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(3 * SECONDS):
            await asyncio.gather(*itertools.starmap(hold, enumerate(lines)))
    return in_words(statuses)


async def repeat(step: Callable[[], Awaitable[str]], at_once: int) -> str:
    outcomes: Counter[str] = Counter()
    end = time.monotonic() + SECONDS

    async def keep_going() -> None:
        while time.monotonic() < end:
            outcomes[await step()] += 1

    await asyncio.gather(*(keep_going() for _ in range(at_once)))
    return in_words(outcomes)


def in_words(outcomes: Counter[str]) -> str:
    return ", ".join(f"{count} × {outcome}" for outcome, count in outcomes.most_common()) or "no answer"


async def outcome_of(call: Awaitable[object]) -> str:
    try:
        await call
    except DicastError as error:
        return error.code
    except grpc.aio.AioRpcError as error:
        return error.code().name
    return "OK"


async def sources_that_are_costly_to_highlight(scene: Scene) -> str:
    pages = []
    async with AsyncClient(scene.url, scene.student) as client:
        for extra in range(4):
            source = File(filename="a.cpp", content=b"int" + b"\n" * (16_000 + extra) + b"main(){}")
            pages.append(f"GET /submissions/{(await client.submit(PROBLEM, source)).id}")
    lines = itertools.cycle(pages)
    return await repeat(lambda: status_of(scene, next(lines), scene.student), at_once=8)


async def view_statement(scene: Scene, statement: str) -> str:
    async with AsyncClient(scene.url, scene.teacher) as client:
        revision = (await client.get_problem(PROBLEM)).revision
        draft = await client.update_draft(PROBLEM, revision=revision, statement=statement)
        await client.publish(PROBLEM, revision=draft.revision)
    return await repeat(lambda: status_of(scene, f"GET /library/problems/{PROBLEM}", scene.student), at_once=8)


async def a_statement_of_unclosed_formulas(scene: Scene) -> str:
    return await view_statement(scene, "$$b\n\n" * 3000)


async def a_statement_that_repeats_a_long_link(scene: Scene) -> str:
    return await view_statement(scene, f"[a]: /{'x' * 16_000}\n\n" + "[a] " * 4000)


async def json_of_12_mb_with_no_token(scene: Scene) -> str:
    return await repeat(lambda: status_of(scene, DRAFT, body=EMPTY_SAMPLES), at_once=4)


async def json_of_12_mb_from_an_editor(scene: Scene) -> str:
    return await repeat(lambda: status_of(scene, UPLOAD, scene.teacher, EMPTY_SAMPLES), at_once=4)


async def forty_unfinished_bodies_with_no_token(scene: Scene) -> str:
    return await hold_open(scene, [DRAFT] * 40, body=EMPTY_SAMPLES, held_back=1)


async def forty_unfinished_bodies_from_an_editor(scene: Scene) -> str:
    return await hold_open(scene, [UPLOAD] * 40, scene.teacher, EMPTY_SAMPLES, held_back=1)


async def runs_on_large_inputs(scene: Scene) -> str:
    async with AsyncClient(scene.url, scene.student) as client:
        return await repeat(lambda: outcome_of(client.run(PROBLEM, RIGHT, own_input=os.urandom(MB))), at_once=8)


async def three_thousand_streams_of_results(scene: Scene) -> str:
    return await hold_open(scene, ["GET /v1/results:watch"] * 3000, scene.student)


async def a_thousand_viewers_of_different_pages(scene: Scene) -> str:
    return await hold_open(scene, [f"GET /contests/{CONTEST}/events?board=yes&skip={skip}" for skip in range(1000)])


async def guesses_at_one_password(scene: Scene) -> str:
    body = b'{"name": "%s", "password": "a guess"}' % scene.victim.encode()
    return await repeat(lambda: status_of(scene, "POST /v1/tokens:signIn", body=body), at_once=100)


async def guesses_at_names_and_codes(scene: Scene) -> str:
    forms = (b'{"name": "name-%d", "password": "a guess"}', b'{"code": "code-%d"}')
    bodies = (forms[number % 2] % number for number in itertools.count())
    return await repeat(lambda: status_of(scene, "POST /v1/tokens:signIn", body=next(bodies)), at_once=100)


async def repeat_grpc(scene: Scene, method: str, request: bytes, token: str, at_once: int) -> str:
    metadata = [("authorization", f"Bearer {token}")]
    async with grpc.aio.insecure_channel(scene.grpc_address, [("grpc.enable_http_proxy", 0)]) as channel:
        call = channel.unary_unary(f"/dicast.v1.{method}")
        return await repeat(lambda: outcome_of(call(request, metadata=metadata)), at_once)


async def two_thousand_grpc_calls_at_once(scene: Scene) -> str:
    request = ListSubmissionsRequest(problem=PROBLEM).SerializeToString()
    return await repeat_grpc(scene, "SubmissionService/ListSubmissions", request, scene.student, at_once=2000)


async def grpc_requests_of_two_million_empty_tests(scene: Scene) -> str:
    draft_of_4_000_000_bytes = b"\x1a\x80\x92\xf4\x01"
    request = draft_of_4_000_000_bytes + b"\x3a\x00" * 2_000_000
    return await repeat_grpc(scene, "VersionService/UpdateDraft", request, scene.student, at_once=100)


async def five_hundred_pages_at_once(scene: Scene) -> str:
    return await repeat(lambda: status_of(scene, f"GET /library/problems/{PROBLEM}", scene.student), at_once=500)


async def rosters_of_fifty_thousand(scene: Scene) -> str:
    roster = b"username,name\n" + b"".join(b"pupil-%d,Pupil %d\n" % (number, number) for number in range(50_000))
    async with AsyncClient(scene.url, scene.teacher) as client:
        return await repeat(lambda: outcome_of(client.import_participants(CONTEST, roster)), at_once=2)


async def packages_with_long_statements_and_large_tests(scene: Scene) -> str:
    large = {"problem_statement/problem.en.tex": "a " * 120_000, "data/secret/1.in": b"12\r\n" * (16 * MB)}
    package = zip_of(LEGACY | large)
    async with AsyncClient(scene.url, scene.teacher) as client:
        return await repeat(lambda: outcome_of(client.check_package(package)), at_once=4)


ABUSES = [
    sources_that_are_costly_to_highlight,
    a_statement_of_unclosed_formulas,
    a_statement_that_repeats_a_long_link,
    json_of_12_mb_with_no_token,
    json_of_12_mb_from_an_editor,
    forty_unfinished_bodies_with_no_token,
    forty_unfinished_bodies_from_an_editor,
    runs_on_large_inputs,
    three_thousand_streams_of_results,
    a_thousand_viewers_of_different_pages,
    guesses_at_one_password,
    guesses_at_names_and_codes,
    two_thousand_grpc_calls_at_once,
    grpc_requests_of_two_million_empty_tests,
    five_hundred_pages_at_once,
    rosters_of_fifty_thousand,
    packages_with_long_statements_and_large_tests,
]
