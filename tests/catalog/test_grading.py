"""Comparison, groups, own programs and verification, through the stack."""

import io
from concurrent.futures import ThreadPoolExecutor

import pytest

from dicast.errors import Conflict, Forbidden, Invalid, NotFound, NotReady
from dicast.v1 import judging_pb2 as v
from dicast.v1 import program_pb2 as api
from dicast.v1 import verification_pb2 as states
from dicast.v1.files_pb2 import File
from dicast.v1.program_pb2 import Group, Program, TokenRule
from dicast.v1.submission_pb2 import RUN_KIND_EXCHANGE
from dicast.v1.test_pb2 import TestChanges
from dicast.v1.user_pb2 import ROLE_SERVICE, ROLE_TEACHER
from dicast.v1.version_pb2 import Sample
from dicast_rules.expectations import EXPECTATIONS
from tests.holding import frozen
from tests.running import RIGHT, at, eventually, json_lines, published, python, stored

CHECKER, INTERACTOR, VALIDATOR, SOLUTION, INCLUDED = api.ProgramRole.values()[1:]


def put(client, slug, role, code, name="", expect=None, **settings):
    program = Program(
        role=role, name=name, protocol=api.PROTOCOL_KATTIS, expectation=EXPECTATIONS.get(expect), **settings
    )
    return client.put_program(slug, program, python(f"import sys\n{code}"), **at(client, slug))


def publish(client, slug, **options):
    return client.publish(slug, **at(client, slug), **options)


def judged(client, slug, source):
    return client.wait(client.submit(slug, source).id).judging


def test_the_comparison_is_part_of_a_version(admin, problem):
    source = python("print(' %.2f' % sum(map(int, input().split())))")
    admin.update_draft(problem, comparison=TokenRule(absolute_tolerance=0), **at(admin, problem))
    assert list(admin.compare_versions(problem).fields) == ["tokens"]
    assert judged(admin, problem, source).verdict == v.VERDICT_WRONG_ANSWER
    publish(admin, problem)
    assert judged(admin, problem, source).verdict == v.VERDICT_ACCEPTED
    assert admin.update_draft(problem, comparison=TokenRule(), **at(admin, problem)).HasField("tokens")
    assert not admin.update_draft(problem, comparison="lines", **at(admin, problem)).HasField("tokens")


def test_only_editors_see_a_checker_and_what_it_tells_the_judges(admin, student, problem):
    secret = "print('the answer is', open(sys.argv[2]).read(), file=open(sys.argv[3] + 'judgemessage.txt', 'w'))\n"
    put(admin, problem, CHECKER, secret + "sys.exit({'crash': 9}.get(input(), 43))")
    publish(admin, problem)
    for word, verdict in (("wrong", v.VERDICT_WRONG_ANSWER), ("crash", v.VERDICT_JUDGE_ERROR)):
        sent = student.wait(student.submit(problem, python(f"print('{word}')")).id)
        assert (sent.judging.verdict, "the answer is" in f"{sent}{student.get_test_result(sent.id, 1)}") == (
            verdict,
            False,
        )
        assert "the answer is 3" in admin.get_submission(sent.id).judging.tests[0].judge_message
    assert "Test 1: The checker failed. It exited with code 9." in admin.get_submission(sent.id).judging.failure
    assert (len(student.get_version(problem).programs), len(admin.get_version(problem).programs)) == (0, 1)
    admin.download_program_file(problem, CHECKER, "", source := io.BytesIO())
    assert b"judgemessage" in source.getvalue()


@pytest.mark.parametrize("role", [CHECKER, INTERACTOR])
def test_a_draft_whose_examiner_does_not_compile_is_not_published(admin, problem, role):
    put(admin, problem, role, "sys.exit(42")
    with pytest.raises(NotReady, match=r"solution\.py does not compile"):
        publish(admin, problem, unverified=True)
    assert (admin.get_problem(problem).published_version, admin.list_submissions(problem, draft=True)) == (1, [])


def test_groups_from_the_command_line(stack, admin, student, slug):
    published(admin, slug, [(f"{n}\n",) * 2 for n in range(1, 7)], samples=[("0\n", "0\n")], public=True)
    for line in (
        "small --points 30 --tests 2-3",
        "medium --points 30 --tests 4-5 --scoring sum",
        "large --points 39.5 --tests 6,7 --requires small,medium",
    ):
        assert stack.run("groups", "set", slug, *line.split()).stderr == ""
    assert "come before it" in stack.run("groups", "set", slug, "small", "--requires", "large").stderr
    assert "no group" in stack.run("tests", "set", slug, "2", "--group", "tiny").stderr
    stack.run("groups", "set", slug, "empty", "--points", "1")
    assert "has no tests" in stack.run("problem", "publish", slug).stderr
    stack.run("groups", "remove", slug, "empty")
    publish(admin, slug)
    judging = judged(student, slug, python("n = int(input()); print(n + (n == 3))"))
    assert [(each.name, each.points, each.verdict) for each in judging.groups] == [
        ("small", 30, v.VERDICT_ACCEPTED),
        ("medium", 15, v.VERDICT_WRONG_ANSWER),
        ("large", 0, v.VERDICT_UNSPECIFIED),
    ]
    assert (judging.score, judging.max_score, len(judging.tests), judging.test_count) == (45, 99.5, 5, 7)
    assert student.wait(student.run(slug, python("print(0)")).id).judging.verdict == v.VERDICT_ACCEPTED
    assert (
        "2 tests did not need to be run" in stack.run("submissions", "show", admin.list_submissions(slug)[0].id).stdout
    )


def test_a_long_judging_that_is_divided_stops_at_the_same_failure(admin, sql, slug):
    """A node divides a job by the time that it has taken, so the solution has to be slow."""
    published(admin, slug, [(f"{n}\n",) * 2 for n in range(1, 201)])
    admin.update_draft(slug, stop_at_failure=True, **at(admin, slug))
    publish(admin, slug)
    judging = judged(
        admin, slug, python("import time; time.sleep(0.1); n = int(input()); print(n + (n == 70) + 1 // (n < 71) - 1)")
    )
    assert (judging.verdict, judging.score, len(judging.tests)) == (v.VERDICT_WRONG_ANSWER, 69, 70)
    assert not sql("SELECT FROM jobs")


def test_an_interactive_problem_hides_its_files_and_can_be_recorded(admin, student, problem):
    put(
        admin,
        problem,
        INTERACTOR,
        "print(open(sys.argv[1]).read(), end='', flush=True);"
        "sys.exit(42 + (int(input()) != int(open(sys.argv[2]).read())))",
    )
    publish(admin, problem)
    assert (student.get_version(problem).interactive, judged(student, problem, RIGHT).score) == (True, 3)
    sent = student.wait(student.submit(problem, python("print(input()[0])")).id)
    assert [client.get_test_result(sent.id, 2).input for client in (student, admin)] == ["", "10 20\n"]
    assert admin.record_exchange(sent.id, 2).exchange == "<10 20\n>1\n"
    assert (admin.get_submission(sent.id).judging.score, list(admin.list_submissions(problem, draft=True))) == (0, [])
    with pytest.raises(NotReady, match="interactive"):
        student.run(problem, RIGHT, own_input=b"1 1")


def test_verification_finds_each_kind_of_fault_and_goes_out_of_date(stack, admin, slug):
    published(
        admin, slug, [("1 2\n", "3\n"), ("1 2\n", "3\n"), ("9 9\n", "18\n"), ("-1 1\n", "0\n")], time_limit_ms=300
    )
    right = RIGHT.content.decode()
    put(admin, slug, SOLUTION, f"import time\nwhile time.process_time() < 0.21: pass\n{right}", "right")
    put(
        admin,
        slug,
        SOLUTION,
        f"import time\nwhile time.process_time() < 0.35: pass\n{right}",
        "slow",
        "time-limit-exceeded",
    )
    put(admin, slug, SOLUTION, "print(3)", "wrong", "wrong-answer")
    put(admin, slug, SOLUTION, right, "not wrong", "wrong-answer")
    put(admin, slug, SOLUTION, "print(", "broken")
    put(admin, slug, VALIDATOR, "sys.exit('negative' if '-' in input() else 42)", "signs")
    with pytest.raises(NotReady, match="not been verified"):
        publish(admin, slug)

    found = admin.verify(slug)
    assert {each.name: bool(each.fault) for each in found.solutions} == {
        "broken": True,
        "not wrong": True,
        "right": False,
        "slow": False,
        "wrong": False,
    }
    assert [(each.number, each.message) for each in found.invalid_inputs] == [(4, "negative")]
    assert (found.state, len(found.faults), list(found.duplicates[0].numbers)) == (
        states.VERIFICATION_STATE_FAILED,
        3,
        [1, 2],
    )
    assert (found.suggested_time_limit_ms, len(found.remarks)) == (500, 2)
    refused = stack.run("problem", "publish", slug)
    assert (refused.returncode, "signs refuses Test 4" in refused.stdout, "--yes" in refused.stderr) == (2, True, True)

    for name in ("broken", "not wrong"):
        admin.delete_program(slug, SOLUTION, name, **at(admin, slug))
    admin.update_draft(slug, title="Renamed", **at(admin, slug))
    assert len(admin.get_verification(slug).faults) == 1
    for change in (
        lambda: admin.delete_tests(slug, [4], **at(admin, slug)),
        lambda: put(admin, slug, SOLUTION, "print(4)", "wrong", "rejected"),
    ):
        change()
        assert admin.get_verification(slug).state == states.VERIFICATION_STATE_OUTDATED
        done = stack.run("problem", "verify", slug, "--json")
        assert (done.returncode, json_lines(done)[0]["state"]) == (0, "VERIFICATION_STATE_PASSED")
    publish(admin, slug)
    admin.update_draft(slug, time_limit_ms=200, **at(admin, slug))
    assert stack.run("problem", "publish", slug, "--yes").returncode == 0


def test_a_reference_solution_fills_in_outputs_or_changes_nothing(admin, slug):
    published(admin, slug, [("1 2\n", ""), ("5 5\n", "kept\n"), ("x\n", "")], samples=[("2 2\n", "")])
    put(admin, slug, SOLUTION, RIGHT.content.decode())
    with pytest.raises(NotReady, match=r"Nothing was changed.*Test 4 gives Runtime error"):
        admin.fill_outputs(slug, **at(admin, slug))
    admin.delete_tests(slug, [3], **at(admin, slug))
    draft = admin.fill_outputs(slug, **at(admin, slug))
    assert [stored(admin, slug, test.id, "output") for test in draft.tests] == [b"4\n", b"3\n", b"kept\n"]
    assert list(admin.get_version(slug).samples) == [Sample(test_id=4, input="2 2\n", output="4\n")]
    with pytest.raises(Conflict):
        admin.fill_outputs(slug, [2], revision=draft.revision - 1)


def test_filling_in_outputs_stores_a_sample_that_is_tidied_again(admin, slug):
    published(admin, slug, [("1 2\n", "")], samples=[("77 1\r\r\n", "")])
    put(admin, slug, SOLUTION, f"print({slug!r}, end='\\r\\r\\n')")
    sample = admin.fill_outputs(slug, **at(admin, slug)).tests[0].id
    assert [stored(admin, slug, sample, side).split() for side in ("input", "output")] == [
        [b"77", b"1"],
        [slug.encode()],
    ]


def test_an_exchange_is_only_for_whoever_may_see_everything(stack, admin, account, sql, slug):
    service, other = account(ROLE_SERVICE), account(ROLE_TEACHER)
    published(service, slug, [("secret\n", "")])
    put(service, slug, INTERACTOR, "sys.exit(42)")
    publish(service, slug), service.add_editor(slug, other.name)
    sent = service.on_behalf_of("pupil").submit(slug, python("pass")).id
    with pytest.raises(Forbidden, match="student's feedback"):
        service.record_exchange(sent, 1)
    with ThreadPoolExecutor() as pool, frozen(stack.pid_of("judge-1")):
        pool.submit(admin.record_exchange, sent, 1)
        [(run,)] = eventually(lambda: sql("SELECT id FROM runs WHERE kind = $1", RUN_KIND_EXCHANGE))
        with pytest.raises(NotFound):
            other.get_submission(run)
        assert admin.get_submission(run).source.content == b"pass"


def test_languages_and_attachments(admin, student, http, problem):
    admin.update_draft(problem, languages=["cpp"], **at(admin, problem))
    form = {"files": {"attachment": ("the tool.bin", b"\0\xff")}, "data": at(admin, problem)}
    assert (
        http.post(f"/v1/problems/{problem}/draft/attachments", **form).json()["attachments"][0]["name"]
        == "the-tool.bin"
    )
    publish(admin, problem)
    student.download_attachment(problem, "the-tool.bin", content := io.BytesIO())
    assert content.getvalue() == b"\0\xff"
    with pytest.raises(Invalid, match="takes only cpp"):
        student.submit(problem, RIGHT)


def test_a_program_with_a_header_over_rest(admin, http, problem):
    files = [
        ("files", ("check.cpp", b'#include "testlib.h"\nint main() { return CODE; }')),
        ("files", ("testlib.h", b"#define CODE 0")),
    ]
    data = at(admin, problem) | {"program.role": "PROGRAM_ROLE_CHECKER"}
    [program] = http.post(f"/v1/problems/{problem}/draft/programs", files=files, data=data).json()["programs"]
    assert (program["name"], program["language"], program["protocol"]) == ("check.cpp", "cpp", "PROTOCOL_TESTLIB")
    publish(admin, problem)
    assert judged(admin, problem, python("pass")).verdict == v.VERDICT_ACCEPTED


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda c, p, r: c.update_draft(p, comparison=TokenRule(absolute_tolerance=float("nan")), **r), "tolerance"),
        (lambda c, p, r: c.update_draft(p, groups=[Group(name="a"), Group(name="a")], **r), "name of its own"),
        (lambda c, p, r: c.update_draft(p, groups=[Group(name="a", points=-1)], **r), "points are from"),
        (lambda c, p, r: c.update_draft(p, groups=[Group(name="a", requires=["a"])], **r), "come before it"),
        (lambda c, p, r: c.update_tests(p, [1], TestChanges(group="a"), **r), "no group"),
        (lambda c, p, r: c.put_program(p, Program(), RIGHT, **r), "role"),
        (lambda c, p, r: c.put_program(p, Program(role=CHECKER), RIGHT, **r), "which protocol"),
        (lambda c, p, r: c.put_program(p, Program(role=SOLUTION), RIGHT, File(filename="../a.h"), **r), "plain name"),
        (
            lambda c, p, r: c.put_program(p, Program(role=SOLUTION), File(filename="a.hs", content=b"x"), **r),
            "No language",
        ),
        (lambda c, p, r: c.delete_program(p, CHECKER, **r), "no checker"),
        (lambda c, p, r: c.start_verification(p), "no reference solution"),
    ],
)
def test_a_mistake_is_refused_and_saves_nothing(admin, problem, change, words):
    with pytest.raises((Invalid, NotFound, NotReady), match=words):
        change(admin, problem, at(admin, problem))
    assert not admin.get_problem(problem).has_draft
