import click

from dicast.client import Client
from dicast_cli.calls import Reply, with_client
from dicast_rules.wording.words import language_settings


@click.command(epilog="Example: dicast languages")
@with_client
def languages(client: Client, reply: Reply) -> None:
    """List the languages that solutions can be in, with their versions and flags."""
    reply.table(
        client.list_languages(),
        ["Id", "Suffix", "Version", "Flags"],
        lambda each: (each.id, " ".join(each.suffixes[:1]), each.version, language_settings(each)),
        "No judge node has reported a language yet.",
    )
