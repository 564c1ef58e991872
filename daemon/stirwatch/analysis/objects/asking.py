"""Puts questions to the model: at once for a scan, and on a thread of its own for the daemon."""

import logging
import queue
import threading
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from stirwatch.analysis.objects.crops import Crop, best_match
from stirwatch.analysis.objects.network import SIDE_PX, Detection, ModelFailure, Network
from stirwatch.model.observation import Analysis, Sighting
from stirwatch.model.problems import Problems
from stirwatch.model.records import Kind
from stirwatch.model.stats import Stats
from stirwatch.pictures.export import Exporter
from stirwatch.settings.objects import MODEL_PROBLEM

log = logging.getLogger(__name__)

IDLE_S = 30.0
FIRST_RETRY_S = 2.0
_LONGEST_RETRY_S = 300.0
_MAX_WAITING = 3


class Question(NamedTuple):
    analysis: Analysis
    about: list[Sighting]
    exporter: Exporter


class Label(NamedTuple):
    sighting: Sighting
    detection: Detection
    analysis: Analysis


class Asker:
    """Answers before `ask` returns, and raises ModelFailure."""

    def __init__(self, network: Network, stats: Stats, on_label: Callable[[Label], object]) -> None:
        self._network, self._stats, self._on_label = network, stats, on_label
        self._recent: deque[tuple[int, Kind]] = deque(maxlen=16)
        self._size: tuple[int, ...] = ()

    @property
    def has_room(self) -> bool:
        return True

    def ask(self, question: Question) -> None:
        analysis, exporter = question.analysis, question.exporter
        if (size := analysis.picture.planes[0].shape) != self._size:
            self._size = size
            self._recent.clear()  # tracks are numbered afresh
        picture = analysis.frame.full()
        if exporter.hidden:
            picture = exporter.picture(picture)
        unknown = {
            each.track: each
            for each in analysis.observation.sightings
            if each.is_candidate and self._kind_of(each) != "person"
        }
        for sighting in question.about:
            if sighting.track not in unknown:
                continue
            crop = Crop.around(sighting.box, picture)
            found = [
                crop.placed(each, picture) for each in self._network.detect(crop.pixels(picture))
            ]
            self._stats.count("inferences")
            for other in list(unknown.values()):  # a crop often holds its neighbours too
                if detection := best_match(other.box, found, picture):
                    del unknown[other.track]
                    if detection.kind == "person" or not self._kind_of(other):
                        self._recent.append((other.track, detection.kind))
                        self._on_label(Label(other, detection, analysis))

    def retire(self) -> None:
        self._network.stop()

    def _kind_of(self, sighting: Sighting) -> Kind | None:
        """A question that has waited doesn't know what those before it found."""
        return dict(self._recent).get(sighting.track, sighting.kind)


class BackgroundAsker(Asker):
    """Never waits. An idle camera has neither the thread nor the model's process."""

    def __init__(
        self,
        network: Network,
        stats: Stats,
        on_label: Callable[[Label], object],
        problems: Problems,
    ) -> None:
        super().__init__(network, stats, on_label)
        self._problems = problems
        self._waiting: queue.SimpleQueue[Question | None] = queue.SimpleQueue()
        self._lock = threading.Lock()  # so that no question comes just as the thread leaves
        self._is_working = self._is_down = self._is_retired = False

    @property
    def has_room(self) -> bool:
        return not self._is_down and self._waiting.qsize() < _MAX_WAITING

    def ask(self, question: Question) -> None:
        with self._lock:
            self._waiting.put(question)
            self._wake()

    def fail(self, cause: str) -> None:
        """For a model that is known to be down. It is tried again until it answers."""
        self._set_down(ModelFailure(cause))
        with self._lock:
            self._wake()

    def retire(self) -> None:
        """It still answers what it has been asked."""
        self._is_retired = True
        self._waiting.put(None)

    def _wake(self) -> None:
        if not self._is_working:
            self._is_working = True
            threading.Thread(target=self._work, name="objects", daemon=True).start()

    def _work(self) -> None:
        retry_s = FIRST_RETRY_S
        while True:
            try:
                if not self._take_turn(retry_s if self._is_down else IDLE_S):
                    return
            except Exception as error:  # whatever it was, filtered hooks must hear of it
                if not isinstance(error, ModelFailure):
                    log.exception("labelling failed")
                retry_s = min(2 * retry_s, _LONGEST_RETRY_S)
                self._set_down(error)

    def _take_turn(self, patience_s: float) -> bool:
        """False once the thread may leave."""
        try:
            question = self._waiting.get(timeout=patience_s)
        except queue.Empty:
            question = None
            if self._is_down and not self._is_retired:
                self._network.detect(bytes(3 * SIDE_PX * SIDE_PX))
                self._set_down(None)
                return True
        if question is None:
            self._network.stop()
            with self._lock:
                self._is_working = not self._waiting.empty()
                return self._is_working
        if not self._is_down:
            super().ask(question)
        return True

    def _set_down(self, failure: Exception | None) -> None:
        self._is_down = failure is not None
        if self._is_retired:
            return
        if failure:
            self._problems.report(MODEL_PROBLEM, str(failure))
        else:
            self._problems.clear(MODEL_PROBLEM, "the object model answers again")
