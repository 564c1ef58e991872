"""What the pipeline tells its listeners about an analysed frame."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from stirwatch.frames import Frame, Picture

if TYPE_CHECKING:
    from stirwatch.detection import Observation


class Analysis(Struct, frozen=True):
    """Keep `picture.keep()` and `observation`; use the rest only inside the listener."""

    frame: Frame
    picture: Picture  # at the analysis size, with privacy zones not yet blanked
    observation: "Observation"
    event: int | None  # the open event's id
    background: Callable[[], Picture]  # what has been learnt; costs a picture's worth of work


class Highlight(Struct, frozen=True):
    """A frame worth a snapshot. `peak` comes with each new maximum; the event's last one wins."""

    moment: Literal["start", "peak"]
    event: int
    analysis: Analysis
