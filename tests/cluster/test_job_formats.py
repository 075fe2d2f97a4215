"""Nodes, results and streams of another release change no verdict."""

import asyncio

import nats

from dicast.addresses import read_settings
from dicast.internal.v1.job_pb2 import Job, JobResult, Orders
from dicast.v1.cluster_pb2 import NODE_STATE_DRAINING, NODE_STATE_READY, Node
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED
from dicast.v1.language_pb2 import Language
from dicast.v1.problem_pb2 import PROBLEM_KIND_PROGRAM
from dicast_server import queue
from tests.running import RIGHT, eventually

EARLIER_FORMAT = queue.JOB_FORMAT - 1


def announce(stack, node):
    async def ask():
        url = read_settings(stack.data / "judge.env")["DICAST_NATS_URL"]
        async with await nats.connect(url, inbox_prefix="_INBOX_judge") as connection:
            return await connection.request(queue.ANNOUNCE_SUBJECT, node.SerializeToString(), timeout=30)

    return Orders.FromString(asyncio.run(ask()).data)


def stream_info(stack, name):
    return stack.jetstream(lambda jetstream: jetstream.stream_info(name))


def test_a_node_of_another_release_is_drained_and_its_results_cost_a_job_nothing(stack, admin, node, problem):
    python = Language(id="python", suffixes=[".py"], max_memory_limit_mb=1024)
    idle = Node(name="idle", state=NODE_STATE_READY, slots=1, languages=[python], job_format=queue.JOB_FORMAT)
    idle.kinds.add(kind=PROBLEM_KIND_PROGRAM)
    assert not announce(stack, idle).drain
    old = Node(name="old", state=NODE_STATE_READY, slots=8, languages=[Language(id="cobol")], job_format=EARLIER_FORMAT)
    assert announce(stack, old).drain
    [shown] = [each for each in admin.get_status().nodes if each.name == "old"]
    assert shown.state == NODE_STATE_DRAINING
    assert shown.troubles[0].startswith("It needs upgrading.")
    assert [each.id for each in admin.list_languages()] == ["python"]

    sent = admin.submit(problem, RIGHT)
    [(token, sequence)] = eventually(lambda: stack.sql("SELECT token, sequence FROM jobs WHERE sequence IS NOT NULL"))

    async def answer(jetstream):
        for result in (
            JobResult(compile_error=True),
            JobResult(failure="No.", hopeless=True),
            JobResult(declined="No."),
        ):
            result.MergeFrom(JobResult(format=EARLIER_FORMAT, token=token, attempt=1, sequence_to_remove=sequence))
            await jetstream.publish(queue.RESULTS_SUBJECT, result.SerializeToString())

    stack.jetstream(answer)
    eventually(lambda: not stream_info(stack, queue.RESULTS_STREAM).state.messages)
    assert [tuple(row) for row in stack.sql("SELECT attempt, failures FROM jobs")] == [(1, 0)]
    assert stream_info(stack, queue.JOBS_STREAM).state.messages == 1

    async def make_it_a_stream_of_the_first_release(jetstream):
        await jetstream.publish("dicast.jobs.practice.python", b"a copy that is left over")
        info = await jetstream.stream_info(queue.JOBS_STREAM)
        await jetstream.update_stream(info.config.evolve(description="0123456789abcdef"))

    [(first_stream,)] = stack.sql("SELECT stream FROM jobs")
    stack.jetstream(make_it_a_stream_of_the_first_release)
    eventually(lambda: stack.sql("SELECT FROM jobs WHERE stream <> $1", first_stream))
    current = node()
    assert admin.wait(sent.id).judging.verdict == VERDICT_ACCEPTED

    async def send_a_job_in_a_later_format(jetstream):
        job = Job(format=queue.JOB_FORMAT + 1, language="python")
        await jetstream.publish(queue.job_subject(queue.PRACTICE, "python"), job.SerializeToString())

    stack.jetstream(send_a_job_in_a_later_format)
    admin.wait(admin.submit(problem, RIGHT).id)  # which wakes the node
    assert f"The job is in format {queue.JOB_FORMAT + 1}" in current.log()
    assert not current.status().troubles
    eventually(lambda: not stream_info(stack, queue.JOBS_STREAM).state.messages)
