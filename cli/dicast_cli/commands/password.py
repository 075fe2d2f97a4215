import click

from dicast.client import Client
from dicast_cli.calls import Reply, ask_password, with_client


@click.command(epilog="Example: dicast password")
@with_client
def password(client: Client, reply: Reply) -> None:
    """Change your password. It asks for the old one and the new one, or reads them as two lines."""
    changed = client.change_password(ask_password("Old password"), ask_password("New password", twice=True))
    reply.say(changed, "Changed your password, and ended your other sign-ins.")
