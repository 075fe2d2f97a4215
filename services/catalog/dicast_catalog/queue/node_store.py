"""The SQL of nodes, and of the cluster's state."""

from typing import NamedTuple

import asyncpg

from dicast.internal.v1.job_pb2 import Orders
from dicast.v1.cluster_pb2 import (
    NODE_STATE_ASIDE,
    NODE_STATE_DRAINING,
    NODE_STATE_READY,
    NODE_STATE_SILENT,
    NODE_STATE_STOPPED,
    JudgeError,
    Node,
)
from dicast.v1.files_pb2 import Digest
from dicast.v1.judging_pb2 import VERDICT_JUDGE_ERROR
from dicast_catalog.platform.database import Sql
from dicast_server.queue import JOB_FORMAT

NODE = "content, drain, seen_at, seen_at < now() - interval '10 seconds' AS silent"
NEEDS_UPGRADING = "It needs upgrading. It gets no jobs until it runs the same release of dicast as the catalog."
AHEAD_OF_CATALOG = "It runs a later release of dicast than the catalog, and gets no jobs until that is upgraded too."


class Backlog(NamedTuple):
    lane: str
    route: str
    jobs: int
    oldest_seconds: int


def node_of(row: asyncpg.Record) -> Node:
    node = Node.FromString(row["content"])
    node.MergeFrom(Node(drain=row["drain"], seen_time=row["seen_at"]))
    if row["silent"] and node.state != NODE_STATE_STOPPED:
        node.state = NODE_STATE_SILENT
        node.busy_slots = 0
    if node.job_format != JOB_FORMAT:
        node.troubles.append(NEEDS_UPGRADING if node.job_format < JOB_FORMAT else AHEAD_OF_CATALOG)
        if node.state in (NODE_STATE_READY, NODE_STATE_ASIDE):  # it has yet to hear its orders
            node.state = NODE_STATE_DRAINING
    return node


async def save_node(sql: Sql, node: Node) -> Orders:
    """Records what a node says of itself, and returns what it is to do."""
    [row] = await sql.fetch(
        """INSERT INTO nodes (name, content) SELECT $name, $content FROM set_config('synchronous_commit', 'off', true)
           ON CONFLICT (name) DO UPDATE SET content = $content, seen_at = now()
           RETURNING drain, ARRAY(SELECT manifest FROM warm WHERE until > now() ORDER BY until LIMIT 500) AS warm""",
        name=node.name,
        content=node.SerializeToString(),
    )
    if node.job_format != JOB_FORMAT:
        return Orders(drain=True, job_format=JOB_FORMAT)
    return Orders(drain=row["drain"], warm=map(Digest.FromString, row["warm"]), job_format=JOB_FORMAT)


async def nodes(sql: Sql) -> list[Node]:
    """Returns the nodes that were heard from within an hour of the last one."""
    rows = await sql.fetch(
        f"SELECT {NODE} FROM nodes WHERE seen_at > (SELECT max(seen_at) FROM nodes) - interval '1 hour' ORDER BY name"
    )
    return [node_of(row) for row in rows]


async def set_drain(sql: Sql, name: str, drain: bool) -> Node | None:
    query = f"UPDATE nodes SET drain = $drain WHERE name = $name RETURNING {NODE}"
    row = await sql.fetchrow(query, name=name, drain=drain)
    return node_of(row) if row else None


async def warm(sql: Sql, manifest: Digest) -> None:
    """Asks the nodes to keep this manifest's files at hand for a day."""
    await sql.fetch(
        """INSERT INTO warm VALUES ($manifest, now() + interval '1 day')
           ON CONFLICT (manifest) DO UPDATE SET until = excluded.until""",
        manifest=manifest.SerializeToString(),
    )


async def backlog(sql: Sql) -> list[Backlog]:
    rows = await sql.fetch(
        """SELECT lane, route, count(*) AS jobs, extract(epoch FROM now() - min(created_at))::integer AS oldest_seconds
           FROM jobs GROUP BY lane, route"""
    )
    return [Backlog(**row) for row in rows]


async def judge_errors(sql: Sql) -> list[JudgeError]:
    rows = await sql.fetch(
        f"""SELECT s.id AS submission, p.slug AS problem, u.name AS "user", j.failure AS cause, j.finished_at AS time
            FROM judgings j JOIN submissions s ON s.judging_id = j.id
                JOIN problems p ON p.id = s.problem_id JOIN users u ON u.id = s.user_id
            WHERE j.verdict = {VERDICT_JUDGE_ERROR} ORDER BY j.id DESC LIMIT 50"""
    )
    return [JudgeError(**row) for row in rows]
