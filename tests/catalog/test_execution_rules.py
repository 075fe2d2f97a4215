"""What a request to execute may hold, and the order in which a stream sends results."""

import posixpath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dicast.errors import Invalid, NotReady
from dicast.limits import MB
from dicast.v1.execution_pb2 import ExecuteRequest
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_JUDGE_ERROR, VERDICT_WRONG_ANSWER, TestResult
from dicast.v1.language_pb2 import Language
from dicast.v1.program_pb2 import PROTOCOL_TESTLIB
from dicast_catalog.executions.following import UnsentResults
from dicast_catalog.executions.recipient import scorer_for
from dicast_catalog.executions.request_rules import check_and_fill, choose_languages
from dicast_rules.scoring import skipped

PYTHON = Language(id="python", name="Python", suffixes=[".py"], max_memory_limit_mb=512)


def normalised(**fields):
    request = ExecuteRequest(**{"language": "python", "source": "pass"} | fields)
    check_and_fill(request)
    choose_languages(request, [PYTHON])
    return request


def named(*names):
    return [{"name": name} for name in names]


def test_every_default_is_filled_in():
    request = normalised(language="", source="", files=named("a.py"), checker={"files": named("check.py")})
    assert request == ExecuteRequest(
        language="python",
        files=named("a.py"),
        cases=[{}],
        time_limit_ms=2000,
        wall_time_limit_ms=5000,
        memory_limit_mb=256,
        output_limit_kb=16_384,
        keep_seconds=3600,
        checker={"language": "python", "files": named("check.py"), "protocol": PROTOCOL_TESTLIB},
    )


def test_values_at_the_limits_are_taken():
    request = normalised(
        cases=[{"files": named("a"), "arguments": ["x"] * 19}] * 1000,
        files=named("a", "b" * 255),
        time_limit_ms=60_000,
        labels={str(number): "x" * 1024 for number in range(32)},
    )
    assert request.wall_time_limit_ms == 60_000


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"source": ""}, "source"),
        ({"source": "#" * 16 * MB}, ""),
        ({"language": ""}, "language"),
        ({"language": "cobol"}, "language"),
        ({"cases": [{}] * 1001}, "cases"),
        ({"cases": [{"arguments": [""] * 21}] * 1000}, "cases"),
        ({"cases": [{}, {"arguments": ["a\0"]}]}, "cases[1].arguments"),
        ({"cases": [{"arguments": ["é" * 9000]}]}, "cases[0].arguments"),
        ({"cases": [{"fetch_files": ["../a"]}]}, "cases[0].fetch_files"),
        ({"cases": [{"fetch_files": ["a", "a"]}]}, "cases[0].fetch_files"),
        ({"files": named("a"), "cases": [{"files": named("a/b")}]}, "cases[0].files"),
        ({"files": named("a/b"), "cases": [{"files": named("a")}]}, "cases[0].files"),
        ({"files": named("a", "a")}, "files"),
        ({"files": named("é" * 128)}, "files"),
        ({"files": named(*map(str, range(101)))}, "files"),
        ({"files": [{"name": "a", "key": "no spaces"}]}, "files"),
        ({"time_limit_ms": 99}, "time_limit_ms"),
        ({"wall_time_limit_ms": 60_001}, "wall_time_limit_ms"),
        ({"memory_limit_mb": -1}, "memory_limit_mb"),
        ({"output_limit_kb": 16_385}, "output_limit_kb"),
        ({"keep_seconds": 8 * 24 * 3600}, "keep_seconds"),
        ({"labels": {"a=b": "c"}}, "labels"),
        ({"labels": {"a": "\0"}}, "labels"),
        ({"compiler_arguments": ["-O2"]}, "compiler_arguments"),
        ({"tokens": {"absolute_tolerance": -1}}, "absolute_tolerance"),
        ({"checker": {}}, "checker.files"),
        ({"checker": {"files": named("a.xyz")}}, "checker.language"),
        ({"checker": {"files": named("a.py"), "protocol": 9}}, "checker.protocol"),
        ({"checker": {"files": named("a.py")}, "tokens": {}}, "checker"),
    ],
)
def test_what_is_past_a_limit_is_refused_by_its_field(fields, field):
    with pytest.raises(Invalid) as refusal:
        normalised(**fields)
    assert refusal.value.field == field


def test_more_memory_than_any_node_has_is_refused():
    with pytest.raises(NotReady, match="more than 512 MB"):
        normalised(memory_limit_mb=513)


@given(st.lists(st.text("a./", max_size=5), max_size=3))
def test_names_are_taken_exactly_if_they_can_be_files_inside_one_folder(names):
    are_inside = all(posixpath.normpath(f"/box/{name}") == f"/box/{name}" for name in names)
    has_clash = len(set(names)) < len(names) or any(other.startswith(f"{name}/") for name in names for other in names)
    if are_inside and not has_clash:
        normalised(files=named(*names))
    else:
        with pytest.raises(Invalid):
            normalised(files=named(*names))


@given(
    verdicts=st.lists(st.sampled_from([VERDICT_ACCEPTED, VERDICT_WRONG_ANSWER, VERDICT_JUDGE_ERROR]), max_size=5),
    stop_at_failure=st.booleans(),
    data=st.data(),
)
def test_a_stream_sends_the_results_that_count_once_and_in_order(verdicts, stop_at_failure, data):
    tests = [TestResult(number=number, verdict=verdict) for number, verdict in enumerate(verdicts, 1)]
    unsent = UnsentResults(stop_at_failure)
    sent = []
    for test in data.draw(st.permutations(tests * 2)):
        unsent.add([test])
        sent += unsent.take_next()
    left_out = skipped(scorer_for(len(tests), stop_at_failure).manifest, tests)
    assert sent == [test for test in tests if test.number not in left_out]
