"""The list of adapters."""

from dicast_gateway.adapters.contract import Adapter
from dicast_gateway.adapters.jobe.routes import JOBE
from dicast_gateway.adapters.judge0.routes import JUDGE0
from dicast_gateway.adapters.sandbox_fusion.routes import SANDBOX_FUSION

ADAPTERS: tuple[Adapter, ...] = (JUDGE0, JOBE, SANDBOX_FUSION)
