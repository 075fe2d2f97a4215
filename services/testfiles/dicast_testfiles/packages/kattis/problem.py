"""A whole Kattis package."""

from dicast_testfiles.packages.examples import place_tests
from dicast_testfiles.packages.findings import unsupported
from dicast_testfiles.packages.kattis.comparison import read_comparison
from dicast_testfiles.packages.kattis.data import DataReader, examples_of, read_test_files
from dicast_testfiles.packages.kattis.metadata import INI, YAML, credit_of, read_languages, read_limits, read_metadata
from dicast_testfiles.packages.kattis.programs import read_included, read_validators
from dicast_testfiles.packages.kattis.scoring import read_scoring
from dicast_testfiles.packages.kattis.statement import read_attachments, read_statement, statement_paths
from dicast_testfiles.packages.kattis.submissions import read_submissions
from dicast_testfiles.packages.package import Package
from dicast_testfiles.packages.sidecar import SIDECAR, SPARE_FOLDER

FOLDERS = """statement problem_statement attachments data include submissions input_validators input_format_validators
    output_validator output_validators"""


def read_kattis(package: Package) -> None:
    metadata = read_metadata(package)
    for step in (read_limits, read_languages, read_included):
        with package.attempt():
            step(package, metadata)
    with package.attempt():
        check_top(package)
    data = DataReader(package, metadata).read()
    tests = data.tests
    with package.attempt():
        checker_scores = read_comparison(package, metadata, tests)
        if not package.errors:
            read_scoring(package, metadata, data, checker_scores)
    read_validators(package, metadata, tests)
    with package.optional():
        read_submissions(package, metadata)
    if package.errors:
        return  # before gigabytes of tests are stored for nothing
    read_test_files(package, tests)
    if package.errors:
        return
    examples = place_tests(package, tests, examples_of(package, metadata, tests))
    read_attachments(package)
    read_statement(package, metadata, examples)
    package.version.credit = credit_of(metadata.fields)


def check_top(package: Package) -> None:
    tree = package.tree
    folders = FOLDERS.split()
    used = {*folders, YAML, INI, SIDECAR, SPARE_FOLDER, *statement_paths(package)}
    others = [path for path in tree.children("") if path not in used and not path.startswith(".")]
    package.leave_out(others, "dicast has no use for it")
    package.errors += [tree.broken[folder] for folder in folders if folder in tree.broken]
    if tree.is_folder("static_validator"):
        raise unsupported("static_validator", "static validators, which judge a solution's source")
