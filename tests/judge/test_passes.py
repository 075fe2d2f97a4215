"""Multi-pass tasks, with a checker and with an interactor."""

import pytest

from dicast.v1.program_pb2 import PROTOCOL_KATTIS
from tests.judge.test_checkers import checker, interactor, verdict

COUNTING = """
folder = sys.argv[3]
assert not os.path.exists(folder + "nextpass.in")
given = int(open(sys.argv[1]).read())
{ask}
os.makedirs(folder + "state", exist_ok=True)
print(given, file=open(folder + "state/seen", "a"), flush=True)
if int(input()) != given + 1:
    sys.exit(43)
if given + 1 < int(open(sys.argv[2]).read()):
    print(given + 1, file=open(folder + "nextpass.in", "w"), flush=True)
else:
    print(*open(folder + "state/seen").read().split(), file=open(folder + "judgemessage.txt", "w"), flush=True)
sys.exit(42)
"""
"""It wants one more than its input, and passes that on until the answer is reached."""
ADD_ONE = "print(int(input()) + 1)"


@pytest.fixture(params=["checker", "interactor"])
def count(request, judge):
    def run(source, up_to=3, **rules):
        if request.param == "checker":
            program = checker(PROTOCOL_KATTIS, COUNTING.format(ask=""))
        else:
            program = interactor(PROTOCOL_KATTIS, COUNTING.format(ask="print(given, flush=True)"))
        pairs = [(b"0", b"%d" % up_to)] * 2
        return judge("python", source, pairs, 5000, programs=[program], max_passes=3, **rules).tests

    return run


def test_the_feedback_folder_lasts_for_the_passes_of_one_test(count):
    assert [(verdict(test), test.fraction, test.judge_message) for test in count(ADD_ONE)] == [
        ("ACCEPTED", 1, "0 1 2")
    ] * 2


def test_a_solution_keeps_nothing_and_cannot_see_or_write_the_feedback(count):
    source = f"import os; assert not os.listdir(); open('nextpass.in', 'w').write('9')\n{ADD_ONE}"
    assert [test.judge_message for test in count(source)] == ["0 1 2"] * 2


@pytest.mark.parametrize(
    ("source", "expected", "message"),
    [
        ("input(); print(1)", "WRONG_ANSWER", "It failed in pass 2."),
        ("n = int(input()); 1 / (2 - n); print(n + 1)", "RUNTIME_ERROR", "It failed in pass 3. It exited with code 1."),
    ],
)
def test_a_failure_names_its_pass(count, source, expected, message):
    test = count(source)[0]
    assert (verdict(test), test.fraction, test.message) == (expected, 0, message)


def test_the_result_has_the_most_that_one_pass_used(count):
    source = "n = int(input()); kept = b'x' * ((n == 0) << 25); print(n + 1)"
    assert count(source)[0].memory_kb >= 30_000


def test_asking_for_too_many_passes_is_a_judge_error(count):
    test = count(ADD_ONE, up_to=4)[0]
    assert (verdict(test), test.fraction) == ("JUDGE_ERROR", 0)
    assert "after the 3 that the problem allows" in test.judge_message


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("open(sys.argv[3] + 'nextpass.in', 'w'); sys.exit(43)", "did not accept"),
        ("[open(sys.argv[3] + str(n), 'w') for n in range(101)]; sys.exit(42)", "over 100 files"),
    ],
)
def test_a_checker_that_breaks_the_rules_is_a_judge_error(judge, code, words):
    [test] = judge("python", "pass", programs=[checker(PROTOCOL_KATTIS, code)], max_passes=2).tests
    assert (verdict(test), words in test.judge_message) == ("JUDGE_ERROR", True)


def test_only_a_samples_result_shows_each_pass(count):
    sample, hidden = count(ADD_ONE, up_to=2, tests_with=lambda number: {"sample": number == 1})
    assert sample.exchange == "<0\n>1\n---\n<1\n>2\n"
    assert not hidden.exchange
