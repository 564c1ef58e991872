"""What appears and lies still is soon learnt. What has walked in is not."""

import numpy as np

from tests.scenarios.watch import watch
from tests.segcore.pictures import noisy, textured, with_box


def test_a_lamps_patch_is_learnt_while_a_visitor_stands():
    rng, scene, blobs = np.random.default_rng(0), textured(320, 240), []

    def frames():
        for number in range(150):
            frame = with_box(scene, (240, 20, 40, 30)) if number >= 40 else scene
            left = min(6 * (number - 40), 120)
            yield noisy(with_box(frame, (left, 120, 24, 70), luma=20) if left >= 0 else frame, rng)

    shots = ((number / 10, lambda f=frame: f) for number, frame in enumerate(frames()))
    watch(shots, lambda _, seen: blobs.append(seen.result.blobs))
    assert max(map(len, blobs)) == 2
    (visitor,) = blobs[-1]
    assert abs(visitor.box[0] - 120) <= 2
