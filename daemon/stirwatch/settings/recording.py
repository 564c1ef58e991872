from typing import Annotated, Literal

from stirwatch.settings.base import MB, Section, about, duration, size


class RecordingSettings(Section):
    """Clips of events."""

    enabled: Annotated[bool, about("Record a clip for every event.")] = True
    pre_roll_s: Annotated[float, duration("Video kept before the motion.", le=60)] = 3.0
    post_roll_s: Annotated[float, duration("Video kept after the motion.", le=60)] = 3.0
    activity: Annotated[
        bool, about("Also store doubtful motion, which alerts nobody and is deleted before events.")
    ] = True
    continuous: Annotated[
        bool, about("Also record all the time while armed. This video is the first to be deleted.")
    ] = False
    audio: Annotated[bool, about("Store a network camera's sound with its video.")] = False
    codec: Annotated[
        Literal["camera", "h264"],
        about("`camera` stores H.265 as it came. `h264` encodes it again, which costs much CPU."),
    ] = "camera"
    overlay: Annotated[
        bool, about("Draw the camera's name and the time on snapshots and on video that we encode.")
    ] = True
    crf: Annotated[
        int, about("Compression of video that we encode: lower is better and larger.", ge=15, le=40)
    ] = 25
    buffer_bytes: (
        Annotated[
            int,
            size(
                "Memory for the pre-roll. Unset: what it needs, up to a quarter of the board's.",
                ge=MB,
            ),
        ]
        | None
    ) = None
