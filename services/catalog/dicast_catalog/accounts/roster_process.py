"""Reads a roster in a process of its own, with limits on its time and memory.

A small workbook can unpack to any size, and in a thread even a fair one would take the GIL from other requests. The
process gets the file on standard input, and answers in lines of JSON: the outcome, and then the students in batches.
"""

import asyncio
import io
import json
import os
import resource
import signal
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from google.protobuf import json_format

from dicast.errors import Invalid, TooMuch
from dicast.limits import MB
from dicast.v1.user_pb2 import RosterLayout
from dicast_catalog.accounts.roster import Choices, Roster, Student, read_layout, read_roster
from dicast_server.process_limits import limit_growth

CPU_SECONDS = 30
WALL_SECONDS = 120
MEMORY_BYTES = 90 * MB
"""On top of what the process has when it starts."""
STUDENTS_IN_A_LINE = 1000
TOO_LARGE = (
    "The roster takes too much time or memory to read. Copy the columns that dicast needs to a new file, or split it."
)
one_at_a_time = ThreadPoolExecutor(1, "rosters")


async def roster_in(content: bytes, choices: Choices) -> Roster:
    outcome, lines = await ask("roster", content, choices)
    roster = Roster()
    roster.notes = outcome["notes"]
    roster.has_usernames = outcome["has_usernames"]
    for line in lines:
        roster.extend(map(Student._make, json.loads(line)))
        await asyncio.sleep(0)
    return roster


async def layout_of(content: bytes, choices: Choices) -> RosterLayout:
    outcome, _ = await ask("layout", content, choices)
    return json_format.ParseDict(outcome["layout"], RosterLayout())


async def ask(question: str, content: bytes, choices: Choices) -> tuple[dict[str, Any], io.BytesIO]:
    """Returns the first line of the process's answer, and the others."""
    output = await asyncio.wrap_future(one_at_a_time.submit(run_process, question, content, choices))
    lines = io.BytesIO(output)
    outcome = json.loads(lines.readline())
    if "refusal" in outcome:
        raise Invalid(outcome["refusal"], outcome["field"])
    return outcome, lines


def run_process(question: str, content: bytes, choices: Choices) -> bytes:
    command = [sys.executable, "-P", "-m", __name__, question, json.dumps(choices._asdict())]
    without_secrets = {name: value for name, value in os.environ.items() if not name.startswith(("DICAST_", "PG"))}
    try:
        done = subprocess.run(command, input=content, capture_output=True, env=without_secrets, timeout=WALL_SECONDS)
    except subprocess.TimeoutExpired:
        raise TooMuch("The server was too busy to read the roster. Try again, or split it.", "roster") from None
    if done.returncode == -signal.SIGKILL or b"MemoryError" in done.stderr:
        raise Invalid(TOO_LARGE, "roster")
    if done.returncode:
        raise RuntimeError(f"The reader of rosters ended with {done.returncode}: {done.stderr[-2000:]!r}")
    return done.stdout


def limit_this_process() -> None:
    limit_growth(MEMORY_BYTES)
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def write_line(value: object) -> None:
    sys.stdout.buffer.write(json.dumps(value, ensure_ascii=False).encode(errors="replace") + b"\n")


def main(question: str, choices: Choices) -> None:
    warnings.simplefilter("ignore")
    limit_this_process()
    content = sys.stdin.buffer.read()
    try:
        if question == "layout":
            write_line({"layout": json_format.MessageToDict(read_layout(content, choices))})
            return
        roster = read_roster(content, choices)
    except Invalid as error:
        write_line({"refusal": str(error), "field": error.field})
        return
    write_line({"notes": roster.notes, "has_usernames": roster.has_usernames})
    for start in range(0, len(roster), STUDENTS_IN_A_LINE):
        write_line(roster[start : start + STUDENTS_IN_A_LINE])


if __name__ == "__main__":
    main(sys.argv[1], Choices(**json.loads(sys.argv[2])))
