"""The questions that a page asks before it does something that cannot be undone."""

import contextlib

from playwright.sync_api import expect


def answer(control, agree=True):
    """Clicks the control, answers the question that follows, and returns its words."""
    page = control.page
    page.once("dialog", lambda question: question.accept() if agree else question.dismiss())
    with page.expect_event("dialog") as asked:
        control.click()
    expect(page.locator("form[aria-busy=true]")).to_have_count(0)
    return asked.value.message


@contextlib.contextmanager
def agreeing(page):
    """Agrees to every question in the block, and gives a list that gets their words."""
    questions = []

    def agree(question):
        questions.append(question.message)
        question.accept()

    page.on("dialog", agree)
    yield questions
    page.remove_listener("dialog", agree)
