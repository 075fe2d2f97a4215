"""The list of adapters."""

from dicast_gateway.adapters.contract import Adapter
from dicast_gateway.adapters.judge0.routes import JUDGE0

ADAPTERS: tuple[Adapter, ...] = (JUDGE0,)
