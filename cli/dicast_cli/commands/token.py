import click

from dicast.client import Client
from dicast_cli.calls import ID, Reply, local_time, with_client

user_option = click.option("--user", default="me", metavar="NAME", help="For admins: whose tokens.")


@click.group()
def token() -> None:
    """Create, list and revoke tokens."""


@token.command(epilog="Example: dicast token create gradebook")
@click.argument("label", default="")
@user_option
@with_client
def create(client: Client, reply: Reply, label: str, user: str) -> None:
    """Create a token that lasts until it is revoked, and print it, once."""
    made = client.create_token(label, user=user)
    reply.say(made, made.secret)


@token.command("list", epilog="Example: dicast token list")
@user_option
@with_client
def list_tokens(client: Client, reply: Reply, user: str) -> None:
    """List tokens and sign-ins."""
    reply.table(
        client.list_tokens(user=user),
        [">Id", "Label", "Created", "Ends", ""],
        lambda each: (
            each.id,
            each.label,
            local_time(each.create_time),
            local_time(each.expire_time),
            "in use" if each.current else "",
        ),
        "There are no tokens.",
    )


@token.command(epilog="Example: dicast token revoke 12")
@click.argument("token_id", metavar="ID", type=ID)
@user_option
@with_client
def revoke(client: Client, reply: Reply, token_id: int, user: str) -> None:
    """End a token at once."""
    client.revoke_token(token_id, user=user)
    reply.say(None, f"Revoked token {token_id}.")
