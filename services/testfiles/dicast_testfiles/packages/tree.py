"""The files of a package, from a folder or a ZIP, with its links resolved."""

import contextlib
import io
import os
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from dicast.errors import Invalid, quoted
from dicast.limits import MAX_PACKAGE_BYTES, MAX_PACKAGE_FILE_BYTES, MB, too_large
from dicast_rules.zips import DAMAGE, REPACK, Entry, entries_of
from dicast_testfiles.packages.detecting import ZipSource, top_folders
from dicast_testfiles.packages.findings import Refused, first_few

MAX_FILES = 50_000
MAX_DEPTH = 20
MAX_PATH = 1000
MAX_LINK_STEPS = 100
CLUTTER = frozenset(["__macosx", ".git", ".svn", ".ds_store", "thumbs.db", "desktop.ini", "__pycache__"])
ANY_FILE = "a file of a package"
TOO_MANY = f"The package has more than {MAX_FILES:,} files and folders, which is the limit. Pack only the problem."


class Tree:
    """A package's files, by their paths from its top. A link looks like the file or folder that it leads to."""

    def __init__(self, entries: list[Entry]) -> None:
        self._entries = {entry.path: entry for entry in entries}
        self._names: dict[str, set[str]] = defaultdict(set)
        self._targets: dict[str, str] = {}
        for path in self._entries:
            while path:
                path, _, name = path.rpartition("/")
                self._names[path].add(name)
            if len(self._names) + len(entries) > MAX_FILES:
                raise Refused(TOO_MANY)
        self._bytes_read = 0
        self.files: dict[str, Entry] = {}
        self.broken: dict[str, str] = {}
        """Links that lead nowhere, and why. They count as files, which cannot be read."""
        self._folders: dict[str, list[str]] = {}
        self._visit("", [""])

    def is_folder(self, path: str) -> bool:
        return path in self._folders

    def first_file(self, paths: Iterable[str]) -> str:
        """Returns the first of these paths that is a file, or "" if none is."""
        return next((path for path in paths if path in self.files), "")

    def children(self, folder: str) -> list[str]:
        """Returns the paths of the folder's files and folders, in order."""
        return self._folders.get(folder, [])

    def under(self, path: str) -> list[str]:
        """Returns all the files in a folder, or the file itself."""
        return [path] if path in self.files else [file for child in self.children(path) for file in self.under(child)]

    def read(self, path: str, limit: int = MAX_PACKAGE_FILE_BYTES, what: str = ANY_FILE) -> bytes:
        return self._entry_to_read(path, limit, what).read()

    def pieces(self, path: str) -> Iterator[bytes]:
        """Yields the file's content. From a ZIP, only one piece is in memory at a time."""
        entry = self._entry_to_read(path, MAX_PACKAGE_FILE_BYTES, ANY_FILE)
        with refusing(path):
            yield from entry.pieces(MB) if entry.pieces else [entry.read()]

    def _entry_to_read(self, path: str, limit: int, what: str) -> Entry:
        if path in self.broken:
            raise Refused(self.broken[path])
        if not (entry := self.files.get(path)):
            raise Refused(f"{quoted(path)} is missing from the package. Add it.")
        if entry.size > limit:
            raise Refused(f"{too_large(quoted(path), entry.size, limit, what)} Make it smaller.")
        self._bytes_read += entry.size
        if self._bytes_read > 2 * MAX_PACKAGE_BYTES:
            raise Refused("The package's links or settings repeat its files too often. Use fewer.")
        return entry

    def _visit(self, shown: str, trail: list[str]) -> None:
        """Lists a folder and all below it. `trail` has the real folders that lead here, this one last."""
        if len(trail) > MAX_DEPTH:
            raise Refused(f"{quoted(shown)} is more than {MAX_DEPTH} folders deep. Move its files up.")
        self._folders[shown] = []
        for name in sorted(self._names[trail[-1]]):
            path = joined(shown, name)
            own = joined(trail[-1], name)
            if len(self.files) + len(self._folders) > MAX_FILES:
                raise Refused(TOO_MANY)
            self._folders[shown].append(path)
            real = self._resolved(trail[-1], name)
            if real in self._entries:
                self.files[path] = self._entries[real]
            elif real is not None and real not in trail:
                self._visit(path, [*trail, real])
            else:
                self.files[path] = Entry(path, 0, bytes)
                self.broken[path] = (
                    f"{quoted(path)} is a link to {quoted(self._target(own))}, which is outside the package, "
                    "missing or part of a loop. Replace the link with what it should lead to."
                )

    def _resolved(self, folder: str, name: str) -> str | None:
        """Returns the real path of a name in a folder, or None if its links lead nowhere."""
        waiting = [name]
        here = folder
        for _ in range(MAX_LINK_STEPS):
            if not waiting:
                return here
            part = waiting.pop()
            if here in self._entries or (part == ".." and not here):
                return None
            path = joined(here, part)
            if part == "..":
                here = here.rpartition("/")[0]
            elif part not in self._names[here]:
                return None
            elif path in self._entries and self._entries[path].link:
                if not (target := self._target(path)) or target.startswith("/"):
                    return None
                waiting += [each for each in reversed(target.split("/")) if each not in ("", ".")]
            else:
                here = path
        return None

    def _target(self, link: str) -> str:
        if link not in self._targets:
            entry = self._entries[link]
            self._targets[link] = entry.read().decode(errors="replace") if entry.size <= MAX_PATH else ""
        return self._targets[link]


def joined(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


@contextlib.contextmanager
def opened(source: Path) -> Iterator[Tree]:
    with contextlib.ExitStack() as stack:
        with refusing(source.name):
            entries = folder_entries(source) if source.is_dir() else zip_entries(source, stack)
        yield Tree([entry._replace(read=partial(content_of, entry)) for entry in package_entries(entries)])


@contextlib.contextmanager
def refusing(name: str) -> Iterator[None]:
    try:
        yield
    except Invalid as error:
        raise Refused(str(error)) from None
    except OSError as error:
        raise Refused(f"{quoted(name)} cannot be read: {error.strerror}.") from None


def content_of(entry: Entry) -> bytes:
    with refusing(entry.path):
        return entry.read()


def zip_entries(source: Path, stack: contextlib.ExitStack) -> list[Entry]:
    if not source.is_file():
        raise Refused(f"There is no folder or ZIP {quoted(source.name)}.")
    file = stack.enter_context(ZipSource(io.FileIO(source)))
    try:
        archive = zipfile.ZipFile(file)
    except OverflowError:
        raise Refused(TOO_MANY) from None
    except DAMAGE:
        raise Refused(f"This file is not a ZIP, or it is damaged. {REPACK}") from None
    file.opened = True
    return [entry for entry in entries_of(archive) if not any(map(is_clutter, entry.path.split("/")))]


def folder_entries(top: Path) -> list[Entry]:
    """Lists the files and links, without following links. Anything else, such as a pipe, is passed over."""
    entries = []
    folders = [(str(top), "")]
    for folder, above in folders:
        with os.scandir(folder) as items:
            for item in (each for each in items if not is_clutter(each.name)):
                path = joined(above, os.fsencode(item.name).decode(errors="replace"))
                if item.is_symlink():
                    target = os.fsencode(os.readlink(item.path))
                    entries.append(Entry(path, len(target), partial(bytes, target), link=True))
                elif item.is_dir():
                    folders.append((item.path, path))
                elif item.is_file():
                    size = item.stat().st_size
                    entries.append(Entry(path, size, partial(file_content, item.path, path, size)))
                if len(entries) + len(folders) > MAX_FILES:
                    raise Refused(TOO_MANY)
    return entries


def file_content(location: str, path: str, size: int) -> bytes:
    with open(location, "rb") as file:
        content = file.read(size + 1)
    if len(content) != size:
        raise Refused(f"{quoted(path)} changed while it was read. Try again.")
    return content


def is_clutter(name: str) -> bool:
    return name.lower() in CLUTTER or name.startswith("._")


def package_entries(entries: list[Entry]) -> list[Entry]:
    """Returns the entries of the one package among these, with paths from its top."""
    tops = top_folders(entry.path for entry in entries)
    if not tops:
        raise Refused(
            "This is not a problem package: it has no problem.yaml, problem.xml or domjudge-problem.ini, "
            "at the top or in a folder just below it."
        )
    if len(tops) > 1:
        raise Refused(f"There are {len(tops)} packages here: {first_few(tops)}. Import them one at a time.")
    prefix = joined(tops[0], "")
    inside: dict[str, Entry] = {}
    for entry in (each for each in entries if each.path.startswith(prefix)):
        path = entry.path.removeprefix(prefix)
        if len(path) > MAX_PATH or ".." in path.split("/"):
            raise Refused(f"The path {quoted(path)} is too long, or leaves the package. Rename the file.")
        if path in inside:
            raise Refused(f"The package has {quoted(path)} twice. {REPACK}")
        inside[path] = entry._replace(path=path)
    check_total(sum(entry.size for entry in inside.values()), len(inside))
    return list(inside.values())


def check_total(size: int, files: int) -> None:
    if files > MAX_FILES:
        raise Refused(TOO_MANY)
    if size > MAX_PACKAGE_BYTES:
        raise Refused(f"{too_large('Unpacked, the package', size, MAX_PACKAGE_BYTES, 'a package')} Use fewer tests.")
