"""Reports on the draft that a folder or a ZIP would become."""

from collections.abc import Callable
from pathlib import Path

from dicast.v1.files_pb2 import Digest
from dicast.v1.package_pb2 import PackageReport
from dicast.v1.program_pb2 import PROGRAM_ROLE_INTERACTOR
from dicast.v1.version_pb2 import Version
from dicast_rules.testsets import renumber
from dicast_testfiles.packages.findings import Refused, shortened
from dicast_testfiles.packages.kattis.problem import read_kattis
from dicast_testfiles.packages.package import KeepLarge, Package
from dicast_testfiles.packages.polygon.problem import read_polygon
from dicast_testfiles.packages.rules import faults_in
from dicast_testfiles.packages.sidecar import apply_sidecar, read_sidecar
from dicast_testfiles.packages.tree import opened


def read_package(source: Path, keep: Callable[[bytes], Digest], keep_large: KeepLarge | None = None) -> PackageReport:
    """Reads a package, and blocks meanwhile.

    `keep` is given every file that the draft names, or `keep_large` the large ones, if there is one.
    A report with errors has no draft.
    """
    try:
        with opened(source) as tree:
            package = Package(tree, keep, keep_large)
            with package.attempt():
                read_draft(package)
    except Refused as refusal:
        return PackageReport(errors=[str(refusal)])
    package.note_conversion(sorted(package.converted), "CRLF became LF, and a byte-order mark was removed")
    errors = package.errors or faults_in(package.kind, package.version)
    return PackageReport(
        format=package.format,
        kind=package.kind,
        version=None if errors else completed(package.version),
        errors=shortened(errors),
        left_out=shortened(package.left_out),
        converted=shortened(package.conversions),
    )


def read_draft(package: Package) -> None:
    if "problem.xml" in package.tree.files and not package.tree.is_folder("data"):
        read_polygon(package)
        return
    sidecar = read_sidecar(package)
    package.exact = set(sidecar.exact)
    read_kattis(package)
    if not package.errors:
        apply_sidecar(package, sidecar)


def completed(version: Version) -> Version:
    renumber(version.tests)
    version.test_count = len(version.tests)
    version.interactive = any(program.role == PROGRAM_ROLE_INTERACTOR for program in version.programs)
    return version
