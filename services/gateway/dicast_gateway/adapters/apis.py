"""The list of adapters."""

from dicast_gateway.adapters.contract import Adapter

ADAPTERS: tuple[Adapter, ...] = ()
