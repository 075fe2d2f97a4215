"""dicast.json: what an exported version has and the Kattis format cannot say.

An export reads its own package, and writes down each part of the version that came back differently, with a fingerprint
of how it came back. An import uses such a correction only while the package still reads that way. So whatever is edited
in the package wins. An edit to a test's files or its exchange changes only that test.
"""

import hashlib
import itertools
import re
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
from google.protobuf import json_format

from dicast.errors import quoted
from dicast.limits import MB
from dicast.v1.files_pb2 import Digest
from dicast.v1.program_pb2 import (
    PROGRAM_ROLE_INCLUDED,
    PROGRAM_ROLE_INTERACTOR,
    PROGRAM_ROLE_SOLUTION,
    PROGRAM_ROLE_VALIDATOR,
)
from dicast.v1.test_pb2 import Test
from dicast.v1.version_pb2 import Version
from dicast_rules.exchanges import exported_exchange
from dicast_rules.manifests import with_role
from dicast_rules.tasks.kinds import KINDS_WITH_TESTS
from dicast_rules.versions.fields import CONTENT_FIELDS, field_name_in_words
from dicast_rules.versions.program_checks import JUDGES
from dicast_testfiles.packages.findings import Refused
from dicast_testfiles.packages.package import Package, decoded
from dicast_testfiles.packages.rules import digests_in

SIDECAR = "dicast.json"
SPARE_FOLDER = "dicast"
MAX_SIDECAR_BYTES = 16 * MB
MAX_TOKENS = 400_000
"""Twice what the largest export needs. Each can become an object of 100 bytes, in a step that nothing interrupts."""
JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[{,]')
JOINT_FIELDS = {
    "statement": ["statement", "images"],
    "limits": ["time_limit_ms", "memory_limit_mb", "time_rule"],
    "tests": ["tests", "samples", "groups", "stop_at_failure"],
    "comparison": ["tokens"],
}
NOT_ALONE = {"programs", "model_workbook", *itertools.chain.from_iterable(JOINT_FIELDS.values())}
FIELDS = {field_name_in_words(field): [field] for field in CONTENT_FIELDS if field not in NOT_ALONE} | JOINT_FIELDS
"""The fields of each part, by the name that it has in the file. Most fields are a part of their own."""
ROLES: dict[str, Sequence[int]] = {
    "comparison": JUDGES,
    "validators": [PROGRAM_ROLE_VALIDATOR],
    "solutions": [PROGRAM_ROLE_SOLUTION],
    "included files": [PROGRAM_ROLE_INCLUDED],
}
PARTS = list(FIELDS | ROLES)


class Correction(msgspec.Struct):
    parts: list[str]
    fingerprint: str
    version: dict[str, Any]


class Sidecar(msgspec.Struct, omit_defaults=True):
    kind: str = "program"
    corrections: list[Correction] = []
    files: dict[str, str] = {}
    """Where the files are that only corrections name, by hash."""
    exact: list[str] = []
    """Hashes of the test files that keep their CRLF or byte-order mark."""
    roles: list[int] = []
    """The programs' roles, in order."""


def only_parts(version: Version, parts: Iterable[str]) -> Version:
    fields = {field for part in parts for field in FIELDS.get(part, [])}
    roles = {role for part in parts for role in ROLES.get(part, [])}
    values = {field.name: value for field, value in version.ListFields() if field.name in fields}
    chosen = Version(**values, programs=[program for program in version.programs if program.role in roles])
    chosen.programs.sort(key=lambda program: program.role)
    for test in chosen.tests:
        test.id = 0
        test.number = 0
        test.name = ""
    for sample in chosen.samples:
        sample.test_id = 0
    return chosen


def fingerprint(version: Version, parts: list[str]) -> str:
    chosen = only_parts(version, parts)
    if is_interactive(version):
        # The tests' labels and digests say all of its samples but their exchanges, which may be edited.
        chosen.ClearField("samples")
        for test in chosen.tests:
            test.sample = False
    return hashlib.sha256(chosen.SerializeToString(deterministic=True)).hexdigest()


def is_interactive(version: Version) -> bool:
    return bool(with_role(version.programs, PROGRAM_ROLE_INTERACTOR))


def corrections_for(meant: Version, read: Version, tied: list[str]) -> list[Correction]:
    """Returns a correction for each part that differs. The `tied` parts only make sense together, and share one."""
    untied = [[part] for part in PARTS if part not in tied]
    corrections = []
    for parts in [tied, *untied]:
        wanted = only_parts(meant, parts)
        if wanted != only_parts(read, parts):
            corrections.append(Correction(parts, fingerprint(read, parts), json_format.MessageToDict(wanted)))
    return corrections


def read_sidecar(package: Package) -> Sidecar:
    if SIDECAR not in package.tree.files:
        return Sidecar()
    text = decoded(package.tree.read(SIDECAR, MAX_SIDECAR_BYTES))
    if next(itertools.islice(JSON_TOKEN.finditer(text), MAX_TOKENS, None), None):
        raise Refused(f'"{SIDECAR}" has over {MAX_TOKENS:,} keys, values and commas. Remove the file.')
    try:
        sidecar = msgspec.json.decode(text, type=Sidecar)
    except msgspec.DecodeError, RecursionError:
        raise damaged() from None
    parts = [part for correction in sidecar.corrections for part in correction.parts or [""]]
    if len(set(parts) & set(PARTS)) != len(parts):
        raise damaged()
    if sidecar.kind not in KINDS_WITH_TESTS:
        choices = " or ".join(KINDS_WITH_TESTS)
        raise Refused(f'The kind of task in "{SIDECAR}" must be {choices}, and is {quoted(sidecar.kind)}.')
    return sidecar


def apply_sidecar(package: Package, sidecar: Sidecar) -> None:
    package.kind = KINDS_WITH_TESTS[sidecar.kind]
    for correction in sidecar.corrections:
        try:
            meant = only_parts(json_format.ParseDict(correction.version, Version()), correction.parts)
        except json_format.ParseError, TypeError, ValueError, OverflowError:
            raise damaged() from None
        read = with_exported_files(package.version, meant) if "tests" in correction.parts else package.version
        unedited = fingerprint(read, correction.parts) == correction.fingerprint
        if unedited and "tests" in correction.parts:
            unedited = take_edited_files(package.version, meant)
            take_edited_exchanges(package.version, meant)
        if unedited and keep_files(package, sidecar, meant):
            package.version = only_parts(package.version, [part for part in PARTS if part not in correction.parts])
            package.version.MergeFrom(meant)
        else:
            about = " and ".join(correction.parts)
            package.leave_out(SIDECAR, f"what it says of the {about} is not used, since the package has been edited")
    restore_order_of_programs(package.version, sidecar.roles)


def restore_order_of_programs(version: Version, roles: list[int]) -> None:
    """Orders the programs as `roles` has them, unless some have been added or removed."""
    if sorted(roles) != sorted(program.role for program in version.programs):
        return
    by_role = {role: iter([each for each in version.programs if each.role == role]) for role in roles}
    reordered = Version(programs=[next(by_role[role]) for role in roles])
    version.ClearField("programs")
    version.MergeFrom(reordered)


def exported_position(test: Test, meant: Version) -> int | None:
    """An export names a test's files by its number. Returns where that test stands among those that were exported."""
    stem = test.label.rpartition("/")[2]
    if re.fullmatch("[0-9]{4}", stem) and 1 <= int(stem) <= len(meant.tests):
        return int(stem) - 1
    return None


def with_exported_files(read: Version, meant: Version) -> Version:
    """Returns the version as it would read if no test's files had been edited."""
    original = Version()
    original.CopyFrom(read)
    for index, test in enumerate(original.tests):
        if (position := exported_position(test, meant)) is not None:
            test.input.CopyFrom(meant.tests[position].input)
            test.output.CopyFrom(meant.tests[position].output)
            if index < len(original.samples) and position < len(meant.samples):
                original.samples[index].input = meant.samples[position].input
                original.samples[index].output = meant.samples[position].output
    return original


def take_edited_files(read: Version, meant: Version) -> bool:
    """Puts the test files that were edited into `meant`. Returns False if a test's copies now disagree."""
    edits: dict[tuple[int, str], Digest] = {}
    shown = set()
    for index, test in enumerate(read.tests):
        if (position := exported_position(test, meant)) is None:
            continue
        for side in ("input", "output"):
            file = getattr(test, side)
            if file == getattr(meant.tests[position], side):
                continue
            if edits.setdefault((position, side), file) != file:
                return False
            if index < len(read.samples) and position < len(meant.samples):
                setattr(meant.samples[position], side, getattr(read.samples[index], side))
                shown.add((position, side))
    for (position, side), file in edits.items():
        if position < len(meant.samples) and (position, side) not in shown:
            return False  # only a copy of the sample was edited
        getattr(meant.tests[position], side).CopyFrom(file)
    return True


def take_edited_exchanges(read: Version, meant: Version) -> None:
    """Puts the exchanges that were edited, added or removed into `meant`."""
    if not is_interactive(read):
        return
    for sample, test in zip(read.samples, read.tests, strict=False):
        position = exported_position(test, meant)
        if position is not None and position < len(meant.samples):
            exported = meant.samples[position]
            if sample.exchange != exported_exchange(exported):
                exported.exchange = sample.exchange


def keep_files(package: Package, sidecar: Sidecar, version: Version) -> bool:
    """Returns whether the package holds all the version's files. A hash must never bring in someone else's file."""
    for digest in digests_in(version):
        if digest.hash not in package.kept and (path := sidecar.files.get(digest.hash)) in package.tree.files:
            package.keep_file(str(path))
        if package.kept.get(digest.hash) != digest.size:
            return False
    return True


def damaged() -> Refused:
    return Refused(f'"{SIDECAR}" is damaged. Export the problem again, or remove the file.')
