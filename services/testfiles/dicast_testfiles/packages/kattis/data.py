"""The folder `data`: tests, and the settings that they inherit."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field

from dicast.errors import quoted
from dicast.v1.test_pb2 import Test, ValidatorArguments
from dicast_testfiles.packages.examples import Example
from dicast_testfiles.packages.fields import Fields, parse_yaml
from dicast_testfiles.packages.findings import Refused, unsupported
from dicast_testfiles.packages.kattis.metadata import Metadata
from dicast_testfiles.packages.kattis.names import children
from dicast_testfiles.packages.package import Package
from dicast_testfiles.packages.rules import MAX_ARGUMENTS_BYTES, check_test_count
from dicast_testfiles.packages.tree import name_of

SETTINGS_FILES = ("test_group.yaml", "testdata.yaml")
LEGACY_KEYS = ("on_reject", "grading", "grader_flags", "accept_score", "reject_score", "range")
SCORING_KEYS = ("scoring", "max_score", "score_aggregation", "require_pass")
CHECKER_KEYS = ("output_validator_args", "output_validator_flags")
VALIDATOR_KEYS = ("input_validator_args", "input_validator_flags")
USED_KEYS = (*LEGACY_KEYS, *SCORING_KEYS, *CHECKER_KEYS, *VALIDATOR_KEYS, "args")
SHOWN_SUFFIXES = (".interaction", ".in.statement", ".ans.statement", ".out")


@dataclass
class Folder:
    path: str
    own: Fields
    """The folder's own settings file. If it has none, this has the folder's path."""
    settings: Fields
    """The folder's own settings, and those that it inherits."""
    items: list[Test | Folder] = field(default_factory=list)

    @property
    def folders(self) -> list[Folder]:
        return [item for item in self.items if isinstance(item, Folder)]

    @property
    def tests(self) -> list[Test]:
        return [test for item in self.items for test in (item.tests if isinstance(item, Folder) else [item])]

    @property
    def group_name(self) -> str:
        return self.path.removeprefix("data/").removeprefix("secret/")

    def walk(self) -> Iterator[Folder]:
        yield self
        for folder in self.folders:
            yield from folder.walk()


class DataReader:
    """Finds the tests without reading their files."""

    def __init__(self, package: Package, metadata: Metadata) -> None:
        self._package = package
        self._metadata = metadata
        self._others: list[str] = []
        self._outside: list[str] = []
        self._arguments_bytes = 0

    def read(self) -> Folder:
        package = self._package
        tree = self._package.tree
        paths = [path for top in ("data/sample", "data/secret") for path in tree.under(top)]
        check_test_count("data", sum(path.endswith(".in") for path in paths))
        package.errors += [tree.broken[path] for path in ("data", *paths) if path in tree.broken]
        grading = self._metadata.fields.part("grading").values
        older_settings = {key: value for key, value in grading.items() if key.endswith(("_score", "range"))}
        if grading.get("on_reject") in ("grade", "worst_error"):
            older_settings["on_reject"] = "continue"
        data = self._folder("data", Fields("problem.yaml", older_settings))
        package.leave_out(self._outside, "solutions are judged only on data/sample and data/secret")
        package.leave_out(self._others, "dicast keeps only a test's input and answer")
        if not data.tests and not package.errors:
            raise Refused('"data" has no tests. Generate them first, or add pairs such as secret/1.in and 1.ans.')
        return data

    def _folder(self, path: str, above: Fields) -> Folder:
        package = self._package
        files = self._package.tree.files
        settings_path = package.tree.first_file(f"{path}/{name}" for name in SETTINGS_FILES)
        own = self._settings(settings_path or path)
        folder = Folder(path, own, inherited(above, own))
        for child in sorted(children(package, path), key=lambda each: each.removesuffix(".in")):
            name = name_of(child)
            stem = posixpath.splitext(child)[0]
            with package.attempt():
                if name in SETTINGS_FILES or (path.startswith("data/sample") and name.endswith(SHOWN_SUFFIXES)):
                    continue
                if path == "data" and name not in ("sample", "secret"):
                    self._outside.append(child)
                elif child not in files and name.endswith(".files"):
                    raise unsupported(child, "tests that give solutions files of their own")
                elif child not in files:
                    inner = self._folder(child, folder.settings)
                    if inner.items:
                        folder.items.append(inner)
                elif name.endswith(".in"):
                    folder.items.append(self._test(stem, folder.settings))
                elif name.endswith(".ans") and f"{stem}.in" not in files:
                    raise Refused(f"{quoted(child)} has no input. Add {quoted(f'{name_of(stem)}.in')}, or remove it.")
                elif not name.endswith((".ans", ".yaml")):
                    self._others.append(child)
        return folder

    def _settings(self, path: str) -> Fields:
        if path not in self._package.tree.files:
            return Fields(path, None)
        fields = parse_yaml(path, self._metadata.substituted(path, self._package.text(path).encode()).decode())
        if fields.words("args"):
            raise unsupported(path, "giving solutions command-line arguments (`args`)")
        if "static_validation_score" in fields:
            raise unsupported(path, "static validation")
        fields.leave_out_others(self._package, USED_KEYS)
        return fields

    def _test(self, stem: str, settings: Fields) -> Test:
        if f"{stem}.ans" not in self._package.tree.files:
            raise Refused(f"{quoted(f'{stem}.in')} has no answer. Add {quoted(f'{name_of(stem)}.ans')}, or remove it.")
        if not self._metadata.legacy:
            settings = inherited(settings, self._settings(f"{stem}.yaml"))
        test = Test(label=stem.removeprefix("data/"), points=1 if stem.startswith("data/secret/") else 0)
        if self._arguments_bytes <= MAX_ARGUMENTS_BYTES:
            test.checker_arguments.extend(checker_arguments(settings))
            test.validator_arguments.extend(validator_arguments(settings))
            self._arguments_bytes += test.ByteSize() - len(test.label)
        if self._arguments_bytes > MAX_ARGUMENTS_BYTES:
            raise unsupported("data", "more than 1 MB of validator arguments over all tests")
        return test


def inherited(above: Fields, own: Fields) -> Fields:
    passed = {key: value for key, value in above.values.items() if key in USED_KEYS}
    return Fields(own.path if own.values else above.path, passed | own.values)


def checker_arguments(settings: Fields) -> list[str]:
    key = next((key for key in CHECKER_KEYS if key in settings), "")
    return settings.part(key).words("flags") if isinstance(settings.values.get(key), dict) else settings.words(key)


def validator_arguments(settings: Fields) -> list[ValidatorArguments]:
    key = next((key for key in VALIDATOR_KEYS if key in settings), "")
    if not isinstance(settings.values.get(key), dict):
        by_name = {"": settings.words(key)}
    elif "name" in (given := settings.part(key)):
        by_name = {given.text("name"): given.words("flags")}
    else:
        by_name = {name: given.words(name) for name in given.values}
    return [ValidatorArguments(validator=name, arguments=words) for name, words in by_name.items() if words]


def read_test_files(package: Package, tests: list[Test]) -> None:
    for test in tests:
        for digest, suffix in ((test.input, "in"), (test.output, "ans")):
            with package.attempt():
                digest.CopyFrom(package.test_file(f"data/{test.label}.{suffix}"))


def examples_of(package: Package, metadata: Metadata, tests: list[Test]) -> list[Example]:
    by_stem = {f"data/{test.label}": test for test in tests if test.label.startswith("sample/")}
    shown = (path for path in package.tree.under("data/sample") if not name_of(path).startswith("."))
    stems = {path.removesuffix(end) for path in shown for end in SHOWN_SUFFIXES[:2] if path.endswith(end)}
    examples = []
    for stem in sorted(by_stem.keys() | stems):
        inputs = [f"{stem}.in.statement"]
        outputs = [f"{stem}.ans.statement", f"{stem}.out"]
        if not metadata.interactive:
            inputs.append(f"{stem}.in")
            outputs.append(f"{stem}.ans")
        given = package.tree.first_file(inputs)
        wanted = package.tree.first_file(outputs)
        exchange = package.tree.first_file([f"{stem}.interaction"])
        if metadata.interactive:
            interactor_files = (f"{stem}.in", f"{stem}.ans")
            examples.append(Example(by_stem.get(stem), given, wanted, exchange, interactor_files=interactor_files))
            continue
        differs = bool(exchange) or stem not in by_stem
        differs = differs or not (
            same_content(package, given, f"{stem}.in") and same_content(package, wanted, f"{stem}.ans")
        )
        examples.append(Example(by_stem.get(stem), given, wanted, exchange, differs))
    return examples


def same_content(package: Package, shown: str, run: str) -> bool:
    return shown == run or package.test_file(shown) == package.test_file(run)
