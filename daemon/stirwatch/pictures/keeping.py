"""For frames that are used after their listener has returned."""

from msgspec.structs import replace

from stirwatch.model.observation import Analysis


def kept(analysis: Analysis) -> Analysis:
    """A Pi camera reuses its buffers, so its picture is copied at once."""
    if not analysis.frame.stream.is_borrowed:
        return analysis
    picture = analysis.frame.full().keep()
    return replace(analysis, frame=replace(analysis.frame, full=lambda: picture))
