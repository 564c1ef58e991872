"""Measures how often something happens."""

_WINDOW_S = 3.0


class Rate:
    def __init__(self) -> None:
        self.per_s = 0.0
        self._from: tuple[float, int] | None = None

    def note(self, now_s: float, total: int) -> None:
        if self._from is None:
            self._from = now_s, total
        elif (elapsed_s := now_s - self._from[0]) >= _WINDOW_S:
            self.per_s, self._from = (total - self._from[1]) / elapsed_s, (now_s, total)

    def restart(self) -> None:
        self.per_s, self._from = 0.0, None
