from typing import Annotated, TypeAlias

from msgspec import Meta, field

from stirwatch.settings.base import HOUR_S, Section, SettingError, about, duration
from stirwatch.settings.outline import check_outline

MAX_AREAS = 16
MAX_CORNERS = 64

Name: TypeAlias = Annotated[str, Meta(min_length=1, max_length=64)]
Polygon: TypeAlias = Annotated[
    tuple[tuple[float, float], ...],
    about(
        "The corners, as [x, y] from [0, 0] at the top left to [1, 1] at the bottom right.",
        min_length=3,
        max_length=MAX_CORNERS,
    ),
]


class AreaSettings(Section):
    """A part of the picture."""

    points: Polygon

    def __post_init__(self) -> None:
        for index, (x, y) in enumerate(self.points):
            if not (0 <= x <= 1 and 0 <= y <= 1):
                raise SettingError(
                    f"points.{index}",
                    f"[{x:g}, {y:g}] is outside the picture: "
                    "corners are fractions of it, from 0 to 1, not pixels",
                )
        try:
            check_outline(self.points)
        except ValueError as error:
            raise SettingError("points", str(error)) from None


class ZoneSettings(AreaSettings):
    """A part of the picture to watch. Settings that it leaves out come from `detection`."""

    sensitivity: Annotated[float, about("This zone's sensitivity.", ge=0, le=1)] | None = None
    min_size: Annotated[float, about("This zone's min_size.", ge=0, le=1)] | None = None
    max_size: Annotated[float, about("This zone's max_size.", gt=0, le=1)] | None = None


class DetectionSettings(Section):
    """What counts as motion, and where."""

    sensitivity: Annotated[
        float,
        about(
            "How faint a change is seen, and how little evidence makes an event. "
            "`stirwatch calibrate` suggests one.",
            ge=0,
            le=1,
        ),
    ] = 0.5
    min_size: Annotated[
        float, about("The smallest thing that counts, as a fraction of the picture.", ge=0, le=1)
    ] = 0.0005
    max_size: Annotated[
        float, about("The largest thing that counts, as a fraction of the picture.", gt=0, le=1)
    ] = 1.0
    absorb_after_s: Annotated[
        float, duration("A still object becomes background after this long.", ge=1, le=HOUR_S)
    ] = 60.0
    clusters: Annotated[
        int, about("How many appearances are remembered for each point.", ge=2, le=5)
    ] = 3
    zones: Annotated[
        dict[Name, ZoneSettings],
        about("Zones by name. If there are any, only motion in one counts.", max_length=MAX_AREAS),
    ] = field(default_factory=dict)
    ignore: Annotated[
        dict[Name, AreaSettings],
        about("Areas by name in which nothing is detected, even in a zone.", max_length=MAX_AREAS),
    ] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _check_sizes("min_size", self.min_size, self.max_size)
        for name, zone in self.zones.items():
            _check_sizes(f"zones.{name}", *self.size_limits(zone))

    def sensitivity_in(self, zone: ZoneSettings) -> float:
        return self.sensitivity if zone.sensitivity is None else zone.sensitivity

    def size_limits(self, zone: ZoneSettings) -> tuple[float, float]:
        return (
            self.min_size if zone.min_size is None else zone.min_size,
            self.max_size if zone.max_size is None else zone.max_size,
        )


class EventSettings(Section):
    """When events start and end."""

    confirm_s: Annotated[
        float, duration("The least time for which a mover is followed before an event.", le=60)
    ] = 0.15
    quiet_gap_s: Annotated[
        float, duration("An event ends after this long without motion.", ge=0.1, le=HOUR_S)
    ] = 5.0
    linger_s: Annotated[
        float, duration("The quiet gap while a mover is at rest in view.", le=HOUR_S)
    ] = 30.0
    max_length_s: Annotated[
        float, duration("An event this long ends, and the next starts at once.", ge=1, le=HOUR_S)
    ] = 300.0


def _check_sizes(key: str, min_size: float, max_size: float) -> None:
    if min_size >= max_size:
        raise SettingError(
            key, f"min_size ({min_size:g}) must be below max_size ({max_size:g}), or nothing counts"
        )
