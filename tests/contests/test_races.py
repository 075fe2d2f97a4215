"""Submissions that arrive while the jury changes the contest."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from dicast.errors import Forbidden, NotFound, NotReady
from dicast.v1.contest_pb2 import CONTEST_RULE_IOI
from tests.contests.playing import from_now, mend, pass_time, solve
from tests.holding import holding, wait_until_blocked
from tests.running import RIGHT, second_catalog

STOPS_THE_JURY = "LOCK actions IN SHARE MODE"
"""Every change by the jury is put on record before it is committed."""


def submit_during(stack, c, change):
    """The submission reads the contest as it was, and is stored once the change has been committed."""
    with ThreadPoolExecutor(2) as pool, holding(stack, STOPS_THE_JURY):
        changing = pool.submit(change)
        wait_until_blocked(stack, "relation")
        sending = pool.submit(c.one.submit, f"{c.slug}.A", RIGHT)
        wait_until_blocked(stack, "advisory")
    changing.result()
    return sending.result()


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        (lambda c: c.jury.remove_contest_problem(c.slug, "A"), NotFound, "has no problem"),
        (lambda c: c.jury.remove_participant(c.slug, c.one.name), NotFound, "that you are in"),
        (lambda c: c.jury.put_contest_problem(c.slug, "A", withdrawn=True), NotReady, "withdrawn"),
        (lambda c: c.jury.update_team(c.slug, c.one.name, disqualified=True), Forbidden, "disqualified"),
        (lambda c: c.jury.update_contest(c.slug, start_time=from_now(days=1)), NotReady, "starts at"),
        (lambda c: c.jury.update_contest(c.slug, minutes=5), NotReady, "ended at"),
    ],
)
def test_a_submission_that_a_change_overtakes_is_refused(stack, set_up, change, error, words):
    c = set_up(start_time=from_now(minutes=-10))
    with pytest.raises(error, match=words):
        submit_during(stack, c, lambda: change(c))
    assert not c.jury.list_submissions(contest=c.slug)


def test_a_submission_that_a_change_overtakes_is_taken_on_the_new_terms(stack, set_up):
    c = set_up()
    sent = submit_during(stack, c, lambda: c.jury.put_contest_problem(c.slug, "A", label="Z"))
    assert (sent.problem, sent.label) == (c.a, "Z")


def test_a_submission_is_judged_by_the_rule_and_the_version_that_overtook_it(stack, set_up):
    c = set_up()
    sent = submit_during(stack, c, lambda: c.jury.update_contest(c.slug, rule=CONTEST_RULE_IOI))
    assert not c.one.wait(sent.id).judging.stop_at_failure
    mend(c, c.a)
    rejudge = c.jury.wait_for_rejudge(c.jury.create_rejudge("A", contest=c.slug, version=2).id)
    assert submit_during(stack, c, lambda: c.jury.apply_rejudge(rejudge.id)).judging.version == 2
    assert not c.jury.get_rejudge(rejudge.id).sequel
    assert submit_during(stack, c, lambda: c.jury.put_contest_problem(c.slug, "A", version=1)).judging.version == 1


def test_a_change_waits_for_a_submission_that_is_being_stored(stack, set_up):
    c = set_up()
    # The submission stops at its reference to the account, when it has been admitted but is not committed.
    stops_the_submission = f"SELECT FROM users WHERE name = '{c.one.name}' FOR UPDATE"
    with ThreadPoolExecutor(2) as pool, holding(stack, stops_the_submission):
        sending = pool.submit(c.one.submit, f"{c.slug}.A", RIGHT)
        wait_until_blocked(stack, "transactionid")
        removing = pool.submit(c.jury.remove_contest_problem, c.slug, "A")
        wait_until_blocked(stack, "advisory")
    assert sending.result().label == "A"
    with pytest.raises(NotReady, match="Withdraw it instead"):
        removing.result()


def test_one_contests_jury_delays_no_submission_elsewhere(stack, set_up, slug):
    c = set_up()
    other = c.jury.create_contest(f"{slug}-other", CONTEST_RULE_IOI, 60, problems=[c.a]).slug
    c.jury.add_participants(other, [c.one.name])
    with ThreadPoolExecutor(2) as pool, holding(stack, STOPS_THE_JURY):
        pool.submit(c.jury.update_contest, c.slug, minutes=200)
        wait_until_blocked(stack, "relation")
        waiting = pool.submit(c.one.submit, f"{c.slug}.A", RIGHT)
        wait_until_blocked(stack, "advisory")
        assert c.one.submit(f"{other}.A", RIGHT).contest == other
        assert c.jury.submit(c.a, RIGHT).problem == c.a
    assert waiting.result().contest == c.slug


def test_the_jury_gets_its_turn_among_submissions_on_two_replicas(stack, set_up):
    c = set_up()
    mend(c, c.a)
    done = threading.Event()

    def keep_sending(client):
        sent = []
        while not done.is_set() and len(sent) < 10:
            sent.append(client.submit(f"{c.slug}.A", RIGHT).id)
        return sent

    with second_catalog(stack) as replica, ThreadPoolExecutor(4) as pool:
        sending = [
            pool.submit(keep_sending, each) for each in (c.one, c.two, replica(c.one.token), replica(c.two.token))
        ]
        try:
            for version in (2, 1, 2, 1, 2):
                c.jury.put_contest_problem(c.slug, "A", version=version)
        finally:
            done.set()
        ids = [number for each in sending for number in each.result()]
    assert sorted(ids) == sorted(each.id for each in c.jury.list_submissions(contest=c.slug))
    # Events are written in the transactions that they tell of, so their order shows what came after the last move.
    late = stack.sql(
        """SELECT submission_id FROM events e JOIN contests c ON c.id = contest_id WHERE slug = $1
               AND type = 'submission'
               AND e.id > (SELECT max(id) FROM events WHERE contest_id = c.id AND type = 'contest')""",
        c.slug,
    )
    assert {c.jury.get_submission(row[0]).judging.version for row in late} <= {2}


def test_nothing_changes_final_results(stack, set_up, account):
    c = set_up(minutes=60)
    sent = solve(c.one, c.slug, "A").id
    pass_time(stack, c.slug, 61)
    c.jury.update_contest(c.slug, final=True)
    before = c.jury.read_scoreboard(c.slug)
    for change in (
        lambda: c.jury.remove_participant(c.slug, c.two.name),
        lambda: c.jury.add_participants(c.slug, [account().name]),
        lambda: c.jury.update_team(c.slug, c.one.name, hidden=True),
        lambda: c.jury.remove_contest_problem(c.slug, "B"),
        lambda: c.jury.put_contest_problem(c.slug, "A", withdrawn=True),
        lambda: c.jury.update_contest(c.slug, rule=CONTEST_RULE_IOI),
        lambda: c.jury.update_contest(c.slug, minutes=600),
        lambda: c.jury.ignore_submission(sent),
        lambda: c.jury.create_rejudge(contest=c.slug),
    ):
        with pytest.raises(NotReady, match="final"):
            change()
    assert c.jury.read_scoreboard(c.slug) == before
