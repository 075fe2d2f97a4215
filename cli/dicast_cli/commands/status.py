import click

from dicast.client import Client
from dicast.limits import size_in_words
from dicast_cli.calls import Reply, local_time, with_client
from dicast_cli.terminal import say, say_table, styled
from dicast_rules.wording.words import duration, node_in_words


@click.command(epilog="Example: dicast status")
@with_client
def status(client: Client, reply: Reply) -> None:
    """Show the judge nodes, the queue, the disk and recent judge errors. For admins."""
    found = client.get_status()
    if reply.as_lines:
        return reply.say(found)
    rows = [
        (
            node.name,
            node_in_words(node),
            f"{node.busy_slots}/{node.slots}",
            " ".join(each.id for each in node.languages),
        )
        for node in found.nodes
    ]
    say_table(["Node", "State", ">Busy", "Languages"], rows) if rows else say("No judge node has been heard from.")
    for node in found.nodes:
        for trouble in node.troubles:
            say(styled(f"{node.name}:", "yellow"), trouble)
    say()
    lanes = ((lane.name, lane.jobs, duration(lane.oldest_seconds) if lane.jobs else "-") for lane in found.lanes)
    say_table(["Lane", ">Jobs", ">Oldest"], lanes)
    if found.stalled_languages:
        say(styled("Waiting for a node that takes them:", "yellow"), ", ".join(found.stalled_languages))
    if found.HasField("disk"):
        say(f"\nDisk: {size_in_words(found.disk.free_bytes)} free, of {size_in_words(found.disk.total_bytes)}.")
    if found.disk.trouble:
        say(styled(found.disk.trouble, "red"))
    if found.judge_errors:
        say("\nJudge errors. Try one again with: dicast submissions retry ID")
        errors = ((each.submission, local_time(each.time), each.problem, each.cause) for each in found.judge_errors)
        say_table([">Id", "When", "Problem", "Cause"], errors)
    return None
