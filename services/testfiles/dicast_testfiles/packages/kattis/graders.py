"""The legacy format's default grader, as groups.

It gives each folder a verdict and a score from those of its items, and a folder that is not accepted scores nothing.
So a folder is all or nothing unless its flags accept it in spite of a failure.
"""

import itertools
import math
from collections import Counter

from dicast.limits import MAX_GROUPS, MAX_POINTS
from dicast.v1.program_pb2 import GROUP_SCORING_MIN, GROUP_SCORING_SUM, Group, GroupScoring
from dicast.v1.test_pb2 import Test
from dicast_testfiles.packages.fields import number_in
from dicast_testfiles.packages.findings import Refused, unsupported
from dicast_testfiles.packages.kattis.data import Folder

Item = Test | Folder
USUAL_GRADING_ADVICE = "Use `min` in each group, and `accept_if_any_accepted` with `on_reject: continue` above them."


class Grading:
    def __init__(self, checker_scores: bool) -> None:
        self._checker_scores = checker_scores
        self._scales: set[tuple[float, float]] = set()
        """What the checker gives for a perfect answer, and what the test is then worth."""

    def groups(self, data: Folder) -> list[Group]:
        if "ignore_sample" in data.settings.words("grader_flags"):
            data = Folder(data.path, data.own, data.settings, data.items[-1:])
        groups = self._groups(data, 1)
        if [group.name for group in groups] != ["secret"] and len(groups) <= MAX_GROUPS:
            return groups
        sizes = Counter(test.group for test in data.tests)
        points = {group.name: points_of_each(group, sizes[group.name]) for group in groups}
        if None in points.values():
            return groups
        for test in data.tests:
            test.points = points[test.group] or 0
            test.group = ""
        return []

    def full_marks(self) -> float:
        if not self._checker_scores or all(math.isclose(mark, worth) for mark, worth in self._scales):
            return 0
        marks = {mark for mark, _ in self._scales}
        if len(marks) > 1:
            raise unsupported("data", "averages of validator scores that have different ranges")
        return marks.pop()

    def _groups(self, folder: Folder, scale: float) -> list[Group]:
        if len(folder.items) == 1 and folder.folders:
            return self._groups(folder.folders[0], scale)
        if self._is_whole(folder):
            best = self._best_score(folder)
            stop = all(map(stops, folder.walk()))
            if best:
                self._scales.add((best, best * scale))
            return [grouped(folder.tests, folder.group_name, best * scale, GROUP_SCORING_MIN, stop)]
        if mode(folder) in ("min", "max") or (mode(folder) == "avg" and stops(folder)):
            raise inexpressible(folder)
        if mode(folder) == "avg":
            scale /= len(folder.items)
        if not is_lenient(folder):
            self._check_strict(folder)
        groups: list[Group] = []
        required_groups: list[str] = []
        for are_folders, run in itertools.groupby(folder.items, lambda item: isinstance(item, Folder)):
            items = list(run)
            for item in items if are_folders else items[:1]:
                new = self._groups(item, scale) if isinstance(item, Folder) else self._loose(folder, items, scale)
                for group in new:
                    group.requires.extend(required_groups)
                groups += new
                if len(required_groups) > MAX_GROUPS:
                    raise unsupported(folder.path, f"more than {MAX_GROUPS} groups")
                if (stops(folder) or not is_lenient(folder)) and not always_accepted(item):
                    if not fails_with_any_test(item) and item is not folder.items[-1]:
                        raise inexpressible(folder)
                    required_groups += [group.name for group in new]
        return groups

    def _loose(self, folder: Folder, items: list[Item], scale: float) -> list[Group]:
        """Returns the group for tests that lie in the folder itself."""
        tests = [item for item in items if isinstance(item, Test)]
        mark = self._test_maximum(folder)
        name = tests[0].label.removeprefix("secret/") if folder.folders else folder.group_name
        if mark:
            self._scales.add((mark, mark * scale))
        return [grouped(tests, name, round(mark * scale * len(tests), 9), GROUP_SCORING_SUM, stops(folder))]

    def _check_strict(self, folder: Folder) -> None:
        """Refuses a folder in which a failure takes away earlier points. Groups can take away only later ones."""
        earned = False
        for item in folder.items:
            if earned and not always_accepted(item):
                raise inexpressible(folder)
            earned = earned or (self._best_score(item) if isinstance(item, Folder) else self._test_maximum(folder)) > 0

    def _is_whole(self, folder: Folder) -> bool:
        """Returns whether the folder's score is its best score times the least share of any test."""
        if not self._best_score(folder):
            return fails_with_any_test(folder) or not folder.folders
        if not self._checker_scores and fails_with_any_test(folder):
            return True
        if mode(folder) != "min" and len(folder.items) > 1:
            return False
        if not all(map(self._is_whole, folder.folders)):
            return False
        return not self._checker_scores or len(set(self._best_scores(folder))) == 1

    def _best_score(self, folder: Folder) -> float:
        bests = self._best_scores(folder)
        total = round(math.fsum(bests), 9)
        return {"sum": total, "avg": total / len(bests), "min": min(bests), "max": max(bests)}[mode(folder)]

    def _best_scores(self, folder: Folder) -> list[float]:
        bests = [self._best_score(inner) for inner in folder.folders]
        loose_test_count = len(folder.items) - len(folder.folders)
        if loose_test_count:
            bests += [self._test_maximum(folder)] * loose_test_count
        return bests

    def _test_maximum(self, folder: Folder) -> float:
        """Returns the most that one test of the folder scores. Only the range bounds a validator's own scores."""
        settings = folder.settings
        if not self._checker_scores or ("accept_score" in folder.own and "range" not in folder.own):
            return settings.number("accept_score", 1)
        most = number_in((settings.words("range") or ["inf"])[-1])
        if not 0 <= most <= 1e9:
            raise unsupported(settings.path, "unbounded scores", "Give the group a `range`, such as `0 100`.")
        if "range" not in folder.own and "accept_score" in settings:
            return settings.number("accept_score", 1)
        return most / len(folder.items) if mode(folder) == "sum" else most


def points_of_each(group: Group, tests: int) -> int | None:
    """Returns each test's points if the tests could as well earn them without the group, or else None."""
    independent = tests == 1 or (group.scoring == GROUP_SCORING_SUM and not group.stop_at_failure)
    each = group.points / tests
    return int(each) if independent and not group.requires and each.is_integer() and each <= MAX_POINTS else None


def grouped(tests: list[Test], name: str, points: float, scoring: GroupScoring.ValueType, stop: bool) -> Group:
    for test in tests:
        test.group = name
    return Group(name=name, points=points, scoring=scoring, stop_at_failure=stop)


def check_default_grader(folder: Folder) -> None:
    if folder.settings.choice("grading", "default", "custom") == "custom":
        raise unsupported(folder.settings.path, "custom graders (`grading: custom`)", USUAL_GRADING_ADVICE)
    if folder.settings.number("reject_score", 0, -1e9):
        raise unsupported(folder.settings.path, "points for a rejected test (`reject_score`)")


def last_flag(folder: Folder, *choices: str) -> str:
    """Returns the last of these grader flags that the folder has. The first choice is the default."""
    given = [flag for flag in folder.settings.words("grader_flags") if flag in choices]
    return given[-1] if given else choices[0]


def mode(folder: Folder) -> str:
    return last_flag(folder, "sum", "avg", "min", "max")


def stops(folder: Folder) -> bool:
    return folder.settings.choice("on_reject", "break", "continue") == "break"


def says_always_accept(folder: Folder) -> bool:
    return last_flag(folder, "worst_error", "first_error", "always_accept") == "always_accept"


def is_lenient(folder: Folder) -> bool:
    return says_always_accept(folder) or "accept_if_any_accepted" in folder.settings.words("grader_flags")


def always_accepted(item: Item) -> bool:
    if not isinstance(item, Folder):
        return False
    if says_always_accept(item):
        return True
    if is_lenient(item):
        return any(map(always_accepted, item.items[:1] if stops(item) else item.items))
    return all(map(always_accepted, item.items))


def fails_with_any_test(item: Item) -> bool:
    if not isinstance(item, Folder):
        return True
    return not any(says_always_accept(each) or (is_lenient(each) and len(each.items) > 1) for each in item.walk())


def inexpressible(folder: Folder) -> Refused:
    way = f"`{mode(folder)}` and `on_reject: {'break' if stops(folder) else 'continue'}`"
    return unsupported(
        folder.own.path, f"combining these partial scores with {way}: the scores would change", USUAL_GRADING_ADVICE
    )
