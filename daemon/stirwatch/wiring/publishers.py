"""MQTT and hooks. Neither is imported unless the configuration asks for it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Protocol

from stirwatch.hub import Hub
from stirwatch.records.base import Record


class Publisher(Protocol):
    """Every method is called on the event loop."""

    def reconfigure(self) -> None:
        """Take up `hub.settings`: once at the start, and after each reload."""

    def on_record(self, record: Record) -> None: ...

    async def close(self) -> None: ...


@asynccontextmanager
async def publishing(hub: Hub) -> AsyncIterator[None]:
    loop = asyncio.get_running_loop()
    publishers: dict[str, Publisher] = {}

    def reconfigure(_: object = None) -> None:
        if hub.settings.hooks and "hooks" not in publishers:
            from stirwatch.publishers.hooks.dispatcher import HookDispatcher

            publishers["hooks"] = HookDispatcher(hub)
        for publisher in publishers.values():
            publisher.reconfigure()

    def hand_over(record: Record) -> None:
        for publisher in tuple(publishers.values()):
            loop.call_soon_threadsafe(publisher.on_record, record)

    if hub.settings.mqtt:
        from stirwatch.publishers.mqtt.publisher import MqttPublisher

        publishers["mqtt"] = MqttPublisher(hub, hub.settings.mqtt)
    reconfigure()
    subscriptions = (hub.bus.subscribe(hand_over), hub.reloaded.subscribe(reconfigure))
    try:
        yield
    finally:
        for unsubscribe in subscriptions:
            unsubscribe()
        await asyncio.sleep(0)  # the last records are still on their way to the loop
        await asyncio.gather(*(publisher.close() for publisher in publishers.values()))
