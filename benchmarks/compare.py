"""Comparing outputs of 8 MB."""

import random
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import in_turn, report, report_ratio, seconds
from dicast.limits import MB
from dicast_judge.checking.compare import first_difference


def repeated(unit: bytes, size: int) -> bytes:
    return unit * (size // len(unit))


def numbers(size: int, per_line: int) -> bytes:
    words = [b"%d" % random.randrange(10**9) for _ in range(size // 10)]
    return b"".join(b" ".join(words[start : start + per_line]) + b"\n" for start in range(0, len(words), per_line))


def passing_pairs() -> Iterator[tuple[str, bytes, bytes]]:
    shapes = {
        "a number a line": numbers(8 * MB, 1),
        "long lines": numbers(8 * MB, 1000),
        "a digit a line": repeated(b"1\n", 8 * MB),
    }
    for shape, text in shapes.items():
        yield f"{shape}, equal", text, bytes(bytearray(text))
        for name, end in {"CRLF": b"\r\n", "trailing space": b" \n", "tab, space and CRLF": b"\t \r\n"}.items():
            yield f"{shape}, {name}", text, text.replace(b"\n", end)


def hard_outputs(size: int) -> dict[str, bytes]:
    return {
        "one line of spaces": b" " * size,
        "spaces, then a letter": b" " * size + b"a",
        "blank lines": repeated(b" \t\n", size),
        "lone CRs": b"\r" * size,
        "runs of spaces": repeated(b"a" + b" " * 999 + b"\n", size),
        "letters among blank lines": repeated(b"a  \n\n\n", size),
    }


def measure(scratch: Path) -> None:
    for name, expected, output in passing_pairs():
        against_diff(scratch, name, expected, output)
    small, large = hard_outputs(8 * MB), hard_outputs(80 * MB)
    growth = {name: typical_time(large[name]) / typical_time(small[name]) for name in small}
    worst = max(growth, key=lambda name: growth[name])
    times = ", ".join(f"{name} {typical_time(text) * 1000:.0f} ms" for name, text in small.items())
    report(f"ten times the output / 8 MB, at worst ({worst})", growth[worst], "times", None, times)


def against_diff(scratch: Path, name: str, expected: bytes, output: bytes) -> None:
    """Both sides read the two files."""
    paths = [scratch / "expected", scratch / "output"]
    for path, content in zip(paths, (expected, output), strict=True):
        path.write_bytes(content)

    def ours() -> None:
        assert first_difference(*(path.read_bytes() for path in paths)) is None

    times = in_turn(
        lambda: seconds(ours), lambda: seconds(lambda: subprocess.run(["diff", "-qZB", *paths], check=True)), rounds=5
    )
    report_ratio(f"comparing: {name} / diff -qZB", times, 1)


def typical_time(output: bytes) -> float:
    return sorted(seconds(lambda: first_difference(b"b\n", output)) for _ in range(3))[1]
