"""Films a case, and says whether its outcome is right."""

from functools import cache, partial

import av
import numpy as np

from stirwatch.analysis.pace import Pacer
from stirwatch.model.observation import Reason
from stirwatch.settings.analysis import AnalysisSettings
from stirwatch.settings.detection import EventSettings
from tests.scenarios import actors
from tests.scenarios.backdrops import backdrop
from tests.scenarios.catalogue import DISTURBANCES, QUIET, VISITORS, VISITS, WALKER
from tests.scenarios.light import ONSET_S
from tests.scenarios.stage import Script, expose
from tests.scenarios.watch import covered_share, watch
from tests.support.labelled import yuyv_pixels

TOLERANCE_S = 2.0
LIVE_WITHIN_S = 3.0
_USUAL_CRF = 26


class Scene:
    """A case, ready to film. Alone or visited, the disturbance is the same."""

    def __init__(self, case):
        self.case, take = case, case.take
        staging, casting, self._sensor = (
            np.random.default_rng([take.seed, part, *name.encode()])
            for part, name in enumerate((case.disturbance, case.scenario, case.scenario))
        )
        self._script = Script(walker_enters_s=ONSET_S)
        if case.disturbance != QUIET:
            self._script = DISTURBANCES[case.disturbance](take, staging)
        enters_s = self._script.walker_enters_s
        if case.visitor in VISITS:
            enters_s += casting.random()  # any phase of the frames and of the looks
        cast = {**VISITORS, **VISITS}.get(case.visitor, actors.walker)
        self.visitor = cast(take, casting, enters_s)
        self.boxes = {}  # of the visitors in each frame that has been filmed, by its offset
        self._is_awaited = False
        wait_s = EventSettings().quiet_gap_s
        self.length_s = max(self._script.lasts_s, self.visitor.done_s + wait_s + TOLERANCE_S + 1)
        if case.visitor is None:
            self.length_s = max(self._script.lasts_s, ONSET_S + 12)

    def shots(self):
        """Each frame's offset, and a function that films it: most frames are never looked at."""
        take, script = self.case.take, self._script
        visitors = [self.visitor.draw] if self.case.visitor else []
        fresh_canvas, pacer = backdrop(take), Pacer(AnalysisSettings().fps)
        crf = script.crf or (take.is_compressed and _USUAL_CRF)
        compress = _h264(take, crf) if crf else None

        def film(time_s):
            canvas = fresh_canvas(time_s)
            for effect in (*script.scenery, *visitors, *script.after):
                effect(canvas, time_s)
            self.boxes[time_s] = canvas.visitors
            frame = expose(canvas, self._sensor)
            return compress(frame) if compress else frame

        for number in range(round((self.length_s + EventSettings().linger_s) * take.fps)):
            time_s = number / take.fps
            if time_s >= self.length_s and not self._is_awaited:
                break
            shot = cache(partial(film, time_s))
            if compress and pacer.is_due(time_s):
                shot()  # an encoder needs its frames in order
            yield time_s, shot

    def run(self, on_look=None, config=""):
        """The film goes on for up to `linger` more while a visitor is waited for."""

        def follow(frame, seen):
            self._is_awaited = bool(seen.hidden) or seen.reason is Reason.STOPPED
            if on_look:
                on_look(frame, seen)

        return watch(self.shots(), follow, config)

    def frames(self):
        return (shot() for _, shot in self.shots())

    def fault(self, outcome):
        """What is wrong with the outcome, or None."""
        case, events = self.case, outcome.events
        spans = ", ".join(f"{e.start_s:.1f}-{e.last_seen_s:.1f} s" for e in events)
        if outcome.live_s > LIVE_WITHIN_S and case.take.fps > 1:
            return f"still learning at {outcome.live_s:.1f} s"
        if not case.visitor:
            return f"false alarm: {spans}" if events else None
        enters_s, done_s = self.visitor.enters_s, self.visitor.done_s
        story = f"{spans or 'no event'}; the visit was {enters_s:.1f}-{done_s:.1f} s"
        if not covered_share((enters_s, done_s), events):
            return f"missed: {story}"
        if len(events) > 1:
            return f"split: {story}"
        event, announced_s = events[0], outcome.announced_s[0]
        if announced_s < enters_s or event.start_s < enters_s - TOLERANCE_S:
            return f"early: {story}"
        if event.start_s > enters_s + TOLERANCE_S:
            return f"late: {story}"
        # The frame that shows the entry may come up to one interval after it.
        is_steady = case.visitor == WALKER or case.visitor in VISITORS
        if is_steady and announced_s > enters_s + TOLERANCE_S + 1 / case.take.fps:
            return f"announced late: at {announced_s:.1f} s, {story}"
        if covered_share((enters_s, done_s), events) < 0.9:
            return f"cut short: {story}"
        if event.end_reason != "quiet" or event.last_seen_s > done_s + TOLERANCE_S:
            return f"kept open: {story}"
        return None


def _h264(take, crf):
    encoder, decoder = (av.CodecContext.create(*kind) for kind in (("libx264", "w"), ("h264", "r")))
    encoder.width, encoder.height, encoder.pix_fmt = take.width, take.height, "yuv420p"
    encoder.gop_size, encoder.thread_count = round(2 * min(take.fps, AnalysisSettings().fps)), 1
    encoder.options = {"preset": "veryfast", "tune": "zerolatency", "crf": str(crf)}

    def compress(pixels):
        frame = av.VideoFrame.from_ndarray(pixels, "yuyv422")
        (packet,) = encoder.encode(frame.reformat(format="yuv420p"))
        (decoded,) = decoder.decode(packet)
        return yuyv_pixels(decoded)

    return compress
