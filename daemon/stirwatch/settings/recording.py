from typing import Annotated

from stirwatch.settings.base import Section, about, duration


class RecordingSettings(Section):
    """Clips of events."""

    enabled: Annotated[bool, about("Record a clip for every event.")] = True
    pre_roll_s: Annotated[float, duration("Video kept before the motion.", le=60)] = 3.0
    post_roll_s: Annotated[float, duration("Video kept after the motion.", le=60)] = 3.0
