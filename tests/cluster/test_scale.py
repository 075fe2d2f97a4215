import re
import signal
import sys

import httpx
import pytest

from dicast.errors import Invalid, NotReady, TooMuch
from dicast.v1.cluster_pb2 import NODE_STATE_DRAINED, NODE_STATE_STOPPED
from dicast.v1.files_pb2 import File
from dicast.v1.judging_pb2 import JUDGING_STATE_FINISHED, VERDICT_ACCEPTED, VERDICT_WRONG_ANSWER
from tests.running import RIGHT, eventually, free_address, json_lines, published, python, replica, second_catalog


def sleepy(seconds):
    """Returns a solution that is wrong on every seventh number.

    It takes its time, because that is what a node goes by to divide a job, or to give up on it as it stops.
    """
    return python(f"import time\ntime.sleep({seconds})\nn = int(input())\nprint(n + (n % 7 == 0))")


def numbered(client, slug, count, **options):
    published(client, slug, [(f"{number}\n",) * 2 for number in range(1, count + 1)], public=True, **options)


def count_run_by(node):
    return sum(map(int, re.findall(r"Ran (\d+) of", node.log())))


def check_result(judging, count):
    assert (judging.verdict, judging.score) == (VERDICT_WRONG_ANSWER, count - count // 7)
    assert [(test.number, test.verdict == VERDICT_ACCEPTED) for test in judging.tests] == [
        (number, number % 7 != 0) for number in range(1, count + 1)
    ]


def test_a_long_judging_spreads_over_idle_nodes_and_can_be_watched(admin, node, slug):
    nodes = [node() for _ in range(3)]
    numbered(admin, slug, 60)
    updates = list(admin.watch(admin.submit(slug, sleepy(0.1)).id))
    check_result(updates[-1].judging, 60)
    counts = [len(each.judging.tests) for each in updates]
    assert (counts == sorted(counts), len(set(counts)) > 8) == (True, True)
    eventually(lambda: sum(map(count_run_by, nodes)) == 60)
    assert all(map(count_run_by, nodes))


def test_a_thousand_submissions_use_every_slot_and_let_another_user_through(stack, admin, student, node, slug):
    numbered(admin, slug, 1)
    nodes = [node(), node(2)]
    for _ in range(1000):
        admin.submit(slug, sleepy(0.3))
    eventually(lambda: [each.status().busy_slots for each in nodes] == [1, 2])
    # Even the other user's own overflow is behind only a few of them.
    theirs = [student.submit(slug, sleepy(0)).id for _ in range(8)]
    for each in theirs:
        student.wait(each)
    [[overtaking]] = stack.sql(
        """SELECT count(*) FROM judgings WHERE submission_id < $1 AND finished_at BETWEEN
               (SELECT created_at FROM submissions WHERE id = $1)
               AND (SELECT max(finished_at) FROM judgings WHERE submission_id >= $1)""",
        theirs[0],
    )
    assert overtaking <= 20
    assert admin.get_status().lanes[2].jobs > 700


def test_a_long_judging_does_not_keep_the_only_slot(admin, student, node, slug, problem):
    node()
    numbered(admin, f"{slug}-long", 200)
    long = admin.submit(f"{slug}-long", sleepy(0.2)).id
    next(update for update in admin.watch(long) if update.judging.tests)
    assert student.wait(student.submit(problem, RIGHT).id).judging.verdict == VERDICT_ACCEPTED
    assert len(admin.get_submission(long).judging.tests) < 40


def test_a_job_goes_to_a_node_that_has_its_language(admin, node, only, slug):
    numbered(admin, slug, 1, memory_limit_mb=64)
    small = node(**only("python", "c"))
    node(**only("python"))
    source = File(filename="a.c", content=b'int puts(); int main() { puts("1"); }')
    sent = [admin.submit(slug, source).id for _ in range(4)]
    assert {admin.wait(each).judging.verdict for each in sent} == {VERDICT_ACCEPTED}
    eventually(lambda: count_run_by(small) == 4)
    with pytest.raises(Invalid, match=r"choose one of c \(.c\), python"):
        admin.submit(slug, b"class A {}", language="java")


def test_a_node_without_the_memory_passes_the_job_on_and_no_node_means_a_refusal(admin, node, problem):
    def with_memory(megabytes):
        patch = f"import dicast_judge.grading.grader as g; g.memory_for_programs = lambda: {megabytes} << 20"
        return node(
            before=[
                sys.executable,
                "-c",
                f"{patch}; import runpy, sys; del sys.argv[0]; runpy.run_path(sys.argv[0], run_name='__main__')",
            ]
        )

    numbered(admin, slug := f"{problem}-large", 1, memory_limit_mb=500)
    small = with_memory(400)
    with pytest.raises(NotReady, match="allows 500 MB, and no judge node can give Python 3 more than 400 MB"):
        admin.submit(slug, sleepy(0))
    (large := with_memory(600)).send_signal(signal.SIGSTOP)
    sent = admin.submit(slug, sleepy(0)).id
    eventually(lambda: "this machine has 400 MB" in small.log())
    assert admin.wait(admin.submit(problem, RIGHT).id).judging.verdict == VERDICT_ACCEPTED
    large.send_signal(signal.SIGCONT)
    assert admin.wait(sent).judging.verdict == VERDICT_ACCEPTED
    assert small.log().count("this machine has 400 MB") == 1


@pytest.mark.parametrize("seconds", [0.3, 9])
def test_a_node_that_is_stopped_hands_back_what_it_holds(stack, admin, node, slug, seconds):
    first, count = node(), 7 if seconds < 1 else 1
    numbered(admin, slug, count, time_limit_ms=10_000)
    sent = admin.submit(slug, sleepy(seconds)).id
    next(update for update in admin.watch(sent) if len(update.judging.tests) >= count // 7 and update.judging.state > 1)
    first.terminate()
    assert first.wait(10) == 0
    eventually(lambda: first.status().state == NODE_STATE_STOPPED, 5)
    # Nothing is left to a lease, and it counts as no failure.
    eventually(lambda: stack.sql("SELECT FROM jobs WHERE (is_part OR attempt = 2) AND failures = 0"), 5)
    if seconds < 1:
        second = node()
        check_result(admin.wait(sent).judging, count)
        eventually(lambda: count_run_by(first) + count_run_by(second) == count)


def test_an_execution_is_told_to_try_again_while_its_nodes_are_down(stack, admin, node):
    stopped = node()
    stopped.terminate()
    eventually(lambda: stopped.status().state == NODE_STATE_STOPPED)
    with stack.http() as http:
        refusal = http.post("/v1/executions", json={"language": "python", "source": "pass"})
    assert (refusal.status_code, refusal.headers["Retry-After"]) == (429, "1")
    assert "No judge node with python is running" in refusal.text


def test_a_drained_node_takes_nothing_until_it_is_resumed(stack, admin, node, problem):
    first = node()
    assert json_lines(stack.run("node", "drain", first.name, "--json"))[0]["state"] == "NODE_STATE_DRAINED"
    sent = admin.submit(problem, RIGHT).id
    first.terminate()
    first.wait()
    again = node(name=first.name)
    eventually(lambda: again.status().state == NODE_STATE_DRAINED)
    shown = stack.run("status").stdout
    assert re.search(rf"{first.name} +Drained +0/1 +python.*practice +1 .*takes them: python", shown, re.DOTALL), shown
    assert admin.get_submission(sent).judging.state != JUDGING_STATE_FINISHED
    assert stack.run("node", "resume", first.name).returncode == 0
    assert admin.wait(sent).judging.verdict == VERDICT_ACCEPTED
    assert "`dicast status` lists them" in stack.run("node", "drain", "nobody").stderr


def test_warming_reaches_present_nodes_and_later_ones(stack, admin, node, slug):
    def cached(each):
        return {path.read_bytes() for path in stack.data.with_name(each.name).iterdir() if len(path.name) == 64}

    published(admin, slug, [("warm in\n", "warm out\n")])
    present = node()
    assert "goes to 1 node" in stack.run("problem", "warm", slug).stdout
    for each in (present, node()):
        eventually(
            lambda each=each: {b"warm in\n", b"warm out\n"} <= cached(each) and not each.status().problems_to_warm
        )
    stack.sql("DELETE FROM warm")


def test_past_the_depth_of_a_user_or_a_lane_the_answer_is_try_again(stack, account, node, problem):
    node().terminate()
    limits, monitor = {"DICAST_MAX_PENDING_PER_USER": "6", "DICAST_MAX_PENDING_PER_LANE": "5"}, free_address()
    with second_catalog(stack, DICAST_MONITOR=monitor, **limits) as client_of:
        first, second = (client_of(account().token) for _ in range(2))
        stack.sql("UPDATE nodes SET drain = true")
        sent = [first.submit(problem, RIGHT, request_id=str(number)).id for number in range(6)]
        with pytest.raises(TooMuch, match="You have 6 solutions waiting"):
            first.submit(problem, RIGHT)
        assert first.submit(problem, RIGHT, request_id="5").id == sent[5]
        second.submit(problem, RIGHT)
        full = 'dicast_queue_jobs{lane="practice"} 5'
        eventually(lambda: full in httpx.get(f"http://{monitor}/metrics", trust_env=False).text)
        with pytest.raises(TooMuch, match="too much waiting"):
            second.submit(problem, RIGHT)
    assert len(stack.sql("SELECT FROM jobs")) == 7


def test_replicas_of_every_service_work_together(stack, admin, node, slug):
    numbered(admin, slug, 7)
    with (
        replica(stack, "testfiles") as testfiles,
        second_catalog(stack, DICAST_TESTFILES=testfiles.address) as client_of,
        replica(stack, "gateway", DICAST_CATALOG=client_of.process.address) as gateway,
    ):
        node(2, DICAST_TESTFILES=testfiles.address)
        address, headers = f"http://{gateway.address}/v1", {"Authorization": f"Bearer {stack.token}"}
        for _ in range(6):  # either catalog may store each result
            files = {"source": ("a.py", sleepy(0).content)}
            sent = httpx.post(f"{address}/problems/{slug}/submissions", files=files, headers=headers, trust_env=False)
            for watcher in (admin, client_of()):
                check_result(watcher.wait(int(sent.json()["id"])).judging, 7)
