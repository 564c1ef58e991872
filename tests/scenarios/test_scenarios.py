"""A compact set of D1 to D13. `python -m tests.scenarios.sweep` runs the wide one."""

import pytest

from tests.scenarios.backdrops import FOOTAGE
from tests.scenarios.catalogue import COMPACT_TAKES, Scene, cases
from tests.scenarios.watch import watch
from tests.support.labelled import require


@pytest.mark.parametrize("case", list(cases(COMPACT_TAKES)), ids=str)
def test_scenario(case):
    if case.take.backdrop in FOOTAGE:
        require(FOOTAGE[case.take.backdrop])
    scene = Scene(case)
    assert scene.fault(watch(scene.frames(), case.take.fps)) is None
