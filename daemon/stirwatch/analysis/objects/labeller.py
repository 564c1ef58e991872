"""Attaches the object model to an Analyser."""

from collections import deque

from stirwatch.analysis.analyser import Analyser
from stirwatch.analysis.objects.announcing import Announcer
from stirwatch.analysis.objects.asking import Asker, BackgroundAsker, Label, Question
from stirwatch.analysis.objects.network import Network
from stirwatch.analysis.objects.rationing import Rationing
from stirwatch.model.arming import Arming
from stirwatch.model.bus import Bus
from stirwatch.model.observation import Analysis
from stirwatch.model.problems import Problems
from stirwatch.model.records import MotionEnd, Record
from stirwatch.model.stats import Stats
from stirwatch.pictures.export import Exporter
from stirwatch.settings.objects import MODEL_PROBLEM
from stirwatch.settings.root import Settings

_FRESH_S = 5.0  # so long the frame that gave a label waits for its track to join an event
_REMEMBERED_TRACKS = 256


class Labeller:
    """Without a model it does nothing.

    Given `problems`, it never waits for the model, and reports its failures there. Otherwise it
    waits for each answer, so that its results repeat, and raises ModelFailure.
    """

    def __init__(
        self,
        settings: Settings,
        analyser: Analyser,
        bus: Bus,
        arming: Arming,
        stats: Stats,
        problems: Problems | None = None,
    ) -> None:
        self._analyser, self._bus, self._arming = analyser, bus, arming
        self._stats, self._problems = stats, problems
        self._asker: Asker | None = None
        self._rationing = Rationing()
        self._answers: deque[Label] = deque()  # all that the asker's thread touches
        self._fresh: list[Label] = []
        self._confidences: dict[int, float] = {}
        self._announcer: Announcer | None = None
        self.reconfigure(settings)
        analyser.analysed.subscribe(self._on_analysis)
        bus.subscribe(self._on_record)

    def reconfigure(self, settings: Settings) -> None:
        """Looks for the model afresh, since it may have been fetched or mended."""
        self._settings, objects, problems = settings, settings.objects, self._problems
        if self._asker:
            self._asker.retire()
        network, fault = Network(objects), None
        if not problems:
            self._asker = Asker(network, self._stats, self._on_label) if objects.folder() else None
            return
        if objects.folder() or any(hook.objects for hook in settings.hooks.values()):
            self._asker = asker = BackgroundAsker(network, self._stats, self._on_label, problems)
            if fault := objects.fault():
                asker.fail(fault)
        else:
            self._asker = None
        if not fault:
            problems.clear(MODEL_PROBLEM)

    def close(self) -> None:
        if self._asker:
            self._asker.retire()

    def _on_label(self, label: Label) -> None:
        self._answers.append(label)
        self._analyser.note_kind(label.sighting.track, label.detection.kind)

    def _on_analysis(self, analysis: Analysis) -> None:
        seen, asker = analysis.observation, self._asker
        if not asker or not (seen.sightings or analysis.event or self._answers or self._fresh):
            return
        is_allowed = asker.has_room and self._arming.covers(seen.offset_s)
        aspect = analysis.picture.width / analysis.picture.height
        peopled = self._announcer.zones_with("person") if self._announcer else ()
        if is_allowed and (about := self._rationing.choose(seen, aspect, peopled)):
            asker.ask(Question(analysis, about, Exporter.of(self._settings)))
        while self._answers:
            self._remember(self._answers.popleft())
        if analysis.event:
            self._announce(analysis, analysis.event)
        self._fresh = [
            label
            for label in self._fresh
            if seen.offset_s - label.analysis.observation.offset_s < _FRESH_S
        ]

    def _remember(self, label: Label) -> None:
        self._fresh.append(label)
        self._confidences[label.sighting.track] = label.detection.score
        if len(self._confidences) > _REMEMBERED_TRACKS:
            del self._confidences[next(iter(self._confidences))]

    def _announce(self, analysis: Analysis, event: int) -> None:
        if self._announcer is None:
            self._announcer = Announcer(event, self._bus, self._analyser.highlights)
        announcer, fresh, self._fresh = self._announcer, self._fresh, []
        announcer.admit(analysis.observation.movers)
        for label in fresh:
            sighting, detection, then = label
            if announcer.has(sighting.track) and self._arming.covers(then.observation.offset_s):
                announcer.announce(detection.kind, detection.score, sighting, then)
            else:
                self._fresh.append(label)
        for mover in analysis.observation.movers:  # labelled long ago, or in the event before
            if mover.kind and mover.track in self._confidences:
                announcer.announce(mover.kind, self._confidences[mover.track], mover, analysis)
        announcer.follow(analysis, self._settings.events.quiet_gap_s)

    def _on_record(self, record: Record) -> None:
        announcer = self._announcer
        if isinstance(record, MotionEnd) and announcer and record.event == announcer.event:
            self._announcer = None
            announcer.finish()
