"""Goes through long lists in chunks, between which other requests run."""

import asyncio
from collections.abc import AsyncIterator, Sequence

ROWS_AT_ONCE = 500


async def chunks_of[Item](items: Sequence[Item], size: int = ROWS_AT_ONCE) -> AsyncIterator[Sequence[Item]]:
    for start in range(0, len(items), size):
        if start:
            await asyncio.sleep(0)
        yield items[start : start + size]
