"""Tells recording what to keep. One span is open at a time."""

from msgspec.structs import replace

from stirwatch.model.signals import Signal
from stirwatch.model.spans import Doubt, Span


class SpanSender:
    def __init__(self, listeners: Signal[Span]) -> None:
        self.latest = Span(0, 0.0, 0.0, is_open=False)
        self._listeners = listeners

    def open(self, from_s: float, until_s: float, event: int | None = None) -> None:
        """An event takes over the span of the doubt that led to it, so there is one clip."""
        span = self.latest
        if span.is_open:
            self._send(Span(span.number, min(span.from_s, from_s), until_s, event))
        else:
            self._send(Span(span.number + 1, from_s, until_s, event))

    def extend(self, until_s: float) -> None:
        if until_s > self.latest.until_s:
            self._send(replace(self.latest, until_s=until_s))

    def close(self, until_s: float, doubt: Doubt | None = None) -> None:
        owner = doubt or self.latest.owner
        self._send(replace(self.latest, until_s=until_s, owner=owner, is_open=False))
        self.latest = replace(self.latest, owner=None)  # lets go of the doubt's frame

    def _send(self, span: Span) -> None:
        self.latest = span
        self._listeners.send(span)
