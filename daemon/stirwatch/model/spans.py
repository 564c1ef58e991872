"""How analysis tells recording what to keep."""

from msgspec import Struct

from stirwatch.model.records import Activity
from stirwatch.model.video import Frame


class Doubt(Struct, frozen=True):
    """Activity that is worth storing. Storage completes the record, and publishes it."""

    record: Activity
    frame: Frame  # for its snapshot


class Span(Struct, frozen=True):
    """A stretch of the timeline, sent when it opens, whenever it changes, and when it closes.

    Its video is held while it has no owner, and is dropped if it closes without one. So doubtful
    motion can still become activity, or the beginning of an event's one clip.
    """

    number: int  # the same in every message about it
    from_s: float  # when the motion began; recording adds the pre-roll
    until_s: float  # when the view was last occupied; recording adds the post-roll
    owner: int | Doubt | None = None  # an event's id, or the activity; it doesn't change once set
    is_open: bool = True
