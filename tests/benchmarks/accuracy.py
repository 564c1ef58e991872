"""Score masks on the labelled scenes in $STIRWATCH_FOOTAGE, beside baselines and OpenCV.

Masks of the baselines and of OpenCV get a 5x5 median, which isn't timed. Shadows are background.
"""

import argparse
import re
import time
from collections import defaultdict
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np

from segcore import PaperSettings, Segmenter, Settings, baselines
from tests.support.labelled import MissingFootage, frame_rate, read_frames, read_truth

SCENES = (
    *("cdnet-highway", "cdnet-office", "cdnet-canoe", "cdnet-traffic", "col780-illumination"),
    *("sbi-HighwayI", "sbi-CAVIAR2", "sbi-HallAndMonitor", "sbi-CaVignal", "sbi-Board"),
)
OPENCV = {
    "MOG": cv2.bgsegm.createBackgroundSubtractorMOG,
    "MOG2": cv2.createBackgroundSubtractorMOG2,
    "KNN": cv2.createBackgroundSubtractorKNN,
    "CNT": cv2.bgsegm.createBackgroundSubtractorCNT,
    "GSOC": cv2.bgsegm.createBackgroundSubtractorGSOC,
}
BASELINES = {
    "mean": baselines.MeanBackground,
    "median": baselines.MedianBackground,
    "z-value": baselines.GaussianBackground,
    "mahalanobis": baselines.MahalanobisBackground,
}
PRESETS = {"default": Settings, "paper": PaperSettings}
METHODS = [*PRESETS, *BASELINES, *OPENCV]
START_FRAMES = 300  # scored after a start with somebody in view
CHUNK_FRAMES = 100  # a method runs this many in a row, so that its timing is with a warm cache


@dataclass(frozen=True)
class Variant:
    every: int = 1
    direction: int = 1
    scale: float = 1.0
    starts_occupied: bool = False


VARIANTS = {
    "plain": Variant(),
    "half-rate": Variant(every=2),
    "mirrored": Variant(direction=-1),
    "smaller": Variant(scale=0.75),
    "doubled": Variant(scale=2.0),
    "occupied-start": Variant(starts_occupied=True),
}


class Contestant:
    def __init__(self, method, width, height, fps):
        self._method = method
        if method in PRESETS:
            self._model = Segmenter(width, height, fps, PRESETS[method]())
        else:
            self._model = BASELINES[method](fps) if method in BASELINES else OPENCV[method]()
        self._hits = self._claimed = self._true = self._frames = self._spent_s = 0

    def feed(self, frame, truth):
        if self._method in OPENCV:
            frame = cv2.cvtColor(frame, cv2.COLOR_YUV2BGR_YUYV)
        started_s = time.thread_time()
        result = self._model.apply(frame)
        self._spent_s += time.thread_time() - started_s
        self._frames += 1
        if self._method in PRESETS:
            mask = result.mask
        else:
            mask = cv2.medianBlur(cv2.compare(result, 255, cv2.CMP_EQ), 5)
        mask = cv2.resize(mask, truth.shape[::-1], interpolation=cv2.INTER_LINEAR) > 127
        hits = np.count_nonzero(mask & (truth == 255))
        self._hits += hits
        self._claimed += hits + np.count_nonzero(mask & (truth <= 50))
        self._true += np.count_nonzero(truth == 255)

    def score(self):
        """F-measure, precision, recall, and ms a frame."""
        return (
            2 * self._hits / max(1, self._claimed + self._true),
            self._hits / max(1, self._claimed),
            self._hits / max(1, self._true),
            1000 * self._spent_s / self._frames,
        )


def labelled_frames(scene, variant, first, stop):
    height, width = next(read_truth(scene)).shape
    size = round(width * variant.scale / 2) * 2, round(height * variant.scale)
    pairs = zip(read_frames(scene, size), read_truth(scene), strict=True)
    for frame, truth in islice(pairs, first, stop, variant.every):
        if variant.direction < 0:
            frame = frame.reshape(size[1], -1, 4)[:, ::-1, [2, 1, 0, 3]].reshape(frame.shape)
        yield np.ascontiguousarray(frame), truth[:, :: variant.direction]


def score_scene(scene, methods, variant=VARIANTS["plain"]):
    if not variant.starts_occupied:
        return score_stretch(scene, methods, variant, 0, None)
    # Start afresh a quarter, half and three quarters of the way through the occupied frames.
    occupied = [number for number, truth in enumerate(read_truth(scene)) if (truth == 255).any()]
    firsts = [occupied[len(occupied) * quarters // 4] for quarters in (1, 2, 3)]
    scores = [score_stretch(scene, methods, variant, n, n + START_FRAMES) for n in firsts]
    return {method: np.mean([each[method] for each in scores], axis=0) for method in methods}


def score_stretch(scene, methods, variant, first, stop):
    frames, contestants = labelled_frames(scene, variant, first, stop), {}
    fps = frame_rate(scene) / variant.every
    while chunk := list(islice(frames, CHUNK_FRAMES)):
        height, width, _ = chunk[0][0].shape
        for method in methods:
            if method not in contestants:
                contestants[method] = Contestant(method, width, height, fps)
            for frame, truth in chunk:
                contestants[method].feed(frame, truth)
    return {method: contestant.score() for method, contestant in contestants.items()}


def print_row(scene, method, score):
    f, precision, recall, ms = score
    print(f"{scene:21}{method:13}{f:6.3f}{precision:11.3f}{recall:8.3f}{ms:9.3f}", flush=True)


def print_summary(scenes, f_by_column):
    print(f"\n{'F-measure':21}" + "".join(f"{name:>{len(name) + 3}}" for name in f_by_column))
    for row, scene in enumerate([*scenes, "mean"]):
        cells = (f"{[*f, np.mean(f)][row]:{len(name) + 3}.3f}" for name, f in f_by_column.items())
        print(f"{scene:21}" + "".join(cells))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--scenes", default="", help="a regular expression for scene names")
    parser.add_argument(
        "--variants",
        nargs="*",
        choices=list(VARIANTS)[1:],
        default=list(VARIANTS)[1:],
        help="changes to the footage, scored for the first method (default: all; no names: none)",
    )
    args = parser.parse_args()
    cv2.setNumThreads(1)
    scenes = [scene for scene in SCENES if re.search(args.scenes, scene)]
    if not scenes:
        parser.error(f"no scene matches {args.scenes!r}")

    scores = defaultdict(list)
    print(f"{'scene':21}{'method':13}{'F':>6}{'precision':>11}{'recall':>8}{'ms':>9}")
    for scene in scenes:
        for method, score in score_scene(scene, args.methods).items():
            scores[method].append(score)
            print_row(scene, method, score)
    for method, rows in scores.items():
        print_row("mean", method, np.mean(rows, axis=0))
    f_by_method = {method: [row[0] for row in rows] for method, rows in scores.items()}
    if len(f_by_method) > 1:
        print_summary(scenes, f_by_method)
    if args.variants:
        first = args.methods[0]
        f_by_variant = {
            name: [score_scene(scene, [first], VARIANTS[name])[first][0] for scene in scenes]
            for name in args.variants
        }
        print_summary(scenes, {first: f_by_method[first], **f_by_variant})


if __name__ == "__main__":
    try:
        main()
    except MissingFootage as error:
        raise SystemExit(error) from None
