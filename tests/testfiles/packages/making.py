"""Packages for the tests to read."""

import itertools

from dicast_rules.digests import digest_of
from dicast_testfiles.packages.reading import read_package
from dicast_testfiles.packages.rules import digests_in
from dicast_testfiles.packages.writing import package_files

PNG = b"\x89PNG\r\n\x1a\n picture"
CURRENT = "problem_format_version: 2025-09\nname: Sum\n"
LEGACY = {
    "problem.yaml": "name: Sum\n",
    "problem_statement/problem.en.tex": "\\problemname{Sum}\nAdd $a$ and $b$.\n",
    "data/sample/1.in": "1 2\n",
    "data/sample/1.ans": "3\n",
    "data/secret/1.in": "2 2\n",
    "data/secret/1.ans": "4\n",
    "submissions/accepted/sum.py": "print(sum(map(int, input().split())))\n",
}
XML = """<?xml version="1.0" encoding="utf-8" standalone="no"?>
<problem short-name="sum">
<names><name language="russian" value="Сумма"/><name language="english" value="Sum"/></names>
<statements>
<statement language="russian" path="statements/russian/problem.tex" type="application/x-tex"/>
<statement language="english" path="statements/english/problem.tex" type="application/x-tex"/>
</statements>
<judging input-file="" output-file=""><testset name="tests">
<time-limit>1500</time-limit><memory-limit>268435456</memory-limit>
<input-path-pattern>tests/%02d</input-path-pattern><answer-path-pattern>tests/%02d.a</answer-path-pattern>
<tests><test/><test sample="true"/><test cmd="gen 1"/></tests>
</testset></judging>
<files><resources><file path="files/olymp.sty"/><file path="files/testlib.h" type="h.g++"/></resources></files>
<assets>
<checker type="testlib"><source path="files/check.cpp" type="cpp.g++17"/></checker>
<validators><validator><source path="files/val.cpp" type="cpp.gcc13-64-winlibs-g++20"/></validator></validators>
<solutions>
<solution tag="time-limit-exceeded"><source path="solutions/slow.py" type="python.pypy3-64"/></solution>
<solution tag="main"><source path="solutions/sum.cpp" type="cpp.ms2017"/></solution>
<solution tag="accepted"><source path="solutions/old.py" type="python.2"/></solution>
</solutions>
</assets>
</problem>
"""
POLYGON = {
    "problem.xml": XML,
    "statements/english/problem.tex": "\\begin{problem}{Sum}{in}{out}{1 s}{256 MB}\n"
    "Add.\n\\InputFile\nTwo.\n\\end{problem}",
    "statements/russian/problem.tex": "Сложите.",
    "files/olymp.sty": "",
    "files/testlib.h": "// a library\n",
    "files/check.cpp": '#include "testlib.h"\nint main() {}\n',
    "files/val.cpp": '#include "testlib.h"\nint main() { }\n',
    "solutions/sum.cpp": "int main() {}\n",
    "solutions/slow.py": "while True: pass\n",
    "solutions/old.py": "print 3\n",
    **{f"tests/0{n}{end}": f"{n}{end}\n" for n in (1, 2, 3) for end in ("", ".a")},
}


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def pairs(*stems):
    return {f"data/{stem}.{end}": f"{stem} {end}\n" for stem in stems for end in ("in", "ans")}


class Shelf:
    """Writes packages, reads them, and holds their blobs."""

    def __init__(self, folder):
        self._folder, self._numbers, self.blobs = folder, itertools.count(), {}

    def keep(self, content):
        self.blobs[(digest := digest_of(as_bytes(content))).hash] = as_bytes(content)
        return digest

    def contents(self, digests):
        return [*map(self.content, digests)]

    def content(self, digest):
        return self.blobs[digest.hash]

    def write(self, files):
        """A file whose content is None is not there."""
        top = self._folder / str(next(self._numbers))
        if isinstance(files, bytes):
            top.write_bytes(files)
            return top
        for path, content in files.items():
            if content is not None:
                (top / path).parent.mkdir(parents=True, exist_ok=True)
                (top / path).write_bytes(as_bytes(content))
        return top

    def read(self, source):
        kept = set()
        path = self.write(source) if isinstance(source, dict | bytes) else source
        report = read_package(path, lambda content: kept.add(digest_of(content).hash) or self.keep(content))
        assert {digest.hash for digest in digests_in(report.version)} <= kept
        assert bool(report.errors) != report.HasField("version")
        return report

    def version(self, source):
        report = self.read(source)
        assert not report.errors
        return report.version

    def refusal(self, source):
        return "\n".join(self.read(source).errors)

    def export(self, version):
        return {path.removeprefix("sum2/"): file for path, file in package_files("sum-2", version, self.contents)}
