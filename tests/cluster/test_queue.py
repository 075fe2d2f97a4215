"""A node's pulls and acknowledgements, when NATS does not answer them."""

import asyncio
import contextlib
import json
import os
import signal

import nats

from dicast.addresses import read_settings
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED
from dicast_judge.node.handling import CANNOT_ACKNOWLEDGE
from dicast_judge.node.pulling import MAX_PATIENCE_SECONDS, Puller
from dicast_server import queue
from tests.running import RIGHT, eventually

ROUTE = "unanswered"


def test_a_pull_that_gets_no_answer_neither_holds_up_other_lanes_nor_keeps_a_job(stack):
    """A consumer at its limit of unacknowledged jobs leaves a pull as open as the loser of a race finds it."""
    lanes = {queue.CONTEST: [b"held", b"behind"], queue.PRACTICE: [b"other lane"]}

    async def take_jobs(jetstream):
        connection = await nats.connect(
            read_settings(stack.data / "judge.env")["DICAST_NATS_URL"], inbox_prefix="_INBOX_judge"
        )
        async with contextlib.AsyncExitStack() as cleanup:
            cleanup.push_async_callback(connection.close)
            for lane, jobs in lanes.items():
                name = queue.consumer_name(lane, ROUTE)
                subject = queue.job_subject(lane, ROUTE)
                for job in jobs:
                    await jetstream.publish(subject, job)
                await jetstream.add_consumer(
                    queue.JOBS_STREAM, durable_name=name, filter_subject=subject, max_ack_pending=1
                )
                cleanup.push_async_callback(jetstream.delete_consumer, queue.JOBS_STREAM, name)
            puller = Puller(connection, lambda: queue.LANES, lambda: [ROUTE], 64)
            held = await puller.next_job()
            other = await asyncio.wait_for(puller.next_job(), MAX_PATIENCE_SECONDS)
            await held.ack_sync()
            behind = await asyncio.wait_for(puller.next_job(), queue.LEASE_SECONDS / 2)
            await other.ack_sync()
            await behind.ack_sync()
            return [(each.data, each.metadata.num_delivered) for each in (held, other, behind)]

    assert stack.jetstream(take_jobs) == [(b"held", 1), (b"other lane", 1), (b"behind", 1)]


@contextlib.contextmanager
def acknowledgements_refused(stack):
    path = stack.data / "nats" / "nats.conf"
    right = path.read_text()
    changed = json.loads(right)
    permissions = changed["authorization"]["users"][1]["permissions"]
    permissions["publish"] = [each for each in permissions["publish"] if not each.startswith("$JS.ACK")]

    def reload(text):
        log = stack.data / "logs" / "nats.log"
        before = log.read_text().count("Reloaded server configuration")
        path.write_text(text)
        os.kill(stack.pid_of("nats"), signal.SIGHUP)
        eventually(lambda: log.read_text().count("Reloaded server configuration") > before)

    reload(json.dumps(changed))
    try:
        yield
    finally:
        reload(right)


def test_a_job_that_a_node_cannot_acknowledge_leaves_the_queue_and_the_node_says_why(stack, admin, node, problem):
    def judge_until_the_queue_is_empty():
        assert admin.wait(admin.submit(problem, RIGHT).id).judging.verdict == VERDICT_ACCEPTED
        eventually(lambda: not stack.jetstream(lambda each: each.stream_info(queue.JOBS_STREAM)).state.messages)

    refused = node()
    with acknowledgements_refused(stack):
        judge_until_the_queue_is_empty()
        eventually(lambda: refused.status().troubles == [CANNOT_ACKNOWLEDGE])
        assert "deploy/nats.conf" in stack.run("status").stdout
        judge_until_the_queue_is_empty()
        eventually(lambda: refused.log().count("Ran 3 of 3") == 3)  # only the first job came back
    judge_until_the_queue_is_empty()
    eventually(lambda: not refused.status().troubles)
