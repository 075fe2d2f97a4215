from collections.abc import Sequence

from dicast.client.calling import Calling, Listing, given, new_request_id
from dicast.v1 import webhook_pb2 as api
from dicast.v1.webhook_pb2 import DELIVERY_STATE_UNSPECIFIED, Delivery, DeliveryAttempt, DeliveryState, Webhook
from dicast.v1.webhook_pb2_grpc import WebhookServiceStub


class WebhookCalls(Calling):
    """Addresses that are told of results and executions, and the log of what they were sent."""

    async def create_webhook(self, url: str, events: str | Sequence[str], *, description: str = "") -> Webhook:
        """The events are `submission.judged` and `execution.finished`. Keep the `secret`, which is not shown again."""
        webhook = Webhook(url=url, events=as_list(events), description=description)
        request = api.CreateWebhookRequest(webhook=webhook, request_id=new_request_id())
        return await self._repeatable(self._stub(WebhookServiceStub).CreateWebhook, request)

    async def get_webhook(self, webhook: int) -> Webhook:
        return await self._repeatable(self._stub(WebhookServiceStub).GetWebhook, api.GetWebhookRequest(id=webhook))

    async def list_webhooks(self) -> list[Webhook]:
        response = await self._repeatable(self._stub(WebhookServiceStub).ListWebhooks, api.ListWebhooksRequest())
        return list(response.webhooks)

    async def update_webhook(
        self,
        webhook: int,
        *,
        url: str | None = None,
        events: str | Sequence[str] | None = None,
        description: str | None = None,
        disabled: bool | None = None,
    ) -> Webhook:
        listed = None if events is None else as_list(events)
        values, mask = given(url=url, events=listed, description=description, disabled=disabled)
        request = api.UpdateWebhookRequest(id=webhook, webhook=Webhook(**values), update_mask=mask)
        return await self._repeatable(self._stub(WebhookServiceStub).UpdateWebhook, request)

    async def delete_webhook(self, webhook: int) -> None:
        await self._stub(WebhookServiceStub).DeleteWebhook(api.DeleteWebhookRequest(id=webhook))

    async def rotate_webhook_secret(self, webhook: int) -> Webhook:
        """Returns the webhook with its new `secret`. For a day, messages are signed with the old one too."""
        request = api.RotateWebhookSecretRequest(id=webhook, request_id=new_request_id())
        return await self._repeatable(self._stub(WebhookServiceStub).RotateWebhookSecret, request)

    async def test_webhook(self, webhook: int) -> DeliveryAttempt:
        """Sends one `webhook.test` message. The result's `failure` is empty if the receiver took it."""
        return await self._stub(WebhookServiceStub).TestWebhook(api.TestWebhookRequest(id=webhook))

    async def list_deliveries(
        self,
        webhook: int = 0,
        *,
        state: DeliveryState.ValueType = DELIVERY_STATE_UNSPECIFIED,
        limit: int | None = None,
        after: str = "",
    ) -> Listing[Delivery]:
        """Returns the newest first: one webhook's, or else all, with those to executions' callbacks."""
        request = api.ListDeliveriesRequest(webhook=webhook, state=state)
        return await self._pages(self._stub(WebhookServiceStub).ListDeliveries, request, "deliveries", limit, after)

    async def replay_delivery(self, delivery: str) -> Delivery:
        request = api.ReplayDeliveryRequest(delivery=delivery)
        return await self._repeatable(self._stub(WebhookServiceStub).ReplayDelivery, request)

    async def replay_failed_deliveries(self, webhook: int = 0) -> int:
        """Replays those of one webhook, or else all, and returns how many there were."""
        request = api.ReplayFailedDeliveriesRequest(webhook=webhook)
        return (await self._stub(WebhookServiceStub).ReplayFailedDeliveries(request)).count


def as_list(events: str | Sequence[str]) -> list[str]:
    return [events] if isinstance(events, str) else list(events)
