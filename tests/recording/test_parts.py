"""The rings and the muxer, on odd input."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from stirwatch.model.video import Packet
from stirwatch.recording.frame_ring import FrameRing, RawFrame
from stirwatch.recording.gop_ring import GopRing
from stirwatch.recording.h264 import AnnexB
from stirwatch.recording.salvage import salvage
from tests.recording.numbered import play
from tests.recording.rig import Rig


@given(st.lists(st.tuples(st.booleans(), st.integers(1, 40)), max_size=80), st.integers(0, 20))
def test_gop_ring_is_bounded_and_unbroken_from_a_keyframe(packets, keep):
    ring, fitted = GopRing(300), True
    for index, (is_key, size) in enumerate(packets):
        ring.add(Packet(bytes(size), index, index, is_key), 0)
        fitted &= ring.trim(index - keep)
        held = [packet for packet, _ in ring.since(index - keep)]
        assert sum(len(packet.data) for packet in held) <= ring.size_bytes <= 300
        if held:
            assert held[0].keyframe
            assert [packet.offset_s for packet in held] == list(range(held[0].offset_s, index + 1))
        due = [at for at, (is_key, _) in enumerate(packets) if is_key and at <= index - keep]
        if fitted and due:
            assert held[0].offset_s == due[-1]


@given(st.integers(2, 30), st.integers(1, 200))
def test_thinning_keeps_both_ends_and_counts_every_frame(capacity, count):
    ring = FrameRing()
    for index in range(count):
        ring.frames.append(RawFrame(None, index, 0))
        ring.thin_to(capacity, -np.inf)
    kept = [frame.offset_s for frame in ring.frames]
    assert (len(kept), kept[0], kept[-1]) == (min(capacity, count), 0, count - 1)
    assert [frame.dropped_before for frame in ring.frames][1:] == list(np.diff(kept) - 1)


@given(st.binary(max_size=30), st.binary(max_size=60))
def test_any_bytes_get_through_the_framing(avcc, data):
    framing = AnnexB(b"\1\0\0\0\xff" + avcc)
    assert len(framing.convert(data)) <= len(data) + 4 and len(framing.headers) < 2000


DAMAGE = {
    "garbage": lambda packet: replace(packet, data=b"\xff" * 50),
    "empty": lambda packet: replace(packet, data=b""),
    "time stands still": lambda packet: replace(packet, offset_s=0.0, decode_offset_s=0.0),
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
        rig._camera.encode = lambda s: replace(packet := encode(s), data=packet.data + bytes(900))
        rig.feed(1)
        rig.start()
        rig.feed(4)
        rig.settle()
        (partial,) = (rig.root / "partial").iterdir()
        assert salvage(partial).duration_s == pytest.approx(4)
        assert play(partial).numbers == list(range(40))
