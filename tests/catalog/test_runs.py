import csv
import io

import pytest

from dicast.errors import Invalid, NotFound, NotReady
from dicast.limits import KB, MB
from dicast.v1 import judging_pb2 as v
from dicast.v1.problem_pb2 import FEEDBACK_FULL, FEEDBACK_VERDICTS
from dicast.v1.test_pb2 import TestChanges
from dicast.v1.user_pb2 import ROLE_SERVICE
from dicast.v1.version_pb2 import Sample
from tests.holding import frozen
from tests.running import RIGHT, SUM_TESTS, at, eventually, published, python


@pytest.fixture
def with_samples(admin, slug):
    published(admin, slug, SUM_TESTS, samples=[("0 3\n", "3\n"), ("2 2\n", "4\n")], public=True)
    admin.update_tests(slug, [4], TestChanges(points=5), **at(admin, slug))
    return admin.publish(slug, **at(admin, slug)).slug


def test_run_samples_judges_only_the_samples_and_counts_nowhere(admin, student, with_samples):
    run = student.wait(student.run(with_samples, python("print(3)")).id)
    assert [(test.name, test.verdict, test.points) for test in run.judging.tests] == [
        ("Sample 1", v.VERDICT_ACCEPTED, 0),
        ("Sample 2", v.VERDICT_WRONG_ANSWER, 0),
    ]
    assert (run.judging.verdict, run.judging.score, run.judging.max_score) == (v.VERDICT_WRONG_ANSWER, 0, 0)
    admin.export_results(with_samples, results := io.BytesIO())
    assert (student.list_submissions(), admin.list_submissions(with_samples), results.getvalue().count(b"\n")) == (
        [],
        [],
        1,
    )
    with pytest.raises(NotFound):
        student.get_test_result(run.id, 3)


def test_run_samples_needs_samples(student, problem):
    with pytest.raises(NotReady, match="no samples"):
        student.run(problem, RIGHT)


@pytest.mark.parametrize(
    ("code", "own_input", "verdict", "output"),
    [
        ("print(input()[::-1])", b"\xef\xbb\xbfabc\r\n", v.VERDICT_UNSPECIFIED, "cba\n"),
        ("print('none')", b"", v.VERDICT_UNSPECIFIED, "none\n"),
        ("print(input())", b"a" * MB, v.VERDICT_UNSPECIFIED, "a" * 64 * KB),
        ("print(1); 1 / 0", b"", v.VERDICT_RUNTIME_ERROR, "1\n"),
    ],
    ids=["text", "empty", "large", "crash"],
)
def test_a_run_on_ones_own_input_shows_the_output_and_is_not_judged(
    admin, student, problem, code, own_input, verdict, output
):
    admin.update_problem(problem, feedback=FEEDBACK_VERDICTS)
    judging = student.wait(student.run(problem, python(code), own_input=own_input).id).judging
    assert (judging.verdict, judging.tests[0].verdict, judging.max_score) == (verdict, verdict, 0)
    assert judging.tests[0].output == output


def test_ones_own_input_may_be_1_mb_and_no_more(http, problem):
    files = {"source": ("a.py", b"1"), "input": b"a" * (MB + 1)}
    assert "the limit for one's own input is 1 MB" in http.post(f"/v1/problems/{problem}/runs", files=files).text


def test_all_tests_cannot_be_run_without_submitting(student, problem):
    with pytest.raises(Invalid, match="submit instead"):
        student.run(problem, RIGHT, all_tests=True)


CHANGES = {
    "a test": lambda client, slug: client.update_tests(slug, [1], TestChanges(points=2), **at(client, slug)),
    "a sample": lambda client, slug: client.update_draft(slug, samples=[Sample()], **at(client, slug)),
    "a limit": lambda client, slug: client.update_draft(slug, memory_limit_mb=99, **at(client, slug)),
    "discarding": lambda client, slug: client.discard_draft(slug, **at(client, slug)),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_discards_the_drafts_runs_and_results_on_their_way(stack, admin, sql, problem, change):
    kept = admin.wait(admin.submit(problem, RIGHT).id)
    admin.add_test(problem, b"1 1", b"2", **at(admin, problem))
    done = admin.wait(admin.run(problem, RIGHT, draft=True, all_tests=True).id)
    assert (done.draft, done.judging.version, done.judging.score) == (True, 2, 4)
    admin.update_draft(problem, title="Words do not count", statement="Nor these", **at(admin, problem))
    with frozen(stack.pid_of("judge-1")):
        running = admin.run(problem, RIGHT, draft=True, all_tests=True)
        assert [each.id for each in admin.list_submissions(problem, draft=True)] == [running.id, done.id]
        updates = admin.watch(running.id)
        next(updates)
        CHANGES[change](admin, problem)
    with pytest.raises(NotFound, match="is discarded when"):
        list(updates)
    assert admin.list_submissions(problem, draft=True) == []
    assert admin.get_submission(kept.id).judging == kept.judging
    assert not sql("SELECT FROM jobs WHERE work_id = $1", running.id)


def test_a_run_can_be_deleted_and_a_submission_cannot(student, with_samples):
    run, submission = student.run(with_samples, RIGHT), student.submit(with_samples, RIGHT)
    student.delete_run(run.id)
    with pytest.raises(NotFound):
        student.get_submission(run.id)
    with pytest.raises(NotReady, match="stays on record"):
        student.delete_run(submission.id)


def test_students_list_their_own_and_editors_filter_everyones(account, admin, student, problem):
    other = account()
    sent = [
        client.wait(client.submit(problem, source, language=language).id).id
        for client, source, language in [
            (student, RIGHT, ""),
            (other, b"int main(){}", "c"),
            (student, python("1"), ""),
        ]
    ]

    def listed(client, *slug, **filters):
        return [sent.index(each.id) for each in client.list_submissions(*slug, **filters)]

    assert (listed(student), listed(student, problem), listed(student, problem, user=other.name)) == (
        [2, 0],
        [2, 0],
        [],
    )
    assert (listed(admin, problem), listed(admin, problem, limit=2)) == ([2, 1, 0], [2, 1])
    assert listed(admin, problem, user=other.name) == listed(admin, problem, language="c") == [1]
    assert listed(admin, problem, verdict=v.VERDICT_WRONG_ANSWER, user=student.name) == [2]
    assert (listed(admin, problem, version=1), listed(admin, problem, version=2)) == ([2, 1, 0], [])
    best = admin.list_submissions(problem)[2].judging
    assert (best.state, best.score, best.max_score, best.test_count, best.tests) == (
        v.JUDGING_STATE_FINISHED,
        3,
        3,
        3,
        [],
    )
    with pytest.raises(NotFound):
        student.list_submissions("mistyped")


def test_submissions_are_paged(http, admin, problem):
    sent = [str(admin.submit(problem, RIGHT).id) for _ in range(3)]
    first = http.get("/v1/submissions", params={"problem": problem, "page_size": 2}).json()
    last = http.get("/v1/submissions", params={"problem": problem, "page_token": first["next_page_token"]}).json()
    assert ([each["id"] for each in first["submissions"] + last["submissions"]], last["next_page_token"]) == (
        sent[::-1],
        "",
    )


def test_by_default_a_student_sees_the_first_kb_of_each_file(admin, student, slug):
    published(admin, slug, [("i" * 2000, "e" * 2000)], public=True)
    submission = student.wait(student.submit(slug, python("print('o' * 2000)")).id)
    admin.update_test(slug, 1, test_input=b"later", **at(admin, slug))
    admin.publish(slug, **at(admin, slug))
    result = student.get_test_result(submission.id, 1)
    assert (result.input, result.expected, result.output) == ("i" * KB, "e" * KB, "o" * KB)
    assert (result.time_ms > 0, result.memory_kb > 0, result.max_points) == (True, True, 1)


def test_narrowing_feedback_covers_earlier_results_at_once_and_spares_samples_and_editors(admin, student, with_samples):
    submission = student.wait(student.submit(with_samples, python("print(input()); exit(7)")).id)
    admin.update_problem(with_samples, feedback=FEEDBACK_VERDICTS)
    tests = student.get_submission(submission.id).judging.tests
    assert tests[:2] == submission.judging.tests[:2]
    for hidden in (*tests[2:], student.get_test_result(submission.id, 3)):
        assert [field.name for field, _ in hidden.ListFields()] == [
            "number",
            "name",
            "verdict",
            "max_points",
            "withheld",
        ]
    assert admin.get_submission(submission.id).judging == submission.judging
    assert not admin.get_problem(with_samples).has_draft
    admin.update_problem(with_samples, feedback=FEEDBACK_FULL)
    assert student.get_submission(submission.id).judging == submission.judging


def test_results_have_each_users_best_and_names_stay_text(account, admin, problem):
    first, second = account(), account()
    admin.update_user(first.name, display_name='=HYPERLINK("x"), Žofie')
    sent = [
        client.submit(problem, source).id
        for client, source in [
            (first, python("print(3)")),
            (first, RIGHT),
            (first, RIGHT),
            (second, python("print(3)")),
        ]
    ]
    eventually(lambda: all(admin.get_submission(each).judging.verdict for each in sent))
    admin.export_results(problem, results := io.BytesIO())
    rows = {row["username"]: row for row in csv.DictReader(io.StringIO(results.getvalue().decode("utf-8-sig")))}
    columns = ("name", "score", "max_score", "verdict", "tries", "submission")
    assert [[rows[each.name][column] for column in columns] for each in (first, second)] == [
        ['\'=HYPERLINK("x"), Žofie', "3", "3", "Accepted", "3", str(sent[1])],
        ["", "1", "3", "Wrong answer", "1", str(sent[3])],
    ]


def test_results_are_paged_and_failures_count_only_submissions_that_ran(account, admin, student, with_samples):
    service = account(ROLE_SERVICE)
    senders = [student, service.on_behalf_of("a"), service.on_behalf_of("b")]
    for sender, source in zip(senders, ("print(3)", "print(4)", "print("), strict=True):
        sender.wait(sender.submit(with_samples, python(source)).id)
    student.wait(student.run(with_samples, python("print(0)")).id)
    first = admin.list_results(with_samples, limit=2)
    rest = admin.list_results(with_samples, after=first.next_page_token)
    assert (sorted(each.best.external_user for each in first + rest), len(rest)) == (["", "a", "b"], 1)
    failures = admin.count_failures(with_samples)
    counts = [(test.number, test.count) for test in failures.tests]
    assert (failures.submissions, counts) == (2, [(4, 2), (5, 2), (1, 1), (2, 1), (3, 1)])
