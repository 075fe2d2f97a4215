"""No account can fill the disk, and a disk that runs low is kept for submissions."""

import random
import shutil

import pytest

from dicast.errors import TooMuch
from dicast.limits import KB, MB
from dicast.v1.contest_pb2 import CONTEST_RULE_ICPC
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED
from dicast.v1.user_pb2 import ROLE_SERVICE
from dicast_catalog.api.admission import STORING_METHODS
from tests.running import METHODS, RIGHT, SUM_TESTS, at, eventually, published, python, second_catalog, zip_of

LARGE = python(RIGHT.content.decode() + "\n#" + "x" * 250 * KB)


@pytest.fixture(scope="module")
def with_small_shares(stack):
    with second_catalog(stack, DICAST_STORAGE_SHARE_MB="1") as client_of:
        yield client_of


def taken_until_refused(send):
    for count in range(100):
        try:
            send()
        except TooMuch as refusal:
            return count, str(refusal)
    raise AssertionError("It was never refused.")


def test_runs_stop_at_their_share_and_cost_no_submission_and_nobody_else(with_small_shares, account, problem):
    platform = with_small_shares(account(ROLE_SERVICE).token)
    for sender in (with_small_shares(account().token), platform.on_behalf_of("a"), platform.on_behalf_of("b")):
        count, refusal = taken_until_refused(lambda: sender.run(problem, RIGHT, own_input=b"1" * 300 * KB))  # noqa: B023
        assert count == 3
        assert "Your runs have used your share of storage, which is 1 MB a day" in refusal
        assert sender.wait(sender.run(problem, RIGHT, own_input=b"1 2").id).judging.tests[0].output == "3\n"
        assert sender.wait(sender.submit(problem, LARGE).id).judging.verdict == VERDICT_ACCEPTED


def test_practice_never_uses_the_share_of_a_contest(with_small_shares, student, teacher, problem):
    published(teacher, f"{problem}-a", SUM_TESTS)
    teacher.create_contest(problem, CONTEST_RULE_ICPC, 60, problems=[f"{problem}-a"])
    teacher.add_participants(problem, [student.name])
    sender = with_small_shares(student.token)
    first = sender.submit(problem, LARGE, request_id="first")
    assert taken_until_refused(lambda: sender.submit(problem, LARGE))[0] == 11
    assert sender.submit(problem, LARGE, request_id="first").id == first.id
    assert sender.submit(f"{problem}.A", LARGE).label == "A"


def test_what_a_solution_prints_counts_too(sql, student, problem):
    student.wait(student.run(problem, python("print('x' * 60000)"), own_input=b"").id)
    query = """SELECT extract(epoch FROM full_at - now()) FROM rates, users
        WHERE name = $1 AND key = 'bytes of runs ' || id || ' '"""
    seconds_for_40_kb = 24 * 3600 * 40 * KB / (100 * MB)
    eventually(lambda: any(row[0] > seconds_for_40_kb for row in sql(query, student.name)))


def test_uploads_stop_at_their_share(with_small_shares, teacher, slug):
    sender = with_small_shares(teacher.token)
    sender.create_problem(slug)
    refused_zip = random.Random(1).randbytes(8 * MB)
    count, refusal = taken_until_refused(lambda: sender.check_archive(slug, refused_zip))
    assert (count, "Your uploads have used your share of storage, which is 100 MB" in refusal) == (13, True)


def test_a_low_disk_refuses_runs_and_uploads_and_a_full_one_submissions_too(stack, admin, student, problem):
    free_mb = shutil.disk_usage(stack.data).free // MB
    assert (admin.get_status().disk.folder, admin.get_status().disk.trouble) == (str(stack.data), "")
    with second_catalog(stack, DICAST_DISK_RESERVE_MB=str(2 * free_mb)) as client_of:
        for refused in (
            lambda: client_of(student.token).run(problem, RIGHT, own_input=b"1 2"),
            lambda: client_of().check_archive(problem, zip_of({"1.in": "1", "1.out": "1"})),
            lambda: client_of().add_test(problem, b"1", b"1", **at(admin, problem)),
        ):
            with pytest.raises(TooMuch, match="disk is nearly full"):
                refused()
        sender = client_of(student.token)
        assert sender.wait(sender.submit(problem, RIGHT).id).judging.verdict == VERDICT_ACCEPTED
        shown = stack.run("status", DICAST_GRPC=client_of.process.address).stdout
        assert "The disk is nearly full. Runs and uploads are refused. Free at least" in shown
    with second_catalog(stack, DICAST_DISK_RESERVE_MB=str(8 * free_mb)) as client_of:
        with pytest.raises(TooMuch, match="disk is full"):
            client_of(student.token).submit(problem, RIGHT)
        assert "Submissions, runs and uploads are refused" in client_of().get_status().disk.trouble


def test_every_method_that_takes_a_file_counts_it_or_stores_none():
    def takes_a_file(method):
        return any(field.message_type and field.message_type.name == "File" for field in method.input_type.fields)

    uncounted = {name for name, method in METHODS.items() if takes_a_file(method)} - set(STORING_METHODS)
    store_none = {"ImportRoster", "InspectRoster", "ImportParticipants", "SetRules"}
    assert uncounted == {"CreateSubmission", "CreateRun", *store_none}
    assert set(STORING_METHODS) <= METHODS.keys()
