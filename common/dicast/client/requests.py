from dicast.client.calling import Calling
from dicast.v1.request_pb2 import SettleRequestRequest, SettleRequestResponse
from dicast.v1.request_pb2_grpc import RequestServiceStub


class RequestCalls(Calling):
    async def settle_request(self, request_id: str) -> SettleRequestResponse:
        """Says whether a change was made under an id of `with_request_id`. If none was, none ever will be."""
        request = SettleRequestRequest(request_id=request_id)
        return await self._repeatable(self._stub(RequestServiceStub).SettleRequest, request)
