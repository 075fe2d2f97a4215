"""Which nodes can take a job.

A route is what a job needs of a node, joined by dashes: its language, if its kind of task has languages; the name of
its kind, if that has one; and then whatever a node has found that it also needs, such as `512` megabytes.
Each route has a consumer in each lane.
"""

from collections.abc import Iterable

from dicast.internal.v1.job_pb2 import Job
from dicast.v1.cluster_pb2 import Node
from dicast_rules.tasks.contract import TaskKind
from dicast_rules.tasks.kinds import BY_PROBLEM_KIND, task_of


def route_of(job: Job) -> str:
    """Returns the route that a job starts with."""
    return "-".join(needs_of(job))


def needs_of(job: Job) -> list[str]:
    return needs_for(task_of(job.kind), job.language)


def needs_for(task: TaskKind, language: str) -> list[str]:
    needs = [language] if task.has_languages else []
    if task.name:
        needs.append(task.name)
    return needs


def routes_to(node: Node) -> list[str]:
    """Returns the routes of all the kinds and languages that a node announces, even those that it has put aside."""
    routes = []
    for offered in node.kinds:
        task = BY_PROBLEM_KIND.get(offered.kind)
        if task is None:  # the node is of a later release
            continue
        if task.has_languages:
            routes += ["-".join(needs_for(task, language.id)) for language in filter(task.takes, node.languages)]
        else:
            routes.append(task.name)
    return routes


def working(routes: Iterable[str], aside: Iterable[str]) -> list[str]:
    """Returns those of the routes that need none of the languages and readers that are aside."""
    broken = set(aside)
    return [route for route in routes if broken.isdisjoint(route.split("-"))]


def needs_met(routes: Iterable[str]) -> set[str]:
    """Returns the languages and kinds that a node with these routes has."""
    return {need for route in routes for need in route.split("-")}


def can_take(route: str, met: set[str], memory_mb: int) -> bool:
    return all(int(need) <= memory_mb if need.isdecimal() else need in met for need in route.split("-"))
