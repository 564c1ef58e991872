"""Pieces of a growing clip, in the codecs that cameras send."""

import io
import shutil
import subprocess

import av
import pytest
from msgspec.structs import replace

from stirwatch.camera.file import FileSource
from stirwatch.model.archive import GrowingClip
from stirwatch.model.orientation import Orientation
from stirwatch.model.video import Packet, Sound
from stirwatch.outputs.backup import early, excerpt
from stirwatch.recording.mp4 import Mp4
from stirwatch.settings.root import Settings
from tests.backup.rig import assert_pieces_make_the_start_of, pictures
from tests.support.needs import need

CODECS = {
    "h264 with B-frames": ["libx264", "-bf", "2"],
    "h265": ["libx265", "-x265-params", "open-gop=0:log-level=none"],
}


@pytest.fixture(params=CODECS)
def clip(request, tmp_path):
    """As the recorder writes it: turned, with sound, and a keyframe every 2.5 s."""
    need(shutil.which("ffmpeg"), "ffmpeg")
    command = "ffmpeg -v error -f lavfi -i testsrc2=128x96:10 -f lavfi -i sine=r=8000 -t 9 -g 25"
    path, items, runs = tmp_path / "camera.mkv", [], []
    subprocess.run(
        [*command.split(), "-c:a", "aac", "-c:v", *CODECS[request.param], path], check=True
    )
    list(FileSource(path, Settings(), with_sound=True).frames(items.append))
    for item in items:
        if isinstance(item, Packet) and (not runs or item.offset_s > runs[-1][0][0].offset_s):
            runs.append(([], []))
        if runs:
            runs[-1][isinstance(item, Sound)].append(item)
    first = runs[0][0][0]
    mp4 = Mp4(replace(first.stream, orientation=Orientation.of(90)), first)
    return b"".join(mp4.add(run, sounds) for run, sounds in runs)


def sound_s(data):
    with av.open(io.BytesIO(data)) as video:
        packets = (each for each in video.demux() if each.stream.type == "audio" and each.size)
        return sum(sound.samples / sound.rate for each in packets for sound in each.decode())


class Storage:
    def __init__(self, data):
        self.data, self.whole_bytes, self.is_finishing = data, 0, False
        self.fragment_ends, position = [], 0
        while position < len(data):
            kind = data[position + 4 : position + 8]
            position += int.from_bytes(data[position : position + 4])
            self.fragment_ends += [position] * (kind == b"mdat")

    def growing_clips(self):
        return [GrowingClip(7, "clips/2027-01-02/03-04-05_7.mp4", self.whole_bytes)]

    def read_growing(self, path, from_byte, max_bytes):
        assert from_byte + max_bytes <= self.whole_bytes
        is_gone = self.is_finishing and from_byte > self.whole_bytes // 2
        return None if is_gone else self.data[from_byte : from_byte + max_bytes]


class Sent(dict):
    def __call__(self, file, name, is_new):
        file.seek(0)
        self[str(name)] = file.read()


@pytest.mark.parametrize("how", ["as it grows", "after an outage"])
def test_the_pieces_play_alone_and_leave_no_gap(clip, how, monkeypatch):
    monkeypatch.setattr(early, "SHORTEST_GAP_S", 0.0)
    monkeypatch.setattr(early, "_GAP_BY_AGE", 0.0)
    storage, sent = Storage(clip), Sent()
    video, sizes = early.EarlyVideo("yard", storage), [0, *storage.fragment_ends]
    if how == "after an outage":
        monkeypatch.setattr(excerpt, "LARGE_BYTES", 1000)
        sizes = sizes[-1:] * 10
    for storage.whole_bytes in sizes:
        video.send_next(sent, is_retry=False)
    assert next(iter(sent)) == "yard/2027-01-02/early/03-04-05_7+001.mp4"
    assert len(sent) == (4 if how == "after an outage" else len(storage.fragment_ends))
    assert assert_pieces_make_the_start_of(clip, sent.values()) == len(pictures(clip)) > 75
    for data in sent.values():
        assert (b"hvc1" in data) == (b"hvc1" in clip)
        with av.open(io.BytesIO(data)) as piece:
            assert next(piece.decode(video=0)).rotation == -90
    assert sum(map(sound_s, sent.values())) > sound_s(clip) - 0.5 > 7


def test_a_clip_that_is_finished_while_it_is_read_gives_no_piece(clip):
    storage, sent = Storage(clip), Sent()
    storage.whole_bytes, storage.is_finishing = storage.fragment_ends[-1], True
    early.EarlyVideo("yard", storage).send_next(sent, is_retry=False)
    assert not sent
