"""What the services add to a judging."""

import itertools
import json
from pathlib import Path

from benchmarks.judge import ADD
from benchmarks.timing import in_turn, report, seconds
from dicast import Client
from dicast.internal.v1.job_pb2 import Job, JobFile, Manifest
from dicast.v1.files_pb2 import File
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED
from dicast_judge.grading.grader import Grader, open_grader
from dicast_judge.grading.grading import Grading
from dicast_judge.running.toolchains import find_toolchains
from dicast_rules.digests import digest_of
from tests.running import RunningStack, published


def measure(scratch: Path) -> None:
    with (
        RunningStack(scratch / "data", "--slots", "1") as stack,
        stack.client() as client,
        open_grader(1, scratch, find_toolchains()) as grader,
    ):
        for count in (10, 100, 500):
            overhead(stack, client, grader, count)


def overhead(stack: RunningStack, client: Client, grader: Grader, count: int) -> None:
    slug, pairs = f"sum-{count}", [(b"%d 7\n" % number, b"%d\n" % (number + 7)) for number in range(count)]
    published(client, slug, pairs)
    blobs = {digest_of(content).hash: content for pair in pairs for content in pair}
    manifest = Manifest(time_limit_ms=1000, memory_limit_mb=256, tests=client.list_tests(slug).tests)
    sources = (f"{ADD}int salt = {salt}, count = {count};".encode() for salt in itertools.count())

    def direct() -> None:
        job = Job(language="c", files=[JobFile(content=next(sources))], tests=range(1, count + 1))
        assert len(grader.grade(Grading(job, manifest, lambda digest: blobs[digest.hash])).done.result().tests) == count

    def over_grpc() -> None:
        submission = client.submit(slug, File(filename="add.c", content=next(sources)))
        assert client.wait(submission.id).judging.verdict == VERDICT_ACCEPTED

    def over_rest() -> None:
        sent = http.post(f"/v1/problems/{slug}/submissions", files={"source": ("add.c", next(sources))}).json()
        last = http.get(f"/v1/submissions/{sent['id']}:watch").text.splitlines()[-1]
        assert json.loads(last)["judging"]["verdict"] == "VERDICT_ACCEPTED"

    with stack.http() as http:
        for name, through in (("gRPC", over_grpc), ("REST", over_rest)):
            ours, baseline = in_turn(lambda: seconds(through), lambda: seconds(direct), rounds=25)  # noqa: B023
            detail = f"{ours * 1000:.1f} ms against {baseline * 1000:.1f} ms"
            report(
                f"submit to verdict, {count} tests, {name} - graded directly",
                (ours - baseline) * 1000,
                "ms more",
                25,
                detail,
            )
