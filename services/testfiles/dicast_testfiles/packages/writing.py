"""Writes a version as the files of a Kattis package that imports back equal."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import msgspec

from dicast.errors import NotReady, quoted
from dicast.internal.v1.testfiles_pb2 import SolutionOutcome
from dicast.v1.files_pb2 import Digest
from dicast.v1.problem_pb2 import PROBLEM_KIND_PROGRAM, ProblemKind
from dicast.v1.version_pb2 import Version
from dicast_rules.digests import batches, digest_of
from dicast_rules.tasks.kinds import kind_in_words
from dicast_rules.zips import Entry
from dicast_testfiles.packages.exporting.files import Files, Read, free_path, legal_name
from dicast_testfiles.packages.exporting.layout import layout_of
from dicast_testfiles.packages.findings import Refused
from dicast_testfiles.packages.kattis.problem import read_kattis
from dicast_testfiles.packages.package import Package, with_plain_line_ends
from dicast_testfiles.packages.rules import faults_in
from dicast_testfiles.packages.sidecar import SIDECAR, SPARE_FOLDER, Sidecar, corrections_for
from dicast_testfiles.packages.tree import Tree, check_total

ReadAll = Callable[[list[Digest]], list[bytes]]


def package_files(
    slug: str,
    version: Version,
    read_all: ReadAll,
    outcomes: Sequence[SolutionOutcome] = (),
    kind: ProblemKind.ValueType = PROBLEM_KIND_PROGRAM,
) -> Iterator[tuple[str, bytes]]:
    """Returns each path and its content, or raises NotReady at once. Test files are read lazily, a few at a time."""

    def read(digest: Digest) -> bytes:
        return read_all([digest])[0]

    if all(test.sample for test in version.tests):
        raise NotReady(f"{quoted(slug)} has no hidden tests, and a package needs one. Add some first.")
    try:
        if faults := faults_in(kind, version):
            raise Refused(faults[0])
        layout = layout_of(slug, version, read, outcomes)
        sidecar = sidecar_for(version, layout, read)
        sidecar.kind = kind_in_words(kind)
        check_total(sum(map(size_of, layout.values())), len(layout))
    except Refused as refusal:
        raise NotReady(f"{quoted(slug)} cannot be exported, since it would not import again. {refusal}") from None
    return written(re.sub("[^a-z0-9]", "", slug.lower()) or "problem", layout, sidecar, read_all)


def written(top: str, layout: Files, sidecar: Sidecar, read_all: ReadAll) -> Iterator[tuple[str, bytes]]:
    digests = (file for file in layout.values() if isinstance(file, Digest))
    stored = (content for batch in batches(digests) for content in read_all(batch))
    for path, file in layout.items():
        content = next(stored) if isinstance(file, Digest) else file
        if path.startswith("data/") and isinstance(file, Digest) and with_plain_line_ends(content) != content:
            sidecar.exact.append(file.hash)
        yield f"{top}/{path}", content
    yield f"{top}/{SIDECAR}", msgspec.json.encode(sidecar) + b"\n"


def sidecar_for(version: Version, layout: Files, read: Read) -> Sidecar:
    """Adds to the layout the files that only the sidecar names."""
    package = read_back(layout, read)
    paths = {file.hash: path for path, file in layout.items() if isinstance(file, Digest)}
    for program in version.programs:
        for file in program.files:
            if file.digest.hash not in paths:
                path = free_path(SPARE_FOLDER, legal_name(file.name), layout)
                paths[file.digest.hash] = path
                layout[path] = file.digest
    return Sidecar(
        corrections=corrections_for(version, package.version, tied_to_tests(version, package.version)),
        files={key: path for key, path in paths.items() if key not in package.kept or not path.startswith("data/")},
        roles=[program.role for program in version.programs],
    )


def read_back(layout: Files, read: Read) -> Package:
    """Reads the layout as an import will, without fetching the tests."""
    entries = [Entry(path, size_of(file), partial(content_of, file, read)) for path, file in layout.items()]
    package = Package(Tree(entries), digest_of)
    package.test_files = {path: file for path, file in layout.items() if isinstance(file, Digest)}
    package.kept = {file.hash: file.size for path, file in package.test_files.items() if path.startswith("data/")}
    package.exact = set(package.kept)
    read_kattis(package)
    if package.errors:
        raise Refused(package.errors[0])
    return package


def tied_to_tests(version: Version, read: Version) -> list[str]:
    """Returns the parts that the package spreads over its tests, or gathers from them."""
    ties = {
        "tests": True,
        "limits": any(test.time_limit_ms or test.memory_limit_mb for test in version.tests),
        "comparison": any(test.checker_arguments for test in read.tests),
        "validators": any(each.validator for test in version.tests for each in test.validator_arguments),
    }
    return [part for part, tied in ties.items() if tied]


def content_of(file: bytes | Digest, read: Read) -> bytes:
    return read(file) if isinstance(file, Digest) else file


def size_of(file: bytes | Digest) -> int:
    return file.size if isinstance(file, Digest) else len(file)
