import pytest

from stirwatch.model.errors import ConfigError
from stirwatch.settings.loader import parse_settings


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("type: picamera, url: rtsp://camera/", "is for type url, not picamera"),
        ("type: usb, gain: 2", "is for type picamera, not usb"),
        ("rotate: 45", "0, 90, 180 or 270"),
        ("url: rtsp://camera/, username: me", "needs `password`"),
        ("url: rtsp://camera/, analysis_url: camera", "analysis_url: must start with"),
        (f"url: rtsp://me:{'%2F' * 50}@camera/", "over 127 bytes"),
        ("type: url", "needs `url`"),
        ("size: 641x480", "even sides"),
        ("size: 720p", "like 1280x720"),
        ("sensor_mode: '2304x1296:11'", "bit depth"),
        ("exposure_time: 100ms", "longer than a frame at 15 fps"),
        ("autofocus: true, focus_distance: 2", "`autofocus` off"),
        ("colour_gains: [0, 2]", "above 0"),
    ],
)
def test_refusals(text, words):
    with pytest.raises(ConfigError) as refusal:
        parse_settings(f"source: {{{text}}}")
    assert words in str(refusal.value)


@pytest.mark.parametrize("size", ["1920x1080", "1920 X 1080", "1920\u00d71080"])
def test_sizes_as_people_type_them(size):
    assert parse_settings(f"source: {{size: {size}}}").source.size_px() == (1920, 1080)
