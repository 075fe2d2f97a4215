"""Two editors at one problem: the statement editor, its images, publishing and the settings."""

import pytest
from playwright.sync_api import expect

from dicast.v1.files_pb2 import File
from dicast.v1.problem_pb2 import FEEDBACK_FULL, FEEDBACK_VERDICTS
from dicast.v1.user_pb2 import ROLE_TEACHER
from dicast.v1.version_pb2 import Sample
from dicast_gateway.pages.samples import woven
from dicast_rules.line_ends import with_line_ends_of
from tests.pages.browsing import button, upload
from tests.pages.questions import agreeing, answer
from tests.running import SUM_TESTS, at, published


def gif(width):
    return b"GIF89a%c\0\1\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\1\0\1\0\0\2\2D\1\0;" % width


@pytest.fixture
def editor(visit, teacher, slug):
    """The statement editor of a problem whose samples a, b and c have the ids 4, 5 and 6. An image may go missing."""
    published(teacher, slug, SUM_TESTS, samples=[(each, each.upper()) for each in "abc"])
    teacher.update_draft(slug, statement="One.\n\nTwo.\n\nThree.", **at(teacher, slug))
    return visit(teacher, f"/library/problems/{slug}/statement", expecting=[404])


def sample(page, number):
    return page.locator("#samples > li").nth(number - 1)


def saved_samples(page, teacher, slug):
    button(page, "Save to the draft").click()
    expect(page.locator("#toast")).to_contain_text("Saved in the draft.")
    return [(each.input, each.output) for each in teacher.get_version(slug).samples]


def set_samples(teacher, slug, *samples, **more):
    listed = [Sample(test_id=test_id, input=text, output=output) for test_id, text, output in samples]
    teacher.update_draft(slug, samples=listed, **more, **at(teacher, slug))


def test_changes_to_different_parts_outlive_a_reload_and_merge_at_the_first_save(editor, teacher, slug):
    editor.get_by_label("Statement").fill("Mine.\n\nTwo.\n\nThree.")
    sample(editor, 1).get_by_label("Expected output").fill("my A")
    button(sample(editor, 2), "Remove").click()
    button(editor, "Add sample").click()
    sample(editor, 4).get_by_label("Input").fill("mine")
    button(sample(editor, 4), "Move up").click()
    with agreeing(editor):
        editor.reload()
    expect(editor.locator("#samples h3")).to_have_text(["Sample 1", "Removed sample", "Sample 2", "Sample 3"])
    expect(editor.locator("#preview")).to_contain_text("Mine.")
    theirs = [(6, "c", "their C"), (4, "their a", "A"), (5, "b", "B"), (0, "theirs", "")]
    set_samples(teacher, slug, *theirs, statement="One.\n\nTwo.\n\nTheirs.", title="Theirs")

    samples = saved_samples(editor, teacher, slug)

    assert samples == [("mine", ""), ("c", "their C"), ("their a", "my A"), ("theirs", "")]
    expect(editor.locator("#toast")).to_contain_text("A colleague's changes were kept.")
    draft = teacher.get_version(slug)
    assert (draft.title, draft.statement) == ("Theirs", "Mine.\n\nTwo.\n\nTheirs.")


def test_where_both_changed_a_sample_the_second_sees_both_and_chooses(editor, teacher, slug):
    sample(editor, 1).get_by_label("Input").fill("my a")
    sample(editor, 2).get_by_label("Input").fill("my b")
    button(sample(editor, 3), "Remove").click()
    set_samples(teacher, slug, (4, "their a", "A"), (6, "their c", "C"))
    with agreeing(editor):
        editor.reload()
    expect(editor.locator("#samples h3")).to_have_count(3)

    button(editor, "Save to the draft").click()

    both, removed_here, removed_there = (sample(editor, number).locator(".clash") for number in (1, 2, 3))
    expect(both.locator("pre")).to_have_text(["my a", "their a"])
    expect(removed_here.locator("pre")).to_contain_text(["Removed", "their c"])
    expect(removed_there.locator("pre")).to_contain_text(["my b", "Removed"])
    button(both, "Keep mine").click()
    button(removed_here, "Take theirs").click()
    button(removed_there, "Keep mine").click()
    assert saved_samples(editor, teacher, slug) == [("my a", "A"), ("their c", "C"), ("my b", "B")]


def test_two_new_orders_clash_and_cancel_discards(editor, teacher, slug):
    button(sample(editor, 1), "Move down").click()
    set_samples(teacher, slug, (6, "c", "C"), (4, "a", "A"), (5, "b", "B"))
    button(editor, "Save to the draft").click()
    expect(editor.locator(".clash pre").last).to_have_text("Sample 3\nSample 2\nSample 1")
    button(editor, "Take theirs").click()
    expect(sample(editor, 1).get_by_label("Input")).to_have_value("c")

    editor.get_by_label("Title").fill("Discarded")
    editor.get_by_role("link", name="Cancel").click()
    editor.get_by_role("link", name="Edit the statement").click()
    expect(editor.locator("#preview")).to_contain_text("One.")
    expect(editor.get_by_label("Title")).to_have_value(slug)
    button(editor, "Save to the draft").click()
    expect(editor.locator("#toast")).to_have_text("Nothing changed: it was like that already.")


def test_an_image_is_replaced_or_missed_only_after_a_question(editor, teacher, slug):
    teacher.upload_image(slug, File(filename="a.gif", content=gif(1)), **at(teacher, slug))
    editor.set_input_files("input[name=image]", upload("b.gif", gif(3)))
    expect(editor.get_by_label("Statement")).to_have_value("One.\n\nTwo.\n\nThree.\n\n![](b.gif)")
    editor.get_by_label("Statement").fill("![](a.gif)")
    expect(editor.locator("#preview img")).to_have_js_property("naturalWidth", 1)
    with agreeing(editor) as questions:
        editor.set_input_files("input[name=image]", upload("a.gif", gif(2)))
        expect(editor.locator("#toast")).to_contain_text("Replaced")
        expect(editor.locator("#preview img")).to_have_js_property("naturalWidth", 2)
        button(editor, "Remove a.gif").click()
        expect(editor.locator("#toast")).to_contain_text("Removed a.gif")
        button(editor, "Save to the draft").click()
        expect(editor.locator("#toast")).to_contain_text("Saved in the draft")
        button(editor, "Publish…").click()
        expect(editor.locator("#publish")).to_contain_text("students see the first KB of each hidden test")
        button(editor, "Publish").click()
        expect(editor.locator("#toast")).to_contain_text("Published version 2")
    assert teacher.get_version(slug).statement == "![](a.gif)"
    expected = ["Replace the earlier image a.gif", "The statement uses it", 'does not have: "a.gif"']
    assert [words in question for words, question in zip(expected, questions, strict=True)] == [True] * 3


def test_settings_that_show_more_ask_first_and_an_admin_picks_editors(visit, account, admin, slug):
    colleague = account(ROLE_TEACHER)
    published(admin, slug, SUM_TESTS, feedback=FEEDBACK_VERDICTS)
    page = visit(admin, f"/library/problems/{slug}/settings")
    page.get_by_label("Full feedback").check()
    page.get_by_label("Everyone who is signed in").check()
    question = answer(button(page, "Save"), agree=False)
    page.get_by_label("Another editor").select_option(colleague.name)
    button(page, "Add editor").click()
    expect(page.locator("#toast")).to_contain_text(f"Added {colleague.name}")
    button(page, "Remove").click()
    expect(page.locator("#toast")).to_have_text(f"{colleague.name} is no longer an editor.")
    assert "can read version 1 at once. Students see the first KB of each hidden test" in question
    assert not admin.get_problem(slug).public
    answer(button(page, "Save"))
    problem = admin.get_problem(slug)
    assert (problem.public, problem.feedback) == (True, FEEDBACK_FULL)


@pytest.mark.parametrize(
    ("leading", "other", "merged"),
    [("abx", "aby", "abxy"), ("ba", "yab", "bya"), ("a", "xaby", "xaby"), ("", "ab", "ab")],
)
def test_two_orders_are_woven_together(leading, other, merged):
    assert "".join(woven(leading, other)) == merged


@pytest.mark.parametrize(
    ("original", "edited", "restored"),
    [
        (b"a\nb\n", b"a\nc\nb", b"a\nc\nb"),
        (b"a\r\nb", b"a\nb\nc\n", b"a\r\nb\r\nc\r\n"),
        (b"a\r\nb\nc\rd\r\n", b"a\nB\nc\nd\n", b"a\r\nB\nc\rd\r\n"),
        (b"a\r\nb\r\nc\nd\r", b"a\nc\nd\n", b"a\r\nc\nd\r"),
        (b"a\r\n", b"", b""),
    ],
)
def test_an_edited_text_gets_its_line_ends_back(original, edited, restored):
    assert with_line_ends_of(original, edited) == restored
