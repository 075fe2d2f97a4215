"""The client of dicast. Public are the names in `__all__`, `dicast.errors`, and the messages in `dicast.v1`."""

from dicast.errors import DicastError

# gRPC takes longer to import than `dicast judge` takes to start.
lazy from dicast.client import AsyncClient, Client, Verdict

__all__ = ["AsyncClient", "Client", "DicastError", "Verdict"]
