"""Tests and groups as folders with testdata.yaml, which is the only form of scoring that problemtools reads."""

import itertools
import math
from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass, field, replace

from dicast.errors import NotReady, quoted
from dicast.v1.files_pb2 import Digest
from dicast.v1.program_pb2 import GROUP_SCORING_SUM, Group
from dicast.v1.test_pb2 import Test
from dicast.v1.version_pb2 import Version
from dicast_rules.exchanges import exported_exchange
from dicast_rules.testsets import renumber
from dicast_testfiles.packages.exporting.files import Files, as_yaml, legal_name
from dicast_testfiles.packages.exporting.judging import Judging

STRICT = "first_error"
LEAST = "first_error min"
LENIENT = "first_error accept_if_any_accepted"
SECRET_ONLY = "ignore_sample"


@dataclass
class Folder:
    """A folder under `data`. It has tests that share their worth and flags, or else other folders."""

    name: str
    grader: str
    stops: bool
    folders: list[Folder] = field(default_factory=list)
    tests: list[Test] = field(default_factory=list)
    worth: float = 0
    flags: tuple[str, str] = ("", "")

    def best(self) -> float:
        scores = [folder.best() for folder in self.folders] or [self.worth] * len(self.tests)
        return round(min(scores) if self.grader == LEAST else math.fsum(scores), 6)  # as the default grader prints it

    def accepts(self, failed: Container[int]) -> bool:
        """Returns whether Kattis tools accept a solution here that fails only the tests with these numbers."""
        passed = [folder.accepts(failed) for folder in self.folders]
        passed += [test.number not in failed for test in self.tests]
        if self.grader == SECRET_ONLY:
            return passed[-1]
        if self.grader == LENIENT:
            return any(passed[:1] if self.stops else passed)
        return all(passed)


class DataWriter:
    def __init__(self, version: Version, judging: Judging) -> None:
        self._version = version
        self._judging = judging
        self._tests = list(Version(tests=version.tests).tests)
        renumber(self._tests)

    def files(self, top: Folder) -> Files:
        return dict(self._files("data", top))

    def top_folder(self) -> Folder:
        stops = self._version.stop_at_failure
        scored = self._judging.scored
        samples = [test for test in self._tests if test.sample]
        hidden = [test for test in self._tests if not test.sample]
        secret = self._scored_secret() if scored else self._folder("secret", STRICT, stops, hidden, 0)
        folders = [self._folder("sample", STRICT, stops, samples, 0), secret] if samples else [secret]
        return Folder("data", SECRET_ONLY, False, folders) if scored else Folder("data", STRICT, stops, folders)

    def _scored_secret(self) -> Folder:
        stops = self._version.stop_at_failure
        loose = [test for test in self._tests if not test.group and (test.points or not test.sample)]
        parts = [self._group(group) for group in self._version.groups if self._members(group.name)]
        if loose:
            parts.insert(0, self._shared("tests", stops, loose, [test.points for test in loose]))
        if loose and len(parts) == 1:
            return replace(parts[0], name="secret", grader=LENIENT)
        # Only a folder that is rejected stops the judging, and it then loses its points.
        can_stop = all(part.grader == LEAST for part in parts[:-1])
        return Folder("secret", LENIENT, stops and can_stop, parts)

    def _members(self, *names: str) -> list[Test]:
        return [test for test in self._tests if test.group in names]

    def _group(self, group: Group) -> Folder:
        tests = self._members(group.name)
        stops = group.stop_at_failure or self._version.stop_at_failure
        if group.scoring == GROUP_SCORING_SUM:
            weights = [test.points for test in tests] if any(test.points for test in tests) else [1] * len(tests)
            own = self._shared(group.name, stops, tests, [group.points * each / sum(weights) for each in weights])
        else:
            own = self._folder(group.name, LEAST, stops, tests, group.points)
        required = set(group.requires)
        for earlier in reversed(self._version.groups):
            if earlier.name in required:
                required.update(earlier.requires)
        if not (gate := self._members(*required)):
            return own
        # This form has no dependencies. The required tests run again for no points, and a failure stops the folder.
        return Folder(group.name, LENIENT, True, [self._folder("required", STRICT, True, gate, 0), own])

    def _shared(self, name: str, stops: bool, tests: list[Test], worths: list[float]) -> Folder:
        """Returns a folder in which each test earns its own worth."""
        alike = defaultdict(list)
        for test, worth in zip(tests, worths, strict=True):
            alike[worth, self._flags(test, worth)].append(test)
        folders = [Folder(name, LENIENT, stops, [], each, worth, flags) for (worth, flags), each in alike.items()]
        return folders[0] if len(folders) == 1 else Folder(name, LENIENT, False, folders)

    def _folder(self, name: str, grader: str, stops: bool, tests: list[Test], worth: float) -> Folder:
        runs = itertools.groupby(tests, lambda test: self._flags(test, worth))
        folders = [Folder(name, grader, stops, [], list(run), worth, flags) for flags, run in runs]
        return folders[0] if len(folders) == 1 else Folder(name, grader, stops, folders)

    def _flags(self, test: Test, worth: float) -> tuple[str, str]:
        for_input = [word for each in test.validator_arguments if not each.validator for word in each.arguments]
        for_output = self._judging.flags_for(test, worth)
        if odd := [word for word in (*for_input, *for_output) if word.split() != [word]]:
            raise NotReady(f"The argument {quoted(odd[0])} is empty or has a space, which Kattis tools cannot pass on.")
        return " ".join(for_input), " ".join(for_output)

    def _exchange_of(self, test: Test, path: str) -> str:
        if not self._version.interactive or not path.startswith("data/sample"):
            return ""
        return exported_exchange(self._version.samples[test.number - 1])

    def _files(self, path: str, folder: Folder) -> Iterator[tuple[str, bytes | Digest]]:
        settings: dict[str, object] = {
            "on_reject": "break" if folder.stops else "continue",
            "grader_flags": folder.grader,
        }
        if self._judging.scored:
            settings["range"] = f"0 {folder.best():.15g}"
            if folder.tests:
                settings["accept_score"] = folder.worth
        input_flags, output_flags = folder.flags
        if input_flags:
            settings["input_validator_flags"] = input_flags
        if output_flags:
            settings["output_validator_flags"] = output_flags
        yield f"{path}/testdata.yaml", as_yaml(settings)
        for test in folder.tests:
            stem = f"{path}/{test.number:04}"
            yield f"{stem}.in", test.input
            yield f"{stem}.ans", test.output
            if exchange := self._exchange_of(test, path):
                yield f"{stem}.interaction", exchange.encode()
        width = max(2, len(str(len(folder.folders))))
        for number, inner in enumerate(folder.folders, 1):
            name = (
                inner.name if path == "data" else f"{number:0{width}}-{legal_name(inner.name).replace('.', '_')[:20]}"
            )
            yield from self._files(f"{path}/{name}", inner)
