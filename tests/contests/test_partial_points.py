import pytest

from dicast.v1.contest_pb2 import CONTEST_RULE_ICPC, CONTEST_RULE_IOI
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_WRONG_ANSWER
from dicast.v1.program_pb2 import PROGRAM_ROLE_CHECKER, PROTOCOL_KATTIS, Program
from tests.contests.playing import solve
from tests.running import SUM_TESTS, at, published, python

HALF_MARKS = python("import sys\nopen(sys.argv[3] + '/score_multiplier.txt', 'w').write('0.5')\nsys.exit(42)")


@pytest.mark.parametrize(
    ("rule", "verdict"), [(CONTEST_RULE_ICPC, VERDICT_WRONG_ANSWER), (CONTEST_RULE_IOI, VERDICT_ACCEPTED)]
)
def test_a_partial_score_has_the_verdict_that_the_scoreboard_counts(teacher, student, slug, rule, verdict):
    published(teacher, slug, SUM_TESTS)
    checker = Program(role=PROGRAM_ROLE_CHECKER, protocol=PROTOCOL_KATTIS)
    teacher.put_program(slug, checker, HALF_MARKS, **at(teacher, slug))
    # The ICPC rule stops at a failure too, but a version that does so does not bring that rule with it.
    teacher.update_draft(slug, stop_at_failure=rule == CONTEST_RULE_IOI, **at(teacher, slug))
    teacher.publish(slug, **at(teacher, slug))
    teacher.create_contest(slug, rule, 60, problems=[slug])
    teacher.add_participants(slug, [student.name])
    judging = solve(student, slug, "A").judging
    assert (judging.verdict, judging.score, judging.max_score) == (verdict, 1.5, 3)
    for full in (False, True):
        rejudge = teacher.wait_for_rejudge(teacher.create_rejudge(contest=slug, full=full).id)
        assert (rejudge.judged, rejudge.changed) == (1, 0)
        teacher.discard_rejudge(rejudge.id)
