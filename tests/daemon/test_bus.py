import json
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from stirwatch.model.bus import Bus
from stirwatch.model.clock import Clock
from stirwatch.model.errors import SourceError
from stirwatch.model.lifetime import Lifetime
from stirwatch.model.problems import Problems
from stirwatch.model.records import Armed, MotionStart
from tests.support.parts import Parts


def test_a_record_is_stamped_with_the_moment_of_its_offset():
    bus = Bus("yard", clock := Clock(lambda: 1000.0))
    bus.number_from(41)
    clock.advance(10.0)
    record = json.loads(bus.publish(MotionStart(offset_s=8.5)).line())
    assert datetime.fromisoformat(record.pop("time")).timestamp() == 998.5
    wanted = {"v": 1, "seq": 41, "event": 41, "camera": "yard", "offset_s": 8.5}
    assert (wanted | {"type": "motion_start"}).items() <= record.items()


def test_order_holds_across_threads_and_listeners_that_publish():
    bus, heard = Bus("yard", Clock()), []
    bus.subscribe(lambda r: r.type == "motion_start" and bus.publish(Armed(armed=True, by="test")))
    bus.subscribe(lambda record: heard.append(record.seq))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(bus.publish, [MotionStart()] * 1000))
    assert heard == list(range(1, 2001))


def test_a_listener_that_fails_loses_nobody_elses_records(caplog):
    bus, heard = Bus("yard", Clock()), []
    bus.subscribe(lambda r: r.type == "motion_start" and bus.publish(Armed(armed=True, by="test")))
    bus.subscribe(lambda record: 1 / 0)
    bus.subscribe(lambda record: heard.append(record.seq))
    bus.publish(MotionStart())
    assert heard == [1, 2] and "ZeroDivisionError" in caplog.text


def test_a_listener_may_use_the_part_that_published():
    parts = Parts()
    parts.bus.subscribe(lambda record: parts.problems.clear("storage"))
    parts.bus.subscribe(lambda record: parts.arming.set(False, "test"))
    parts.problems.report("storage", "full")
    assert parts.bus.next_seq == 4


def test_a_short_trigger_does_not_cut_a_long_one_that_waits():
    arming = Parts().arming
    arming.trigger("bell", 60)
    arming.trigger("sensor", 0)
    assert (arming.take_trigger(), arming.take_trigger()) == (("bell", 60), None)


def test_only_changes_of_health_are_records():
    bus, heard = Bus("yard", Clock()), []
    bus.subscribe(lambda record: heard.append((record.problem, record.ok)))
    problems = Problems(bus)
    for _ in range(2):
        problems.report("storage", "full")
    for problem in ("storage", "storage", "other"):
        problems.clear(problem)
    assert heard == [("storage", False), ("storage", True)]


def test_a_vital_threads_failure_ends_the_process_in_one_line_if_it_is_expected(caplog):
    def fail():
        raise SourceError("no camera")

    for work, has_traceback in ((fail, False), (lambda: 1 / 0, True)):
        lifetime = Lifetime()
        lifetime.start_vital("test", work).join()
        lifetime.stop()
        assert (lifetime.stopping.is_set(), lifetime.exit_status) == (True, 1)
        assert bool(caplog.records[-1].exc_info) == has_traceback
