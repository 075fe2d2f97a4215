"""Reports on the tests among the files of a ZIP or a folder."""

import os
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from dicast.errors import Invalid, quoted
from dicast.internal.v1.testfiles_pb2 import SizeLimits
from dicast.limits import size_in_words, too_large
from dicast.v1.archive_pb2 import ArchiveFile, ArchiveReport, ArchiveTest
from dicast.v1.files_pb2 import Digest
from dicast_rules.zips import Entry, read_entries
from dicast_testfiles.pairing import NO_PAIRS, is_system_file, natural_order, pair_by_name, without_top_folder
from dicast_testfiles.text import clean_text

Keep = Callable[[bytes], Digest]
"""A function that is given each file that would be imported."""
MAX_PATH = 255


def check_archive(data: bytes, keep_line_endings: bool, limits: SizeLimits, keep: Keep) -> ArchiveReport:
    try:
        return check_entries(read_entries(data, limits), keep_line_endings, limits, keep)
    except Invalid as refusal:
        return ArchiveReport(errors=[str(refusal)])


def check_entries(entries: list[Entry], keep_line_endings: bool, limits: SizeLimits, keep: Keep) -> ArchiveReport:
    files = [entry for entry in entries if not is_system_file(entry.path)]
    check_totals(entries, files, limits)
    paths = without_top_folder([entry.path for entry in files])
    by_path = {path: entry._replace(path=path) for path, entry in zip(paths, files, strict=True)}
    pairing = pair_by_name(paths)
    tests = [
        ArchiveTest(
            name=pair.name,
            input=inspect(by_path[pair.input], keep_line_endings, limits, keep),
            output=inspect(by_path[pair.output], keep_line_endings, limits, keep),
        )
        for pair in pairing.pairs
    ]
    paired = [file for test in tests for file in (test.input, test.output)]
    return ArchiveReport(
        tests=tests,
        schemes=[scheme for scheme, _ in Counter(pair.scheme for pair in pairing.pairs).most_common()],
        total_size=sum(file.size for file in paired),
        unpaired=pairing.unpaired,
        ambiguous=pairing.ambiguous,
        skipped=sorted((entry.path for entry in entries if is_system_file(entry.path)), key=natural_order),
        errors=[file.error for file in paired if file.error] if tests else [NO_PAIRS],
        notes=pairing.notes,
    )


def check_totals(entries: list[Entry], files: list[Entry], limits: SizeLimits) -> None:
    if too_long := next((entry.path for entry in entries if len(entry.path) > MAX_PATH), None):
        raise Invalid(f"The path {quoted(too_long)} has {len(too_long)} characters, and the limit is {MAX_PATH}.")
    if len(files) > limits.archive_files:
        raise Invalid(f"The ZIP has {len(files)} files, and the limit is {limits.archive_files}. Pack fewer tests.")
    if (total := sum(entry.size for entry in files)) > limits.unpacked_bytes:
        largest = max(files, key=lambda entry: entry.size)
        refusal = too_large("Unpacked, the ZIP", total, limits.unpacked_bytes, "a ZIP's files")
        raise Invalid(
            f"{refusal} The largest is {quoted(largest.path)} ({size_in_words(largest.size)}). Split the ZIP."
        )


def inspect(entry: Entry, keep_line_endings: bool, limits: SizeLimits, keep: Keep) -> ArchiveFile:
    if entry.link:
        error = f"{quoted(entry.path)} is a symbolic link. Pack the file itself, as zip does without -y."
        return ArchiveFile(path=entry.path, error=error)
    if entry.size > limits.file_bytes:
        error = too_large(quoted(entry.path), entry.size, limits.file_bytes, "a test file")
        return ArchiveFile(path=entry.path, size=entry.size, error=error)
    content = entry.read()
    try:
        content, notes = clean_text(content, keep_line_endings or entry.exact)
    except Invalid as error:
        return ArchiveFile(path=entry.path, size=entry.size, error=f"{quoted(entry.path)} {error}")
    return ArchiveFile(path=entry.path, size=len(content), hash=keep(content).hash, notes=notes)


def folder_entries(folder: Path, above: str = "") -> list[Entry]:
    """Lists the files as if the folder had been zipped. Links are followed, as zip does."""
    entries = []
    for item in os.scandir(folder):
        path = above + os.fsencode(item.name).decode(errors="replace")
        if item.is_dir() and not is_system_file(path):
            entries += folder_entries(Path(item.path), path + "/")
        elif item.is_file():
            entries.append(Entry(path, item.stat().st_size, Path(item.path).read_bytes))
    return entries
