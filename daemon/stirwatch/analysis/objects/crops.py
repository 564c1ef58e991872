"""What the model is shown of a track, and which of its detections are of that track."""

from collections.abc import Iterable
from typing import NamedTuple

from stirwatch.analysis.objects.network import SIDE_PX, Detection
from stirwatch.model.records import Box
from stirwatch.model.video import Picture

_CROP_OF_BOX = 3.0
_SMALLEST_CROP_PX = 96
_MOST_STRETCH = 4 / 3
# Balloons, a deer and the lamp of a car have each been a person at 0.7 to 0.75.
_SURE = {"person": 0.8, "vehicle": 0.7, "animal": 0.75}
_MAYBE_PERSON = 0.55
_CLEAR_PX = 32
_EDGE = 0.005
# Any overlap would make a walker the parked car behind them.
_LEAST_IOU = 0.3
_PERSON_INSIDE = 0.8  # a track may hold a whole group, or a long shadow


class Crop(NamedTuple):
    """In pixels of the full picture, all even."""

    left: int
    top: int
    width: int
    height: int

    @classmethod
    def around(cls, box: Box, picture: Picture) -> "Crop":
        """A square, moved and then cut to lie in the picture."""
        x, y, width, height = box
        longer_px = _longer_side_px(box, picture)
        side_px = max(_CROP_OF_BOX * longer_px, _SMALLEST_CROP_PX)
        # A large thing's crop is stretched to a square, so it takes no more than it must.
        side_px = min(side_px, max(_MOST_STRETCH * min(picture.width, picture.height), longer_px))
        left, width_px = _extent(x + width / 2, side_px, picture.width)
        top, height_px = _extent(y + height / 2, side_px, picture.height)
        return cls(left, top, width_px, height_px)

    def pixels(self, picture: Picture) -> bytes:
        """Of an i420 picture, at the model's size, as limited-range RGB."""
        from PIL import Image

        left, top, right, bottom = (
            self.left,
            self.top,
            self.left + self.width,
            self.top + self.height,
        )
        bands = [
            Image.fromarray(
                plane[top // step : bottom // step, left // step : right // step].copy()
            ).resize((SIDE_PX, SIDE_PX), Image.Resampling.BILINEAR)
            for plane, step in zip(picture.planes, (1, 2, 2), strict=True)
        ]
        return Image.merge("YCbCr", bands).convert("RGB").tobytes()

    def placed(self, detection: Detection, picture: Picture) -> Detection:
        """With its box in fractions of the whole picture."""
        x, y, width, height = detection.box
        return detection._replace(
            box=(
                (self.left + x * self.width) / picture.width,
                (self.top + y * self.height) / picture.height,
                width * self.width / picture.width,
                height * self.height / picture.height,
            )
        )


def best_match(box: Box, detections: Iterable[Detection], picture: Picture) -> Detection | None:
    """A person comes before a surer vehicle or animal: a rider is somebody."""
    best = {}
    for detection in sorted(detections, key=lambda each: each.score):
        if _is_of(detection, box):
            best[detection.kind] = detection
    person = best.get("person")
    if person and person.score >= _SURE["person"]:
        return person
    # The model takes somebody far off for an animal or a car, and half of somebody for an animal.
    if _longer_side_px(box, picture) < _CLEAR_PX:
        return None
    if not is_whole(box) or (person and person.score >= _MAYBE_PERSON):
        best.pop("animal", None)
    sure = (each for each in best.values() if each.score >= _SURE[each.kind])
    return max(sure, key=lambda each: each.score, default=None)


def is_whole(box: Box) -> bool:
    """Whether it is clear of the picture's edges."""
    x, y, width, height = box
    return min(x, y, 1 - x - width, 1 - y - height) > _EDGE


def _longer_side_px(box: Box, picture: Picture) -> float:
    return max(box[2] * picture.width, box[3] * picture.height)


def _is_of(detection: Detection, box: Box) -> bool:
    shared, own = _shared_area(detection.box, box), detection.box[2] * detection.box[3]
    if detection.kind == "person" and shared >= _PERSON_INSIDE * own:
        return True
    return shared >= _LEAST_IOU * (own + box[2] * box[3] - shared)


def _shared_area(one: Box, other: Box) -> float:
    width = min(one[0] + one[2], other[0] + other[2]) - max(one[0], other[0])
    height = min(one[1] + one[3], other[1] + other[3]) - max(one[1], other[1])
    return max(width, 0.0) * max(height, 0.0)


def _extent(middle: float, wanted_px: float, whole_px: int) -> tuple[int, int]:
    length_px = int(min(wanted_px, whole_px)) // 2 * 2
    start_px = min(max(middle * whole_px - length_px / 2, 0), whole_px - length_px)
    return int(start_px) // 2 * 2, length_px
