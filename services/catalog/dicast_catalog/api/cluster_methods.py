"""ClusterService and LanguageService."""

from dicast.errors import NotFound, Reason, quoted
from dicast.v1 import cluster_pb2 as api
from dicast.v1.language_pb2 import ListLanguagesRequest, ListLanguagesResponse
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Database
from dicast_catalog.platform.disk import Disk
from dicast_catalog.problems import access
from dicast_catalog.queue import node_rules as rules
from dicast_catalog.queue import node_store as store
from dicast_catalog.queue.overview import Overview


class Cluster:
    def __init__(self, database: Database, overview: Overview, disk: Disk) -> None:
        self._database = database
        self._overview = overview
        self._disk = disk

    async def ListLanguages(self, request: ListLanguagesRequest, caller: Caller) -> ListLanguagesResponse:
        return ListLanguagesResponse(languages=self._overview.languages)

    async def GetStatus(self, request: api.GetStatusRequest, caller: Caller) -> api.ClusterStatus:
        rules.check_admin(caller)
        nodes = await store.nodes(self._database)
        backlog = await store.backlog(self._database)
        stalled = rules.stalled_languages(nodes, backlog)
        return api.ClusterStatus(
            nodes=[rules.shown(node) for node in nodes],
            lanes=rules.lanes_of(backlog),
            stalled_languages=stalled,
            judge_errors=await store.judge_errors(self._database),
            disk=self._disk.status(),
        )

    async def DrainNode(self, request: api.DrainNodeRequest, caller: Caller) -> api.Node:
        rules.check_admin(caller)
        async with self._database.transaction() as sql:
            if node := await store.set_drain(sql, request.name, not request.resume):
                return rules.shown(node)
            raise NotFound(f"There is no node {quoted(request.name)}.", "name", reason=Reason.UNKNOWN_NODE)

    async def WarmProblem(self, request: api.WarmProblemRequest, caller: Caller) -> api.WarmProblemResponse:
        stored = await access.as_editor(self._database, caller, request.problem)
        published = await access.version_of(self._database, stored, "published")
        if published.manifest:
            await store.warm(self._database, published.manifest)
        return api.WarmProblemResponse(nodes=len(rules.ready(self._overview.nodes)))
