"""What waits for the broker: the latest value of each state, and a bounded run of records."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple


class Message(NamedTuple):
    topic: str
    payload: bytes
    retain: bool


class Outbox:
    def __init__(self, backlog: int, on_drop: Callable[[], None]) -> None:
        self._on_drop = on_drop
        self._states: dict[str, bytes] = {}
        self._unsent_states: dict[str, bytes] = {}
        self._retractions: dict[str, bytes] = {}
        self._records: deque[Message] = deque(maxlen=backlog)

    def __bool__(self) -> bool:
        return bool(self._retractions or self._unsent_states or self._records)

    def set_state(self, topic: str, payload: bytes) -> None:
        if self._states.get(topic) != payload:
            self._states[topic] = self._unsent_states[topic] = payload

    def retract(self, topic: str, payload: bytes = b"") -> None:
        """Send a last word, ahead of any new state of the topic, and forget the old state."""
        self._states.pop(topic, None)
        self._unsent_states.pop(topic, None)
        self._retractions[topic] = payload

    def repeat_states(self) -> None:
        self._unsent_states = self._states.copy()

    def add_record(self, topic: str, payload: bytes) -> None:
        if len(self._records) == self._records.maxlen:
            self._on_drop()
        self._records.append(Message(topic, payload, retain=False))

    def take(self) -> Message:
        """States go first: after an outage, the present matters more than the history."""
        for waiting in (self._retractions, self._unsent_states):
            if waiting:
                topic = next(iter(waiting))
                return Message(topic, waiting.pop(topic), retain=True)
        return self._records.popleft()
