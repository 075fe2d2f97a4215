"""Tests as the command line names them: by their numbers in `dicast tests list`."""

import re
from collections.abc import Iterable, Sequence

from dicast.errors import Invalid, quoted
from dicast.v1.test_pb2 import Test


def select(tests: Sequence[Test], words: Iterable[str]) -> list[Test]:
    """Each word is a number, a range such as 3-7, `hidden` or `samples`."""
    chosen: dict[int, Test] = {}
    for word in (part.strip() for each in words for part in each.split(",")):
        if word in ("hidden", "samples"):
            found = [test for test in tests if test.sample == (word == "samples")]
        elif numbers := re.fullmatch("([0-9]{1,9})(?:-([0-9]{1,9}))?", word):
            first = int(numbers[1])
            last = int(numbers[2] or numbers[1])
            if last > len(tests):
                raise Invalid(f"There is no test {last}: the problem has {len(tests)}. See `dicast tests list`.")
            found = list(tests[first - 1 : last]) if first else []
        else:
            raise Invalid(f"Name tests by number (3), range (3-7), `hidden` or `samples`, not {quoted(word)}.")
        if not found:
            raise Invalid(f"No test matches {quoted(word)}: see `dicast tests list`.")
        chosen |= {test.id: test for test in found}
    return list(chosen.values())


def numbered(tests: Sequence[Test], number: int) -> Test:
    return select(tests, [str(number)])[0]
