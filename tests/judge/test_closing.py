"""Interactive problems where one side closes a stream and goes on running."""

import pytest

from dicast.internal.v1.job_pb2 import TASK_RECORD
from dicast.v1.program_pb2 import PROTOCOL_KATTIS
from tests.judge.test_checkers import interactor, verdict

# A program is a list of these steps. MUCH is more than the pipes hold.
STEPS = {
    "say": ("os.write(1, b'7')", 'write(1, "7", 1);'),
    "say much": ("sys.stdout.buffer.write(bytes(300000)); sys.stdout.flush()", "write(1, much, sizeof much);"),
    "hear": ("os.read(0, 1) == b'7' or os._exit(43)", "if (read(0, much, 1) != 1 || *much != '7') return 43;"),
    "hear all": ("sys.stdin.buffer.read()", "while (read(0, much, sizeof much) > 0);"),
    "close output": ("sys.stdout.close(); os.close(1)", "fclose(stdout);"),
    "close input": ("os.close(0)", "fclose(stdin);"),
    "move input": ("os.dup2(0, 9); os.close(0)", "dup2(0, 9); close(0);"),
    "restore input": ("os.dup2(9, 0)", "dup2(9, 0);"),
    "move output": ("os.dup2(1, 8); os.close(1)", "dup2(1, 8); close(1);"),
    "restore output": ("os.dup2(8, 1)", "dup2(8, 1);"),
    "pause": ("time.sleep(0.2)", "usleep(200000);"),
    "crash": ("os.abort()", "abort();"),
    "accept": ("os._exit(42)", "return 42;"),
    "reject": ("os._exit(43)", "return 43;"),
}
# The interactor, the solution, and the verdict.
CASES = [
    ("say much, close output, hear, accept", "hear all, say", "ACCEPTED"),
    ("say, close output, hear, accept", "hear all, crash", "RUNTIME_ERROR"),
    ("hear all, say, accept", "say much, close output, hear", "ACCEPTED"),
    ("hear all, reject", "say, close output, hear", "WRONG_ANSWER"),
    ("say, close output, hear all, accept", "say, close output, hear all", "ACCEPTED"),
    ("hear, accept", "close output, crash", "RUNTIME_ERROR"),
    ("close output, crash", "hear", "JUDGE_ERROR"),
    ("say much, hear all, accept", "close input, say much", "ACCEPTED"),
    ("close input, say much, accept", "say much, hear all", "ACCEPTED"),
    ("say, hear, accept", "move input, move output, pause, restore input, restore output, hear, say", "ACCEPTED"),
]


def program(language, steps):
    if language == "python":
        return "import os, sys, time\n" + "\n".join(STEPS[step][0] for step in steps.split(", "))
    headers = "".join(f"#include <{name}.h>\n" for name in ("stdio", "stdlib", "unistd"))
    body = " ".join(STEPS[step][1] for step in steps.split(", "))
    return f"{headers}char much[300000];\nint main(void) {{ {body} }}"


@pytest.mark.parametrize("language", ["c", "python"])
@pytest.mark.parametrize(("theirs", "ours", "expected"), CASES)
def test_closing_a_stream(judge, language, theirs, ours, expected):
    for task in ({}, {"task": TASK_RECORD}):
        programs = [interactor(PROTOCOL_KATTIS, program(language, theirs), language)]
        judging = judge(language, program(language, ours), programs=programs, **task)
        assert verdict(judging) == expected, (task, judging)
