"""TokenService."""

from google.protobuf.empty_pb2 import Empty

from dicast.errors import Forbidden, NotFound, NotReady, Unauthenticated
from dicast.v1 import token_pb2 as api
from dicast.v1.token_pb2 import Token
from dicast.v1.user_pb2 import ROLE_ADMIN
from dicast_catalog.accounts import rules, store, token_store
from dicast_catalog.accounts.authentication import PER_ADDRESS, account_with_password
from dicast_catalog.accounts.rules import Caller, Stranger
from dicast_catalog.database import Database
from dicast_catalog.requests import checked_line, checked_request_id


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def SignIn(self, request: api.SignInRequest, stranger: Stranger) -> Token:
        await PER_ADDRESS.check(self._database, stranger.address)
        name = rules.canonical(checked_line(request.name, "name", 200))
        if request.code:
            account = await store.take_code(self._database, rules.token_hash(request.code))
        else:
            account = await account_with_password(self._database, name, request.password)
        if account:
            if account.user.disabled:
                raise Unauthenticated("This account is disabled. Ask your teacher or an admin.")
            if token := await token_store.sign_in(self._database, account.id, account.password_hash):
                return token
        await PER_ADDRESS.spend(self._database, stranger.address)
        if request.code:
            raise Unauthenticated("This link was used already, or is over a day old. Sign in with your password.")
        raise Unauthenticated("The name or the password is wrong. A teacher or an admin can reset a password.")

    async def CreateSignInCode(self, request: api.CreateSignInCodeRequest, caller: Caller) -> Token:
        if caller.role != ROLE_ADMIN:
            raise Forbidden("Only an admin can make a sign-in link.")
        owner, code = await self._owner(caller, request.name), rules.new_token()
        token = Token(secret=code)
        token.expire_time.FromDatetime(await store.set_code(self._database, owner, rules.token_hash(code)))
        return token

    async def CreateToken(self, request: api.CreateTokenRequest, caller: Caller) -> Token:
        owner = await self._owner(caller, request.name)
        label, request_id = checked_line(request.label, "label", 100), checked_request_id(request.request_id)
        async with self._database.transaction() as sql:
            token = await token_store.create(sql, owner, label, request_id)
            if (
                sum(not each.HasField("expire_time") for each in await token_store.of_user(sql, owner))
                > rules.MAX_TOKENS
            ):
                raise NotReady(f"The account has {rules.MAX_TOKENS} tokens, which is the limit. Revoke one first.")
        return token

    async def ListTokens(self, request: api.ListTokensRequest, caller: Caller) -> api.ListTokensResponse:
        tokens = await token_store.of_user(self._database, await self._owner(caller, request.name))
        for token in tokens:
            token.current = token.id == caller.token_id
        return api.ListTokensResponse(tokens=tokens)

    async def RevokeToken(self, request: api.RevokeTokenRequest, caller: Caller) -> Empty:
        owner = await self._owner(caller, request.name)
        if await token_store.revoke(self._database, owner, request.token):
            return Empty()
        if any(token.id == request.token for token in await token_store.of_user(self._database, owner)):
            raise NotReady("This token is the catalog's DICAST_ADMIN_TOKEN. Change that setting to end it.")
        raise NotFound(f"The account has no token {request.token}.", "token")

    async def _owner(self, caller: Caller, name: str) -> int:
        rules.check_is_an_account(caller)
        if (name := rules.resolved(caller, name)) == caller.name:
            return caller.id
        if caller.role != ROLE_ADMIN:
            raise Forbidden("Only an admin can manage another account's tokens.")
        return rules.looked_after(caller, await store.find(self._database, name), name).id
