"""The languages that nodes have, remembered briefly so that a run costs one call to the catalog."""

from collections.abc import Mapping

from cachetools import TTLCache

from dicast.client import AsyncClient
from dicast.v1.language_pb2 import Language

Installed = Mapping[str, Language]
REMEMBERED: TTLCache[str, Installed] = TTLCache(maxsize=1, ttl=5)


async def installed_languages(api: AsyncClient) -> Installed:
    """Returns them by id. An answer from memory has not checked the caller's token."""
    return REMEMBERED.get("all") or await current_languages(api)


async def current_languages(api: AsyncClient) -> Installed:
    installed = {language.id: language for language in await api.list_languages()}
    REMEMBERED["all"] = installed
    return installed
