import re
from pathlib import Path
from socket import gethostname

from hypothesis import example, given
from hypothesis import strategies as st

from stirwatch.outputs.mqtt.outbox import Outbox
from stirwatch.outputs.mqtt.topics import Topics, zone_ids
from stirwatch.settings.mqtt import MqttSettings


@given(st.sets(st.text(min_size=1, max_size=8) | st.text("aA _-/", min_size=1, max_size=3)))
@example({"Front door", "front_door", "a/b", "a+b", "#", "庭", "門"})
def test_zone_ids_are_distinct_single_levels_that_survive_being_read_back(names):
    ids = set(zone_ids(names).values())
    assert len(ids) == len(names)
    assert all(re.fullmatch(r"[a-z0-9_-]+", zone_id) for zone_id in ids)
    assert set(zone_ids(ids).values()) == ids


def test_a_named_camera_has_a_plain_id_and_unnamed_ones_differ():
    def id_of(camera, folder):
        return Topics(MqttSettings(), camera, Path(folder)).id

    assert id_of("Front door", "/a") == id_of("Front door", "/b") == "front_door"
    assert id_of(gethostname(), "/a") != id_of(gethostname(), "/b")


def test_the_outbox_keeps_the_latest_state_and_the_newest_records():
    drops = []
    outbox = Outbox(3, lambda: drops.append(1))
    for number in range(10):
        outbox.add_record("records", b"%d" % number)
        outbox.set_state("state", b"%d" % number)
    sent = [outbox.take() for _ in range(4)]
    assert sent == [("state", b"9", True), *(("records", n, False) for n in (b"7", b"8", b"9"))]
    assert len(drops) == 7 and not outbox
