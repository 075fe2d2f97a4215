"""RequestService."""

from dicast.v1 import request_pb2 as api
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Database
from dicast_catalog.platform.rates import Rate
from dicast_catalog.receipts import rules, store

SETTLING = Rate("settling", 2000, 0.1, "You are asking about too many requests. Wait a few seconds, and ask again.")


class Requests:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def SettleRequest(self, request: api.SettleRequestRequest, caller: Caller) -> api.SettleRequestResponse:
        request_id = rules.checked_id(request.request_id)
        await SETTLING.spend(self._database, str(caller.id))
        calls = await store.settle(self._database, caller, request_id)
        methods = [call.partition(" ")[0] for call in calls]
        return api.SettleRequestResponse(done=bool(calls), methods=methods)
