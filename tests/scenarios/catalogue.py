"""The scenarios D1 to D13, the ways of filming them, and the verdict on each."""

from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from stirwatch.settings.detection import EventSettings
from tests.scenarios import actors, light, nuisances
from tests.scenarios.backdrops import backdrop
from tests.scenarios.light import ONSET_S
from tests.scenarios.stage import Script, Take, expose

# Filmed alone, they make no event; with a walker, one.
DISTURBANCES = {
    "D1-cloud": light.cloud,
    "D1-headlights": light.headlights,
    "D1-high-beam": partial(light.headlights, gain=2.5, radius=0.17),
    "D2-lamp-on": partial(light.lamp, on=True),
    "D2-lamp-off": partial(light.lamp, on=False),
    "D3-gain": light.gain_step,
    "D3-hunting": light.hunting,
    "D3-white-balance": light.white_balance,
    "D4-infrared": light.infrared,
    "D5-night": light.night,
    "D5-fog": light.fog,
    "D6-rain": nuisances.rain,
    "D6-snow": partial(nuisances.rain, snow=True),
    "D6-insects": nuisances.insects,
    "D7-foliage": nuisances.foliage,
    "D7-water": nuisances.water,
    "D7-real": nuisances.real_scenery,
    "D7-shake": nuisances.shake,
    "D12-start": light.settling,
    "D13-clock": nuisances.clock,
    "D13-keyframes": nuisances.keyframes,
    "D13-h264": nuisances.starved_encoder,
}
# Each makes one event.
VISITORS = {
    "D5-smeared": actors.smeared_walker,
    "D8-close": actors.close_person,
    "D8-head-on": actors.approacher,
    "D9-distant": partial(actors.distant_walker, area=0.001),
    "D9-slow": partial(actors.walker, speed=0.2),
    "D10-pause": partial(actors.walker, pause_s=4.0),
    "D11-parks": partial(actors.car, parks=True),
    "D11-leaves": partial(actors.car, parks=False),
}
_STAYS_IN_VIEW = ("D8-head-on", "D11-parks")
TOLERANCE_S = 2.0
LIVE_WITHIN_S = 3.0

COMPACT_TAKES = (
    Take("yard", 320, 240, 10, seed=1),
    Take("office", 320, 240, 5, seed=2),
    Take("campus", 384, 216, 8, seed=3, strength=0.7),
)


def wide_takes(seeds=1):
    """Every backdrop at every frame rate, going round the sizes and strengths."""
    sizes = ((320, 240), (640, 360), (256, 192), (640, 480))
    rates = (2, 5, 10, 15, 30)
    return [
        Take(name, *sizes[number % 4], fps, number, 0.6 if number % 7 in (3, 6) else 1.0)
        for number, (_, name, fps) in enumerate(
            product(range(seeds), ("yard", "office", "campus"), rates), start=4
        )
    ]


@dataclass(frozen=True)
class Case:
    scenario: str
    take: Take
    visited: bool

    def __str__(self):
        return f"{self.scenario}-{'visited' if self.visited else 'alone'}-{self.take}"


def cases(takes):
    for scenario, (number, take) in product([*DISTURBANCES, *VISITORS], enumerate(takes)):
        if scenario == "D7-real":
            take = Take(("lake", "trees")[number % 2], take.width, take.height, take.fps, take.seed)
        if scenario in DISTURBANCES:
            yield Case(scenario, take, visited=False)
        yield Case(scenario, take, visited=True)


class Scene:
    """A case, ready to film. Alone or visited, the disturbance is the same."""

    def __init__(self, case):
        self.case, take = case, case.take
        staging, casting, self._sensor = (
            np.random.default_rng([take.seed, part, *case.scenario.encode()]) for part in range(3)
        )
        if case.scenario in VISITORS:
            self._script = Script()
            self.visitor = VISITORS[case.scenario](take, casting, ONSET_S)
        else:
            self._script = DISTURBANCES[case.scenario](take, staging)
            self.visitor = actors.walker(take, casting, self._script.walker_enters_s)
        timing = EventSettings()
        wait_s = timing.linger_s if case.scenario in _STAYS_IN_VIEW else timing.quiet_gap_s
        self.length_s = max(self._script.lasts_s, self.visitor.done_s + wait_s + TOLERANCE_S + 1)

    def frames(self):
        take, script = self.case.take, self._script
        visitors = [self.visitor.draw] if self.case.visited else []
        fresh_canvas = backdrop(take)
        for number in range(round(self.length_s * take.fps)):
            time_s = number / take.fps
            canvas = fresh_canvas(time_s)
            for effect in (*script.scenery, *visitors, *script.after):
                effect(canvas, time_s)
            yield expose(canvas, self._sensor)

    def fault(self, outcome):
        """What is wrong with the outcome, or None."""
        spans = ", ".join(f"{e.start_s:.1f}-{e.last_seen_s:.1f} s" for e in outcome.events)
        if outcome.live_s > LIVE_WITHIN_S:
            return f"still learning at {outcome.live_s:.1f} s"
        if not self.case.visited:
            return f"false alarm: {spans}" if outcome.events else None
        enters_s, done_s = self.visitor.enters_s, self.visitor.done_s
        visit = f"the visit was {enters_s:.1f}-{done_s:.1f} s"
        if len(outcome.events) != 1:
            return f"{len(outcome.events)} events ({spans}); {visit}"
        event, announced_s = outcome.events[0], outcome.announced_s[0]
        if announced_s < enters_s or event.start_s < enters_s - TOLERANCE_S:
            return f"early: {spans}; {visit}"
        # The frame that shows the entry may come up to one interval after it.
        if announced_s > enters_s + TOLERANCE_S + 1 / self.case.take.fps:
            return f"announced late, at {announced_s:.1f} s: {spans}; {visit}"
        if event.start_s > enters_s + TOLERANCE_S:
            return f"late: {spans}; {visit}"
        if event.end_reason != "quiet" or event.last_seen_s > done_s + TOLERANCE_S:
            return f"kept open: {spans}; {visit}"
        return None
