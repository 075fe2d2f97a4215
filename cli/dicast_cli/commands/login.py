import click

from dicast.client import Client
from dicast_cli.calls import Reply, ask_password, with_client


@click.command(epilog='Example: export DICAST_TOKEN="$(dicast login NAME)"')
@click.argument("name")
@with_client
def login(client: Client, reply: Reply, name: str) -> None:
    """Sign in with a password, and print a token that lasts 30 days."""
    token = client.sign_in(name, ask_password("Password"))
    reply.say(token, token.secret)
