"""A webhook is told only what its owner can read, and its secret is shown once."""

from dicast.v1.contest_pb2 import CONTEST_RULE_ICPC
from dicast.v1.judging_pb2 import VERDICT_WRONG_ANSWER
from dicast.v1.problem_pb2 import FEEDBACK_FULL
from dicast.v1.user_pb2 import ROLE_ADMIN, ROLE_STUDENT, ROLE_TEACHER
from dicast.v1.webhook_pb2 import DELIVERY_STATE_FAILED
from tests.contests.playing import from_now, solve
from tests.running import RIGHT, SUM_TESTS, published, python
from tests.webhooks.sending import EXECUTIONS, RESULTS, after_attempts, all_ended, run


def test_nobody_is_told_of_anothers_execution(sql, account, service, receiver):
    admin = account(ROLE_ADMIN)
    for client in (admin, service):
        client.create_webhook(receiver.url, [EXECUTIONS, RESULTS])
    run(service)
    assert (len(all_ended(sql, service)), len(admin.list_deliveries()), len(receiver.received)) == (1, 0, 1)


def test_a_result_has_no_test_and_stops_when_its_owner_loses_the_problem(
    sql, account, teacher, student, service, receiver, slug
):
    published(teacher, slug, [("hidden-input", "hidden-answer")], public=True, feedback=FEEDBACK_FULL)
    editor = account(ROLE_TEACHER)
    teacher.add_editor(slug, editor.name)
    for client in (editor, service):
        client.create_webhook(receiver.url, RESULTS)
    student.wait(student.submit(slug, python("print(input())")).id)
    [delivery] = all_ended(sql, editor)
    assert b"hidden-" not in receiver.request(1).body

    teacher.remove_editor(slug, editor.name)
    student.wait(student.submit(slug, RIGHT).id)
    editor.replay_delivery(delivery.id)
    [replayed] = all_ended(sql, editor)
    assert replayed.state == DELIVERY_STATE_FAILED
    assert "no result that you can read now" in replayed.attempts[-1].failure
    assert (len(service.list_deliveries()), len(receiver.received)) == (0, 1)


def test_a_frozen_contests_results_go_to_the_jury_and_the_team_alone(sql, account, teacher, student, receiver, slug):
    rival, editor = account(ROLE_TEACHER), account(ROLE_TEACHER)
    published(teacher, slug, SUM_TESTS)
    teacher.add_editor(slug, editor.name)
    start = from_now(minutes=-50)
    teacher.create_contest(slug, CONTEST_RULE_ICPC, 60, problems=[slug], freeze_minutes=30, start_time=start)
    teacher.add_participants(slug, [student.name, rival.name])
    for client in (teacher, rival, editor):
        client.create_webhook(receiver.url, RESULTS)
    students, rivals = (solve(client, slug, "A").id for client in (student, rival))
    told = [{each.submission for each in all_ended(sql, client)} for client in (teacher, rival, editor)]
    assert told == [{students, rivals}, {rivals}, set()]

    teacher.override_submission(students, verdict=VERDICT_WRONG_ANSWER, reason="Copied.")
    assert [len(all_ended(sql, client)) for client in (teacher, rival, editor)] == [3, 1, 0]
    assert receiver.request(4).json["data"]["submission"]["judging"]["overridden"]


def test_nothing_is_sent_for_an_account_that_is_demoted_disabled_or_reset(sql, admin, account, student, receiver, slug):
    owners = [account(ROLE_TEACHER) for _ in range(4)]
    published(admin, slug, SUM_TESTS, public=True)
    for each in owners:
        admin.add_editor(slug, each.name)
        each.create_webhook(f"{receiver.url}/{each.name}", RESULTS)
    demoted, disabled, reset, untouched = owners
    admin.update_user(demoted.name, role=ROLE_STUDENT)
    admin.update_user(disabled.name, disabled=True)
    admin.reset_password(reset.name)
    student.submit(slug, RIGHT)
    after_attempts(untouched, 1)
    assert [each.path for each in receiver.received] == [f"/hook/{untouched.name}"]
    assert len(sql("TABLE deliveries")) == 1


def test_a_secret_is_in_no_list_record_receipt_or_log(stack, sql, admin, service, receiver):
    made = service.create_webhook(f"{receiver.url}?key=in-the-url", EXECUTIONS)
    secrets = [made.secret, service.rotate_webhook_secret(made.id).secret]
    shown = [service.get_webhook(made.id), service.update_webhook(made.id, description="x"), *service.list_webhooks()]
    run(service)
    kept = repr([after_attempts(service, 1), *admin.list_actions(limit=10)])
    kept += "".join(log.read_text() for log in (stack.data / "logs").iterdir())
    assert f"Created webhook {made.id} to 127.0.0.2" in kept
    assert "in-the-url" not in kept
    kept += repr([shown, [tuple(row) for row in sql("TABLE responses")]])
    assert [secret for secret in secrets if secret in kept] == []
