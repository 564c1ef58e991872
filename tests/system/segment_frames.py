"""Segments the YUYV clips in an .npz file, and saves all that came out: segment_frames.py IN OUT"""

import os
import platform
import sys

import numpy as np

import segcore

# Under qemu-user, a child process has to be started through the emulator too.
sys.executable = os.environ.get("EMULATED_PYTHON", sys.executable)
SETTINGS = {
    "default": segcore.Settings(),
    "five clusters": segcore.Settings(clusters=5, sensitivity=0.8),
    "paper": segcore.PaperSettings(),
}


def as_i420(frame):
    chroma = frame[::2, :, 1]
    return tuple(map(np.ascontiguousarray, (frame[..., 0], chroma[:, 0::2], chroma[:, 1::2])))


results = {"machine": platform.machine(), "numpy": np.__version__}
for clip, frames in np.load(sys.argv[1]).items():
    for name, settings in SETTINGS.items():
        for layout, convert in ("yuyv", np.asarray), ("i420", as_i420):
            segmenter = segcore.Segmenter(frames.shape[2], frames.shape[1], 10, settings)
            masks = [segmenter.apply(convert(frame), layout).mask for frame in frames]
            results[f"masks: {clip}, {name}, {layout}"] = np.array(masks)
            results[f"background: {clip}, {name}, {layout}"] = segmenter.centroids()
np.savez_compressed(sys.argv[2], **results)
