import contextlib

import pytest

from dicast.internal.v1.job_pb2 import Job, JobFile, Manifest
from dicast.settings import cache_folder
from dicast.v1 import test_pb2
from dicast.v1.execution_pb2 import ExecuteRequest
from dicast_judge.grading.grader import Grader
from dicast_judge.grading.grading import Grading
from dicast_judge.running.memory import Priority
from dicast_judge.running.slot import Slot
from dicast_judge.running.toolchains import find_toolchains
from dicast_judge.sandbox.cgroups import find_cgroups
from dicast_rules.digests import digest_of
from dicast_rules.executions import manifest_of_execution
from dicast_rules.scoring import score


@pytest.fixture(scope="session")
def cgroups():
    with find_cgroups() as found:
        yield found


@pytest.fixture(scope="module", params=["this machine's cgroups", "sampling"])
def grader(request, cgroups):
    chosen = None if request.param == "sampling" else cgroups
    with contextlib.closing(Grader(1, chosen, find_toolchains(), cache_folder())) as running:
        yield running


@pytest.fixture
def new_grader(cgroups):
    with contextlib.ExitStack() as graders:
        yield lambda slots, toolchains=None: graders.enter_context(
            contextlib.closing(Grader(slots, cgroups, toolchains or find_toolchains(), cache_folder()))
        )


@pytest.fixture
def grading():
    """Makes the Grading of a source on (input, expected output) pairs."""

    def make(
        language, source, pairs=((b"", b""),), time_ms=1000, memory_mb=64, programs=(), tests_with=lambda _: {}, **rules
    ):
        """`programs` are pairs of a Program and its files' text by name."""
        blobs = {digest_of(content).hash: content for pair in pairs for content in pair}
        tests = [
            test_pb2.Test(input=digest_of(each), output=digest_of(answer), **{"points": 1} | tests_with(number))
            for number, (each, answer) in enumerate(pairs, 1)
        ]
        for program, files in programs:
            for name, text in files.items():
                content = text if isinstance(text, bytes) else text.encode()
                blobs[program.files.add(name=name, digest=digest_of(content)).digest.hash] = content
        source = source if isinstance(source, bytes) else source.encode()
        files = [JobFile(content=source)]
        job = Job(kind=rules.pop("kind", None), language=language, files=files, tests=range(1, len(tests) + 1))
        manifest = Manifest(
            time_limit_ms=time_ms,
            memory_limit_mb=memory_mb,
            tests=tests,
            programs=[each for each, _ in programs],
            **rules,
        )
        made = Grading(job, manifest, lambda digest: blobs[digest.hash])
        made.judging = lambda: score(manifest, job.tests, made.done.result(120))
        return made

    return make


@pytest.fixture
def compiled(monkeypatch):
    """Lists the language of each program that a slot compiles."""
    languages = []
    compile_it = Slot.compile

    def note_and_compile(slot, toolchain, sources):
        languages.append(toolchain.entry.id)
        return compile_it(slot, toolchain, sources)

    monkeypatch.setattr(Slot, "compile", note_and_compile)
    return languages


@pytest.fixture
def judge(grader, grading):
    return lambda *arguments, **limits: grader.grade(grading(*arguments, **limits)).judging()


@pytest.fixture
def execution():
    """Makes the Grading of an execution, with the defaults that the catalog would fill in."""

    def make(language, source="", **fields):
        limits = {"time_limit_ms": 10_000, "wall_time_limit_ms": 60_000, "memory_limit_mb": 256}
        defaults = {**limits, "output_limit_kb": 16_384, "cases": [{}]}
        request = ExecuteRequest(language=language, source=source, **defaults | fields)
        job = Job(language=language, tests=range(1, len(request.cases) + 1))
        return Grading(
            job, manifest_of_execution(request), read_blob=None, execution=request, priority=Priority.EXECUTION
        )

    return make


@pytest.fixture
def execute(grader, execution):
    return lambda *arguments, **fields: grader.grade(execution(*arguments, **fields)).done.result(120)
