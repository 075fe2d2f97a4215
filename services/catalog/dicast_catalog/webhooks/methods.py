"""WebhookService."""

import uuid
from datetime import UTC, datetime

from google.protobuf.empty_pb2 import Empty
from google.protobuf.field_mask_pb2 import FieldMask

from dicast.errors import NotReady
from dicast.v1 import webhook_pb2 as api
from dicast.v1.webhook_pb2 import Webhook
from dicast_catalog.accounts import authentication, token_store
from dicast_catalog.accounts import store as accounts
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform import record
from dicast_catalog.platform.database import Database, Sql
from dicast_catalog.platform.destinations import Networks, host_of
from dicast_catalog.platform.news import News
from dicast_catalog.platform.rates import Rate
from dicast_catalog.platform.requests import Page, checked_request_id, fields_to_update
from dicast_catalog.webhooks import log_store, messages, rules, store
from dicast_catalog.webhooks.running import Deliverer
from dicast_catalog.webhooks.transport import Transport

CHANGEABLE = ("url", "events", "description", "disabled")
CHANGES = Rate("webhooks", 200, 3, "You have changed, tested or replayed webhooks very often. Wait a few seconds.")


class Webhooks:
    def __init__(
        self, database: Database, news: News, transport: Transport, allowed: Networks, deliverer: Deliverer
    ) -> None:
        self._database = database
        self._news = news
        self._transport = transport
        self._allowed = allowed
        self._deliverer = deliverer

    async def CreateWebhook(self, request: api.CreateWebhookRequest, caller: Caller) -> Webhook:
        await self._admit_change(caller)
        request_id = checked_request_id(request.request_id)
        new = self._changed(Webhook(secret=rules.new_secret()), request.webhook, list(CHANGEABLE))
        position = await self._news.latest()
        async with self._database.transaction() as sql:
            await lock_account(sql, caller)
            webhook = await store.insert(sql, caller, new, request_id, position)
            if len(await store.of_account(sql, caller)) > rules.MAX_WEBHOOKS:
                raise NotReady(f"You have {rules.MAX_WEBHOOKS} webhooks, which is the limit. Delete one first.")
            await record.note(sql, caller, f"Created {described(webhook)}.")
        self._deliverer.wake()
        return webhook

    async def GetWebhook(self, request: api.GetWebhookRequest, caller: Caller) -> Webhook:
        rules.check_may_have_webhooks(caller)
        return await store.callers_own(self._database, caller, request.id)

    async def ListWebhooks(self, request: api.ListWebhooksRequest, caller: Caller) -> api.ListWebhooksResponse:
        rules.check_may_have_webhooks(caller)
        return api.ListWebhooksResponse(webhooks=await store.of_account(self._database, caller))

    async def UpdateWebhook(self, request: api.UpdateWebhookRequest, caller: Caller) -> Webhook:
        await self._admit_change(caller)
        fields = fields_to_update(request.update_mask, request.webhook, CHANGEABLE)
        position = await self._news.latest()
        async with self._database.transaction() as sql:
            await lock_account(sql, caller)
            stored = await store.callers_own(sql, caller, request.id, lock=True)
            webhook = await store.update(sql, caller, self._changed(stored, request.webhook, fields), position)
            names = ", ".join(field for field in CHANGEABLE if field in fields)
            await record.note(sql, caller, f"Changed {described(webhook)}: {names}.")
        self._deliverer.wake()
        return webhook

    async def DeleteWebhook(self, request: api.DeleteWebhookRequest, caller: Caller) -> Empty:
        rules.check_may_have_webhooks(caller)
        async with self._database.transaction() as sql:
            webhook = await store.delete(sql, caller, request.id)
            await record.note(sql, caller, f"Deleted {described(webhook)}.")
        return Empty()

    async def RotateWebhookSecret(self, request: api.RotateWebhookSecretRequest, caller: Caller) -> Webhook:
        await self._admit_change(caller)
        request_id = checked_request_id(request.request_id)
        async with self._database.transaction() as sql:
            webhook = await store.rotate_secret(sql, caller, request.id, rules.new_secret(), request_id)
            await record.note(sql, caller, f"Replaced the secret of {described(webhook)}.")
        return webhook

    async def TestWebhook(self, request: api.TestWebhookRequest, caller: Caller) -> api.DeliveryAttempt:
        await self._admit_change(caller)
        target = await store.target_of(self._database, caller, request.id)
        now = datetime.now(UTC)
        body = messages.event_body("webhook.test", now, {"webhook": str(request.id)})
        outcome = await self._transport.send(messages.signed(target.url, uuid.uuid4(), body, target.secrets, now))
        return outcome.attempt

    async def ListDeliveries(self, request: api.ListDeliveriesRequest, caller: Caller) -> api.ListDeliveriesResponse:
        rules.check_may_have_webhooks(caller)
        page = Page(request)
        if request.webhook:
            await store.callers_own(self._database, caller, request.webhook)
        found = await log_store.page_of(self._database, caller, request, page)
        shown, token = page.cut(found, lambda each: each.row_id)
        return api.ListDeliveriesResponse(deliveries=[each.delivery for each in shown], next_page_token=token)

    async def ReplayDelivery(self, request: api.ReplayDeliveryRequest, caller: Caller) -> api.Delivery:
        await self._admit_change(caller)
        try:
            public_id = uuid.UUID(request.delivery)
        except ValueError:
            raise rules.no_such_delivery(request.delivery) from None
        async with self._database.transaction() as sql:
            delivery = await log_store.replay(sql, caller, public_id)
            if not delivery:
                raise rules.no_such_delivery(request.delivery)
            await check_enabled(sql, caller, delivery.webhook)
        self._deliverer.wake()
        return delivery

    async def ReplayFailedDeliveries(
        self, request: api.ReplayFailedDeliveriesRequest, caller: Caller
    ) -> api.ReplayFailedDeliveriesResponse:
        await self._admit_change(caller)
        async with self._database.transaction() as sql:
            await check_enabled(sql, caller, request.webhook)
            count = await log_store.replay_failed(sql, caller, request.webhook)
        self._deliverer.wake()
        return api.ReplayFailedDeliveriesResponse(count=count)

    async def _admit_change(self, caller: Caller) -> None:
        rules.check_may_have_webhooks(caller)
        await CHANGES.spend(self._database, str(caller.id))

    def _changed(self, webhook: Webhook, values: Webhook, fields: list[str]) -> Webhook:
        """Checks these fields of `values`, and returns the webhook with them."""
        for field in fields:
            rules.check_field(values, field, self._allowed)
        FieldMask(paths=fields).MergeMessage(values, webhook, replace_repeated_field=True)
        return webhook


async def lock_account(sql: Sql, caller: Caller) -> None:
    """Without this lock, a webhook could escape the reset of a password that disables the account's others."""
    await accounts.find(sql, caller.name, lock=True)
    if not await token_store.exists(sql, caller.token_id):
        raise authentication.invalid_token()


async def check_enabled(sql: Sql, caller: Caller, webhook_id: int) -> None:
    if not webhook_id:
        return
    webhook = await store.callers_own(sql, caller, webhook_id)
    if webhook.disabled:
        raise NotReady(f"Webhook {webhook.id} is disabled. {webhook.disabled_reason} Enable it first.")


def described(webhook: Webhook) -> str:
    """Returns the webhook's name for the record. The rest of its URL is left out, as it may hold a key."""
    return f"webhook {webhook.id} to {host_of(webhook.url)}"
