import asyncio

from dicast_gateway.pages import events


def test_a_stream_has_heartbeats_only_once_the_catalog_has_answered(monkeypatch):
    monkeypatch.setattr(events, "HEARTBEAT_SECONDS", 0)
    bodies = []
    has_beaten = asyncio.Event()

    async def send(message):
        bodies.append(message.get("body"))
        if events.HEARTBEAT in bodies:
            has_beaten.set()

    async def updates():
        for _ in range(10):
            await asyncio.sleep(0)  # the heartbeat gets its turns
        yield b"first"
        await has_beaten.wait()

    asyncio.run(events.event_stream(updates(), bytes).stream_response(send))
    assert bodies[:3] == [None, b"first", events.HEARTBEAT]
