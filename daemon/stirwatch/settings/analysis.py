from typing import Annotated

from stirwatch.settings.base import Section, about


class AnalysisSettings(Section):
    """The size and rate at which pictures are analysed. Clips keep the source's own."""

    max_width: Annotated[
        int, about("Wider pictures are scaled down to this many pixels.", ge=32, le=4096)
    ] = 640
    fps: Annotated[float, about("Pictures analysed a second, at most.", ge=1, le=120)] = 10.0
    idle_fps: Annotated[
        float,
        about(
            "The rate while nothing changes. When something does, the skipped pictures are "
            "analysed too, so only what comes and goes between two looks is lost.",
            ge=1,
            le=120,
        ),
    ] = 2.5
    motion_fps: Annotated[
        float, about("The rate while every zone has confirmed motion, at least.", ge=1, le=120)
    ] = 3.0

    def size_for(self, width: int, height: int) -> tuple[int, int]:
        """The analysis size of a picture: even, of the same shape, and never scaled up."""
        scale = min(1.0, self.max_width / width)
        return max(2, round(width * scale) // 2 * 2), max(2, round(height * scale) // 2 * 2)
