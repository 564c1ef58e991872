"""The segmenter's blobs for a scene, kept so that the tracker can go over them again and again."""

import pickle
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tests.scenarios.clips import Clip
from tests.scenarios.scene import Scene
from tests.scenarios.watch import watch

_EVERY_LOOK = "analysis: {motion_fps: 10}"


class Look(NamedTuple):
    """It stands in for the segmenter's Result."""

    offset_s: float
    blobs: tuple
    learning: bool
    relit: bool
    visitors: list | None  # their boxes in pixels, if the scene is drawn

    runs = np.zeros((0, 4), np.int32)  # only zones need the mask


@dataclass
class Recording:
    subject: object  # a Case or a Clip
    visits: list
    unscored: list
    size: tuple = ()
    looks: list = field(default_factory=list)


def recording_of(subject, folder):
    path = folder / f"{subject}.pickle"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(_record(subject)))
    return pickle.loads(path.read_bytes())


def _record(subject):
    if isinstance(subject, Clip):
        film, recording = subject, Recording(subject, *subject.labels)
    else:
        film = Scene(subject)
        visits = [(film.visitor.enters_s, film.visitor.done_s)] if subject.visitor else []
        recording = Recording(subject, visits, [])

    def on_look(frame, seen):
        result, recording.size = seen.result, frame.shape[1::-1]
        boxes = None if film is subject else film.boxes[seen.offset_s]
        look = Look(seen.offset_s, result.blobs[:24], result.learning, result.relit, boxes)
        recording.looks.append(look)

    watch(film.shots(), on_look, _EVERY_LOOK)
    return recording
