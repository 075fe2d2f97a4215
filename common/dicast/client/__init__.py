"""The Python client. Methods return the messages of `dicast.v1`, and raise `DicastError`."""

from dicast.client.asynchronous import AsyncClient
from dicast.client.blocking import Client
from dicast.v1.judging_pb2 import Verdict

__all__ = ["AsyncClient", "Client", "Verdict"]
