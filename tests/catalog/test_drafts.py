"""When a draft comes and goes, and what publishing it warns of."""

import pytest

from dicast.errors import NotReady
from dicast.v1.files_pb2 import File
from dicast.v1.program_pb2 import PROGRAM_ROLE_SOLUTION, Program
from dicast.v1.test_pb2 import TestChanges
from dicast.v1.verification_pb2 import VERIFICATION_STATE_OUTDATED, VERIFICATION_STATE_PASSED
from dicast_rules.images import images_shown_by
from tests.running import RIGHT, at

IMAGES = [File(filename=name, content=b"GIF89a") for name in ("a.gif", "b.gif")]


def test_what_changes_nothing_leaves_no_draft_revision_or_record(admin, problem):
    for image in IMAGES:
        admin.upload_image(problem, image, **at(admin, problem))
    before = admin.publish(problem, **at(admin, problem))
    actions = list(admin.list_actions(problem))
    seen = {"revision": before.revision}

    admin.update_test(problem, 1, test_input=b"1 2\r\n", changes=TestChanges(points=1), **seen)
    admin.update_tests(problem, [1, 2], TestChanges(inherit_time_limit=True), **seen)
    admin.move_test(problem, 1, 0, **seen)
    admin.update_draft(problem, title=before.title, samples=[], comparison="lines", **seen)
    admin.upload_image(problem, IMAGES[0], **seen)
    admin.restore_version(problem, 2, **seen)
    admin.update_problem(problem, public=before.public, owner=before.owner)
    admin.add_editor(problem, before.owner)

    assert (admin.get_problem(problem), list(admin.list_actions(problem))) == (before, actions)
    assert admin.delete_image(problem, "a.gif", **seen).draft
    again = admin.upload_image(problem, IMAGES[0], **at(admin, problem))
    assert (again.draft, again.number, again.revision) == (False, 2, before.revision + 2)
    assert not admin.get_problem(problem).has_draft


def test_a_published_version_stays_verified_whatever_becomes_of_a_draft(admin, problem):
    def state():
        return admin.get_verification(problem).state

    admin.put_program(problem, Program(role=PROGRAM_ROLE_SOLUTION), RIGHT, **at(admin, problem))
    admin.verify(problem)
    admin.publish(problem, **at(admin, problem))
    admin.update_draft(problem, statement="Only words.", **at(admin, problem))
    admin.publish(problem, **at(admin, problem))

    admin.update_test(problem, 1, output=b"wrong\n", **at(admin, problem))
    assert state() == VERIFICATION_STATE_OUTDATED
    assert admin.verify(problem).faults
    admin.discard_draft(problem, **at(admin, problem))
    assert state() == VERIFICATION_STATE_PASSED

    admin.update_test(problem, 1, output=b"wrong\n", **at(admin, problem))
    admin.publish(problem, unverified=True, **at(admin, problem))
    assert state() == VERIFICATION_STATE_OUTDATED


def test_a_missing_image_stops_publishing_unless_the_warning_is_ignored(admin, problem):
    admin.upload_image(problem, IMAGES[0], **at(admin, problem))
    admin.update_draft(problem, statement="![](a.gif) ![](b.gif)", **at(admin, problem))
    with pytest.raises(NotReady, match=r'1 image that the problem does not have: "b\.gif"') as refusal:
        admin.publish(problem, unverified=True, **at(admin, problem))
    assert refusal.value.field == "ignore_warnings"
    assert admin.publish(problem, ignore_warnings=True, **at(admin, problem)).published_version == 2


@pytest.mark.parametrize(
    ("statement", "names"),
    [
        ('![a[i]](a.png "A") ![]( <b c.png> ) ![](%C3%A9.png) ![](a.png)', ["a.png", "b c.png", "é.png"]),
        ("![x][Plot] ![plain] ![undefined]\n\n[plot]: a.png\n[plain]: b.png\n[link]: c.png", ["a.png", "b.png"]),
        ("`![](a.png)` \\![](b.png)\n```\n![](c.png)\n```\n![](d.png)", ["d.png"]),
        ("![](https://example.org/a.png) [link](b.png) n![0]", []),
    ],
)
def test_the_images_that_a_statement_shows(statement, names):
    assert images_shown_by(statement) == names
