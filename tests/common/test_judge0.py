import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dicast.v1 import judging_pb2
from dicast.v1.execution_pb2 import Case, CaseResult, ExecuteRequest, Execution
from dicast_rules.judge0.statuses import outputs_match, status_of
from dicast_rules.judge0.submissions import callback_body


def finished(verdict, *results, **fields):
    return Execution(
        id="token",
        state=judging_pb2.JUDGING_STATE_FINISHED,
        verdict=verdict,
        results=results,
        request=ExecuteRequest(source="print(3)", cases=[Case(expected_output="3")]),
        **fields,
    )


@pytest.mark.parametrize(
    ("expected", "output", "matches"),
    [
        (b"a\nb", b"a \t\r\nb\n\n \n", True),
        (b"a\f\nb", b"a\v\nb\0", True),
        (b"", b"\n", True),
        (b"a\nb", b"a\n\nb", False),
        (b"a", b"\na", False),
        (b"a", b" a", False),
        (b"a b", b"a  b", False),
        (b"a\nb", b"a\rb", False),
    ],
)
def test_only_white_space_at_the_ends_of_lines_and_of_the_output_is_ignored(expected, output, matches):
    assert outputs_match(expected, output) == matches
    assert outputs_match(output, expected) == matches


@given(st.lists(st.tuples(st.binary(), st.sampled_from([b"", b" ", b"\t\r"])), min_size=1), st.sampled_from(b"x0\xff"))
def test_padding_keeps_an_output_right_and_one_more_character_makes_it_wrong(lines, extra):
    expected = b"\n".join(line for line, _ in lines)
    padded = b"".join(line + padding + b"\n" for line, padding in lines)
    assert outputs_match(expected, padded)
    assert not outputs_match(expected, padded + bytes([extra]))


@pytest.mark.parametrize(
    ("verdict", "result", "status"),
    [
        (judging_pb2.VERDICT_RUNTIME_ERROR, CaseResult(signal=8), 9),
        (judging_pb2.VERDICT_RUNTIME_ERROR, CaseResult(signal=25), 8),
        (judging_pb2.VERDICT_RUNTIME_ERROR, CaseResult(signal=15), 12),
        (judging_pb2.VERDICT_ACCEPTED, CaseResult(stdout="3", truncated=["stdout"]), 8),
        (judging_pb2.VERDICT_JUDGE_ERROR, CaseResult(stdout="3"), 13),
    ],
)
def test_rare_endings_have_their_status(verdict, result, status):
    assert status_of(finished(verdict, result)).id == status


def test_a_callback_gets_the_default_fields_in_base64():
    body = json.loads(callback_body(finished(judging_pb2.VERDICT_JUDGE_ERROR, failure="The node failed.")))
    assert body == {
        **dict.fromkeys(["stdout", "stderr", "time", "memory", "compile_output"]),
        "token": "token",
        "message": base64.b64encode(b"The node failed.").decode(),
        "status": {"id": 13, "description": "Internal Error"},
    }
