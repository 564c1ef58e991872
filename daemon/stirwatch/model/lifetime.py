"""When and how the process ends."""

import logging
import threading
from collections.abc import Callable

from stirwatch.model.errors import StirwatchError
from stirwatch.model.signals import Signal

log = logging.getLogger(__name__)


class Lifetime:
    def __init__(self) -> None:
        self.stopping = threading.Event()
        self.stop_requested: Signal[int] = Signal()
        self.exit_status = 0
        self.failure: str | None = None

    def stop(self, exit_status: int = 0) -> None:
        """Ask, from any thread, for an orderly end. The first failure sets the exit status."""
        self.exit_status = self.exit_status or exit_status
        self.stopping.set()
        self.stop_requested.send(self.exit_status)

    def start_vital(self, name: str, work: Callable[[], object]) -> threading.Thread:
        """Start a thread whose failure ends the process. Its owner stops and joins it."""

        def guarded() -> None:
            try:
                work()
            except StirwatchError as error:
                log.error("%s", error)
                self.failure = str(error)
                self.stop(error.exit_status)
            except BaseException as error:
                self.failure = repr(error)
                log.exception("the %s thread failed", name)
                self.stop(1)

        # A daemon thread, so that one stuck in a driver can't hold up the exit.
        thread = threading.Thread(target=guarded, name=name, daemon=True)
        thread.start()
        return thread
