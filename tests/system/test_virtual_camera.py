"""The Pi camera source over the real picamera2 and the real libcamera."""

import json
import shutil
from pathlib import Path

import pytest

from tests.system.debian import run_in

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

CAMERA = """
Cam0:
  supported_formats:
  - {width: 1920, height: 1080, frame_rates: [10, 30]}
  - {width: 320, height: 180, frame_rates: [10, 30]}
  test_pattern: bars
  model: testcam
"""


def test_frames_packets_and_reopening(trixie):
    description = trixie / "usr/share/libcamera/pipeline/virtual/virtual.yaml"
    description.parent.mkdir(parents=True, exist_ok=True)
    description.write_text(CAMERA)
    shutil.copy(Path(__file__).with_name("virtual_camera.py"), trixie / "share")
    output = run_in(
        trixie,
        "python3 -m zipfile -e /share/wheels/msgspec-*.whl /share/checkout\n"
        "python3 -m zipfile -e /share/wheels/av-*.whl /share/checkout\n"
        "PYTHONPATH=/share/checkout:/share/checkout/daemon python3 /share/virtual_camera.py",
    ).stdout
    assert "Traceback" not in output
    first, second = json.loads(output.partition("RESULT")[2].splitlines()[0])
    assert ("SMPTE170M" in first["colours"], first["is_rec709"]) == (True, [False, False])
    assert ("Rec709" in second["colours"], second["is_rec709"]) == (True, [True, True])
    for seen in first, second:
        assert "analysis NV12" in seen["granted"]  # it has no YUYV
        assert seen["problems"] == {}
        assert seen["offset_s"] > 0.5
        assert seen["small_size"] == [320, 180]
        assert seen["small_levels"] >= 6  # the colour bars
        assert seen["small_means"] == pytest.approx(seen["full_means"], abs=3)
        assert seen["decoded"][:25] == [[1920, 1080]] * 25
