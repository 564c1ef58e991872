import threading
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class Signal(Generic[T]):
    """Calls its listeners on the sender's thread, so a listener only enqueues and never waits.

    False while nobody listens, so that a sender can skip building the value.
    """

    def __init__(self) -> None:
        self._listeners: tuple[Callable[[T], object], ...] = ()
        self._lock = threading.Lock()

    def __bool__(self) -> bool:
        return bool(self._listeners)

    def subscribe(self, listener: Callable[[T], object], first: bool = False) -> Callable[[], None]:
        """Returns the function that unsubscribes. Both are safe on any thread."""

        def unsubscribe() -> None:
            with self._lock:
                self._listeners = tuple(each for each in self._listeners if each is not listener)

        with self._lock:
            others = self._listeners
            self._listeners = (listener, *others) if first else (*others, listener)
        return unsubscribe

    def send(self, value: T) -> None:
        for listener in self._listeners:
            listener(value)
