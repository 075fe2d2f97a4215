"""A contest through the API."""

import contextlib
import csv
import io
import zipfile

import pytest

from dicast.errors import AlreadyExists, Forbidden, Invalid, NotFound, NotReady, Unauthenticated
from dicast.v1 import contest_pb2 as api
from dicast.v1 import judging_pb2 as v
from dicast.v1.files_pb2 import File
from dicast.v1.program_pb2 import Group
from dicast.v1.test_pb2 import TestChanges
from tests.contests.playing import BROKEN, WRONG, from_now, give_groups, pass_time, ranking, solve
from tests.running import RIGHT, at, published, python, second_catalog


def test_icpc_counts_tries_and_minutes_and_stops_at_the_first_failure(stack, set_up):
    c = set_up()
    first = solve(c.one, c.slug, "A", WRONG)
    assert ([test.verdict for test in first.judging.tests], first.label) == ([v.VERDICT_WRONG_ANSWER], "A")
    solve(c.one, c.slug, "a", BROKEN), solve(c.three, c.slug, c.b, WRONG), solve(c.jury, c.slug, "A")
    pass_time(stack, c.slug, 5)
    solve(c.one, c.slug, "A"), solve(c.one, c.slug, "A", WRONG)
    pass_time(stack, c.slug, 20)
    solve(c.two, c.slug, "A")
    assert ranking(c.three, c.slug) == [(1, c.one.name, 1, 25), (2, c.two.name, 1, 25), (3, c.three.name, 0, 0)]
    page = c.three.get_scoreboard(c.slug, rows=1)
    assert (page.rows[0].problems[0].first_to_solve, page.own_row.rank, page.total_size) == (True, 3, 3)

    for viewer, as_public, usernames in ((c.jury, False, [c.one.name]), (c.jury, True, []), (c.two, False, [])):
        viewer.export_scoreboard(c.slug, sheet := io.BytesIO(), as_public=as_public)
        rows = list(csv.reader(io.StringIO(sheet.getvalue().decode("utf-8-sig"))))
        assert rows[1][4:] == ["1", "25", "2", "5", "", "", *usernames]
    pasted = c.two.submit(f"{c.slug}.B", File(content=RIGHT.content), language="python")
    c.jury.export_sources(c.slug, archive := io.BytesIO())
    sources = zipfile.ZipFile(archive)
    assert sources.read(f"{c.one.name}/A/{first.id}-wrong_answer.py") == WRONG.content
    index = list(csv.DictReader(io.StringIO(sources.read("index.csv").decode("utf-8-sig"))))
    assert [row["file"] for row in index] == sources.namelist()[:-1]
    assert (len(index), index[0]["username"], index[0]["verdict"]) == (7, c.one.name, "Wrong answer")
    assert (index[-1]["submission"], index[-1]["file"][-3:]) == (str(pasted.id), ".py")


def test_ioi_takes_the_best_of_each_group_on_the_pinned_version(set_up):
    c = set_up(api.CONTEST_RULE_IOI)
    c.jury.update_draft(c.a, groups=[Group(name="x", points=30), Group(name="y", points=69)], **at(c.jury, c.a))
    for test, group in ((1, "x"), (2, "y")):
        c.jury.update_tests(c.a, [test], TestChanges(group=group), **at(c.jury, c.a))
    c.jury.publish(c.a, **at(c.jury, c.a))
    assert solve(c.two, c.slug, "A", WRONG).judging.version == 1
    assert c.jury.put_contest_problem(c.slug, "A", version="published").problems[0].max_score == 100
    assert [solve(c.one, c.slug, "A", python(f"print({n})")).judging.score for n in (3, 30, 3)] == [30, 69, 30]
    assert [row.score.score for row in c.one.get_scoreboard(c.slug).rows] == [99, 1, 0]
    second = c.one.list_submissions(contest=c.slug)[1].id
    for score, total in ((100, 100), (84.5, 99), (34.5, 34.5)):
        c.jury.override_submission(second, v.VERDICT_WRONG_ANSWER, score=score)
        assert c.one.get_scoreboard(c.slug).own_row.score.score == total


@pytest.mark.parametrize("rule", [api.CONTEST_RULE_ICPC, api.CONTEST_RULE_IOI], ids=["icpc", "ioi"])
def test_three_thirds_solve_a_problem(stack, set_up, rule):
    c = set_up(rule)
    c.jury.update_draft(c.a, groups=[Group(name=name, points=100 / 3) for name in "xyz"], **at(c.jury, c.a))
    for test, group in enumerate("xyz", 1):
        c.jury.update_tests(c.a, [test], TestChanges(group=group), **at(c.jury, c.a))
    c.jury.publish(c.a, **at(c.jury, c.a)), c.jury.put_contest_problem(c.slug, "A", version=2)
    solve(c.one, c.slug, "A"), [solve(c.two, c.slug, "A", python(f"print({n})")) for n in (3, 30, 0)]
    assert [row[::2] for row in ranking(c.one, c.slug)[:2]] == [
        (1, 1),
        (1, 1) if rule == api.CONTEST_RULE_IOI else (2, 0),
    ]
    with second_catalog(stack) as client:  # whose connections have yet to meet a group's points
        assert ranking(client(c.one.token), c.slug) == ranking(c.one, c.slug)


def test_someone_who_changes_teams_stops_hearing_of_the_old_one(set_up, account):
    c, mover, mate = set_up(), account(), account()
    c.jury.add_participants(c.slug, [mover.name, mate.name], team="Red", organization="North")
    with pytest.raises(Invalid, match="both have a team"):
        c.jury.add_participants(c.slug, [account().name], team="red", organization="South")
    updates = mover.watch_contest(c.slug)
    assert next(updates).contest.team.name == "Red"
    c.jury.remove_participant(c.slug, mover.name), mate.clarify(c.slug, "Between us")
    with pytest.raises(NotFound):
        next(updates)


@pytest.mark.parametrize(
    "ending", [lambda a, name: a.reset_password(name), lambda a, name: a.update_user(name, disabled=True)]
)
def test_a_stream_ends_with_its_account(admin, set_up, ending):
    c = set_up()
    updates = c.one.watch_contest(c.slug)
    next(updates), ending(admin, c.one.name), c.jury.clarify(c.slug, "No longer for them")
    with pytest.raises(Unauthenticated):
        next(updates)


def test_a_problem_is_closed_everywhere_until_it_is_reopened(stack, teacher, account, student, slug):
    published(teacher, slug, [("hidden\n", "secret\n")], [("1\n", "1\n")], public=True, title="Closely kept")
    earlier, other = student.wait(student.submit(slug, RIGHT).id).id, account()
    teacher.create_contest(slug, api.CONTEST_RULE_ICPC, 60, problems=[slug], start_time=from_now(minutes=10))
    teacher.add_participants(slug, [student.name])

    def check_closed(client):
        for call in (client.get_problem, client.get_version, client.list_tests, client.list_submissions):
            with pytest.raises(NotFound):
                call(slug)
        for call in (lambda: client.submit(slug, RIGHT), lambda: client.get_submission(earlier)):
            with pytest.raises(NotFound):
                call()
        assert not client.list_problems("closely")
        assert earlier not in [each.id for each in client.list_submissions()]

    check_closed(student), check_closed(other)
    assert not student.get_contest(slug).problems
    assert not student.get_scoreboard(slug).labels
    for name in ("A", slug, "nothing"):
        with pytest.raises(NotReady, match="starts at"):
            student.get_version(f"{slug}.{name}")
    assert (solve(teacher, slug, "A").team_id, teacher.get_submission(earlier).id) == ("", earlier)

    pass_time(stack, slug, 11)
    sent = solve(student, slug, "A", python("import sys; print(1); print(input(), file=sys.stderr)"))
    assert "hidden" not in f"{sent}{student.get_test_result(sent.id, 2)}{student.list_tests(f'{slug}.A')}"
    assert teacher.get_test_result(sent.id, 2).expected == "secret\n"
    teacher.update_contest(slug, full_feedback=True)
    assert student.get_test_result(sent.id, 2).input == "hidden\n"
    with pytest.raises(NotReady, match="over for every team"):
        teacher.update_contest(slug, reopened=True)

    pass_time(stack, slug, 60)
    check_closed(student)
    teacher.update_contest(slug, reopened=True)
    assert (student.get_submission(earlier).id, other.get_problem(slug).title) == (earlier, "Closely kept")
    assert [each.best.id for each in teacher.list_results(slug)] == [earlier]

    teacher.create_contest(f"{slug}-next", api.CONTEST_RULE_ICPC, 60, problems=[slug], start_time=from_now(days=1))
    for call in (lambda: student.get_version(f"{slug}.A"), lambda: student.get_submission(sent.id)):
        with pytest.raises(NotFound):
            call()


def test_the_freeze_hides_results_until_they_are_revealed_one_by_one(stack, set_up):
    c = set_up(minutes=60, freeze_minutes=20, public_scoreboard=True)
    solve(c.one, c.slug, "A")
    pass_time(stack, c.slug, 45)
    sent = [solve(c.three, c.slug, "A"), solve(c.three, c.slug, "B"), solve(c.two, c.slug, "B", WRONG)]
    frozen = [(1, c.one.name, 1, 0), (2, c.two.name, 0, 0), (2, c.three.name, 0, 0)]
    with stack.client("") as anyone:
        assert ranking(anyone, c.slug) == ranking(c.three, c.slug) == ranking(c.jury, c.slug, as_public=True) == frozen
        assert [(each.label, each.title) for each in anyone.get_contest(c.slug).problems] == [("A", ""), ("B", "")]
    own = c.three.get_scoreboard(c.slug).own_row
    assert (own.rank, own.score.num_solved, own.problems[1].first_to_solve) == (2, 2, False)
    assert ranking(c.jury, c.slug)[0] == (1, c.three.name, 2, 90)
    [batch] = c.one.watch_results(contest=c.slug, until_now=True)
    assert {each.user for each in [*batch.submissions, *c.one.list_submissions(contest=c.slug)]} == {c.one.name}
    with pytest.raises(NotFound):
        c.one.get_submission(sent[0].id)

    assert c.jury.update_contest(c.slug, minutes=90).freeze_minutes == 50
    assert ranking(c.one, c.slug) == frozen
    with pytest.raises(NotReady, match="after the freeze began"):
        c.jury.update_contest(c.slug, minutes=40)
    with pytest.raises(NotReady, match="over for every team"):
        c.jury.reveal(c.slug)
    pass_time(stack, c.slug, 50)
    steps = [c.jury.reveal(c.slug) for _ in range(2)]
    assert [(step.row.team_id, step.label, step.finished) for step in steps] == [
        (c.three.name, "A", False),
        (c.two.name, "B", False),
    ]
    assert ranking(c.one, c.slug)[1] == (2, c.three.name, 1, 45)
    with pytest.raises(NotReady, match="revealed"):
        c.jury.update_contest(c.slug, minutes=200)
    assert c.jury.reveal(c.slug).finished
    assert (ranking(c.one, c.slug), c.one.get_contest(c.slug).frozen) == (ranking(c.jury, c.slug), False)


def test_a_submission_counts_by_when_it_was_received(stack, admin, set_up):
    c = set_up(minutes=60)
    c.jury.update_team(c.slug, c.two.name, extra_minutes=30)
    stack.run("node", "drain", "judge-1")
    try:
        pass_time(stack, c.slug, 59)
        late = c.one.submit(f"{c.slug}.A", RIGHT, request_id="last second").id
        pass_time(stack, c.slug, 10)
        assert c.one.submit(f"{c.slug}.A", RIGHT, request_id="last second").id == late
        with pytest.raises(NotReady, match="ended at"):
            c.one.submit(f"{c.slug}.B", RIGHT)
        states = [each.get_contest(c.slug).state for each in (c.one, c.two)]
        assert states == [api.CONTEST_STATE_OVER, api.CONTEST_STATE_RUNNING]
    finally:
        admin.drain_node("judge-1", resume=True)
    c.one.wait(late), solve(c.two, c.slug, "A")
    assert ranking(c.one, c.slug)[:2] == [(1, c.one.name, 1, 59), (2, c.two.name, 1, 69)]
    for change in ({"start_time": from_now(days=1)}, {"rule": api.CONTEST_RULE_IOI}, {"minutes": 50}):
        with pytest.raises(NotReady, match="submitted"):
            c.jury.update_contest(c.slug, **change)


def test_the_jurys_rulings_change_the_board_and_are_on_record(set_up):
    c = set_up(languages=["python"])
    wrong, right = solve(c.one, c.slug, "A", WRONG).id, solve(c.two, c.slug, "B").id

    def solvers():
        return [team for _, team, solved, _ in ranking(c.three, c.slug) if solved]

    assert c.jury.override_submission(wrong, v.VERDICT_ACCEPTED, reason="A test is wrong").judging.overridden
    c.jury.ignore_submission(right)
    assert solvers() == [c.one.name]
    c.jury.override_submission(wrong, v.VERDICT_UNSPECIFIED), c.jury.ignore_submission(right, undo=True)
    assert solvers() == [c.two.name]
    assert [each.verdict for each in c.jury.list_judgings(wrong)] == [v.VERDICT_WRONG_ANSWER, v.VERDICT_ACCEPTED]
    c.jury.put_contest_problem(c.slug, "B", withdrawn=True)
    assert (solvers(), list(c.one.get_scoreboard(c.slug).labels)) == ([], ["A"])
    c.jury.update_team(c.slug, c.one.name, hidden=True), c.jury.update_team(c.slug, c.two.name, disqualified=True)
    solve(c.one, c.slug, "A")
    assert ranking(c.three, c.slug) == [(1, c.three.name, 0, 0)]
    for client, label, language, error, words in (
        (c.two, "A", "", Forbidden, "disqualified"),
        (c.three, "B", "", NotReady, "withdrawn"),
        (c.three, "A", "c", Invalid, "contest takes only python"),
    ):
        with pytest.raises(error, match=words):
            client.submit(f"{c.slug}.{label}", RIGHT, language=language)
    record = [(each.user, each.text) for each in c.jury.list_actions(contest=c.slug)]
    assert (c.jury.name, f"Gave Accepted to submission {wrong}. A test is wrong") in record
    assert c.jury.list_actions(c.a)[0].text.startswith("Published version 1")


def test_teams_from_a_csv_share_their_submissions(stack, set_up):
    c = set_up()
    rows = [f"{c.slug}-{n};Player {n};Žluté  kolo;Gymnázium" for n in (1, 2)]
    sheet = "\r\n".join(["\ufeffFinals", "", "Login;Name;Team name;School", *rows, f"{c.one.name};;;"]).encode()
    with pytest.raises(Invalid, match="takes part already"):
        c.jury.import_participants(c.slug, sheet + f"\r\n{c.two.name};;Others;".encode())
    done = c.jury.import_participants(c.slug, sheet)
    assert (done.added, len(done.created), list(done.existing)) == (2, 2, [c.one.name])
    [team] = c.jury.list_teams(c.slug, "gymná")
    assert (team.name, len(team.members)) == ("Žluté kolo", 2)
    with contextlib.ExitStack() as clients:
        first, second = (
            clients.enter_context(stack.client(c.one.sign_in(each.user.name, each.password).secret))
            for each in done.created
        )
        assert second.get_submission(solve(first, c.slug, "A").id).team_id == team.id
    c.jury.remove_participant(c.slug, c.three.name)
    assert [row[1] for row in ranking(c.one, c.slug)] == [team.id, c.one.name, c.two.name]
    with pytest.raises(NotFound):
        c.three.get_contest(c.slug)
    with pytest.raises(Invalid, match="on the jury"):
        c.jury.add_participants(c.slug, [c.three.name, c.jury.name])
    assert c.jury.add_participants(c.slug, [c.three.name]).added == 1


def test_a_viewer_on_another_replica_is_told_of_each_change(stack, set_up):
    c = set_up(start_time=from_now(seconds=3))

    def next_with(part):
        return next(getattr(each, part) for each in updates if each.HasField(part))

    with second_catalog(stack) as client:
        updates = client(c.two.token).watch_contest(c.slug, rows=1)
        while not next_with("contest").problems:
            pass
        solve(c.three, c.slug, "A")
        while not next_with("scoreboard").rows[0].score.num_solved:
            pass
        private, public = c.one.clarify(c.slug, "Mine?", problem="A"), c.one.clarify(c.slug, "Anyone's?")
        c.jury.answer(c.slug, private.id, "Yours."), c.jury.answer(c.slug, public.id, "Yes.", to_all=True)
        [seen] = next_with("clarifications").clarifications
        assert (seen.question, seen.answer, seen.team_id) == ("Anyone's?", "Yes.", "")
        c.jury.update_team(c.slug, c.two.name, extra_minutes=5)
        assert next_with("contest").team.extra_minutes == 5
        c.jury.remove_participant(c.slug, c.two.name)
        with pytest.raises(NotFound):
            list(updates)
    assert [each.answer for each in c.one.list_clarifications(c.slug)] == ["Yes.", "Yours."]


def test_a_gradebook_resumes_where_it_stopped_until_its_token_is_revoked(stack, teacher, student, slug):
    published(teacher, slug, [("1 2", "3")], public=True)
    first = student.wait(student.submit(slug, RIGHT).id).id
    batches = list(teacher.watch_results(slug, until_now=True))
    assert [each.id for batch in batches for each in batch.submissions] == [first]
    second, token = student.submit(slug, WRONG).id, teacher.create_token()
    with stack.client(token.secret) as gradebook:
        batches = gradebook.watch_results(slug, resume_token=batches[-1].resume_token)
        assert next(each.id for batch in batches for each in batch.submissions) == second
        teacher.revoke_token(token.id), student.submit(slug, RIGHT)
        with pytest.raises(Unauthenticated):
            list(batches)
    with pytest.raises(Invalid, match="resume token"):
        next(teacher.watch_results(slug, resume_token="1"))


def test_a_contest_that_would_be_over_already_is_refused(set_up):
    with pytest.raises(Invalid, match="over already"):
        set_up(minutes=60, start_time=from_now(days=-365))


def test_the_jury_knows_a_team_by_its_name_and_other_teams_do_not(set_up, account):
    c, member = set_up(), account()
    c.jury.add_participants(c.slug, [member.name], team="Null Pointers")
    assert c.jury.update_team(c.slug, "Null Pointers", extra_minutes=5).members == [member.name]
    assert c.jury.answer(c.slug, member.clarify(c.slug, "Why?").id, "No.", to_all=True).team_name == "Null Pointers"
    assert [(each.team_id, each.team_name) for each in c.one.list_clarifications(c.slug)] == [("", "")]


def test_an_answer_that_was_to_all_becomes_private_on_every_replica(stack, set_up):
    c = set_up()
    asked = c.one.clarify(c.slug, "Is test 3 right?").id
    announced = c.jury.clarify(c.slug, "Lunch is at noon.").id
    c.jury.answer(c.slug, asked, "Yes.", to_all=True)
    with second_catalog(stack) as client:
        other = client(c.two.token)
        lists = (each.clarifications for each in other.watch_contest(c.slug) if each.HasField("clarifications"))
        assert [each.answer for each in next(lists).clarifications] == ["Yes.", "Lunch is at noon."]
        assert not c.jury.answer(c.slug, asked, "Your loop is off by one.").to_all
        assert [each.answer for each in next(lists).clarifications] == ["", "Lunch is at noon."]
        assert c.jury.answer(c.slug, announced, "Lunch is at one.").to_all
        for reader in (other, c.two):
            assert [each.answer for each in reader.list_clarifications(c.slug)] == ["Lunch is at one.", ""]
    assert [each.answer for each in c.one.list_clarifications(c.slug)][1:] == ["Your loop is off by one."]


def test_no_change_gives_a_team_the_name_of_another(set_up, account):
    c = set_up()
    c.jury.add_participants(c.slug, [account().name], team="Café Red")
    for taken in ("Café Red", " CAFE\u0301  red", "Café Red\u200b", c.two.name):
        with pytest.raises(AlreadyExists, match="Another team is called"):
            c.jury.update_team(c.slug, c.one.name, name=taken)
    assert c.jury.update_team(c.slug, "Café Red", name="CAFÉ RED").name == "CAFÉ RED"
    c.jury.update_team(c.slug, c.one.name, name="Blue")
    with pytest.raises(AlreadyExists, match="takes part alone"):
        c.jury.add_participants(c.slug, [account().name], team="blue")
    c.jury.remove_participant(c.slug, c.one.name)
    c.jury.update_team(c.slug, c.two.name, name="Blue")
    c.jury.add_participants(c.slug, [c.one.name])
    assert sorted(each.name for each in c.jury.list_teams(c.slug)) == ["Blue", "CAFÉ RED", c.one.name, c.three.name]


def test_nobody_is_put_into_one_of_two_teams_with_the_same_name(stack, set_up, account):
    c = set_up()
    member = account().name
    c.jury.add_participants(c.slug, [member], team="Red")
    c.jury.add_participants(c.slug, [account().name], team="Blue")
    stack.sql("UPDATE teams SET name = 'Red' WHERE handle = $1", c.jury.list_teams(c.slug, "Blue")[0].id)
    assert c.jury.add_participants(c.slug, [member], team="Red").added == 0
    newcomer = account().name
    with pytest.raises(AlreadyExists, match='Several teams are called "Red"'):
        c.jury.add_participants(c.slug, [newcomer], team="Red")
    c.jury.update_team(c.slug, member, name="Green")
    assert c.jury.add_participants(c.slug, [newcomer], team="Red").added == 1


def test_a_change_to_a_team_renames_its_questions_and_keeps_their_order(set_up, account):
    c = set_up()
    member = account()
    c.jury.add_participants(c.slug, [member.name], team="Red")
    asked = [who.clarify(c.slug, "Why?").id for who in (member, c.one, c.two)]
    assert [each.id for each in c.jury.list_clarifications(c.slug)] == asked[::-1]
    c.jury.add_participants(c.slug, [account().name], team="Red")
    assert [each.id for each in c.jury.list_clarifications(c.slug)] == asked[::-1]
    c.jury.update_team(c.slug, "Red", name="Green")
    assert [each.team_name for each in c.jury.list_clarifications(c.slug)] == [c.two.name, c.one.name, "Green"]


def test_a_cell_keeps_the_points_of_versions_apart_and_within_the_maximum(set_up):
    c = set_up(api.CONTEST_RULE_IOI)
    give_groups(c, 20, 30, 50)
    solve(c.one, c.slug, "A", python("print(0)"))
    c.jury.update_draft(c.a, statement="Only reworded.", **at(c.jury, c.a))
    c.jury.publish(c.a, **at(c.jury, c.a))
    c.jury.put_contest_problem(c.slug, "A", version="published")
    solve(c.one, c.slug, "A", python("print(30)"))
    assert c.one.get_scoreboard(c.slug).own_row.score.score == 80
    give_groups(c, 50, 30, 20)
    assert solve(c.one, c.slug, "A", python("print(3)")).judging.score == 50
    assert c.one.get_scoreboard(c.slug).own_row.score.score == 80
    give_groups(c, 5, 3, 2)
    assert c.one.get_scoreboard(c.slug).own_row.score.score == 8


def test_an_override_gives_no_points_to_groups(set_up):
    c = set_up(api.CONTEST_RULE_IOI)
    give_groups(c, 20, 30, 50)
    first = solve(c.one, c.slug, "A", python("print(3)"))
    solve(c.one, c.slug, "A", python("print(30)"))
    for score, cell in ((50, 50), (25, 50), (60, 60), (10, 30)):
        ruled = c.jury.override_submission(first.id, v.VERDICT_WRONG_ANSWER, score=score)
        assert (ruled.judging.groups, c.one.get_scoreboard(c.slug).own_row.score.score) == (first.judging.groups, cell)
    assert c.jury.list_actions(contest=c.slug)[0].text == f"Gave Wrong answer and 10 points to submission {first.id}."
    with pytest.raises(Invalid, match="earns no points"):
        c.jury.override_submission(first.id, v.VERDICT_COMPILE_ERROR, score=5)


def test_in_icpc_the_jurys_accepted_always_solves(set_up):
    c = set_up()
    sent = solve(c.one, c.slug, "A", WRONG)
    with pytest.raises(Invalid, match="Accepted solves the problem"):
        c.jury.override_submission(sent.id, v.VERDICT_ACCEPTED, score=1)
    assert c.one.get_submission(sent.id).judging.verdict == v.VERDICT_WRONG_ANSWER
    c.jury.override_submission(sent.id, v.VERDICT_ACCEPTED, score=sent.judging.max_score)
    assert ranking(c.one, c.slug)[0] == (1, c.one.name, 1, 0)
