"""The rings and the muxer, on odd input."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from stirwatch.camera.describing import Describer
from stirwatch.model.video import Packet, Stream
from stirwatch.recording.pre_roll import PreRoll
from stirwatch.recording.salvage import salvage
from stirwatch.settings.recording import RecordingSettings
from stirwatch.settings.root import Settings
from tests.recording.numbered import play
from tests.recording.rig import Rig


@given(st.lists(st.tuples(st.booleans(), st.integers(1, 40)), max_size=80), st.integers(0, 20))
def test_the_pre_roll_is_bounded_and_unbroken_from_a_keyframe(packets, keep):
    pre_roll, stream = PreRoll(with_buffer(300), 0), Stream("h264", 2, 2)
    fitted = sum(size for _, size in packets) <= 300
    for index, (is_key, size) in enumerate(packets):
        pre_roll.add(Packet(stream, index, index, is_key, bytes(size)), index - keep, np.inf)
        if ring := pre_roll.ring_from(index - keep, set(), 0):
            held = pre_roll.read(ring, index - keep, None)
            assert sum(len(packet.data) for packet in held) <= ring.size_bytes <= 300
            assert held[0].keyframe
            assert [packet.number for packet in held] == list(range(held[0].number, index + 1))
        due = [at for at, (is_key, _) in enumerate(packets) if is_key and at <= index - keep]
        if fitted and due:
            assert held[0].number == due[-1]


@given(st.integers(2, 30), st.integers(1, 200))
def test_thinning_keeps_both_ends(capacity, count):
    pre_roll, stream = PreRoll(with_buffer(capacity), 0), Stream("mjpeg", 2, 2)
    for index in range(count):
        pre_roll.add(Packet(stream, index, index, True, b"x"), 0, 0)
    kept = [packet.number for packet in pre_roll.read(pre_roll.ring_from(0, set(), 0), 0, None)]
    assert (len(kept), kept[0], kept[-1]) == (min(capacity, count), 0, count - 1)


def with_buffer(size_bytes):
    return Settings(recording=RecordingSettings(buffer_bytes=size_bytes))


DAMAGE = {
    "garbage": lambda packet: replace(packet, data=b"\xff" * 50),
    "empty": lambda packet: replace(packet, data=b""),
    "time stands still": lambda packet: replace(packet, offset_s=0.0),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
@pytest.mark.parametrize("index", [0, 25], ids=["first keyframe", "later"])
def test_a_damaged_packet_does_not_cost_the_clip(tmp_path, damage, index):
    with Rig(tmp_path / "s") as rig:
        encode = rig._camera.encode
        rig._camera.encode = lambda s: damage(encode(s)) if rig.index == index else encode(s)
        rig.feed(1)
        rig.event(4)
    assert rig.find("clip")[0]["duration_s"] >= 6


def test_zero_padding_from_the_camera_is_not_taken_for_lost_data(tmp_path):
    with Rig(tmp_path / "s") as rig:
        encode = rig._camera.encode
        describer = Describer(Stream("h264", 0, 0))

        def padded(offset_s):
            packet = encode(offset_s)
            return replace(
                packet, data=describer.take(packet.data + bytes(900), packet.keyframe)[1]
            )

        rig._camera.encode = padded
        rig.feed(1)
        rig.start()
        rig.feed(4)
        rig.settle()
        (partial,) = (rig.root / "partial").iterdir()
        assert salvage(partial).duration_s == pytest.approx(4)
        assert play(partial).numbers == list(range(40))
