"""What this replica last saw of the nodes and the queue, so that a submission need not ask."""

from prometheus_client import Gauge

from dicast.v1.cluster_pb2 import Lane, Node
from dicast.v1.language_pb2 import Language
from dicast.v1.problem_pb2 import ProblemKind
from dicast_catalog.platform.database import Database
from dicast_catalog.queue import node_rules as rules
from dicast_catalog.queue import node_store as store
from dicast_server.routes import routes_to

QUEUE_JOBS = Gauge("dicast_queue_jobs", "Jobs that are waiting or running, in the whole cluster.", ["lane"])
QUEUE_OLDEST = Gauge("dicast_queue_oldest_seconds", "The age of the oldest of them.", ["lane"])
SLOTS = Gauge("dicast_slots", "Slots of the nodes that take jobs.")
BUSY_SLOTS = Gauge("dicast_busy_slots", "Slots at work, on any node.")


class Overview:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.nodes: list[Node] = []
        self.languages: list[Language] = []
        self.running_languages: set[str] = set()
        self.slots = 0
        self.kinds: set[ProblemKind.ValueType] = set()
        self.routes: set[str] = set()
        self.backlog: list[store.Backlog] = []
        self.lanes: list[Lane] = []
        self.window = 0
        """How many of one sender's jobs are in a lane of NATS at once: enough for every slot, and no more.

        The rest are held in PostgreSQL. So whoever comes next is never behind more than about one job a slot.
        """

    async def refresh_nodes(self) -> None:
        self.nodes = await store.nodes(self._database)
        offering = rules.last_heard(self.nodes)
        self.languages = rules.languages_of(offering)
        self.running_languages = {language.id for node in rules.running(offering) for language in node.languages}
        self.kinds = {each.kind for node in offering for each in node.kinds}
        self.routes = {route for node in offering for route in routes_to(node)}
        self.slots = sum(node.slots for node in rules.ready(self.nodes))
        self.window = self.slots + self.slots // 4 + 2
        SLOTS.set(self.slots)
        BUSY_SLOTS.set(sum(node.busy_slots for node in self.nodes))

    async def refresh_queue(self) -> None:
        self.backlog = await store.backlog(self._database)
        self.lanes = rules.lanes_of(self.backlog)
        for lane in self.lanes:
            QUEUE_JOBS.labels(lane.name).set(lane.jobs)
            QUEUE_OLDEST.labels(lane.name).set(lane.oldest_seconds)

    def knows(self, node: Node) -> bool:
        """Returns whether the node is as it was, in all that decides what is taken and sent."""
        known = next((each for each in self.nodes if each.name == node.name), Node())
        offers_the_same = known.languages == node.languages and known.kinds == node.kinds
        return known.state == node.state and known.slots == node.slots and offers_the_same
