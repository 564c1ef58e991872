"""FastestDet, in a child process that starts with the first question."""

import math
import socket
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stirwatch.model.errors import StirwatchError
from stirwatch.model.records import Box, Kind
from stirwatch.settings.objects import ANSWER_WITHIN_S, PARAMETERS, WEIGHTS, ObjectSettings

SIDE_PX = 352

_LOWEST_SCORE = 0.5
_CHANNELS = 85  # objectness, four for the box, and COCO's 80 classes
_KIND_OF_CLASS: dict[int, Kind] = {
    0: "person",
    **dict.fromkeys((1, 2, 3, 5, 7), "vehicle"),  # bicycle, car, motorcycle, bus, truck
    **dict.fromkeys(range(14, 24), "animal"),
}


class ModelFailure(StirwatchError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"objects can't be labelled: {cause}")


class Detection(NamedTuple):
    kind: Kind
    score: float
    box: Box


class Network:
    """For one thread at a time."""

    def __init__(self, settings: ObjectSettings) -> None:
        self._settings = settings
        self._child: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    def detect(self, pixels: bytes) -> list[Detection]:
        """In a square of limited-range RGB, as fractions of it. Raises ModelFailure."""
        if self._child and self._child[0].poll() is not None:
            self.stop()
        try:
            self._child = self._child or self._start()
            line = self._child[1]
            line.sendall(pixels)
            with line.makefile("rb") as answers:
                size = int.from_bytes(answers.read(4), "little")
                if size and len(floats := answers.read(size)) == size:
                    return _detections(floats)
            cause = "the model's process ended"
        except TimeoutError:
            cause = f"the model did not answer within {ANSWER_WITHIN_S:g} s"
        except ConnectionError:
            cause = "the model's process ended"
        except OSError as error:
            cause = f"the model's process can't start: {error.strerror}"
        self.stop()
        raise ModelFailure(cause)

    def stop(self) -> None:
        """The next question starts it again."""
        if self._child:
            (process, line), self._child = self._child, None
            line.close()
            process.kill()
            process.wait()

    def _start(self) -> tuple[subprocess.Popen[bytes], socket.socket]:
        program, folder = Path(__file__).with_name("child.py"), self._settings.folder()
        if (fault := self._settings.fault()) or not folder:
            raise ModelFailure(str(fault))
        command = [sys.executable, "-P", program, folder / PARAMETERS, folder / WEIGHTS, SIDE_PX]
        # A socket, where a pipe could not time out. It closes if we die, and the child then leaves.
        ours, theirs = socket.socketpair()
        ours.settimeout(ANSWER_WITHIN_S)
        with theirs:
            process = subprocess.Popen(
                list(map(str, command)),
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                start_new_session=True,  # Ctrl-C is for us
            )
        return process, ours


def _detections(floats: bytes) -> list[Detection]:
    """One for each cell of the grid that is sure enough, so a thing may have several."""
    cells = np.frombuffer(floats, np.float32).reshape(_CHANNELS, -1)
    across, found = math.isqrt(cells.shape[1]), []
    scores = cells[0] ** 0.6 * cells[5:].max(axis=0) ** 0.4
    for cell in np.flatnonzero(scores >= _LOWEST_SCORE).tolist():
        if kind := _KIND_OF_CLASS.get(int(cells[5:, cell].argmax())):
            row, column = divmod(cell, across)
            right, down, wide, high = cells[1:5, cell].tolist()
            x, y = (column + math.tanh(right)) / across, (row + math.tanh(down)) / across
            width, height = 1 / (1 + math.exp(-wide)), 1 / (1 + math.exp(-high))
            box = x - width / 2, y - height / 2, width, height
            found.append(Detection(kind, float(scores[cell]), box))
    return found
