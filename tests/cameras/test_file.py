from contextlib import suppress

import av
import numpy as np
import pytest
from PIL import Image

from stirwatch.camera.file import FileSource
from stirwatch.model.errors import SourceError
from stirwatch.settings.root import Settings
from tests.support.videos import ffmpeg, walker_frames, write_video

SETTINGS = Settings()


def card(width=64, height=48):
    """Black, with a white top left quarter."""
    picture = np.zeros((height, width, 3), np.uint8)
    picture[: height // 2, : width // 2] = 255
    return picture


def luma(picture):
    return picture.planes[0] if picture.layout == "i420" else picture.planes[0][..., 0]


def corners(picture):
    return luma(picture)[[3, 3, -4, -4], [3, -4, 3, -4]].tolist()


def read(path, **options):
    return list(FileSource(path, SETTINGS, **options).frames())


@pytest.mark.parametrize(
    ("size", "full", "analysed"),
    [
        ((64, 48), (64, 48), (64, 48)),
        ((65, 49), (64, 48), (64, 48)),
        ((1920, 1080), (1920, 1080), (640, 360)),
        ((1001, 333), (1000, 332), (640, 212)),
    ],
)
def test_any_size(tmp_path, size, full, analysed):
    (frame,) = read(write_video(tmp_path / "a.mkv", [card(*size)], codec="ffv1"))
    assert (frame.full().width, frame.full().height) == full
    assert (frame.analysis().width, frame.analysis().height) == analysed
    assert frame.full().planes[1].shape == (full[1] // 2, full[0] // 2)
    assert corners(frame.analysis()) == pytest.approx([235, 16, 16, 16], abs=1)


@pytest.mark.parametrize(
    ("codec", "pixels", "layout"),
    [
        ("mjpeg", "yuvj420p", "i420"),
        ("mjpeg", "yuvj422p", "yuyv"),
        ("ffv1", "yuv422p", "yuyv"),
        ("ffv1", "yuv444p10le", "i420"),
        ("ffv1", "gray", "i420"),
        ("ffv1", "bgr0", "i420"),
    ],
)
def test_any_format_becomes_limited_range(tmp_path, codec, pixels, layout):
    (frame,) = read(write_video(tmp_path / "a.mkv", [card()], codec=codec, pixels=pixels))
    assert (frame.analysis().layout, frame.full().layout) == (layout, "i420")
    for picture in (frame.analysis(), frame.full()):
        assert corners(picture) == pytest.approx([235, 16, 16, 16], abs=2)


def test_full_range_by_tag_alone(tmp_path):
    Image.fromarray(card()).save(tmp_path / "a.png")
    convert = ["-vf", "scale=out_range=pc,format=yuv420p", "-color_range", "pc", "-c:v", "ffv1"]
    ffmpeg("-i", tmp_path / "a.png", *convert, tmp_path / "a.mkv")
    assert corners(read(tmp_path / "a.mkv")[0].analysis()) == pytest.approx(
        [235, 16, 16, 16], abs=1
    )


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_rotation_is_as_a_player_shows_it(tmp_path, degrees):
    path = write_video(tmp_path / "a.mp4", [card()])
    data = path.read_bytes()
    matrix_at = data.index(b"tkhd") + 44
    cos, sin = (round(f(np.radians(degrees))) << 16 for f in (np.cos, np.sin))
    matrix = np.array([cos, sin, 0, -sin, cos, 0, 0, 0, 1 << 30], ">i4").tobytes()
    path.write_bytes(data[:matrix_at] + matrix + data[matrix_at + 36 :])
    ffmpeg("-i", path, tmp_path / "shown.png")
    shown = np.asarray(Image.open(tmp_path / "shown.png").convert("L")) > 128
    (frame,) = read(path)
    assert not shown[3, 3]
    assert np.array_equal(luma(frame.analysis()) > 128, shown)


def test_variable_frame_rate_and_a_late_start(tmp_path):
    times_s = [5.0, 5.04, 5.5, 5.6, 9.0]
    frames = read(write_video(tmp_path / "a.mkv", [card()] * 5, times_s=times_s, bf="0"))
    assert [frame.offset_s for frame in frames] == pytest.approx([t - 5 for t in times_s])


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi", "a.h264"])
def test_containers_give_even_offsets(tmp_path, name):
    frames = read(write_video(tmp_path / name, walker_frames(3, walks=[(0, 3)], size=(64, 48))))
    steps_s = np.diff([frame.offset_s for frame in frames])
    assert len(frames) == 30
    assert steps_s == pytest.approx(0.1, abs=0.002)


def test_packets_come_ahead_of_their_frames_and_a_keyframe_needs_no_other(tmp_path):
    path, packets = write_video(tmp_path / "a.mp4", walker_frames(3, size=(64, 48))), []
    frames = list(FileSource(path, SETTINGS).frames(packets.append))
    assert sorted(p.offset_s for p in packets) == pytest.approx([f.offset_s for f in frames])
    assert packets[0].stream.is_playable and packets[10].keyframe
    decoder = av.CodecContext.create("h264", "r")
    decoded = [f for p in packets[10:] for f in decoder.decode(av.Packet(p.data))]
    assert len(decoded + decoder.decode(None)) == 20


def test_a_loop_goes_on_counting_in_one_stream(tmp_path):
    file = FileSource(write_video(tmp_path / "a.mp4", [card()] * 3), SETTINGS)
    packets = [packet for _ in range(3) for packet in file.packets()]
    assert sorted(packet.offset_s for packet in packets) == pytest.approx(np.arange(9) / 10)
    assert len({id(packet.stream) for packet in packets}) == 1


def test_images_are_in_counting_order_and_other_files_are_passed_over(tmp_path):
    for name, grey in {"f10.PNG": 250, "f2.jpg": 120, "f1 100%d.png": 0}.items():
        Image.new("L", (32, 32), grey).save(tmp_path / name)
    for name in ("._f1.png", "Thumbs.db"):
        (tmp_path / name).write_text("not a picture")
    frames = read(tmp_path, images_fps=2)
    assert [frame.offset_s for frame in frames] == [0, 0.5, 1]
    assert [corners(frame.analysis())[0] for frame in frames] == pytest.approx(
        [16, 119, 231], abs=2
    )


def test_a_bad_image_is_reported_after_the_good_ones(tmp_path):
    (tmp_path / "1.png").write_text("torn")
    Image.fromarray(card()).save(tmp_path / "2.png")
    frames = FileSource(tmp_path, SETTINGS).frames()
    assert next(frames).full().width == 64
    with pytest.raises(SourceError, match=r"1 of 2 images could not be read, first 1\.png"):
        next(frames)


def test_a_name_is_never_a_protocol(tmp_path, monkeypatch):
    write_video(tmp_path / "a.mp4", [card()]).rename(tmp_path / "concat:12:30 ü.mp4")
    monkeypatch.chdir(tmp_path)
    assert len(read(next(tmp_path.iterdir()).relative_to(tmp_path))) == 1


def test_a_longer_sound_track_is_not_truncation(tmp_path):
    video = write_video(tmp_path / "a.mp4", [card()] * 10)
    for name in ("b.mkv", "b.mp4", "b.ts"):
        ffmpeg("-i", video, "-f", "lavfi", "-i", "sine=d=4", "-c:v", "copy", tmp_path / name)
        assert len(read(tmp_path / name)) == 10


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi"])
def test_damage_anywhere_gives_frames_in_order_or_a_source_error(tmp_path, name):
    path = write_video(tmp_path / name, walker_frames(2, [(0, 2)], size=(64, 48)))
    whole, random = np.fromfile(path, np.uint8), np.random.default_rng(0)
    for _ in range(60):
        damaged, offsets_s = whole.copy(), []
        damaged[random.integers(len(whole), size=20)] = random.integers(256, size=20)
        damaged.tofile(path)
        with suppress(SourceError):
            for frame in FileSource(path, SETTINGS).frames():
                assert frame.analysis().width <= 640
                offsets_s.append(frame.offset_s)
        assert offsets_s == sorted(offsets_s)


def test_a_picture_past_the_size_limit_is_refused(tmp_path):
    Image.new("L", (16, 9000)).save(tmp_path / "tall.png")
    with pytest.raises(SourceError, match="16x9000 are outside the limits"):
        read(tmp_path)


def test_a_title_that_is_not_utf8_does_no_harm(tmp_path):
    plain, titled = write_video(tmp_path / "plain.mkv", [card()] * 5), tmp_path / "titled.mkv"
    ffmpeg("-i", plain, "-c", "copy", "-metadata", "title=Einfahrt S?d", titled)
    titled.write_bytes(
        titled.read_bytes().replace(b"Einfahrt S?d", "Einfahrt Süd".encode("cp1252"))
    )
    assert len(read(titled)) == 5
