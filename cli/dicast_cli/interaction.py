"""Shows exchanges with an interactor."""

from dicast_cli.terminal import say, say_block, styled
from dicast_rules.exchanges import LEGEND, NO_EXCHANGE


def show_exchange(name: str, exchange: str) -> None:
    say_block(f"{name}, exchange ({LEGEND}):", exchange)


def show_sample_exchange(name: str, exchange: str) -> None:
    """Shows what the statement has for a sample."""
    if exchange:
        show_exchange(name, exchange)
    else:
        say(styled(f"{name}:", bold=True), NO_EXCHANGE)
