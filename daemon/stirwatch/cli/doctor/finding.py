from typing import Literal, NamedTuple


class Finding(NamedTuple):
    """The text of a warning or a problem ends with its cure."""

    level: Literal["ok", "warning", "problem"]
    topic: str
    text: str
