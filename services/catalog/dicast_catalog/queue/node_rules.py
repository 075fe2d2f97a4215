"""What follows from the nodes that have been heard from."""

from collections.abc import Sequence

from dicast.errors import Forbidden
from dicast.v1.cluster_pb2 import NODE_STATE_ASIDE, NODE_STATE_READY, Lane, Node
from dicast.v1.language_pb2 import Language
from dicast.v1.user_pb2 import ROLE_ADMIN
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.queue.node_store import Backlog
from dicast_server import queue, routes

OFFERS_OUTLAST_SECONDS = 30


def check_admin(caller: Caller) -> None:
    if caller.role != ROLE_ADMIN:
        raise Forbidden("Only an admin can see or change the judge nodes.")


def last_heard(nodes: Sequence[Node]) -> list[Node]:
    """Returns the nodes that say what is on offer. They may all be down, so that submissions are still taken then."""
    nodes = [node for node in nodes if node.job_format == queue.JOB_FORMAT]
    since = max((node.seen_time.seconds for node in nodes), default=0) - OFFERS_OUTLAST_SECONDS
    return [node for node in nodes if node.seen_time.seconds >= since]


def languages_of(nodes: Sequence[Node]) -> list[Language]:
    offered = [language for node in nodes for language in node.languages]
    # Of the nodes that have a language, the one with the most memory comes last and speaks for it.
    offered.sort(key=lambda language: language.max_memory_limit_mb)
    by_id = {language.id: language for language in offered}
    return [by_id[language_id] for language_id in sorted(by_id)]


def ready(nodes: Sequence[Node]) -> list[Node]:
    return [node for node in nodes if node.state == NODE_STATE_READY]


def running(nodes: Sequence[Node]) -> list[Node]:
    """Returns the nodes that take jobs, or have only paused and will resume by themselves."""
    return [node for node in nodes if node.state in (NODE_STATE_READY, NODE_STATE_ASIDE)]


def lanes_of(backlog: Sequence[Backlog]) -> list[Lane]:
    lanes = {name: Lane(name=name) for name in queue.LANES}
    for each in backlog:
        lanes[each.lane].jobs += each.jobs
        lanes[each.lane].oldest_seconds = max(lanes[each.lane].oldest_seconds, each.oldest_seconds)
    return list(lanes.values())


def stalled_languages(nodes: Sequence[Node], backlog: Sequence[Backlog]) -> list[str]:
    """Returns the routes that have jobs which no ready node can take."""
    stalled = {each.route for each in backlog}
    for node in ready(nodes):
        needs_met = routes.needs_met(routes.working(routes.routes_to(node), node.languages_aside))
        stalled = {route for route in stalled if not routes.can_take(route, needs_met, node.memory_mb)}
    return sorted(stalled)


def shown(node: Node) -> Node:
    """Adds the node's readers to its languages, so that an admin finds all that it can open in one list."""
    node.languages.extend(each.reader for each in node.kinds if each.HasField("reader"))
    return node
