"""Compares outputs word by word, with the flags of the Kattis format's default validator."""

import re
import sys
from pathlib import Path

NUMBER = re.compile(rb"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?")


def agree(answer: bytes, output: bytes, flags: list[str]) -> bool:
    absolute = relative = -1.0
    for index, flag in enumerate(flags):
        if flag in ("float_tolerance", "float_absolute_tolerance"):
            absolute = float(flags[index + 1])
        if flag in ("float_tolerance", "float_relative_tolerance"):
            relative = float(flags[index + 1])

    def near(wanted: bytes, got: bytes) -> bool:
        if max(absolute, relative) < 0 or not (NUMBER.fullmatch(wanted) and NUMBER.fullmatch(got)):
            return False
        error = abs(float(got) - float(wanted))
        return error <= absolute or (relative >= 0 and error <= relative * abs(float(wanted)))

    if "case_sensitive" not in flags:
        answer = answer.lower()
        output = output.lower()
    if "space_change_sensitive" in flags and re.split(rb"\S+", answer) != re.split(rb"\S+", output):
        return False
    words = answer.split()
    given = output.split()
    return len(words) == len(given) and all(word == given[at] or near(word, given[at]) for at, word in enumerate(words))


if __name__ == "__main__":
    sys.exit(42 if agree(Path(sys.argv[2]).read_bytes(), sys.stdin.buffer.read(), sys.argv[4:]) else 43)
