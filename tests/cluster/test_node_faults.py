"""Whatever goes wrong with a node, no student gets its verdict."""

import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

from dicast.errors import NotReady
from dicast.internal.v1.job_pb2 import JobResult
from dicast.v1.cluster_pb2 import NODE_STATE_ASIDE, NODE_STATE_READY, NODE_STATE_SILENT
from dicast.v1.files_pb2 import File
from dicast.v1.judging_pb2 import JUDGING_STATE_RUNNING, VERDICT_ACCEPTED, VERDICT_JUDGE_ERROR
from dicast_server import queue
from tests.cluster.apart import doors, unshared
from tests.holding import Gate
from tests.running import RIGHT, eventually, named, published, python, replica

ECHO = python("print(input())")


def lingering(name, seconds):
    """Returns a solution that takes its time, to be measured against a lease."""
    return python(f"import ctypes, time\nctypes.CDLL(None).prctl(15, b'{name}')\ntime.sleep({seconds})\nprint(input())")


def judgings_of(stack, submission):
    return stack.sql("SELECT verdict, finished_at FROM judgings WHERE submission_id = $1 ORDER BY id", submission)


@pytest.fixture
def echo(admin, slug):
    published(admin, slug, [(f"{slug}\n",) * 2], time_limit_ms=20_000)
    return slug


def test_jobs_of_a_killed_a_frozen_and_a_cut_off_node_move_and_a_slow_job_stays(stack, admin, node, echo):
    """All at once, since each takes a lease to show."""
    settings = stack.node_settings("any")
    ports = [int(settings[name].rpartition(":")[2]) for name in ("DICAST_NATS_URL", "DICAST_TESTFILES")]
    with tempfile.TemporaryDirectory() as folder, doors(Path(folder), ports):
        gate = Gate()
        gated = gate.code + "print(input())"
        held = {}
        for name, before in {"killed": (), "frozen": (), "cut": unshared("network", folder)}.items():
            held[name] = node(before=before), admin.submit(echo, python(gated)).id
            gate.wait_for(len(held))
        executing = node()
        updates = admin.stream_execution(gated, language="python", inputs=["1\n"], wall_time_limit_ms=40_000)
        next(updates)
        gate.wait_for(4)
        held["slow"] = node(), admin.submit(echo, lingering("slow", 26)).id
        eventually(lambda: named("slow"))
        spare = node(4)

        executing.kill()
        held["killed"][0].kill()
        held["frozen"][0].send_signal(signal.SIGSTOP)
        link = held["cut"][0].stdin.fileno()
        os.write(link, b"down\n")
        eventually(lambda: named(gate.name, spare.pid), 2 * queue.LEASE_SECONDS)
        gate.open_until(lambda: not stack.sql("SELECT FROM jobs WHERE work_id <> $1", held["slow"][1]))
        for name in ("killed", "frozen", "cut"):
            assert admin.wait(held[name][1]).judging.verdict == VERDICT_ACCEPTED
            assert held[name][0].status().state == NODE_STATE_SILENT
        assert [result.stdout for update in updates for result in update.results] == ["1\n"]
        before = {name: judgings_of(stack, each[1]) for name, each in held.items() if name != "slow"}

        held["frozen"][0].send_signal(signal.SIGCONT)
        os.write(link, b"up\n")
        for name in ("frozen", "cut"):  # they report late, and carry on
            eventually(lambda name=name: "Ran 1 of 1" in held[name][0].log())
            eventually(lambda name=name: held[name][0].status().state == NODE_STATE_READY)
        assert admin.wait(held["slow"][1]).judging.verdict == VERDICT_ACCEPTED
        assert f"submission={held['slow'][1]} " not in spare.log()
        assert {name: judgings_of(stack, held[name][1]) for name in before} == before


def test_a_job_that_kills_every_node_ends_as_a_judge_error_that_one_step_retries(stack, admin, node, echo):
    def with_lease(seconds):
        async def change(jetstream):
            config = (
                await jetstream.consumer_info(queue.JOBS_STREAM, queue.consumer_name(queue.PRACTICE, "python"))
            ).config
            await jetstream.add_consumer(queue.JOBS_STREAM, config.evolve(ack_wait=seconds))

        stack.jetstream(change)

    victim = node()
    deaths = 0
    gate = Gate()
    with_lease(1)
    try:
        sent = admin.submit(echo, python(gate.code + "print(input())")).id
        while not judgings_of(stack, sent)[0]["verdict"]:
            if named(gate.name, victim.pid):
                victim.kill()
                victim = node()
                deaths += 1
    finally:
        with_lease(queue.LEASE_SECONDS)
    assert (admin.wait(sent).judging.verdict, deaths) == (VERDICT_JUDGE_ERROR, 4)
    [error] = admin.get_status().judge_errors
    assert (error.submission, "each died" in error.cause) == (sent, True)
    assert "dicast submissions retry" in stack.run("status").stdout

    assert stack.run("submissions", "retry", sent).returncode == 0
    assert gate.open_until_judged(admin, sent).verdict == VERDICT_ACCEPTED
    assert [row["verdict"] for row in judgings_of(stack, sent)] == [VERDICT_JUDGE_ERROR, VERDICT_ACCEPTED]
    assert not admin.get_status().judge_errors
    with pytest.raises(NotReady, match="nothing to retry"):
        admin.retry_submission(sent)


def test_a_test_that_is_missing_from_s3_is_a_judge_error_after_three_tries(stack, admin, node, echo, tmp_path):
    healthy = node()
    with stack.bucket() as bucket:
        bucket.remove(admin.list_tests(echo).tests[0].input.hash, "blobs/")
    sent = admin.wait(admin.submit(echo, ECHO).id)
    assert (sent.judging.verdict, healthy.log().count("missing from S3")) == (VERDICT_JUDGE_ERROR, 3)
    assert healthy.status().state == NODE_STATE_READY
    assert f"submission={sent.id} The blob" in (stack.data / "logs/testfiles.log").read_text()
    partial = stack.run("backup", tmp_path / "all.zip", "--data", stack.data)
    assert (partial.returncode, "lacks 1 file" in partial.stderr, (tmp_path / "all.zip").exists()) == (1, True, True)

    published(admin, f"{echo}-again", [(f"{echo}\n", "")])
    assert admin.wait(admin.retry_submission(sent.id).id).judging.verdict == VERDICT_ACCEPTED


def test_a_node_with_a_full_disk_steps_aside_until_there_is_room(admin, node, echo, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    full = node(before=unshared("disk", disk), DICAST_BLOB_CACHE=str(disk / "blobs"))
    (filler := Path(f"/proc/{full.pid}/root{disk}/filler")).write_bytes(bytes(1 << 20))
    sent = admin.submit(echo, ECHO).id
    eventually(lambda: full.status().state == NODE_STATE_ASIDE)
    assert "No space left on device" in full.status().troubles[0]
    assert admin.get_status().stalled_languages == ["python"]
    filler.unlink()
    assert admin.wait(sent).judging.verdict == VERDICT_ACCEPTED


def test_a_node_with_a_damaged_test_says_so_and_fetches_it_again(stack, admin, node, slug):
    published(admin, slug, [("1" * 5000, "1" * 5000)])
    damaged = node()
    assert admin.wait(admin.submit(slug, ECHO).id).judging.verdict == VERDICT_ACCEPTED
    (stack.data.with_name(damaged.name) / admin.list_tests(slug).tests[0].input.hash).write_text("2" * 4999)
    sent = admin.submit(slug, python("print('1' * 5000)")).id
    eventually(lambda: any("damaged" in each for each in damaged.status().troubles))
    assert admin.wait(sent).judging.verdict == VERDICT_ACCEPTED


@pytest.mark.parametrize("part", ["compiler", "runtime"])
def test_a_language_that_breaks_is_set_aside_and_the_others_go_on(admin, node, only, problem, part, request):
    home = Path(tempfile.mkdtemp(" with a space", dir="/var/tmp"))  # /tmp is hidden in the sandbox
    request.addfinalizer(lambda: shutil.rmtree(home))
    (home / "bin").mkdir(0o755)

    def install(name, text):
        (home / "bin" / name).write_text(f"#!/bin/sh\n{text}\n")
        (home / "bin" / name).chmod(0o755)

    working = {"compiler": "sh -n main.sh", "runtime": ". /box/main.sh"}
    for name, text in working.items():
        install(name, text)
    table = f"""[shell]
name = "Shell"
suffixes = [".sh"]
program = "{home}/bin/compiler"
source = "main.sh"
compile = ["{{program}}"]
run = ["{{prefix}}/bin/runtime"]
self_test = "read a b; echo $((a + b))"
"""
    broken = node(**only("python", more=table))
    install(part, "exit 1")
    sent = admin.submit(problem, File(filename="a.sh", content=b"read x y; echo $((x + y))")).id
    eventually(lambda: broken.status().languages_aside == ["shell"])
    assert "Shell is off because it fails its self-test" in broken.status().troubles[0]
    assert admin.wait(admin.submit(problem, RIGHT).id).judging.verdict == VERDICT_ACCEPTED
    install(part, working[part])
    assert admin.wait(sent).judging.verdict == VERDICT_ACCEPTED


def test_a_result_that_is_nonsense_changes_nothing(stack, admin, node, echo):
    node()
    gate = Gate()
    sent = admin.submit(echo, python(gate.code + "print(input())")).id
    next(each for each in admin.watch(sent) if each.judging.state == JUDGING_STATE_RUNNING)
    guessed = JobResult(format=queue.JOB_FORMAT, token="guess", compile_error=True)
    for data in (b"\xff\xff", guessed.SerializeToString()):
        stack.jetstream(lambda jetstream, data=data: jetstream.publish(queue.RESULTS_SUBJECT, data))
    assert gate.open_until_judged(admin, sent).verdict == VERDICT_ACCEPTED
    eventually(
        lambda: not stack.jetstream(lambda jetstream: jetstream.stream_info(queue.RESULTS_STREAM)).state.messages
    )


def test_a_large_result_gets_through_while_testfiles_is_away(stack, admin, node, slug):
    published(admin, slug, [(f"{number:1000}\n",) * 2 for number in range(250)])
    with replica(stack, "testfiles") as testfiles:
        node(2, DICAST_TESTFILES=testfiles.address)
        assert admin.wait(admin.submit(slug, ECHO).id).judging.score == 250
    assert admin.wait(admin.submit(slug, ECHO).id).judging.score == 250
