import asyncio

import asyncpg
import nats
import pytest

from dicast.errors import Invalid, NotFound, NotReady
from dicast.internal.v1.job_pb2 import JobResult
from dicast.limits import MAX_SOURCE_BYTES
from dicast.v1 import judging_pb2 as v
from dicast_server import queue
from tests.holding import GATED_TIME_LIMIT_MS, Gate, frozen
from tests.running import RIGHT, eventually, published, python


def test_a_submission_gets_a_result_for_every_test(admin, problem):
    source = python("a, b = map(int, input().split())\nprint(abs(a) + b)")
    queued = admin.submit(problem, source)
    assert (queued.judging.state, queued.judging.test_count, queued.language) == (v.JUDGING_STATE_QUEUED, 3, "python")
    judging = admin.wait(queued.id).judging
    assert (judging.verdict, judging.score, judging.max_score) == (v.VERDICT_WRONG_ANSWER, 2, 3)
    assert [(test.name, test.points, test.output) for test in judging.tests] == [
        ("Test 1", 1, "3\n"),
        ("Test 2", 1, "30\n"),
        ("Test 3", 0, "10\n"),
    ]
    stored = admin.get_submission(queued.id)
    assert (stored.source.content, stored.judging) == (source.content, judging)


def test_watching_shows_tests_as_they_end(admin, slug):
    published(admin, slug, [("", "")] * 3, time_limit_ms=GATED_TIME_LIMIT_MS)
    gate = Gate()
    updates = admin.watch(admin.submit(slug, python(gate.code)).id)
    next(updates)  # progress from before the watch has begun is not sent again
    states = []
    for count in (1, 2, 3):
        gate.let_one_through()
        judging = next(update.judging for update in updates if len(update.judging.tests) != count - 1)
        assert len(judging.tests) == count
        states.append(judging.state)
    states += [update.judging.state for update in updates]
    assert states[:2] == [v.JUDGING_STATE_RUNNING] * 2
    assert states[-1] == v.JUDGING_STATE_FINISHED


def test_a_source_and_a_result_too_large_for_nats_travel_as_blobs(admin, slug):
    published(admin, slug, [(f"{number}\n", "") for number in range(80)])
    code = "import os; os.write(1, b'\\xff\\0' * 999); os.write(2, b'\\xff' * 999) #"
    judging = admin.wait(admin.submit(slug, python(code.ljust(MAX_SOURCE_BYTES, "#"))).id).judging
    assert judging.ByteSize() > 256 * 1024
    assert [(test.verdict, test.output) for test in judging.tests] == [(v.VERDICT_WRONG_ANSWER, "\ufffd\0" * 512)] * 80


def test_refused_submissions_store_nothing(admin, http, sql, problem):
    admin.create_problem(f"{problem}-draft")
    before = sql("SELECT count(*) FROM submissions")
    with pytest.raises(NotFound, match="no problem"):
        admin.submit("no-such-problem", RIGHT)
    with pytest.raises(NotReady, match="not published"):
        admin.submit(f"{problem}-draft", RIGHT)
    with pytest.raises(Invalid, match="no language"):
        admin.submit(problem, RIGHT, language="cobol")
    for source, words in (
        (b" \n", "is empty"),
        ("print(1)".encode("utf-16"), "Save it as UTF-8"),
        (b"#" * (MAX_SOURCE_BYTES + 1), "limit for a solution is 256 KB"),
    ):
        assert words in http.post(f"/v1/problems/{problem}/submissions", files={"source": ("a.py", source)}).text
    assert sql("SELECT count(*) FROM submissions") == before


def test_a_result_without_the_jobs_token_is_ignored(admin, stack, problem):
    tests = [v.TestResult(number=number, verdict=v.VERDICT_ACCEPTED, fraction=1) for number in (1, 2, 3)]
    forged = JobResult(format=queue.JOB_FORMAT, token="0" * 32, attempt=1, tests=tests).SerializeToString()

    async def send(submission):
        connection = await nats.connect(stack.environment_of("judge-1")["DICAST_NATS_URL"], inbox_prefix="_INBOX_judge")
        await connection.jetstream().publish(queue.RESULTS_SUBJECT, forged)
        await connection.publish(queue.progress_subject(submission.id), forged)
        await connection.close()

    with frozen(stack.pid_of("judge-1")):  # so that the forgery comes first
        submission = admin.submit(problem, python("pass"))
        updates = admin.watch(submission.id)
        next(updates)
        asyncio.run(send(submission))
    assert {update.judging.score for update in updates} == {0}


def test_the_database_refuses_to_change_a_finished_judging(admin, sql, problem):
    submission = admin.wait(admin.submit(problem, RIGHT).id)
    with pytest.raises(asyncpg.RaiseError, match="a finished judging never changes"):
        sql("UPDATE judgings SET score = 0 WHERE submission_id = $1", submission.id)
    eventually(lambda: not sql("SELECT FROM jobs WHERE work_id = $1", submission.id))


def test_many_submissions_each_get_their_own_result(admin, problem):
    sent = [admin.submit(problem, python(f"print({number})")).id for number in range(40)]
    assert [admin.wait(each).judging.tests[0].output for each in sent] == [f"{number}\n" for number in range(40)]
