import click

from dicast.client import Client
from dicast.errors import Invalid
from dicast.v1.webhook_pb2 import Delivery, DeliveryState, ReplayFailedDeliveriesResponse, Webhook
from dicast_cli.calls import ID, NUMBER, Reply, check_something_given, enum_option, local_time, with_client, word_for

EVENT = click.Choice(["submission.judged", "execution.finished"])
id_argument = click.argument("webhook_id", metavar="ID", type=ID)
webhook_option = click.option("--webhook", "webhook_id", type=ID, metavar="ID", help="Only those to this webhook.")


@click.group()
def webhook() -> None:
    """Have results and executions sent to your own server."""


@webhook.command(epilog="Example: dicast webhook create https://example.org/dicast --event submission.judged")
@click.argument("url")
@click.option("--event", "events", type=EVENT, multiple=True, required=True, help="What to send. Can be repeated.")
@click.option("--description", default="", metavar="TEXT", help="A line for yourself.")
@with_client
def create(client: Client, reply: Reply, url: str, events: tuple[str, ...], description: str) -> None:
    """Create a webhook, and print the secret that signs its messages, once."""
    made = client.create_webhook(url, events, description=description)
    reply.say(made, f"Created webhook {made.id}. Its secret is not shown again:", made.secret)


@webhook.command("list", epilog="Example: dicast webhook list")
@with_client
def list_webhooks(client: Client, reply: Reply) -> None:
    """List your webhooks."""
    reply.table(
        client.list_webhooks(),
        [">Id", "URL", "Events", "Description", "State"],
        lambda each: (each.id, each.url, " ".join(each.events), each.description, state_of(each)),
        "You have no webhooks.",
    )


@webhook.command(epilog="Example: dicast webhook edit 3 --url https://example.org/new --enable")
@id_argument
@click.option("--url", metavar="URL", help="Where to send, also what is waiting.")
@click.option("--event", "events", type=EVENT, multiple=True, help="What to send from now on. Can be repeated.")
@click.option("--description", metavar="TEXT", help="A line for yourself.")
@click.option("--disable/--enable", "disabled", default=None, help="Stop sending, or go on.")
@with_client
def edit(
    client: Client,
    reply: Reply,
    webhook_id: int,
    url: str | None,
    events: tuple[str, ...],
    description: str | None,
    disabled: bool | None,
) -> None:
    """Change, disable or enable a webhook."""
    check_something_given({"url": url, "events": events or None, "description": description, "disabled": disabled})
    saved = client.update_webhook(
        webhook_id, url=url, events=events or None, description=description, disabled=disabled
    )
    reply.say(saved, f"Saved webhook {saved.id}. {state_of(saved)}")


@webhook.command(epilog="Example: dicast webhook delete 3")
@id_argument
@with_client
def delete(client: Client, reply: Reply, webhook_id: int) -> None:
    """Delete a webhook and its deliveries."""
    client.delete_webhook(webhook_id)
    reply.say(None, f"Deleted webhook {webhook_id}.")


@webhook.command(epilog="Example: dicast webhook rotate 3")
@id_argument
@with_client
def rotate(client: Client, reply: Reply, webhook_id: int) -> None:
    """Replace a webhook's secret, and print the new one, once."""
    rotated = client.rotate_webhook_secret(webhook_id)
    reply.say(rotated, "The old secret works for one more day. The new one is not shown again:", rotated.secret)


@webhook.command(epilog="Example: dicast webhook test 3")
@id_argument
@with_client
def test(client: Client, reply: Reply, webhook_id: int) -> int:
    """Send a test message. The exit status is 1 if the receiver does not take it."""
    attempt = client.test_webhook(webhook_id)
    reply.say(attempt, attempt.failure or f"The answer was {attempt.status}, after {attempt.duration_ms} ms.")
    return 1 if attempt.failure else 0


@webhook.command(epilog="Example: dicast webhook deliveries --webhook 3 --state failed")
@webhook_option
@enum_option("--state", DeliveryState, help="Only those in this state.")
@click.option("--limit", type=NUMBER, default=50, show_default=True, metavar="N", help="How many to list.")
@with_client
def deliveries(
    client: Client, reply: Reply, webhook_id: int | None, state: DeliveryState.ValueType | None, limit: int
) -> None:
    """List deliveries, newest first."""
    reply.table(
        client.list_deliveries(webhook_id or 0, state=state or DeliveryState.DELIVERY_STATE_UNSPECIFIED, limit=limit),
        ["Id", "Queued", "Webhook", "About", "State", "Next attempt", "Last failure"],
        delivery_row,
        "There are no such deliveries.",
    )


@webhook.command(epilog="Example: dicast webhook replay --failed --webhook 3")
@click.argument("delivery", required=False)
@click.option("--failed", is_flag=True, help="Every delivery that has failed.")
@webhook_option
@with_client
def replay(client: Client, reply: Reply, delivery: str | None, failed: bool, webhook_id: int | None) -> None:
    """Send a delivery again, or all that have failed."""
    if delivery and not failed and not webhook_id:
        reply.say(client.replay_delivery(delivery), "The delivery is queued again.")
    elif failed and not delivery:
        count = client.replay_failed_deliveries(webhook_id or 0)
        notes = notes_on_disabled(client) if count and not webhook_id else []
        reply.say(ReplayFailedDeliveriesResponse(count=count), f"Deliveries queued again: {count:,}.", *notes)
    else:
        raise Invalid("Give either a delivery's id, or --failed and perhaps --webhook.")


def notes_on_disabled(client: Client) -> list[str]:
    return [
        f"Webhook {each.id} is disabled, and gets nothing until you run `dicast webhook edit {each.id} --enable`."
        for each in client.list_webhooks()
        if each.disabled
    ]


def state_of(shown: Webhook) -> str:
    if shown.disabled:
        return f"Disabled. {shown.disabled_reason}"
    return "Enabled."


def delivery_row(delivery: Delivery) -> list[object]:
    return [
        delivery.id,
        local_time(delivery.create_time),
        delivery.webhook or "callback",
        f"submission {delivery.submission}" if delivery.submission else f"execution {delivery.execution}",
        word_for(DeliveryState, delivery.state),
        local_time(delivery.next_attempt_time),
        delivery.attempts[-1].failure if delivery.attempts else "",
    ]
