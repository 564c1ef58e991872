import json
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from stirwatch.bus import Bus
from stirwatch.errors import SourceError
from stirwatch.health import Problems
from stirwatch.lifetime import Lifetime
from stirwatch.records.motion import MotionStart
from stirwatch.records.service import Armed


def test_a_record_is_stamped_with_the_moment_of_its_offset():
    bus = Bus("yard")
    bus.next_seq, bus.offset_s, bus.wall_clock = 41, 10.0, lambda: 1000.0
    record = json.loads(bus.publish(MotionStart(offset_s=8.5)).line())
    assert datetime.fromisoformat(record.pop("time")).timestamp() == 998.5
    wanted = {"v": 1, "seq": 41, "event": 41, "camera": "yard", "offset_s": 8.5}
    assert (wanted | {"type": "motion_start"}).items() <= record.items()


def test_order_holds_across_threads_and_listeners_that_publish():
    bus, heard = Bus("yard"), []
    bus.subscribe(lambda r: r.type == "motion_start" and bus.publish(Armed(armed=True, by="test")))
    bus.subscribe(lambda record: heard.append(record.seq))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(bus.publish, [MotionStart()] * 1000))
    assert heard == list(range(1, 2001))


def test_only_changes_of_health_are_records():
    bus, heard = Bus("yard"), []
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
