import asyncio

import asyncpg
import pytest

from dicast.errors import NotReady
from dicast_catalog.platform.database import migrate


@pytest.fixture
def url(stack, sql, slug):
    name = slug.replace("-", "_")
    sql(f"CREATE DATABASE {name}")
    return stack.environment_of("catalog")["DICAST_DATABASE_URL"].replace("/postgres?", f"/{name}?")


async def fetch(url, query):
    connection = await asyncpg.connect(url)
    try:
        return [tuple(row) for row in await connection.fetch(query)]
    finally:
        await connection.close()


def test_replicas_that_start_together_migrate_once(url):
    async def start_five():
        await asyncio.gather(*(migrate(url) for _ in range(5)))

    asyncio.run(start_five())
    assert asyncio.run(fetch(url, "SELECT name FROM users")) == [("admin",)]


def test_a_database_from_a_newer_release_is_refused(url):
    asyncio.run(migrate(url))
    asyncio.run(fetch(url, "INSERT INTO migrations VALUES (9999)"))
    with pytest.raises(NotReady, match="newer dicast"):
        asyncio.run(migrate(url))
