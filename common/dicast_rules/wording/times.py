"""How a sentence gives a time."""

from datetime import UTC, datetime


def time_in_words(moment: datetime) -> str:
    """Returns the one form that pages know, and show in their viewer's zone (static/times.js in the gateway)."""
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
