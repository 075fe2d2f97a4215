"""Tests, their points and their groups."""

import math
import re
from collections import defaultdict
from xml.etree.ElementTree import Element

from dicast.errors import quoted
from dicast.limits import MAX_GROUPS, MAX_POINTS
from dicast.v1.program_pb2 import GROUP_SCORING_MIN, GROUP_SCORING_SUM, Group
from dicast.v1.test_pb2 import Test
from dicast_rules.versions.checks import LONGEST_GROUP_NAME
from dicast_testfiles.packages.findings import Refused, first_few, unsupported
from dicast_testfiles.packages.package import Package
from dicast_testfiles.packages.polygon.descriptor import XML, number
from dicast_testfiles.packages.rules import check_test_count

UNGROUPED = "other tests"


class Testset:
    def __init__(self, package: Package, element: Element) -> None:
        self._package = package
        self._element = element
        self._entries = element.findall("tests/test")
        count = len(self._entries) or int(number(element.findtext("test-count", "0"), "test-count"))
        check_test_count(XML, count)
        if not count:
            raise Refused(f'"{XML}" lists no tests. Add some in Polygon, and make the package again.')
        self._entries = self._entries or [Element("test")] * count
        self.inputs = self._paths("input-path-pattern", "tests/%02d")
        self.answers = self._paths("answer-path-pattern", "tests/%02d.a")
        self.tests = [Test(label=path) for path in self.inputs]
        self.shown = [index for index, entry in enumerate(self._entries) if entry.get("sample") == "true"]

    def _paths(self, tag: str, default_pattern: str) -> list[str]:
        pattern = self._element.findtext(tag, default_pattern).strip()
        if not re.fullmatch(r"[^%]{0,100}%(?:0\d)?d[^%]{0,100}", pattern):
            raise Refused(f'"{XML}": {tag} must be like tests/%02d, not {quoted(pattern)}.')
        return [pattern.replace("\\", "/") % position for position in range(1, len(self._entries) + 1)]

    def check_full(self, interactive: bool) -> None:
        needed = self.inputs + ([] if interactive else self.answers)
        if missing := [path for path in needed if path not in self._package.tree.files]:
            raise Refused(
                f"The package lacks {first_few(missing)}, and dicast does not run generators. "
                "In Polygon, create a full package, and download it for Linux or Windows."
            )

    def read_files(self) -> None:
        package = self._package
        for test, given, answer in zip(self.tests, self.inputs, self.answers, strict=True):
            with package.attempt():
                test.input.CopyFrom(package.test_file(given))
                test.output.CopyFrom(package.test_file(answer) if answer in package.tree.files else package.keep(b""))

    def read_scoring(self) -> None:
        points = [number(entry.get("points", "0"), "a test's points") for entry in self._entries]
        declared = {group.get("name", ""): group for group in self._element.findall("groups/group")}
        members = defaultdict(list)
        for index, (test, entry) in enumerate(zip(self.tests, self._entries, strict=True)):
            name = entry.get("group", "")
            members[name].append(index)
            if len(name) > LONGEST_GROUP_NAME or len(members) > MAX_GROUPS + 1:
                what = f"more than {MAX_GROUPS} groups, or names of over {LONGEST_GROUP_NAME} characters"
                raise unsupported(XML, what)
            if name:
                test.validator_arguments.add(arguments=["--testset", "tests", "--group", name])
        if not any(points) and not any(map(points_of_group, declared.values())):
            self._package.version.stop_at_failure = True
            for test, entry in zip(self.tests, self._entries, strict=True):
                test.points = 0 if entry.get("sample") == "true" else 1
            return
        groups = {}
        for name, indexes in members.items():
            own = [points[index] for index in indexes]
            tests = [self.tests[index] for index in indexes]
            group = group_of(name or UNGROUPED, declared.get(name, Element("group")), own)
            weights = weights_for(group, own)
            for test, weight in zip(tests, weights, strict=True):
                test.points = weight
                test.group = group.name if name or weights != own else ""
            if tests[0].group:
                groups[group.name] = group
        self._package.version.groups.extend(in_order(groups))


def points_of_group(element: Element) -> float:
    return number(element.get("points", "0"), "a group's points")


def group_of(name: str, element: Element, points: list[float]) -> Group:
    whole = element.get("points-policy") == "complete-group"
    total = round(math.fsum(points), 9)
    given = points_of_group(element)
    return Group(
        name=name,
        points=(given or total) if whole else (total or given),
        scoring=GROUP_SCORING_MIN if whole else GROUP_SCORING_SUM,
        requires=dict.fromkeys(each.get("group", "") for each in element.findall("dependencies/dependency")),
        stop_at_failure=whole and element.get("feedback-policy") != "complete",
    )


def weights_for(group: Group, points: list[float]) -> list[int]:
    """Returns whole points for a group's tests. In a group only their proportions count."""
    if all(each.is_integer() and each <= MAX_POINTS for each in points):
        return [int(each) for each in points]
    if group.scoring == GROUP_SCORING_MIN:
        return [0] * len(points)
    scaled = [round(each * 1_000_000) for each in points]
    unit = math.gcd(*scaled) or 1
    if max(scaled) // unit > MAX_POINTS:
        raise unsupported(XML, f"the proportions between the points in {quoted(group.name)}", "Round the points.")
    return [each // unit for each in scaled]


def in_order(groups: dict[str, Group]) -> list[Group]:
    """Orders the groups so that each follows those that it requires. A group without tests is not required."""
    for group in groups.values():
        group.requires[:] = [name for name in group.requires if name in groups]
    ordered: dict[str, Group] = {}
    while len(ordered) < len(groups):
        ready = (each for name, each in groups.items() if name not in ordered and ordered.keys() >= set(each.requires))
        if not (first := next(ready, None)):
            raise Refused(f'"{XML}": the groups depend on each other in a circle. Remove a dependency.')
        ordered[first.name] = first
    return list(ordered.values())
