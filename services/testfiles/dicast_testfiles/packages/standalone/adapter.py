"""Makes the programs beside it answer as a Kattis validator does, with their source unchanged."""

import re
import subprocess
import sys
from pathlib import Path
from typing import Any

SETTINGS: dict[str, Any] = {}
ACCEPTED = 42
REJECTED = 43
BROKEN = 1
POINTS = 7


def run(name: str, *arguments: object, **streams: Any) -> int:
    command = [sys.executable, str(Path(__file__).with_name(name)), *map(str, arguments)]
    return subprocess.call(command, restore_signals=False, **streams)


def accept(feedback: Path, score: float, worth: float) -> int:
    if SETTINGS["scored"]:
        (feedback / "score.txt").write_text(f"{min(score, worth)!r}\n")
    return ACCEPTED


def score_for(points: float, worth: float) -> float:
    return points / float(SETTINGS["full_marks"]) * worth if SETTINGS["full_marks"] else points


def kattis(given: str, answer: str, feedback: Path, worth: float, flags: list[str]) -> int:
    if (code := run(SETTINGS["entry"], given, answer, f"{feedback}/", *flags)) != ACCEPTED:
        return code
    multiplier = feedback / "score_multiplier.txt"
    points = feedback / "score.txt"
    score = worth
    if multiplier.exists():
        score = float(multiplier.read_text()) * worth
        multiplier.unlink()
    if points.exists():
        score = score_for(float(points.read_text()), worth)
    return accept(feedback, score, worth)


def testlib(given: str, answer: str, feedback: Path, worth: float, flags: list[str]) -> int:
    output = feedback / "output"
    messages = feedback / "judgemessage.txt"
    code = 0
    output.write_bytes(b"" if SETTINGS["interacts"] else sys.stdin.buffer.read())
    if SETTINGS["interacts"]:
        with messages.open("wb") as file:
            code = run(SETTINGS["entry"], given, output, answer, stderr=file)
    if code == 0 and SETTINGS["checks"]:
        with messages.open("wb") as file:
            code = run(SETTINGS["checker"], given, output, answer, *flags, stderr=file)
    output.unlink()
    if code == 0:
        return accept(feedback, worth, worth)
    if code == POINTS and (points := re.match(rb"\s*(?:points\s+)?([\d.eE+-]+)", messages.read_bytes())):
        return accept(feedback, score_for(float(points[1]), worth), worth) if float(points[1]) > 0 else REJECTED
    return REJECTED if code in (1, 2, 4, 8) else BROKEN


def main() -> int:
    if SETTINGS["validates"]:
        return REJECTED if run(SETTINGS["entry"], *sys.argv[1:]) else ACCEPTED
    given, answer, feedback, *flags = sys.argv[1:]
    worth = float(flags.pop(0)) if SETTINGS["scored"] else 0  # with scores, the first flag is what the test is worth
    return (testlib if SETTINGS["testlib"] else kattis)(given, answer, Path(feedback), worth, flags)


if __name__ == "__main__":
    sys.exit(main())
