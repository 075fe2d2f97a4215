"""Which of the tests in an import are tests that the problem has already."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence

from dicast.v1.test_pb2 import Test

Matches = dict[int, int]
"""Maps a position among the new tests to a position among the old."""
IDENTITIES: list[Callable[[int, Test], Hashable]] = [
    lambda position, test: (test.sample, test.input.hash, test.output.hash, position),
    lambda _, test: (test.sample, test.input.hash, test.output.hash),
    lambda _, test: (test.sample, test.input.hash),
]
"""What makes two tests the same one, the surest first."""


def predecessors(old: Sequence[Test], new: Sequence[Test]) -> list[Test | None]:
    """Returns, for each new test, the old test that it is or that it is a correction of."""
    matches: Matches = {}
    for identity in IDENTITIES:
        taken = set(matches.values())
        free = defaultdict[Hashable, deque[int]](deque)
        for position, test in enumerate(old):
            if position not in taken:
                free[identity(position, test)].append(position)
        for position, test in enumerate(new):
            if position not in matches and (candidates := free.get(identity(position, test))):
                matches[position] = candidates.popleft()
    if matches:
        matches |= matches_by_place(old, new, matches)
    return [old[matches[position]] if position in matches else None for position in range(len(new))]


def matches_by_place(old: Sequence[Test], new: Sequence[Test], matches: Matches) -> Matches:
    """Tests whose inputs changed are known by their neighbours, if as many stand between those as before."""
    found: Matches = {}
    taken = set(matches.values())
    new_start = 0
    old_start = 0
    for new_end, old_end in [*sorted(matches.items()), (len(new), len(old))]:
        new_gap = range(new_start, new_end)
        old_gap = range(old_start, old_end)
        if len(new_gap) == len(old_gap) and taken.isdisjoint(old_gap):
            taken.update(old_gap)
            pairs = zip(new_gap, old_gap, strict=True)
            found |= {here: there for here, there in pairs if new[here].sample == old[there].sample}
        new_start = new_end + 1
        old_start = old_end + 1
    return found
