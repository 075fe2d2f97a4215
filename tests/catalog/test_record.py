"""Every change to a problem is in the record."""

import io

import pytest
from google.protobuf.descriptor import FieldDescriptor

from dicast.v1 import test_pb2
from dicast.v1.files_pb2 import File
from dicast.v1.program_pb2 import PROGRAM_ROLE_SOLUTION, Group, Program, TokenRule
from dicast.v1.version_pb2 import Sample, Version
from dicast_catalog.problems.comparing import compare, parts_changed
from dicast_rules.wording.words import changes_in_words
from tests.running import RIGHT, at, zip_of
from tests.testfiles.packages.making import LEGACY, PNG

MADE_BY_DICAST = {"number", "draft", "publish_time", "test_count", "revision", "interactive"}


def fields_of(message, but):
    return [pytest.param(field, id=field.name) for field in message.DESCRIPTOR.fields if field.name not in but]


def set_least(message, field):
    """Makes the smallest change that a field can have: a message is only made present."""
    value = getattr(message, field.name)
    if field.is_repeated:
        value.add() if field.message_type else value.append("x")
    elif field.message_type:
        value.SetInParent()
    else:
        setattr(message, field.name, "x" if field.type == FieldDescriptor.TYPE_STRING else 1)


@pytest.mark.parametrize("field", fields_of(Version, but=MADE_BY_DICAST))
def test_a_change_to_any_field_of_a_version_is_recorded_and_compared(field):
    after = Version()
    set_least(after, field)
    assert len(parts_changed(Version(), after)) == 1
    if field.name not in ("tests", "samples", "programs"):
        assert len(changes_in_words(compare(Version(), after))) == 1


@pytest.mark.parametrize("field", fields_of(test_pb2.Test, but={"id", "number", "name", "sample"}))
def test_a_change_to_any_field_of_a_test_is_recorded_and_compared(field):
    before = Version(tests=[{"id": 1, "number": 1}])
    after = Version(tests=before.tests)
    set_least(after.tests[0], field)
    assert len(parts_changed(before, after)) == 1
    assert len(changes_in_words(compare(before, after))) == 1


def test_each_kind_of_change_is_in_the_record(admin, teacher, problem):
    def recorded(change, *arguments, **options):
        count = len(list(admin.list_actions(problem)))
        change(problem, *arguments, **options)
        return " ".join(each.text for each in list(admin.list_actions(problem))[:-count])

    def drafted(change, *arguments, **options):
        return recorded(change, *arguments, **options, **at(admin, problem)).removeprefix("Changed the draft's ")

    first = admin.list_tests(problem).tests[0].id
    assert drafted(admin.update_draft, comparison=TokenRule()) == "comparison."
    assert drafted(admin.update_draft, comparison="lines") == "Discarded the draft, by undoing its changes."
    assert drafted(admin.update_draft, languages=["python"]) == "languages."
    assert drafted(admin.update_draft, groups=[Group(name="all")]) == "groups."
    assert drafted(admin.move_test, first, 1) == "tests."
    assert drafted(admin.update_draft, samples=[Sample(input="1")]) == "tests, samples."
    assert drafted(admin.put_program, Program(role=PROGRAM_ROLE_SOLUTION), RIGHT) == "programs."
    assert drafted(admin.upload_image, File(filename="a.png", content=PNG)) == "images."
    assert drafted(admin.upload_attachment, File(filename="a.txt", content=b"a")) == "attachments."
    assert drafted(admin.discard_draft) == "Discarded the draft."
    admin.publish(problem, revision=admin.update_draft(problem, title="Next", **at(admin, problem)).revision)
    assert drafted(admin.restore_version, 1) == "title. Started the draft from version 1."
    report = admin.check_package(io.BytesIO(zip_of(LEGACY)))
    assert drafted(lambda slug, **revision: admin.import_package(report, slug, **revision)).endswith(
        ", by importing a package."
    )
    assert recorded(admin.update_problem, public=False) == "Set public to no."
    assert recorded(admin.add_editor, teacher.name) == f"Made {teacher.name} an editor."
    assert recorded(admin.remove_editor, teacher.name) == f"Removed the editor {teacher.name}."
