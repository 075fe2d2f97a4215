"""Request ids: a change is made once, and its sender can find out whether it was."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from dicast.errors import AlreadyExists, DicastError, Invalid, NotFound, NotReady, Unauthenticated
from dicast.v1.contest_pb2 import CONTEST_RULE_ICPC
from dicast_catalog.receipts import store
from tests.running import at, python


def test_a_repeat_gets_the_first_response_and_changes_nothing(admin, teacher, slug, sql):
    teacher.create_problem(slug)

    def add_two_tests():
        client = teacher.with_request_id("two-tests")
        return [client.add_test(slug, text, b"", **at(teacher, slug)) for text in (b"1", b"2")]

    first = add_two_tests()
    assert add_two_tests() == first
    assert len(teacher.list_tests(slug).tests) == 2
    assert list(teacher.settle_request("two-tests").methods) == ["CreateTest", "CreateTest"]
    assert not admin.settle_request("two-tests").done

    sql("DELETE FROM responses")
    with pytest.raises(AlreadyExists, match="carried out already"):
        add_two_tests()


def test_repeats_that_race_with_each_other_and_a_cancellation_leave_what_it_says(teacher, slug):
    teacher.create_problem(slug)

    def send(request_id):
        try:
            teacher.with_request_id(request_id).add_test(slug, b"1", b"", **at(teacher, slug))
        except DicastError as refusal:
            return refusal.field
        return "request_id"

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(send, ["race"] * 4)) == {"request_id"}
        done = 1
        for count in range(1, 13):
            repeats = threads.map(send, [f"race-{count}"] * count)
            done += teacher.settle_request(f"race-{count}").done
            assert set(repeats) <= {"request_id"}
    assert len(teacher.list_tests(slug).tests) == done


def test_a_solution_is_stored_once_and_never_under_a_cancelled_id(student, problem):
    sent = [student.with_request_id("once").submit(problem, python("print(3)")) for _ in range(2)]
    assert student.settle_request("once").methods == ["CreateSubmission"]

    assert not student.settle_request("never").done
    with pytest.raises(NotReady, match="cancelled"):
        student.with_request_id("never").submit(problem, python("print(4)"))
    assert [each.id for each in student.list_submissions(problem)] == [sent[0].id] == [sent[1].id]


def test_rest_takes_the_id_as_a_header(http, slug):
    def create(request_id):
        return http.post("/v1/problems", json={"slug": slug}, headers={"Dicast-Request-Id": request_id})

    assert create("not an id").json()["error"]["field"] == "request_id"
    assert create(slug).json() == create(slug).json()
    assert http.post(f"/v1/requests/{slug}:settle", json={}).json() == {"done": True, "methods": ["CreateProblem"]}


def test_an_account_keeps_only_its_newest_receipts_and_responses(teacher, slug, sql):
    teacher.create_problem(slug)
    for number in range(store.RESPONSES_KEPT + 2):
        teacher.with_request_id(f"kept-{number}").update_problem(slug, public=True)
    own = f"user_id = (SELECT id FROM users WHERE name = '{teacher.name}')"
    assert len(sql(f"SELECT FROM responses WHERE {own}")) == store.RESPONSES_KEPT

    sql(f"""INSERT INTO receipts SELECT user_id, '', 'old-' || n, '{{}}', now() - interval '1 hour'
            FROM receipts, generate_series(1, {store.RECEIPTS_KEPT}) n WHERE {own} AND request_id = 'kept-0'""")
    for query in store.DELETE_EXPIRED:
        sql(query)
    assert len(sql(f"SELECT FROM receipts WHERE {own}")) == store.RECEIPTS_KEPT
    assert teacher.settle_request("kept-0").done


def test_a_repeated_roster_gives_new_passwords_only_to_those_whom_it_created(teacher, account, slug):
    earlier = account(by=teacher)
    roster = f"username,password\n{slug}-a,\n{slug}-b,chosen-by-hand\n{earlier.name},\n".encode()
    lost, repeated = (teacher.with_request_id("class").import_roster(roster) for _ in range(2))

    assert [each.user.name for each in repeated.created] == [f"{slug}-a", f"{slug}-b"]
    assert repeated.existing == [earlier.name]
    teacher.sign_in(f"{slug}-a", repeated.created[0].password)
    teacher.sign_in(f"{slug}-b", "chosen-by-hand")
    teacher.sign_in(earlier.name, earlier.password)
    with pytest.raises(Unauthenticated):
        teacher.sign_in(f"{slug}-a", lost.created[0].password)
    assert not teacher.with_request_id("another").import_roster(roster).created


def test_a_repeated_import_of_teams_tells_what_the_first_did_and_undoes_no_later_change(teacher, slug):
    teacher.create_contest(slug, CONTEST_RULE_ICPC, 60)
    roster = f"username\n{slug}-a\n{slug}-b\n".encode()
    teacher.with_request_id("teams").import_participants(slug, roster)
    teacher.remove_participant(slug, f"{slug}-b")

    repeated = teacher.with_request_id("teams").import_participants(slug, roster)
    assert (repeated.added, repeated.already_in, len(repeated.created)) == (2, 0, 2)
    assert [name for team in teacher.list_teams(slug) for name in team.members] == [f"{slug}-a"]


def test_many_passwords_are_reset_at_once_or_not_at_all(teacher, account, student):
    pupils = [account(by=teacher), account(by=teacher)]
    names = [pupils[1].name, pupils[0].name]
    with pytest.raises(NotFound, match=student.name):
        teacher.reset_passwords([*names, student.name])
    with pytest.raises(Invalid, match="Your own"):
        teacher.reset_passwords([*names, "me"])
    assert pupils[0].get_user()

    reset = teacher.reset_passwords(names, with_workbook=True)
    assert reset.workbook.content.startswith(b"PK")
    for name, credentials in zip(names, reset.credentials, strict=True):
        teacher.sign_in(name, credentials.password)
    with pytest.raises(Unauthenticated):
        pupils[0].get_user()
