"""What is exported and imported again changes only what was edited in between."""

import io
import zipfile

import pytest
from hypothesis import given

from dicast.v1 import program_pb2 as programs
from dicast.v1 import test_pb2
from dicast.v1.files_pb2 import File
from dicast.v1.program_pb2 import Group, Program, TokenRule
from dicast.v1.version_pb2 import Sample
from dicast_catalog.problems.matching import predecessors
from dicast_rules.wording.words import changes_in_words
from tests.running import RIGHT, at, python, zip_of
from tests.strategies import jumbles
from tests.testfiles.packages.making import PNG


def with_nothing(admin, slug):
    admin.update_draft(slug, title="Plain", **at(admin, slug))


def with_groups(admin, slug):
    groups = [Group(name="small one", points=30), Group(name="large", points=70, requires=["small one"])]
    admin.update_draft(slug, groups=groups, comparison=TokenRule(), **at(admin, slug))
    first, *others = [test.id for test in admin.list_tests(slug).tests]
    admin.update_tests(slug, [first], test_pb2.TestChanges(group="small one", time_limit_ms=3000), **at(admin, slug))
    admin.update_tests(slug, others, test_pb2.TestChanges(group="large", points=7), **at(admin, slug))


def with_a_statement(admin, slug):
    samples = [Sample(input="5 5\n", output="10\n")]
    admin.update_draft(slug, statement="![](a.png)", samples=samples, languages=["python"], **at(admin, slug))
    admin.upload_image(slug, File(filename="a.png", content=PNG), **at(admin, slug))
    admin.upload_attachment(slug, File(filename="a.txt", content=b"a\r\n"), **at(admin, slug))
    admin.put_program(slug, Program(role=programs.PROGRAM_ROLE_SOLUTION), RIGHT, **at(admin, slug))


def with_a_checker(admin, slug):
    checker = Program(role=programs.PROGRAM_ROLE_CHECKER, protocol=programs.PROTOCOL_TESTLIB)
    admin.put_program(slug, checker, python("pass"), **at(admin, slug))


def with_an_interactor(admin, slug):
    interactor = Program(role=programs.PROGRAM_ROLE_INTERACTOR, protocol=programs.PROTOCOL_KATTIS)
    admin.put_program(slug, interactor, python("exit(42)"), **at(admin, slug))
    admin.update_draft(slug, samples=[Sample(input="5\n", output="5\n")], **at(admin, slug))


def exported(export, slug):
    file = io.BytesIO()
    export(slug, file)
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def import_package(admin, slug, files):
    admin.import_package(admin.check_package(io.BytesIO(zip_of(files))), slug, **at(admin, slug))


def import_tests(admin, slug, files, **options):
    return admin.import_tests(slug, admin.check_archive(slug, zip_of(files), replace=True, **options))


@pytest.mark.parametrize("prepare", [with_nothing, with_groups, with_a_statement, with_a_checker, with_an_interactor])
def test_an_export_imports_as_no_change_and_an_edited_test_as_that_change(admin, problem, prepare):
    prepare(admin, problem)
    before = admin.publish(problem, unverified=True, **at(admin, problem))
    tests = admin.list_tests(problem).tests
    for export, import_again in ((admin.export_package, import_package), (admin.export_tests, import_tests)):
        files = exported(export, problem)
        import_again(admin, problem, files)
        assert admin.get_problem(problem).revision == before.revision

        edited = {name: b"8 9\n" for name in files if name.endswith(f"{tests[-1].number}.in")}
        import_again(admin, problem, files | edited)
        assert changes_in_words(admin.compare_versions(problem)) == [f"{tests[-1].name}: changed input"]

        import_again(admin, problem, files)
        before = admin.get_problem(problem)
        assert not before.has_draft
        assert admin.list_tests(problem).tests == tests


def test_a_sample_that_is_edited_in_a_package_stays_the_same_sample(admin, problem):
    with_a_statement(admin, problem)
    admin.publish(problem, unverified=True, **at(admin, problem))
    files = exported(admin.export_package, problem)
    import_package(admin, problem, files | {name: b"11\n" for name in files if name.endswith("0001.ans")})
    assert changes_in_words(admin.compare_versions(problem)) == ["Sample 1: changed expected output"]
    assert admin.get_version(problem).samples[0].output == "11\n"


def test_settings_that_an_import_is_given_replace_those_of_the_tests(admin, problem):
    with_groups(admin, problem)
    files = exported(admin.export_tests, problem)
    first = import_tests(admin, problem, files, settings=test_pb2.TestSettings(points=2)).tests[0]
    assert (first.points, first.group, first.time_limit_ms) == (2, "small one", 3000)


def test_the_commands_say_that_nothing_changed(stack, problem, tmp_path):
    stack.run("problem", "export", problem, tmp_path / "p.zip")
    assert (
        "nothing changed" in stack.run("problem", "import", tmp_path / "p.zip", "--slug", problem, "--replace").stdout
    )
    stack.run("tests", "export", problem, tmp_path / "t.zip")
    assert "nothing changed" in stack.run("tests", "import", problem, tmp_path / "t.zip", "--replace").stdout


def matched(old, new):
    """Each letter is a test with that input. Returns the number of each new test's predecessor."""

    def tests(letters):
        return [test_pb2.Test(id=number, input={"hash": each}) for number, each in enumerate(letters, 1)]

    return [test.id if test else 0 for test in predecessors(tests(old), tests(new))]


@pytest.mark.parametrize(
    ("old", "new", "ids"),
    [
        ("abc", "cab", [3, 1, 2]),
        ("abc", "axbc", [1, 0, 2, 3]),
        ("abc", "axc", [1, 2, 3]),
        ("aba", "xba", [1, 2, 3]),
        ("abc", "axyc", [1, 0, 0, 3]),
        ("abc", "xyz", [0, 0, 0]),
    ],
)
def test_a_test_is_known_by_its_files_or_else_by_its_neighbours(old, new, ids):
    assert matched(old, new) == ids


@given(old=jumbles("abcdefgh", max_size=8), new=jumbles("abcdwxyz", max_size=8))
def test_no_test_has_two_successors(old, new):
    ids = [each for each in matched(old, new) if each]
    assert len(ids) == len(set(ids))
