"""One frame of `/api/live`: the picture with what detection made of it."""

import msgspec
import numpy as np

from stirwatch.model.observation import Observation, Reason
from stirwatch.model.video import Plane
from stirwatch.pictures.export import Exporter


def live_event(
    jpeg: bytes, seen: Observation, event: int | None, armed: bool, exporter: Exporter
) -> bytes:
    """A server-sent event. msgspec writes bytes as base64."""
    mask = exporter.mask(seen.result.mask)
    tracks = [
        {
            "track": sighting.track,
            "box": sighting.box,
            "path": [(x, y) for _, x, y in sighting.path],
            "reason": sighting.reason,
        }
        for sighting in seen.sightings
    ]
    zones = []
    for zone in seen.zones:
        reason = Reason.DISARMED if zone.reason is Reason.MOTION and not armed else zone.reason
        zones.append(msgspec.structs.asdict(zone) | {"reason": reason, "explanation": reason.text})
    frame = {
        "offset_s": seen.offset_s,
        "event": event,
        "width": mask.shape[1],
        "height": mask.shape[0],
        "tracks": tracks,
        "zones": zones,
        "runs": _runs(mask) if seen.result.blobs else b"",
        "picture": jpeg,
    }
    return b"data: %s\n\n" % msgspec.json.encode(frame)


def _runs(mask: Plane) -> bytes:
    """Triples of row, first column and end column."""
    edges = np.diff(mask != 0, prepend=False, append=False)
    rows, columns = np.divmod(np.flatnonzero(edges), edges.shape[1])
    return np.stack([rows[::2], columns[::2], columns[1::2]], axis=1).astype("<u2").tobytes()
