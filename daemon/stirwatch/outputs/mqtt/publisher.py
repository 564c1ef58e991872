"""Turns records into MQTT messages and states, and takes arm commands. Runs on the event loop."""

import asyncio
import logging
from collections.abc import Collection, Mapping
from pathlib import Path

import msgspec

from stirwatch.model.arming import Arming
from stirwatch.model.problems import Problems
from stirwatch.model.records import (
    Armed,
    Health,
    Kind,
    MotionEnd,
    MotionStart,
    MotionUpdate,
    Presence,
    Record,
    Snapshot,
)
from stirwatch.model.stats import Stats
from stirwatch.outputs.disk_reads import on_disk
from stirwatch.outputs.mqtt.connection import Connection
from stirwatch.outputs.mqtt.discovery import Announcement, Sensor, discovery_payload, sensors_of
from stirwatch.outputs.mqtt.outbox import Message, Outbox
from stirwatch.outputs.mqtt.topics import Topics
from stirwatch.settings.objects import MODEL_PROBLEM
from stirwatch.settings.root import Settings

log = logging.getLogger(__name__)

_CONTINUATION_S = 1.0
_UNKNOWN = b"None"  # Home Assistant's word for it
_ARM_WORDS = {b"on": True, b"true": True, b"1": True, b"off": False, b"false": False, b"0": False}


class MqttPublisher:
    def __init__(
        self, all_settings: Settings, arming: Arming, problems: Problems, stats: Stats
    ) -> None:
        assert all_settings.mqtt is not None
        self._settings = settings = all_settings.mqtt
        self._camera, self._storage_dir = all_settings.camera, all_settings.storage.dir
        self._arming, self._problems, self._stats = arming, problems, stats
        self._topics = topics = Topics(settings, self._camera, self._storage_dir)
        self._outbox = Outbox(settings.backlog, lambda: stats.drop("mqtt_messages"))
        self._farewell = Message(topics.availability, b"offline", retain=True)
        client_id = f"stirwatch-{topics.id}-{topics.instance}"
        self._connection = Connection(settings, client_id, self._farewell, self._outbox, problems)
        self._sensors: dict[str, Sensor] = {}
        self._event: int | None = None
        self._moving_zones: Collection[str] | None = None  # None between events
        self._objects: Mapping[Kind, Collection[str]] = {}
        self._unread_snapshot: str | None = None
        self._snapshot_reader: asyncio.Task[None] | None = None

    def connect(self) -> None:
        """Not before storage has restored the arm switch, whose state would be a guess."""
        topics = self._topics
        self._show_service()
        self._outbox.set_state(topics.availability, b"online")
        discovery = [topics.home_assistant_status, topics.discovery]
        wanted = [topics.set_armed, *(discovery if self._settings.home_assistant else [])]
        self._connection.open(wanted, self._on_message)
        log.info("MQTT topics begin with %s/", topics.base)

    def reconfigure(self, settings: Settings) -> None:
        before, self._sensors = self._sensors, sensors_of(settings)
        self._announce(before)
        self._show_event()

    def on_record(self, record: Record) -> None:
        match record:
            case MotionStart(zones=zones) | MotionUpdate(active=zones):
                self._event, self._moving_zones = record.event, zones
                self._show_motion()
            case Presence():
                self._objects = record.objects
                self._show_objects()
            case MotionEnd() if record.event != self._event:
                pass  # recovery is closing an event of an earlier run
            case MotionEnd(reason="max_length"):
                # If the motion goes on, the next event follows at once: don't blink in between.
                self._moving_zones, self._objects = None, {}
                asyncio.get_running_loop().call_later(_CONTINUATION_S, self._show_event)
            case MotionEnd():
                self._moving_zones, self._objects = None, {}
                self._show_event()
            case Armed() | Health():
                self._show_service()
                self._show_objects()
            case Snapshot():
                self._unread_snapshot = record.path
                if self._snapshot_reader is None or self._snapshot_reader.done():
                    self._snapshot_reader = asyncio.create_task(self._show_snapshots())
        self._outbox.add_record(f"{self._topics.records}/{record.type}", record.line().rstrip())
        self._connection.send_waiting()

    async def close(self) -> None:
        self._show_event()
        if self._snapshot_reader:
            await asyncio.wait([self._snapshot_reader], timeout=1)
        self._outbox.set_state(self._farewell.topic, self._farewell.payload)
        await self._connection.close()

    def _announce(self, former_keys: Collection[str]) -> None:
        topics, camera, sensors = self._topics, self._camera, self._sensors
        removed = {
            key: topic
            for key in former_keys
            if key not in sensors and (topic := topics.sensor(key))
        }
        for topic in removed.values():
            self._outbox.retract(topic)
        if self._settings.home_assistant:
            if removed:
                removal = discovery_payload(camera, topics, sensors, removed)
                self._outbox.retract(topics.discovery, removal)
            self._outbox.set_state(topics.discovery, discovery_payload(camera, topics, sensors))

    def _show_event(self) -> None:
        self._show_objects()
        self._show_motion()

    def _show_motion(self) -> None:
        self._show_flag(self._topics.motion, self._moving_zones is not None)
        for key, (_, zone, kind) in self._sensors.items():
            if not kind:
                self._show_flag(str(self._topics.sensor(key)), zone in (self._moving_zones or ()))
        self._connection.send_waiting()

    def _show_objects(self) -> None:
        is_model_down = MODEL_PROBLEM in self._problems.standing()
        for key, (_, zone, kind) in self._sensors.items():
            topic = str(self._topics.sensor(key))
            if kind and is_model_down:
                self._outbox.set_state(topic, _UNKNOWN)
            elif kind:
                zones = self._objects.get(kind)
                self._show_flag(topic, zones is not None and zone in (None, *zones))

    def _show_service(self) -> None:
        problems = self._problems.standing()
        self._show_flag(self._topics.armed, self._arming.armed)
        self._outbox.set_state(self._topics.health, msgspec.json.encode(problems))
        self._show_flag(self._topics.problem, bool(problems))

    def _show_flag(self, topic: str, is_on: bool) -> None:
        self._outbox.set_state(topic, b"ON" if is_on else b"OFF")

    async def _show_snapshots(self) -> None:
        while path := self._unread_snapshot:
            self._unread_snapshot = None
            try:
                jpeg = await on_disk(Path.read_bytes, self._storage_dir / path)
            except OSError:
                self._stats.drop("mqtt_snapshots")
                continue
            self._outbox.set_state(self._topics.snapshot, jpeg)
            self._connection.send_waiting()

    def _on_message(self, message: Message) -> None:
        if message.topic == self._topics.set_armed:
            self._obey(message)
        elif message.topic == self._topics.discovery:
            self._review_announcement(message)
        elif message.payload == b"online":  # Home Assistant has started
            self._outbox.repeat_states()
        self._connection.send_waiting()

    def _obey(self, command: Message) -> None:
        armed = _ARM_WORDS.get(command.payload.strip().lower())
        if command.retain:  # it would come again with every reconnection, and undo later changes
            log.warning("ignored the retained message on %s", command.topic)
        elif armed is not None:
            self._arming.set(armed, "mqtt")
        elif command.payload:
            log.warning("%s takes ON or OFF, not %r", command.topic, command.payload[:40])

    def _review_announcement(self, message: Message) -> None:
        try:
            announcement = msgspec.json.decode(message.payload, type=Announcement)
        except (ValueError, RecursionError):
            return
        if message.retain:  # from our last run, which may have had other sensors
            self._announce(announcement.components)
        elif announcement.device.serial_number != self._topics.instance:
            self._problems.report(
                "mqtt_clash",
                f"another camera also publishes under {self._topics.base}/; "
                "give each its own `camera` name and restart both",
            )
