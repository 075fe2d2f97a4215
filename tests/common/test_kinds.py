"""The kinds of task, as the services must agree on them."""

from pathlib import Path

import pytest

import dicast_gateway
from dicast.internal.v1.job_pb2 import Job
from dicast.v1.cluster_pb2 import NODE_STATE_READY, Node, NodeKind
from dicast.v1.language_pb2 import Language
from dicast.v1.problem_pb2 import PROBLEM_KIND_PROGRAM, PROBLEM_KIND_SPREADSHEET, PROBLEM_KIND_UNSPECIFIED, ProblemKind
from dicast_catalog.queue.node_rules import stalled_languages
from dicast_catalog.queue.node_store import Backlog
from dicast_catalog.tasks import kinds as catalog
from dicast_cli.tasks import kinds as command_line
from dicast_gateway.tasks import kinds as gateway
from dicast_judge.running.languages import BUILT_IN, read_file
from dicast_judge.tasks import kinds as judge
from dicast_rules.tasks import kinds as shared
from dicast_server.routes import route_of

TEMPLATES = Path(dicast_gateway.__file__).with_name("templates")
PROGRAMS = NodeKind(kind=PROBLEM_KIND_PROGRAM)
WORKBOOKS = NodeKind(kind=PROBLEM_KIND_SPREADSHEET)


@pytest.mark.parametrize("package", [shared, catalog, judge, gateway, command_line], ids=lambda each: each.__name__)
def test_each_package_has_every_kind(package):
    assert set(package.BY_PROBLEM_KIND) == set(ProblemKind.values()) - {PROBLEM_KIND_UNSPECIFIED}


def test_every_kind_has_its_templates():
    for task in gateway.TASK_KINDS:
        for name in ("facts", "summary", "solve", "result", "tests", "settings"):
            assert (TEMPLATES / task.template(f"{name}.html")).is_file()


def test_a_kinds_name_is_no_other_part_of_a_route():
    names = [task.name for task in shared.TASK_KINDS if task.problem_kind != PROBLEM_KIND_PROGRAM]
    assert all(name.isalpha() and name.islower() for name in names)
    assert len(set(names)) == len(names)
    assert set(names).isdisjoint(read_file(BUILT_IN))


@pytest.mark.parametrize(
    ("kinds", "aside", "stalled"),
    [
        ([PROGRAMS, WORKBOOKS], [], []),
        ([PROGRAMS], [], ["xlsx"]),
        ([PROGRAMS, WORKBOOKS], ["xlsx"], ["xlsx"]),
        ([PROGRAMS, WORKBOOKS], ["python"], ["python"]),
        ([WORKBOOKS, NodeKind(kind=99)], [], ["python"]),
    ],
)
def test_a_job_waits_for_a_node_with_its_kind_and_language(kinds, aside, stalled):
    jobs = [Job(kind=PROBLEM_KIND_PROGRAM, language="python"), Job(kind=PROBLEM_KIND_SPREADSHEET)]
    backlog = [Backlog("practice", route_of(job), jobs=1, oldest_seconds=0) for job in jobs]
    node = Node(state=NODE_STATE_READY, languages=[Language(id="python")], kinds=kinds, languages_aside=aside)
    assert stalled_languages([node], backlog) == stalled
