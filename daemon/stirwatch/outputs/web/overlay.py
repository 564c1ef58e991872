"""One frame of `/api/live`: the picture with what detection made of it."""

import time

import msgspec
import numpy as np

from stirwatch.model.clock import rfc3339
from stirwatch.model.observation import NEARNESS, Observation, Reason
from stirwatch.model.video import Plane
from stirwatch.pictures.export import Exporter
from stirwatch.settings.root import Settings


def live_event(
    jpeg: bytes, seen: Observation, event: int | None, armed: bool, settings: Settings
) -> bytes:
    """A server-sent event. msgspec writes bytes as base64."""

    def why(reason: Reason) -> dict[str, object]:
        reason = Reason.DISARMED if reason is Reason.MOTION and not armed else reason
        return {"reason": reason, "explanation": reason.text, "nearness": NEARNESS[reason]}

    def sensitivity(name: str) -> float:
        zone = settings.detection.zones.get(name)
        own = zone.sensitivity if zone else None
        return settings.detection.sensitivity if own is None else own

    mask = Exporter.of(settings).mask(seen.result.mask)
    tracks = [
        {
            "track": sighting.track,
            "box": sighting.box,
            "path": [(x, y) for _, x, y in sighting.path],
            "reason": sighting.reason,
            "score": round(sighting.score, 1),
            "is_candidate": sighting.is_candidate,
            "kind": sighting.kind,
        }
        for sighting in seen.sightings
    ]
    zones = [
        msgspec.structs.asdict(zone) | why(zone.reason) | {"sensitivity": sensitivity(zone.name)}
        for zone in seen.zones
    ]
    is_outside = Reason.OUTSIDE_ZONES in (seen.reason, *(each.reason for each in seen.sightings))
    frame = {
        "offset_s": seen.offset_s,
        "time": rfc3339(time.time()),
        "event": event,
        "width": mask.shape[1],
        "height": mask.shape[0],
        "tracks": tracks,
        "zones": zones,
        "outside": why(Reason.OUTSIDE_ZONES) if is_outside else None,
        "runs": _runs(mask) if seen.result.blobs else b"",
        "picture": jpeg,
    }
    return b"data: %s\n\n" % msgspec.json.encode(frame)


def _runs(mask: Plane) -> bytes:
    """Triples of row, first column and end column."""
    edges = np.diff(mask != 0, prepend=False, append=False)
    rows, columns = np.divmod(np.flatnonzero(edges), edges.shape[1])
    return np.stack([rows[::2], columns[::2], columns[1::2]], axis=1).astype("<u2").tobytes()
