"""Several jurors at once, and changes that cannot be undone."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from dicast.errors import AlreadyExists, Conflict, Invalid, NotReady
from dicast.v1.contest_pb2 import CONTEST_RULE_ICPC, CONTEST_RULE_IOI, Contest, ContestProblem
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_RUNTIME_ERROR, VERDICT_UNSPECIFIED
from dicast.v1.user_pb2 import ROLE_TEACHER
from dicast_catalog.contests import consequences
from tests.contests.playing import WRONG, from_now, pass_time, solve
from tests.contests.test_clics import Tool
from tests.running import DICAST, clean_environment

NOW = datetime(2030, 3, 14, 12, tzinfo=UTC)
SUM = ContestProblem(label="A", problem="sum", title="Sum", version=1)


def contest(started=270, **settings):
    """Returns a contest that started so many minutes ago, and by default has been frozen for half an hour."""
    usual = {"rule": CONTEST_RULE_ICPC, "minutes": 300, "freeze_minutes": 60, "problems": [SUM]}
    return Contest(start_time=NOW - timedelta(minutes=started), **(usual | settings))


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        (contest(-60), contest(5), "can read its secret problems"),
        (contest(-60), contest(-5), ""),
        (contest(5), contest(-60), "stops until the new start"),
        (contest(), contest(freeze_minutes=45), "frozen results up to then"),
        (contest(), contest(freeze_minutes=10), "every frozen result"),
        (contest(), contest(freeze_minutes=0), "every frozen result"),
        (contest(), contest(minutes=400, freeze_minutes=61), "every frozen result"),
        (contest(), contest(minutes=315, freeze_minutes=75), ""),
        (contest(), contest(freeze_minutes=90), ""),
        (contest(100), contest(100, freeze_minutes=0), ""),
        (contest(100), contest(100, minutes=90), "ends at once and no team"),
        (contest(100), contest(100, minutes=90, longest_extra_minutes=20), "only teams with extra time"),
        (contest(310), contest(310, minutes=330, freeze_minutes=90), "runs again"),
        (contest(5), contest(5, rule=CONTEST_RULE_IOI), "fixes the IOI rule"),
        (contest(), contest(public_scoreboard=True), "without signing in"),
        (contest(), contest(full_feedback=True), "each hidden test"),
        (contest(-60), contest(-60, full_feedback=True, rule=CONTEST_RULE_IOI), ""),
        (contest(310), contest(310, reopened=True), "read and solve A (Sum)"),
        (contest(310), contest(310, thaw_time=NOW), "every frozen result"),
        (contest(problems=[]), contest(), "can read A (Sum) at once"),
        (contest(-60, problems=[]), contest(-60), ""),
        (contest(-60), contest(-60, problems=[]), "in the library at once"),
        (contest(), contest(jury=["ann"]), "ann can then read"),
    ],
)
def test_the_consequences_of_a_change(before, after, words):
    circumstances = consequences.Circumstances(NOW, True, public_problems={"sum"}, edited_problems={"sum"})
    found = " ".join(consequences.of_change(before, after, circumstances))
    assert words in found
    assert bool(found) == bool(words)


def at_a_terminal(stack, client, arguments, typed):
    keyboard, terminal = os.openpty()
    os.write(keyboard, typed)
    environment = clean_environment() | stack.settings | {"DICAST_TOKEN": client.token}
    subprocess.run(
        [DICAST, *arguments], stdin=terminal, stdout=terminal, stderr=terminal, env=environment, timeout=60, check=False
    )
    shown = os.read(keyboard, 4000).decode()
    os.close(terminal)
    os.close(keyboard)
    return shown


def test_a_change_that_cannot_be_undone_is_refused_to_those_who_ask_for_that(stack, set_up):
    c = set_up(start_time=from_now(hours=1))
    before = c.jury.get_contest(c.slug)
    past = from_now(minutes=-5)
    with pytest.raises(NotReady, match="secret problems") as refused:
        c.jury.update_contest(c.slug, start_time=past, only_if_reversible=True)
    assert refused.value.field == "only_if_reversible"
    with pytest.raises(NotReady, match="because it is public") as before_the_start:
        c.jury.remove_contest_problem(c.slug, "A", only_if_reversible=True)
    with pytest.raises(NotReady, match="running at once"):
        c.jury.create_contest(f"{c.slug}x", CONTEST_RULE_ICPC, 60, start_time=past, only_if_reversible=True)
    with pytest.raises(AlreadyExists, match="as B"):
        c.jury.put_contest_problem(c.slug, c.b, only_if_new=True)
    assert "secret problems" in at_a_terminal(stack, c.jury, ["contest", "set", c.slug, "--start", "now"], b"n\n")
    assert not c.one.get_contest(c.slug).problems
    assert len(c.jury.list_actions(contest=c.slug)) == 2

    changed = c.jury.update_contest(c.slug, title="New", revision=before.revision, only_if_reversible=True)
    assert changed.revision == c.jury.get_contest(c.slug).revision
    with pytest.raises(Conflict):
        c.jury.update_contest(c.slug, title="Stale", revision=before.revision)
    at_a_terminal(stack, c.jury, ["contest", "set", c.slug, "--start", "now", "--freeze", "300"], b"y\n")
    agreed = str(before_the_start.value)
    with pytest.raises(NotReady, match="The contest is running"):
        c.jury.remove_contest_problem(c.slug, "A", only_if_reversible=True, agreed_consequences=agreed)
    assert len(c.one.get_contest(c.slug).problems) == 2
    pass_time(stack, c.slug, 301)
    with pytest.raises(NotReady, match="every frozen result"):
        c.jury.reveal(c.slug, everything=True, only_if_reversible=True)
    assert c.one.get_contest(c.slug).frozen


def test_no_juror_replaces_an_answer_or_a_ruling_unseen(stack, set_up, account):
    c = set_up()
    other = account(ROLE_TEACHER)
    c.jury.add_juror(c.slug, other.name)
    asked = c.one.clarify(c.slug, "Can N be 0?").id
    with ThreadPoolExecutor() as threads:
        tries = [threads.submit(juror.answer, c.slug, asked, f"Ask {juror.name}.") for juror in (c.jury, other)]
    [first] = [each.result() for each in tries if not each.exception()]
    second = other if first.juror == c.jury.name else c.jury
    with pytest.raises(Conflict, match=first.answer):
        second.answer(c.slug, asked, "No.", revision=0)
    command = ["clarifications", "answer", c.slug, str(asked), "No."]
    assert first.answer in stack.run(*command, DICAST_TOKEN=second.token).stderr
    assert c.one.list_clarifications(c.slug)[0].answer == first.answer
    stack.run(*command, "--replace", DICAST_TOKEN=second.token)
    [seen] = c.one.list_clarifications(c.slug)
    assert (seen.answer, seen.juror) == ("No.", "")

    sent = solve(c.one, c.slug, "A", WRONG).id
    [judged] = other.list_judgings(sent)
    c.jury.override_submission(sent, VERDICT_ACCEPTED, reason="Test 2 is wrong", revision=judged.revision)
    for verdict, revision in ((VERDICT_RUNTIME_ERROR, judged.revision), (VERDICT_UNSPECIFIED, None)):
        with pytest.raises(Conflict, match=f"{c.jury.name} has given it Accepted.*Test 2 is wrong"):
            other.override_submission(sent, verdict, revision=revision)
    assert not c.one.get_submission(sent).judging.reason
    ruled = other.override_submission(sent, VERDICT_RUNTIME_ERROR, revision=other.list_judgings(sent)[0].revision)
    assert ruled.judging.verdict == VERDICT_RUNTIME_ERROR


def test_a_withdrawal_reaches_those_who_could_read_the_text_and_takes_it_away(stack, set_up):
    c = set_up()
    tool = Tool(stack, c)
    announced = c.jury.clarify(c.slug, "Secret 1").id
    public = c.jury.answer(c.slug, c.one.clarify(c.slug, "My code?").id, "Secret 2", to_all=True).id
    private = c.jury.answer(c.slug, c.one.clarify(c.slug, "Why?").id, "Secret 3").id
    assert "Secret" in str(tool.look("clarifications"))
    for number in (announced, public, private, private):
        c.jury.withdraw_clarification(c.slug, number, reason=f"Reason {number}")
    assert [each.id for each in c.jury.list_clarifications(c.slug, unanswered=True)] == [private, public]
    c.jury.answer(c.slug, public, "Yours.")

    for team, numbers in ((c.one, [public, private, announced]), (c.two, [public, announced])):
        found = team.list_clarifications(c.slug)
        assert [[each.reason for each in told.withdrawals] for told in found] == [[f"Reason {n}"] for n in numbers]
        assert "Secret" not in str(found)
    assert not any(each.question or each.answer for each in c.two.list_clarifications(c.slug))
    in_feed = tool.look("clarifications")
    assert "Secret" not in str(in_feed)
    notices = [each["to_team_ids"] for each in in_feed.values() if "withdrawn" in each["text"]]
    assert sorted(notices, key=bool) == [None, None, [c.one.name]]
    record = [each.text for each in c.jury.list_actions(contest=c.slug) if each.text.startswith("Withdrew")]
    assert len(record) == 3
    assert "Secret 3" in record[0]


def test_an_import_corrects_an_organization_and_lists_follow_the_team(stack, set_up):
    c = set_up()
    c.jury.remove_participant(c.slug, c.one.name)
    c.jury.add_participants(c.slug, [c.one.name], team="Red", organization="Nrth")
    again = c.jury.add_participants(c.slug, [c.one.name], team="Red", organization="South")
    assert (again.added, again.already_in, c.jury.get_team(c.slug, "Red").organization) == (0, 1, "Nrth")
    newcomer = f"user,team,organization\n{c.slug}-1,Red,North\n"
    with pytest.raises(Invalid, match="both have a team"):
        c.jury.import_participants(c.slug, newcomer.encode())
    rows = f"{newcomer}{c.one.name},Red,North\n{c.two.name},,East\n{c.slug}-2,Blue,West"
    done = c.jury.import_participants(c.slug, rows.encode())
    assert (done.added, done.already_in, done.added_team_names) == (2, 2, ["Blue"])
    assert [(each.before, each.after) for each in done.corrections] == [("Nrth", "North"), ("", "East")]
    assert {row.organization for row in c.one.read_scoreboard(c.slug).rows} == {"North", "East", "West", ""}

    for team in (c.one, c.two):
        solve(team, c.slug, "A")
        team.clarify(c.slug, "Why?")
    [sent] = c.jury.list_submissions("A", contest=c.slug, team="Red", verdict=VERDICT_ACCEPTED)
    assert sent.team_name == "Red"
    assert [each.team_name for each in c.jury.list_clarifications(c.slug, team=c.one.name)] == ["Red"]
    c.jury.discard_rejudge(c.jury.create_rejudge(contest=c.slug, team="Red").id)
    listed = stack.run("rejudge", "list", "--contest", c.slug, DICAST_TOKEN=c.jury.token)
    assert "1 submission of the team Red" in listed.stdout
