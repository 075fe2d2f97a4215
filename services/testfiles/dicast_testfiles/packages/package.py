"""A package while it is being read: its files, the draft so far, and the findings."""

import codecs
import contextlib
import posixpath
from collections.abc import Callable
from typing import IO

from dicast.errors import Invalid, quoted
from dicast.limits import KB, MB, too_large
from dicast.v1.files_pb2 import Digest
from dicast.v1.problem_pb2 import PROBLEM_KIND_PROGRAM, ProblemKind
from dicast.v1.version_pb2 import Version
from dicast_rules.digests import digest_of
from dicast_testfiles.packages import large_files
from dicast_testfiles.packages.findings import Findings, Refused
from dicast_testfiles.packages.tree import Tree
from dicast_testfiles.text import clean_text

MAX_TEXT_BYTES = 256 * KB
MAX_ALL_TEXT_BYTES = 4 * MB
LFS_POINTER = b"version https://git-lfs.github.com/spec/"
KeepLarge = Callable[[Digest, IO[bytes]], None]
"""Stores a file that is too large to hold in memory."""


class Package(Findings):
    def __init__(self, tree: Tree, keep: Callable[[bytes], Digest], keep_large: KeepLarge | None = None) -> None:
        super().__init__()
        self.tree = tree
        self.format = ""
        self.kind: ProblemKind.ValueType = PROBLEM_KIND_PROGRAM
        self.version = Version()
        self.kept: dict[str, int] = {}
        """The size of each blob that has been stored, by hash."""
        self.test_files: dict[str, Digest] = {}
        """The stored test files by real path, so that a test that many groups link to is read once."""
        self.exact: set[str] = set()
        """Hashes of test files whose line ends are meant."""
        self.converted: set[str] = set()
        self._keep = keep
        self._keep_large = keep_large
        self._text_bytes = 0

    def keep(self, content: bytes) -> Digest:
        digest = self._keep(content)
        self.kept[digest.hash] = digest.size
        return digest

    def keep_file(self, path: str, is_test: bool = False) -> Digest:
        """Stores a file of any size. A test's line ends are converted."""
        entry = self.tree.files.get(path)
        if not self._keep_large or not entry or entry.size <= large_files.LARGE_BYTES:
            return self.keep(self.test_content(path) if is_test else self.tree.read(path))
        with contextlib.ExitStack() as stack:
            digest, file = stack.enter_context(large_files.spooled(self.tree.pieces(path)))
            if is_test and digest.hash not in self.exact and (plain := large_files.converted(file)):
                digest, file = stack.enter_context(large_files.spooled(plain))
                self.converted.add(path)
            if digest.hash not in self.kept:
                self._keep_large(digest, file)
        self.kept[digest.hash] = digest.size
        return digest

    def text(self, path: str, limit: int = MAX_TEXT_BYTES, encoding: str = "latin-1") -> str:
        """Reads settings or a statement. `encoding` is for a file that is not Unicode."""
        content = self.tree.read(path, limit, "such a file")
        self._text_bytes += len(content)
        if self._text_bytes > MAX_ALL_TEXT_BYTES:
            subject = "The text of the package's settings and statements"
            raise Refused(too_large(subject, self._text_bytes, MAX_ALL_TEXT_BYTES, "it"))
        return decoded(content, encoding)

    def test_file(self, path: str) -> Digest:
        entry = self.tree.files.get(path)
        real = entry.path if entry else path
        if real not in self.test_files:
            self.test_files[real] = self.keep_file(path, is_test=True)
        return self.test_files[real]

    def test_content(self, path: str) -> bytes:
        content = self.tree.read(path)
        if content.startswith(LFS_POINTER):
            raise Refused(f"{quoted(path)} is only a pointer to a file in Git LFS. Run `git lfs pull` first.")
        if content.startswith(b"../") and len(content) < 256:
            # On Windows, Git checks a link out as a file that holds its target.
            target = posixpath.normpath(posixpath.join(posixpath.dirname(path), content.decode(errors="replace")))
            if target in self.tree.files and target != path:
                raise Refused(f"{quoted(path)} is a link that has become a file. Check out with core.symlinks=true.")
        plain = with_plain_line_ends(content)
        if plain == content or digest_of(content).hash in self.exact:
            return content
        self.converted.add(path)
        return plain


def with_plain_line_ends(content: bytes) -> bytes:
    """Converts the line ends of text as in a ZIP of tests. Anything else keeps its bytes."""
    if b"\r" not in content and not content.startswith(codecs.BOM_UTF8):
        return content
    try:
        return clean_text(content, keep_line_endings=False)[0]
    except Invalid:
        return content


def decoded(content: bytes, encoding: str = "latin-1") -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = content.decode("utf-16", "replace")
    else:
        try:
            text = content.decode()
        except UnicodeDecodeError:
            text = content.decode(encoding, "replace")
    return well_formed(text.lstrip("\ufeff"))


def well_formed(text: str) -> str:
    """Removes what a draft cannot hold. Escapes in YAML and JSON can make NUL and halves of characters."""
    return text.encode(errors="replace").decode().replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")


def one_line(text: str, longest: int) -> str:
    printable = "".join(each if each.isprintable() else " " for each in text[: 4 * longest])
    line = " ".join(printable.split())
    return line if len(line) <= longest else line[: longest - 1] + "…"
