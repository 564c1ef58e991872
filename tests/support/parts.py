"""The small things that the daemon hands to its parts, for testing a part by itself."""

import time

from stirwatch.model.arming import Arming
from stirwatch.model.bus import Bus
from stirwatch.model.clock import Clock
from stirwatch.model.lifetime import Lifetime
from stirwatch.model.problems import Problems
from stirwatch.model.stats import Stats
from stirwatch.settings.loader import parse_settings


class Parts:
    """Set `wall_clock` to move the date."""

    def __init__(self, config=""):
        super().__init__()
        self.settings, self.wall_clock = parse_settings(config), time.time
        self.clock = Clock(lambda: self.wall_clock())
        self.stats, self.lifetime = Stats(), Lifetime()
        self.bus = Bus(self.settings.camera, self.clock, self._fail)
        self.problems, self.arming = Problems(self.bus), Arming(self.bus)

    def counts(self):
        return self.stats.totals()[0]

    def drops(self):
        return self.stats.totals()[1]

    def _fail(self, error):
        raise error
