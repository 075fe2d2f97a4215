"""The client of dicast. Public are the names in `__all__`, `dicast.errors`, and the messages in `dicast.v1`."""

from typing import TYPE_CHECKING

from dicast.errors import DicastError

if TYPE_CHECKING:
    from dicast.client import AsyncClient, Client, Verdict

__all__ = ["AsyncClient", "Client", "DicastError", "Verdict"]


def __getattr__(name: str) -> object:
    # gRPC takes longer to import than `dicast judge` takes to start, so the clients are imported when asked for.
    if name in __all__:
        from dicast import client

        return getattr(client, name)
    raise AttributeError(f"module 'dicast' has no attribute {name!r}")
