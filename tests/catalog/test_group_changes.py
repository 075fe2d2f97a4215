import pytest

from dicast.errors import AlreadyExists, Invalid, NotFound
from dicast.v1.program_pb2 import Group
from dicast.v1.test_pb2 import TestChanges
from tests.running import at


def test_a_group_is_renamed_moved_and_removed_with_all_that_refers_to_it(stack, admin, http, problem):
    for group in (Group(name="a/b", points=30), Group(name="large", points=70, requires=["a/b"]), Group(name="extra")):
        admin.create_group(problem, group, **at(admin, problem))
    admin.update_tests(problem, [1, 2], TestChanges(group="a/b"), **at(admin, problem))
    with pytest.raises(AlreadyExists, match="already a group"):
        admin.create_group(problem, Group(name="large", points=1), **at(admin, problem))
    with pytest.raises(AlreadyExists, match="already a group"):
        admin.update_group(problem, "a/b", new_name="large", **at(admin, problem))
    with pytest.raises(Invalid, match="come before it"):
        admin.move_group(problem, "large", -1, **at(admin, problem))
    with pytest.raises(Invalid, match="cannot become number 4"):
        admin.move_group(problem, "extra", 1, **at(admin, problem))

    asked = {"name": "a/b", **at(admin, problem)}
    assert http.patch(f"/v1/problems/{problem}/draft/groups", params=asked, json={"name": "small"}).status_code == 200
    assert "are now extra, small, large." in stack.run("groups", "move", problem, "extra", "1").stdout
    draft = admin.get_version(problem)
    assert draft.groups[1:] == [Group(name="small", points=30), Group(name="large", points=70, requires=["small"])]
    assert [test.id for test in draft.tests if test.group == "small"] == [1, 2]
    with pytest.raises(NotFound):
        admin.delete_group(problem, "a/b", **at(admin, problem))
    with pytest.raises(Invalid, match='"large" requires "small"'):
        admin.delete_group(problem, "small", **at(admin, problem))

    admin.update_group(problem, "large", requires=[], **at(admin, problem))
    draft = admin.delete_group(problem, "small", **at(admin, problem))
    assert [group.name for group in draft.groups] == ["extra", "large"]
    assert not any(test.group for test in draft.tests)
