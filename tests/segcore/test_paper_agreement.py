from itertools import islice

import numpy as np
import pytest

from segcore import PaperSettings, Segmenter
from tests.segcore.paper_reference import PaperReference
from tests.support.labelled import read_frames, require


@pytest.mark.parametrize("clusters", [3, 4, 5])
@pytest.mark.parametrize(("scene", "length"), [("cdnet-highway", 700), ("sbi-HallAndMonitor", 296)])
def test_the_papers_preset_agrees_with_the_plain_reference(scene, length, clusters):
    require(scene)
    settings = PaperSettings(clusters=clusters, clean_up=False)
    segmenter, reference = Segmenter(160, 120, settings=settings), PaperReference(settings)
    both = total = 0
    for frame in islice(read_frames(scene), length):
        # Every other row and pair: a quarter of the work, with the noise as it was filmed.
        frame = frame[::2, :320].reshape(120, 160, 4)[:, ::2].reshape(120, 160, 2)
        ours, theirs = segmenter.apply(frame).mask > 0, reference.apply(frame)
        both += np.count_nonzero(ours & theirs)
        total += np.count_nonzero(ours) + np.count_nonzero(theirs)
    assert total > 100_000
    assert 2 * both / total >= 0.97
