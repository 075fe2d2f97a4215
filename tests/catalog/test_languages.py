"""The languages that a problem allows, and versions that nobody could submit to."""

import contextlib
import io

import pytest

from dicast.errors import Invalid, NotReady
from dicast.v1.cluster_pb2 import Node
from dicast.v1.language_pb2 import Language
from dicast.v1.problem_pb2 import PROBLEM_KIND_PROGRAM
from dicast.v1.program_pb2 import PROGRAM_ROLE_CHECKER
from dicast.v1.version_pb2 import Version
from dicast_catalog.problems.language_rules import check_can_be_solved
from dicast_judge.running.languages import BUILT_IN, read_file
from dicast_rules.source_languages import CODES
from dicast_server.queue import JOB_FORMAT
from tests.running import at


@contextlib.contextmanager
def node_that_is_away(sql, language, job_format=JOB_FORMAT):
    node = Node(name="away", job_format=job_format, languages=[Language(id=language, max_memory_limit_mb=1024)])
    sql(
        "INSERT INTO nodes (name, content, seen_at) VALUES ('away', $1, now() - interval '3 days')",
        node.SerializeToString(),
    )
    try:
        yield
    finally:
        sql("DELETE FROM nodes WHERE name = 'away'")


def test_the_catalog_and_the_judge_agree_on_the_built_in_languages():
    assert CODES.keys() == read_file(BUILT_IN).keys() - {"sql"}  # which packages have no code for


def test_a_mistyped_language_is_refused_with_the_choices(stack, admin, problem):
    done = stack.run("problem", "edit", problem, "--languages", "cpp,pyhton")
    assert 'There is no language "pyhton" here. Choose from c, cpp, cpp20, ' in done.stderr
    assert not admin.get_problem(problem).has_draft
    assert admin.update_draft(problem, languages=["Python", "python"], **at(admin, problem)).languages == ["python"]


def test_the_reader_that_an_earlier_release_stored_as_a_language_is_not_one(admin, sql, problem):
    with node_that_is_away(sql, "xlsx", job_format=0), pytest.raises(Invalid, match='no language "xlsx"'):
        admin.update_draft(problem, languages=["xlsx"], **at(admin, problem))


def test_a_language_counts_while_its_node_is_away_and_then_only_where_it_is_already(admin, sql, problem):
    with node_that_is_away(sql, "cobol"):
        admin.update_draft(problem, languages=["cobol"], **at(admin, problem))
        admin.publish(problem, **at(admin, problem))
    package = io.BytesIO()
    admin.export_package(problem, package)
    admin.update_draft(problem, title="Still editable", languages=["cobol"], **at(admin, problem))
    with pytest.raises(NotReady, match=r"nobody could submit to it: it allows only cobol\. Choose from c, "):
        admin.publish(problem, **at(admin, problem))

    admin.update_draft(problem, languages=[], **at(admin, problem))
    admin.publish(problem, **at(admin, problem))
    with pytest.raises(Invalid, match=r'no language "cobol" here\. Choose from c, .* Export version 2'):
        admin.restore_version(problem, 2, **at(admin, problem))
    report = admin.check_package(io.BytesIO(package.getvalue()))
    with pytest.raises(Invalid, match='no language "cobol"'):
        admin.import_package(report, f"{problem}-copy")
    with pytest.raises(Invalid, match='no language "cobol"'):
        admin.import_package(report, problem, **at(admin, problem))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"languages": ["rust"]}, "allows only rust"),
        ({"programs": [{"role": PROGRAM_ROLE_CHECKER, "language": "rust"}]}, "its checker is in rust"),
        ({"tests": [{"memory_limit_mb": 513}]}, "no judge node can give more than 512 MB"),
    ],
)
def test_a_version_that_nobody_could_submit_to_is_not_published(fields, cause):
    known = [Language(id="c", max_memory_limit_mb=512)]
    version = Version(memory_limit_mb=512, tests=[{}])
    check_can_be_solved(PROBLEM_KIND_PROGRAM, version, known)
    version.MergeFrom(Version(**fields))
    with pytest.raises(NotReady, match=cause):
        check_can_be_solved(PROBLEM_KIND_PROGRAM, version, known)
