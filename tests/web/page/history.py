"""A storage folder with one eventful day long ago, and a busy one before it."""

from datetime import datetime

import numpy as np
import simplejpeg
from msgspec.structs import replace

from stirwatch.model import records
from tests.support.videos import walker_frames, write_video

ZONE = "UTC-2"  # as $TZ spells two hours ahead
DAY, BUSY_DAY, BUSY_EVENTS = "2020-05-17", "2020-05-16", 70
BOX = (0.1, 0.2, 0.2, 0.4)
CLIP_S = 4.0


def unix_s(clock, day=DAY):
    return datetime.fromisoformat(f"{day}T{clock}+02:00").timestamp()


_START_S = unix_s("00:00:00", BUSY_DAY)


class History:
    """`events` and `clips` are by the names given below."""

    def __init__(self, root):
        self.root, self.events, self.clips = root, {}, {}
        self._lines = []
        (root / "events").mkdir(parents=True)
        pictures = list(walker_frames(CLIP_S, [(0, CLIP_S)], (160, 120)))
        self._jpeg = simplejpeg.encode_jpeg(np.ascontiguousarray(pictures[20]))
        sample = root.with_name("sample.mp4")
        self._h264 = write_video(sample, pictures).read_bytes()
        quiet = {"x265-params": "log-level=none:pools=none", "preset": "ultrafast"}
        h265 = write_video(sample, pictures, codec="libx265", **quiet).read_bytes()

        for index in range(BUSY_EVENTS):
            self._event(index, f"{index // 6 + 8:02}:{index % 6}0:00", day=BUSY_DAY)
        self._event("fox", "02:00:00", objects=("animal",))
        self._activity("04:00:00")
        self._event("postman", "08:00:00", objects=("person",), zone="path")
        for clock in ("09:30:00", "09:30:04"):
            self._segment(clock)
        self._add(records.Armed(armed=False, by="web"), "11:00:00")
        self._add(records.Armed(armed=True, by="web"), "13:00:00")
        self._event("long", "14:00:00", parts=4, objects=("vehicle",))
        self._event("h265", "16:00:00", video=h265)
        self._event("doomed", "18:00:00", video=h265)
        self._event("lost", "20:00:00")
        self._event("guest", "22:00:00", objects=("person",))
        (root / "events" / f"{1:012}.jsonl").write_bytes(b"".join(self._lines))

    def _add(self, record, clock, day=DAY, later_s=0):
        at_s = unix_s(clock, day) + later_s
        time = datetime.fromtimestamp(at_s, datetime.fromisoformat(f"{day}T00+02").tzinfo)
        stamps = {"time": time.isoformat(timespec="milliseconds"), "offset_s": at_s - _START_S}
        self._lines.append(
            replace(record, seq=len(self._lines) + 1, camera="door", **stamps).line()
        )

    def _file(self, path, data):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(data)
        return path

    def _event(self, name, clock, day=DAY, objects=(), zone="porch", parts=1, video=None):
        event = self.events[name] = len(self._lines) + 1
        stem, where = f"{day}/{clock.replace(':', '-')}_{event}", {"event": event, "zones": (zone,)}
        self._add(records.MotionStart(boxes=(BOX,), **where), clock, day)
        path = self._file(f"snapshots/{stem}-start.jpg", self._jpeg)
        mask = self._file(f"masks/{stem}-start.png", b"mask")
        self._add(records.Snapshot(event=event, moment="start", path=path, mask=mask), clock, day)
        end = records.MotionEnd(duration_s=parts * CLIP_S, objects=objects, **where)
        self._add(end, clock, day, parts * CLIP_S)
        self.clips[name], video = [], video or self._h264
        for part in range(parts):
            path = self._file(f"clips/{stem}{f'-{part + 1}' if part else ''}.mp4", video)
            start_s = unix_s(clock, day) - _START_S + part * CLIP_S
            clip = records.Clip(
                event=event, path=path, start_s=start_s, duration_s=CLIP_S, size_bytes=len(video)
            )
            self._add(clip, clock, day, parts * CLIP_S)
            self.clips[name].append(self.root / path)

    def _activity(self, clock):
        stem = f"activity/{DAY}/{clock.replace(':', '-')}_{0:012}"
        activity = records.Activity(
            reason="faint",
            duration_s=2.0,
            zones=("path",),
            boxes=(BOX,),
            snapshot=self._file(f"{stem}.jpg", self._jpeg),
            path=self._file(f"{stem}.mp4", self._h264),
            start_s=unix_s(clock) - _START_S,
            video_s=CLIP_S,
            size_bytes=len(self._h264),
        )
        self._add(activity, clock)

    def _segment(self, clock):
        path = self._file(f"segments/{DAY}/{clock.replace(':', '-')}_{0:012}.mp4", self._h264)
        self._add(records.Segment(path=path, duration_s=CLIP_S, size_bytes=len(self._h264)), clock)
