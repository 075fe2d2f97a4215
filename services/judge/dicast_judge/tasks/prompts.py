"""Prompts: the text that `input("Enter a number: ")` prints, which a problem can leave out of the output."""

import re

from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_WRONG_ANSWER, TestResult
from dicast_judge.running.slot import Built, Slot
from dicast_judge.tasks.contract import PreparedTask, WrappingTask

CALL_WITH_PROMPT = re.compile(rb"\binput\s*+\(\s*+[^)]")
ONLY_PROMPTS_DIFFER = (
    "The only difference is the prompts that input() printed. Call input() with nothing in its brackets."
)


def without_prompts(solution: Built) -> Built:
    """Returns the same program, whose prompts are not printed if its language can do that."""
    switch = solution.toolchain.entry.no_prompts_file
    return solution.with_files({**solution.files, switch: b""}) if switch else solution


def may_prompt(solution: Built) -> bool:
    entry = solution.toolchain.entry
    if not entry.no_prompts_file or entry.no_prompts_file in solution.files:
        return False
    sources = (content for name, content in solution.files.items() if name.endswith(".py"))
    return any(CALL_WITH_PROMPT.search(source) for source in sources)


class PromptingTask(WrappingTask):
    """Tries a wrong answer again without the prompts. That can change its message, and never its verdict."""

    def __init__(self, task: PreparedTask, quiet_task: PreparedTask) -> None:
        super().__init__(task)
        self._quiet_task = quiet_task

    def run_test(self, slot: Slot, number: int) -> TestResult:
        result = self._task.run_test(slot, number)
        if result.verdict != VERDICT_WRONG_ANSWER:
            return result
        if self._quiet_task.run_test(slot, number).verdict == VERDICT_ACCEPTED:
            result.message = ONLY_PROMPTS_DIFFER
        return result
