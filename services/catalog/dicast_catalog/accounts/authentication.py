from dicast.errors import Unauthenticated
from dicast_catalog.accounts import store
from dicast_catalog.accounts.rules import Caller, token_hash
from dicast_catalog.database import Database


async def authenticate(database: Database, method: str, token: str) -> Caller:
    if not token:
        raise Unauthenticated("No token was sent: set DICAST_TOKEN, or send the header `Authorization: Bearer TOKEN`.")
    if caller := await store.caller_with_token(database, token_hash(token)):
        return caller
    raise Unauthenticated("The token is wrong or no longer valid. Get a new one, or check that it is for this server.")
