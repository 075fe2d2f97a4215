"""What the client says to a caller who waits too long for a submission, or passes a source where a path belongs."""

import pytest

from dicast import Verdict
from dicast.errors import Invalid, StillJudging
from tests.holding import GATED_TIME_LIMIT_MS, Gate
from tests.running import RIGHT, python


def test_a_wait_that_times_out_can_be_taken_up_again(admin, slug):
    admin.put_problem(slug, [("", "")], time_limit_ms=GATED_TIME_LIMIT_MS)
    gate = Gate()
    submission = admin.submit(slug, python(gate.code))
    with pytest.raises(StillJudging, match=f"Submission {submission.id} is still being judged after 0.05 s"):
        admin.wait(submission.id, timeout=0.05)
    gate.open_until_judged(admin, submission.id)
    assert admin.wait(submission.id, timeout=0).judging.verdict == Verdict.VERDICT_ACCEPTED


@pytest.mark.parametrize("text", ["print(1)", "a = 1\nprint(a)\n", "x" * 100_000, "print('\0')", "a / b", ""], ids=len)
def test_text_in_place_of_a_path_gets_told_what_to_pass(admin, text):
    for call in (admin.submit, admin.run):
        with pytest.raises(Invalid, match=r"A str is a path.*source\.encode\(\), language=") as refusal:
            call("any", text)
        assert len(str(refusal.value)) < 300
    with pytest.raises(Invalid, match=r"own_input=text\.encode"):
        admin.run("any", RIGHT, own_input=text)


def test_bytes_without_a_language_get_told_to_name_one(admin, problem):
    with pytest.raises(Invalid, match=r"needs a `language`; choose one of .*python"):
        admin.submit(problem, b"print(1)")
