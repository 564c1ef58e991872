"""The link to the broker. paho's thread does the I/O, and all else happens on the event loop."""

import asyncio
import socket
import ssl
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from stirwatch.model.errors import ConfigError
from stirwatch.model.problems import Problems
from stirwatch.outputs.mqtt.outbox import Message, Outbox
from stirwatch.settings.mqtt import MqttSettings

PROBLEM = "mqtt"
_KEEPALIVE_S = 30
_LONGEST_RETRY_S = 10
_PATIENCE_S = 10.0  # a broker that restarts within this is not worth a health record
_FLUSH_S = 2.0
# paho's own queue has no bound in bytes and would replay stale states, so it gets only this many.
_MAX_UNACKNOWLEDGED = 20


class Connection:
    def __init__(
        self,
        settings: MqttSettings,
        client_id: str,
        will: Message,
        outbox: Outbox,
        problems: Problems,
    ) -> None:
        self._settings = settings
        self._outbox = outbox
        self._problems = problems
        self._loop = asyncio.get_running_loop()
        self._is_up = False
        self._unacknowledged = 0
        self._failure = "it does not answer"
        self._complaint: asyncio.TimerHandle | None = None
        self._client = client = Client(CallbackAPIVersion.VERSION2, client_id)
        client.will_set(will.topic, will.payload, qos=1, retain=will.retain)
        client.reconnect_delay_set(1, _LONGEST_RETRY_S)
        client.username_pw_set(settings.username, settings.password)
        if settings.tls:
            try:
                client.tls_set(str(settings.ca_file) if settings.ca_file else None)
            except OSError as error:
                raise ConfigError(f"mqtt.ca_file: can't use {settings.ca_file}: {error}") from None

    def open(self, topics: Sequence[str], on_message: Callable[[Message], None]) -> None:
        """Connects, and keeps reconnecting, in the background."""

        def on_connect(client: Client, _data: Any, _flags: Any, reason: ReasonCode, _: Any) -> None:
            if reason.is_failure:
                self._on_loop(self._refused, f"it refused the login ({reason})")
            else:
                client.subscribe([(topic, 1) for topic in topics])

        def on_connect_fail(*_: object) -> None:
            error = sys.exception()  # paho calls this while it handles the error
            will_last = isinstance(error, ssl.SSLCertVerificationError)
            self._on_loop(self._refused if will_last else self._went_down, str(error))

        client = self._client
        client.on_connect = on_connect
        client.on_socket_open = _send_without_delay
        # By then paho has repeated what the last connection left unacknowledged.
        client.on_subscribe = lambda *_: self._on_loop(self._came_up)
        client.on_connect_fail = on_connect_fail
        client.on_disconnect = lambda *_: self._on_loop(self._went_down)
        client.on_publish = lambda *_: self._on_loop(self._acknowledged)
        client.on_message = lambda _client, _data, message: self._on_loop(
            on_message, Message(message.topic, bytes(message.payload), bool(message.retain))
        )
        self._went_down()
        client.connect_async(self._settings.host, self._settings.broker_port, _KEEPALIVE_S)
        client.loop_start()

    def send_waiting(self) -> None:
        while self._is_up and self._outbox and self._unacknowledged < _MAX_UNACKNOWLEDGED:
            topic, payload, retain = self._outbox.take()
            self._unacknowledged += 1
            self._client.publish(topic, payload, qos=1, retain=retain)

    async def close(self) -> None:
        deadline = self._loop.time() + _FLUSH_S
        self.send_waiting()
        while self._is_up and self._unacknowledged and self._loop.time() < deadline:
            await asyncio.sleep(0.01)
        if self._complaint:
            self._complaint.cancel()
        self._client.on_disconnect = self._client.on_connect_fail = None
        # Without a goodbye the broker sends the will, which is right if ours never arrived.
        if not (self._is_up and self._unacknowledged):
            self._client.disconnect()

    def _on_loop(self, callback: Callable[..., None], *arguments: object) -> None:
        with suppress(RuntimeError):  # paho's thread may outlive the loop
            self._loop.call_soon_threadsafe(callback, *arguments)

    def _came_up(self) -> None:
        self._is_up = True
        self._failure = "it closed the connection"
        if self._complaint:
            self._complaint.cancel()
            self._complaint = None
        self._problems.clear(PROBLEM)
        self._outbox.repeat_states()  # the broker may have restarted without them
        self.send_waiting()

    def _went_down(self, failure: str | None = None) -> None:
        self._is_up = False
        self._failure = failure or self._failure
        if self._complaint is None:
            self._complaint = self._loop.call_later(_PATIENCE_S, self._complain)

    def _refused(self, failure: str) -> None:
        self._went_down(failure)
        self._complain()

    def _complain(self) -> None:
        broker = f"{self._settings.host}:{self._settings.broker_port}"
        self._problems.report(PROBLEM, f"can't use the MQTT broker at {broker}: {self._failure}")

    def _acknowledged(self) -> None:
        self._unacknowledged -= 1
        self.send_waiting()


def _send_without_delay(_client: Client, _data: Any, connection: Any) -> None:
    # Otherwise the second of two messages waits for the first one's TCP acknowledgement.
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
