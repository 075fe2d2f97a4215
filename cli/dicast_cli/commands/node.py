import time

import click

from dicast.client import Client
from dicast.v1.cluster_pb2 import NODE_STATE_ASIDE, NODE_STATE_DRAINING, NODE_STATE_READY
from dicast_cli.calls import Reply, with_client
from dicast_rules.wording.words import node_in_words


@click.group()
def node() -> None:
    """Take judge nodes out of service, and put them back. For admins."""


@node.command(epilog="Example: dicast node drain judge-1")
@click.argument("name")
@with_client
def drain(client: Client, reply: Reply, name: str) -> None:
    """Have a node finish or hand back its jobs and take no more, and wait until it has."""
    found = client.drain_node(name)
    while found.drain and found.state in (NODE_STATE_READY, NODE_STATE_ASIDE, NODE_STATE_DRAINING):
        time.sleep(0.3)
        found = next((each for each in client.get_status().nodes if each.name == name), found)
    reply.say(found, f"{name}: {node_in_words(found)}. To put it back: dicast node resume {name}")


@node.command(epilog="Example: dicast node resume judge-1")
@click.argument("name")
@with_client
def resume(client: Client, reply: Reply, name: str) -> None:
    """Have a drained node take jobs again."""
    reply.say(client.drain_node(name, resume=True), f"{name} takes jobs again within a few seconds.")
