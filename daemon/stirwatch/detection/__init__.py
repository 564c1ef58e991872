"""From frames to events: blobs are followed as tracks, judged by zone, and timed into events."""

from stirwatch.detection.detector import Detector
from stirwatch.detection.events import Change, Event, EventMachine, TrackPath
from stirwatch.detection.explain import Explainer, Stretch
from stirwatch.detection.lookout import Lookout
from stirwatch.detection.observation import Observation, Reason, Sighting, ZoneActivity
from stirwatch.detection.zones import WHOLE_PICTURE

__all__ = [
    "WHOLE_PICTURE",
    "Change",
    "Detector",
    "Event",
    "EventMachine",
    "Explainer",
    "Lookout",
    "Observation",
    "Reason",
    "Sighting",
    "Stretch",
    "TrackPath",
    "ZoneActivity",
]
