"""The disturbances, the visitors, and the ways of filming them together."""

import random
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

from tests.scenarios import actors, light, nuisances, visits
from tests.scenarios.stage import Take

# Filmed alone, they make no event; with a walker, one.
DISTURBANCES = {
    "D1-cloud": light.cloud,
    "D1-headlights": light.headlights,
    "D1-high-beam": partial(light.headlights, gain=2.5, radius=0.17),
    "D1-dapple": light.dapple,
    "D2-lamp-on": partial(light.lamp, on=True),
    "D2-lamp-off": partial(light.lamp, on=False),
    "D2-blinker": nuisances.blinker,
    "D2-sign": nuisances.sign,
    "D3-gain": light.gain_step,
    "D3-hunting": light.hunting,
    "D3-white-balance": light.white_balance,
    "D4-infrared": light.infrared,
    "D5-night": light.night,
    "D5-fog": light.fog,
    "D6-rain": nuisances.rain,
    "D6-snow": partial(nuisances.rain, snow=True),
    "D6-flakes": nuisances.flakes,
    "D6-insects": nuisances.insects,
    "D6-flies": partial(nuisances.insects, is_lit=False),
    "D7-flap": nuisances.flap,
    "D7-foliage": nuisances.foliage,
    "D7-gust": nuisances.gust,
    "D7-water": nuisances.water,
    "D7-real": nuisances.real_scenery,
    "D7-shake": nuisances.shake,
    "D12-start": light.settling,
    "D13-clock": nuisances.clock,
    "D13-keyframes": nuisances.keyframes,
    "D13-glitches": nuisances.glitches,
    "D13-h264": nuisances.starved_encoder,
}
# Each makes one event.
VISITORS = {
    "D5-smeared": actors.smeared_walker,
    "D8-close": actors.close_person,
    "D8-head-on": actors.approacher,
    "D9-distant": partial(actors.distant_walker, area=0.001),
    "D9-camouflaged": actors.camouflaged_walker,
    "D9-hedge": actors.walker_before_hedge,
    "D9-slow": partial(actors.walker, speed=0.2),
    "D10-pause": partial(actors.walker, pause_s=4.0),
    "D11-parks": partial(actors.car, parks=True),
    "D11-leaves": partial(actors.car, parks=False),
}
# Each makes one event that lasts as long as it does, in quiet and in any disturbance.
VISITS = {
    "dash": visits.dash,
    "corner": visits.corner,
    "fast-car": visits.fast_car,
    "traffic": visits.traffic,
    "work-arms": partial(visits.work, paces=False),
    "work-paces": partial(visits.work, paces=True),
    "peek-edge": partial(visits.peek, over_fence=False),
    "peek-fence": partial(visits.peek, over_fence=True),
    "far-across": partial(visits.far_off, head_on=False),
    "far-head-on": partial(visits.far_off, head_on=True),
    "faint": visits.faint,
    "stay": partial(visits.stay, is_animal=False),
    "stay-animal": partial(visits.stay, is_animal=True),
    "few-frames": visits.short_walk,
}
# Often too like somebody at work on the spot to tell apart. The fit and the sweep have them.
AMBIGUOUS = ("D1-dapple", "D7-flap")
QUIET, WALKER = "quiet", "walker"
_OVER_IN_A_SECOND = ("dash", "corner", "fast-car", "traffic")
_FAINT = ("far-across", "far-head-on", "faint")
# These would leave a faint figure no further from its background than the noise or the ripples.
_DROWN_THE_FAINT = ("D5-night", "D5-fog", "D13-h264", "D7-water", "D7-real")

HELD_OUT_SEEDS = range(1000, 1010)  # never fitted to, nor looked at while tuning
COMPACT_TAKES = (
    Take("yard", 320, 240, 10, seed=1),
    Take("office", 320, 240, 5, seed=2),
    Take("campus", 384, 216, 8, seed=3, strength=0.7),
)


def wide_takes(seeds):
    """A take for each seed. Any fifteen in a row have every backdrop at every frame rate."""
    sizes = ((320, 240), (640, 360), (256, 192), (640, 480))
    return [
        Take(
            ("yard", "office", "campus")[seed % 3],
            *sizes[seed % 4],
            fps=(2, 5, 10, 15, 30)[seed % 5],
            seed=seed,
            strength=0.6 if seed % 7 in (3, 6) else 1.0,
            is_real=random.Random(seed).random() < 0.5,
            is_compressed=seed % 8 in (2, 4),
        )
        for seed in seeds
    ]


@dataclass(frozen=True)
class Case:
    disturbance: str
    visitor: str | None
    take: Take

    @property
    def scenario(self):
        return self.disturbance if self.visitor in (None, WALKER) else self.visitor

    def __str__(self):
        return f"{self.disturbance}-{self.visitor or 'alone'}-{self.take}"


def cases(takes):
    """In each take: every disturbance alone and with a walker, and every other visitor."""
    for name, take in product(DISTURBANCES, takes):
        yield _case(name, None, take)
        yield _case(name, WALKER, take)
    for name, take in product(VISITORS, takes):
        yield _case(QUIET, name, take)
    for name, take in product(VISITS, takes):
        choices = [d for d in DISTURBANCES if name not in _FAINT or d not in _DROWN_THE_FAINT]
        yield _case(QUIET, name, take)
        yield _case(random.Random(f"{name} {take.seed}").choice(choices), name, take)


def training_cases():
    """Few nuisance scenes give the tracker anything to do, so there are more takes of those."""
    yield from cases(wide_takes(range(4, 14)))
    yield from (case for case in cases(wide_takes(range(14, 29))) if not case.visitor)


def _case(disturbance, visitor, take):
    if disturbance == "D7-real":
        take = replace(take, backdrop=("lake", "trees")[take.seed % 2])
    if visitor == "few-frames":
        take = replace(take, fps=1)
    elif visitor in _OVER_IN_A_SECOND and take.fps < 5:
        take = replace(take, fps=25)
    return Case(disturbance, visitor, take)
