"""The model's process: when it lives, and what happens when it hangs or dies."""

import os
import signal
import threading
from types import SimpleNamespace

import numpy as np
import pytest

from stirwatch.analysis.objects import asking, network
from stirwatch.model.observation import Analysis, Reason, Sighting
from stirwatch.model.video import Frame, Picture
from stirwatch.pictures.export import Exporter
from stirwatch.settings.objects import ObjectSettings
from tests.support.parts import Parts
from tests.support.waiting import wait_until


class Rig(Parts):
    def __init__(self, model):
        super().__init__()
        self.network = network.Network(ObjectSettings(model=model))
        self.asker = asking.BackgroundAsker(self.network, self.stats, print, self.problems)

    def ask(self, full=None):
        grey = np.full((120, 160), 128, np.uint8)
        picture = Picture("i420", (grey, grey[::2, ::2], grey[::2, ::2]))
        thing = Sighting(
            1, (0.4, 0.4, 0.2, 0.2), (0.5, 0.5), 0.04, (), Reason.MOTION, 0, (), 0, True
        )
        frame = Frame(0, full or (lambda: picture), None)
        analysis = Analysis(frame, picture, SimpleNamespace(sightings=(thing,)), 1, None)
        self.asker.ask(asking.Question(analysis, [thing], Exporter()))

    def child_after(self, inferences):
        wait_until(lambda: self.counts().get("inferences") == inferences)
        return self.network._child[0]

    def problem(self):
        return self.problems.standing().get("objects")


@pytest.fixture
def rig(model, monkeypatch):
    monkeypatch.setattr(asking, "FIRST_RETRY_S", 0.01)
    rig = Rig(model)
    yield rig
    rig.asker.retire()
    wait_until(lambda: not has_thread())


def has_thread():
    return any(thread.name == "objects" for thread in threading.enumerate())


def test_the_thread_and_the_process_come_when_needed_and_leave_when_idle(rig, monkeypatch):
    monkeypatch.setattr(asking, "IDLE_S", 0.01)
    assert not has_thread()
    for inferences in 1, 2:
        rig.ask()
        wait_until(lambda: not has_thread())
        assert rig.counts()["inferences"] == inferences and rig.network._child is None


def test_a_process_that_was_killed_between_questions_is_simply_replaced(rig):
    rig.ask()
    child = rig.child_after(1)
    child.kill()
    child.wait()
    rig.ask()
    assert rig.child_after(2) is not child and not rig.problem()


def test_a_hung_process_holds_nobody_up_and_is_reported_and_replaced(rig):
    health = []
    rig.bus.subscribe(health.append)
    rig.ask()
    child = rig.child_after(1)
    os.kill(child.pid, signal.SIGSTOP)
    rig.network._child[1].settimeout(0.5)
    while rig.asker.has_room:
        rig.ask()
    wait_until(lambda: len(health) == 2)
    assert "did not answer" in health[0].detail and health[1].ok
    assert child.returncode == -signal.SIGKILL and rig.asker.has_room


def test_a_picture_that_fails_is_a_problem_and_not_a_silence(rig):
    health = []
    rig.bus.subscribe(health.append)
    rig.ask(full=lambda: 1 / 0)
    wait_until(lambda: len(health) == 2)
    assert [record.ok for record in health] == [False, True]
