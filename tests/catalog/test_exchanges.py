"""What students and editors read of an interactive problem's samples."""

import io

import pytest

from dicast.errors import Forbidden, Invalid
from dicast.internal.v1.job_pb2 import Manifest
from dicast.v1.program_pb2 import PROGRAM_ROLE_INTERACTOR, PROGRAM_ROLE_SOLUTION, Program
from dicast.v1.version_pb2 import Sample
from dicast_catalog.rejudging.reuse import sources_of
from tests.catalog.test_grading import publish, put
from tests.running import at, eventually, published, python

INTERACTOR = """number = open(sys.argv[1]).read().split()[1]
print(number, flush=True)
sys.exit(42 if input() == str(2 * int(number)) else 43)"""
DOUBLES = "print(2 * int(input()))"


def interactive(editor, slug):
    """Publishes a problem whose first sample has a written exchange, and whose second gets a recorded one."""
    published(editor, slug, [("secret 777\n", "")], public=True)
    samples = [Sample(input="secret 1\n", exchange="<one\r\n\r\n>two"), Sample(input="secret 4\n", output="secret\n")]
    editor.update_draft(slug, samples=samples, **at(editor, slug))
    put(editor, slug, PROGRAM_ROLE_INTERACTOR, INTERACTOR)
    put(editor, slug, PROGRAM_ROLE_SOLUTION, "print(0)", "wrong", "wrong-answer")
    put(editor, slug, PROGRAM_ROLE_SOLUTION, DOUBLES, "right", "accepted")
    publish(editor, slug, unverified=True)


def test_a_student_reads_the_exchanges_of_samples_and_never_the_interactors_files(stack, admin, student, slug):
    interactive(admin, slug)
    version = student.get_version(slug)
    shown = [(sample.exchange, sample.recorded_exchange) for sample in version.samples]
    assert shown == [("<one\n>two\n", ""), ("", "<4\n>8\n")]
    sample = version.tests[1].id
    preview = student.preview_test(slug, sample)
    assert (preview.exchange, admin.preview_test(slug, sample).input.text) == ("<4\n>8\n", "secret 4\n")
    with pytest.raises(Forbidden, match="interactor's files"):
        student.show_test_file(slug, sample, "input")
    with pytest.raises(Forbidden, match="interactor's files"):
        student.download_test_file(slug, sample, "output", io.BytesIO())

    sent = student.wait(student.submit(slug, python("print(input())")).id)
    assert [test.exchange for test in sent.judging.tests] == ["<1\n>1\n", "<4\n>4\n", ""]
    everything = str([version, preview, sent, *(student.get_test_result(sent.id, number) for number in (1, 2, 3))])
    assert "secret" not in everything
    assert "777" not in everything
    assert "<4\n  >4" in stack.run("submissions", "show", sent.id).stdout
    statement = stack.run("problem", "show", slug).stdout
    assert ("<4\n  >8" in statement, "secret" in statement) == (True, False)


def test_a_recorded_exchange_follows_the_draft_and_is_no_change_of_its_own(admin, slug):
    interactive(admin, slug)
    before = admin.get_version(slug)
    assert admin.update_draft(slug, samples=before.samples, **at(admin, slug)) == before
    admin.export_package(slug, package := io.BytesIO())
    admin.import_package(admin.check_package(io.BytesIO(package.getvalue())), slug, **at(admin, slug))
    assert admin.get_version(slug) == before
    with pytest.raises(Invalid, match="Line 3 of the exchange of sample 1"):
        admin.update_draft(slug, samples=[Sample(exchange="<1\n\n2\n")], **at(admin, slug))

    samples = admin.get_version(slug).samples
    samples[0].exchange = ">new\n"
    samples[1].input = "secret 5\n"
    assert admin.update_draft(slug, samples=samples, **at(admin, slug)).samples[1].recorded_exchange == ""
    assert [list(change.fields) for change in admin.compare_versions(slug).tests] == [["exchange"], ["input"]]
    admin.start_verification(slug)
    assert eventually(lambda: admin.get_version(slug).samples[1].recorded_exchange) == "<5\n>10\n"
    assert admin.get_version(slug, "published").samples == before.samples


def test_a_rejudge_never_gives_a_hidden_test_the_result_of_an_equal_sample():
    interactor = Program(role=PROGRAM_ROLE_INTERACTOR)
    old = Manifest(programs=[interactor], tests=[{"sample": True}])
    new = Manifest(programs=[interactor], tests=[{"sample": True}, {"sample": False}])
    assert sources_of(old, new) == [1, 0]
