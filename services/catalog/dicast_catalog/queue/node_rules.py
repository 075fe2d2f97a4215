"""What follows from the nodes that have been heard from."""

from collections.abc import Sequence

from dicast.errors import Forbidden
from dicast.v1.cluster_pb2 import NODE_STATE_READY, Lane, Node
from dicast.v1.language_pb2 import Language
from dicast.v1.user_pb2 import ROLE_ADMIN
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.queue.node_store import Backlog
from dicast_server import queue

LANGUAGES_OUTLAST_SECONDS = 30


def check_admin(caller: Caller) -> None:
    if caller.role != ROLE_ADMIN:
        raise Forbidden("Only an admin can see or change the judge nodes.")


def languages_of(nodes: Sequence[Node]) -> list[Language]:
    """Those of the nodes that were heard from last. So submissions are still taken while every node is down."""
    since = max((node.seen_time.seconds for node in nodes), default=0) - LANGUAGES_OUTLAST_SECONDS
    offered = (language for node in nodes if node.seen_time.seconds >= since for language in node.languages)
    roomiest = {each.id: each for each in sorted(offered, key=lambda each: each.max_memory_limit_mb)}
    return [roomiest[name] for name in sorted(roomiest)]


def ready(nodes: Sequence[Node]) -> list[Node]:
    return [node for node in nodes if node.state == NODE_STATE_READY]


def lanes_of(backlog: Sequence[Backlog]) -> list[Lane]:
    lanes = {name: Lane(name=name) for name in queue.LANES}
    for each in backlog:
        lanes[each.lane].jobs += each.jobs
        lanes[each.lane].oldest_seconds = max(lanes[each.lane].oldest_seconds, each.oldest_seconds)
    return list(lanes.values())


def stalled_languages(nodes: Sequence[Node], backlog: Sequence[Backlog]) -> list[str]:
    takers = [({each.id for each in node.languages} - {*node.languages_aside}, node.memory_mb) for node in ready(nodes)]
    return sorted({each.route for each in backlog if not any(queue.can_take(each.route, *has) for has in takers)})
