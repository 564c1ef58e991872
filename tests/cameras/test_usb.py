"""Choosing a USB camera's format. A file plays the device; tests/system has a real V4L2 one."""

import errno

import av
import pytest

from tests.support.videos import walker_frames, write_video


@pytest.fixture
def asked(tmp_path, monkeypatch):
    """The formats asked of a camera that has only MJPEG."""
    video = write_video(tmp_path / "a.avi", walker_frames(1), codec="mjpeg", pixels="yuvj422p")
    formats, open_file = [], av.open

    def open_device(_path, format, options):
        formats.append(options["input_format"])
        if formats[-1] != "mjpeg":
            raise av.FFmpegError(errno.EINVAL, "Invalid argument")
        return open_file(str(video))

    monkeypatch.setattr(av, "open", open_device)
    return formats


@pytest.mark.parametrize(("size", "first"), [("640x480", "yuyv422"), ("1280x720", "mjpeg")])
def test_the_size_decides_what_is_tried_first(asked, read, size, first):
    frame = read(f"type: usb, size: {size}").wait_for_frames()[-1]
    assert asked[0] == first
    assert 90 < frame.analysis().planes[0][..., 0].mean() < 170


def test_a_format_that_the_camera_lacks(asked, read):
    assert "offers no YUYV video" in read("type: usb, format: yuyv").failure()
