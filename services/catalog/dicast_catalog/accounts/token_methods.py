"""TokenService."""

from google.protobuf.empty_pb2 import Empty

from dicast.errors import Forbidden, NotFound, NotReady, Reason
from dicast.v1 import token_pb2 as api
from dicast.v1.token_pb2 import Token
from dicast.v1.user_pb2 import ROLE_ADMIN
from dicast_catalog.accounts import authentication, rules, store, token_store
from dicast_catalog.accounts.revocation import Revocations
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.accounts.signing_in import SignIns
from dicast_catalog.platform.database import Database
from dicast_catalog.platform.requests import checked_request_id
from dicast_rules.text_fields import checked_line


class Tokens:
    def __init__(self, database: Database, sign_ins: SignIns, revocations: Revocations) -> None:
        self._database = database
        self._sign_ins = sign_ins
        self._revocations = revocations

    async def SignIn(self, request: api.SignInRequest, caller: Caller) -> Token:
        return await self._sign_ins.sign_in(request, caller.address)

    async def CreateSignInCode(self, request: api.CreateSignInCodeRequest, caller: Caller) -> Token:
        if caller.role != ROLE_ADMIN:
            raise Forbidden("Only an admin can make a sign-in link.")
        owner_id = await self._owner_id(caller, request.name)
        code = rules.new_token()
        expiry = await store.set_code(self._database, owner_id, rules.token_hash(code))
        token = Token(secret=code)
        token.expire_time.FromDatetime(expiry)
        return token

    async def CreateToken(self, request: api.CreateTokenRequest, caller: Caller) -> Token:
        owner_id = await self._owner_id(caller, request.name)
        label = checked_line(request.label, "label", 100)
        request_id = checked_request_id(request.request_id)
        async with self._database.transaction() as sql:
            # Under the account's lock, or a token could outlive the reset or disabling that ended its maker.
            await store.find(sql, rules.resolved(caller, request.name), lock=True)
            if not await token_store.exists(sql, caller.token_id):
                raise authentication.invalid_token()
            token = await token_store.create(sql, owner_id, label, request_id)
            lasting = [each for each in await token_store.of_user(sql, owner_id) if not each.HasField("expire_time")]
            if len(lasting) > rules.MAX_TOKENS:
                raise NotReady(f"The account has {rules.MAX_TOKENS} tokens, which is the limit. Revoke one first.")
        return token

    async def ListTokens(self, request: api.ListTokensRequest, caller: Caller) -> api.ListTokensResponse:
        owner_id = await self._owner_id(caller, request.name)
        tokens = await token_store.of_user(self._database, owner_id)
        for token in tokens:
            token.current = token.id == caller.token_id
        return api.ListTokensResponse(tokens=tokens)

    async def RevokeToken(self, request: api.RevokeTokenRequest, caller: Caller) -> Empty:
        owner_id = await self._owner_id(caller, request.name)
        async with self._database.transaction() as sql:
            if not await token_store.revoke(sql, owner_id, request.token):
                if any(token.id == request.token for token in await token_store.of_user(sql, owner_id)):
                    message = "This token comes from the server's settings. Change it there to end it."
                    raise NotReady(message, reason=Reason.CONFIGURED_TOKEN)
                raise NotFound("The account has no such token. It may have been revoked already.", "token")
        await self._revocations.announce(owner_id)
        return Empty()

    async def _owner_id(self, caller: Caller, name: str) -> int:
        rules.check_is_an_account(caller)
        name = rules.resolved(caller, name)
        if name == caller.name:
            return caller.id
        if caller.role != ROLE_ADMIN:
            raise Forbidden("Only an admin can manage another account's tokens.")
        account = await store.find(self._database, name)
        return rules.looked_after(caller, account, name).id
