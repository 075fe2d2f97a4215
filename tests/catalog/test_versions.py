import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dicast.errors import Invalid, NotFound, NotReady
from dicast.limits import KB
from dicast.v1.files_pb2 import File
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_WRONG_ANSWER
from dicast.v1.test_pb2 import Test, TestChanges
from dicast.v1.version_pb2 import Sample, Version
from dicast_catalog.problems.comparing import compare
from tests.running import RIGHT, at, published, python, stored


def test_the_first_change_makes_the_draft_and_leaves_the_published_version(admin, student, problem):
    draft = admin.update_draft(
        problem, **at(admin, problem), title=" New ", statement="\ufeffa\r\n$b$", time_limit_ms=2000
    )
    assert (draft.number, draft.draft, draft.title, draft.statement) == (2, True, "New", "a\n$b$")
    assert (draft.memory_limit_mb, len(draft.tests)) == (256, 3)
    seen = student.get_problem(problem)
    assert (seen.title, seen.time_limit_ms, seen.has_draft, seen.revision) == (problem, 1000, False, 0)
    assert student.get_version(problem).statement == ""
    assert admin.update_draft(problem, revision=draft.revision, statement="").title == "New"


@pytest.mark.parametrize(
    ("field", "edge", "past"),
    [
        ("title", "é" * 200, "é" * 201),
        ("title", "a", " "),
        ("title", "a b", "a\nb"),
        ("statement", "é" * 128 * KB, "é" * 128 * KB + "a"),
        ("statement", "a", "a\0"),
        ("time_limit_ms", 20_000, 20_001),
        ("memory_limit_mb", 16, 15),
        ("samples", [Sample(input="a" * 64 * KB)], [Sample(output="a" * (64 * KB + 1))]),
        ("samples", [Sample(input="a" * 64 * KB)] * 16, [Sample(input="a" * 64 * KB)] * 16 + [Sample(input="a")]),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_value_is_allowed_at_its_limit_and_not_past(admin, problem, field, edge, past):
    with pytest.raises(Invalid) as refusal:
        admin.update_draft(problem, **at(admin, problem), **{field: past})
    assert (refusal.value.field, admin.get_problem(problem).has_draft) == (field, False)
    assert admin.update_draft(problem, **at(admin, problem), **{field: edge}).draft


def test_samples_come_first_are_worth_nothing_and_keep_their_ids_when_reordered(admin, problem):
    samples = [Sample(input="1 1\r\n", output="2\n"), Sample(input="2 2\r", output="4\n")]
    draft = admin.update_draft(problem, **at(admin, problem), samples=samples)
    assert [(test.name, test.id, test.points) for test in draft.tests] == [
        *[("Sample 1", 4, 0), ("Sample 2", 5, 0)],
        *[("Test 3", 1, 1), ("Test 4", 2, 1), ("Test 5", 3, 1)],
    ]
    assert [stored(admin, problem, test, "input") for test in (4, 5)] == [b"1 1\n", b"2 2\n"]
    admin.update_tests(problem, [4], TestChanges(points=9, time_limit_ms=500), revision=draft.revision)
    draft.samples[0].input = "0 2\n"
    draft = admin.update_draft(problem, **at(admin, problem), samples=[Sample(), draft.samples[0]])
    assert [(test.id, test.points, test.time_limit_ms) for test in draft.tests[:3]] == [
        (6, 0, 0),
        (4, 9, 500),
        (1, 1, 0),
    ]
    assert stored(admin, problem, 4, "input") == b"0 2\n"
    for ids in ([1], [5], [4, 4]):
        with pytest.raises(Invalid, match="no longer in the draft"):
            admin.update_draft(problem, revision=draft.revision, samples=[Sample(test_id=each) for each in ids])
    assert len(admin.update_draft(problem, revision=draft.revision, samples=[]).tests) == 3


def test_failing_only_a_sample_keeps_the_full_score(admin, slug):
    published(admin, slug, [("1 2\n", "3\n")], samples=[("2 2\n", "4\n")])
    judging = admin.wait(admin.submit(slug, python("print(3)")).id).judging
    assert (judging.verdict, judging.score, judging.max_score) == (VERDICT_WRONG_ANSWER, 1, 1)


def test_a_test_follows_the_problems_limits_unless_it_has_its_own(admin, problem):
    admin.update_tests(problem, [2], TestChanges(time_limit_ms=3000), **at(admin, problem))
    admin.update_draft(problem, **at(admin, problem), time_limit_ms=100, memory_limit_mb=32)
    admin.publish(problem, **at(admin, problem))
    slow = python("import time\nwhile time.process_time() < 0.3: pass\n" + RIGHT.content.decode())
    tests = admin.wait(admin.submit(problem, slow).id).judging.tests
    assert [(test.time_limit_ms, test.memory_limit_mb) for test in tests] == [(100, 32), (3000, 32), (100, 32)]
    assert [test.verdict == VERDICT_ACCEPTED for test in tests] == [False, True, False]


def test_discarding_goes_back_and_never_reuses_a_revision_or_an_id(admin, problem, slug):
    added = admin.add_test(problem, b"", b"", **at(admin, problem))
    back = admin.discard_draft(problem, revision=added.revision)
    assert (back.number, back.draft, len(back.tests), back.revision) == (1, False, 3, added.revision + 1)
    with pytest.raises(NotReady, match="no draft to discard"):
        admin.discard_draft(problem, revision=back.revision)
    assert admin.add_test(problem, b"", b"", revision=back.revision).tests[-1].id == added.tests[-1].id + 1
    with pytest.raises(NotReady, match="never published"):
        admin.discard_draft(f"{slug}-new", revision=admin.create_problem(f"{slug}-new").revision)


def test_an_old_version_can_start_a_draft_but_never_overwrites_one(admin, problem):
    admin.delete_tests(problem, [1, 2], **at(admin, problem))
    with pytest.raises(NotReady, match="Publish or discard them first"):
        admin.restore_version(problem, 1, **at(admin, problem))
    admin.publish(problem, **at(admin, problem))
    with pytest.raises(NotFound, match="no version 9"):
        admin.restore_version(problem, 9, **at(admin, problem))
    admin.restore_version(problem, 1, **at(admin, problem))
    listed = admin.list_versions(problem)
    assert [(each.number, each.draft, each.test_count, each.HasField("publish_time")) for each in listed] == [
        (3, True, 3, False),
        (2, False, 1, True),
        (1, False, 3, True),
    ]
    same = admin.compare_versions(problem, 1, "draft")
    assert (same.fields, same.tests) == ([], [])


def test_a_comparison_names_what_changed_and_not_what_shifted(admin, slug):
    published(admin, slug, [(f"{number}\n", "") for number in range(6)])
    admin.delete_tests(slug, [1], **at(admin, slug))
    admin.move_test(slug, 6, -4, **at(admin, slug))
    admin.update_test(slug, 3, output=b"x", changes=TestChanges(points=2), **at(admin, slug))
    admin.add_test(slug, b"", b"", **at(admin, slug))
    admin.update_draft(slug, statement="new", memory_limit_mb=64, **at(admin, slug))
    comparison = admin.compare_versions(slug)
    assert (comparison.fields, comparison.after.statement) == (["statement", "memory_limit_mb"], "new")
    assert [(change.before.id, change.after.id, change.fields) for change in comparison.tests] == [
        (1, 0, []),
        (6, 6, ["position"]),
        (3, 3, ["output", "points"]),
        (0, 7, []),
    ]
    assert len(admin.compare_versions(slug, after=1).tests) == 6


@settings(max_examples=100)
@given(count=st.integers(1, 29), data=st.data())
def test_the_tests_not_reported_as_moved_keep_their_order_and_few_are_reported(count, data):
    def version(ids):
        return Version(tests=[Test(id=each, number=number) for number, each in enumerate(ids, 1)])

    positions = st.integers(0, count - 1)
    moves = data.draw(st.lists(st.tuples(positions, positions), max_size=3))
    before = list(range(1, count + 1))
    after = list(before)
    for source, target in moves:
        after.insert(target, after.pop(source))
    moved = {change.after.id for change in compare(version(before), version(after)).tests}
    assert [each for each in after if each not in moved] == [each for each in before if each not in moved]
    assert len(moved) <= len(moves)


def test_images_are_versioned_and_a_version_may_have_50(admin, student, problem):
    def add(name, content=b"GIF89a"):
        return admin.upload_image(problem, File(filename=name, content=content), **at(admin, problem))

    for number in range(50):
        add(f"{number}.gif")
    with pytest.raises(Invalid, match="51 images, and the limit is 50"):
        add("one more.gif")
    admin.publish(problem, **at(admin, problem))
    assert len(add("7.gif", b"GIF89a, new").images) == 50
    assert len(admin.delete_image(problem, "8.gif", **at(admin, problem)).images) == 49
    student.download_image(problem, "7.gif", seen := io.BytesIO())
    assert (seen.getvalue(), admin.compare_versions(problem).fields) == (b"GIF89a", ["images"])
