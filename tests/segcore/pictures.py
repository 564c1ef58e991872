"""Small synthetic frames for the segmenter's tests."""

import cv2
import numpy as np


def textured(width, height, seed=0):
    """A YUYV picture with detail at several scales."""
    rng = np.random.default_rng(seed)
    coarse = rng.uniform(70, 150, (height // 12 + 2, width // 12 + 2))
    frame = np.full((height, width, 2), 128, np.uint8)
    frame[:, :, 0] = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_NEAREST)
    return frame


def noisy(frame, rng, sigma=1.5):
    return np.clip(np.rint(frame + rng.normal(0, sigma, frame.shape)), 0, 255).astype(np.uint8)


def with_box(frame, box, luma=225, chroma=90):
    x, y, width, height = box
    frame = frame.copy()
    frame[y : y + height, x : x + width] = luma, chroma
    return frame


def relit(frame, gain):
    frame = frame.astype(float)
    frame[:, :, 0] = 16 + (frame[:, :, 0] - 16) * gain
    return frame


def box_mask(shape, box):
    return with_box(np.zeros((*shape[:2], 2), np.uint8), box)[:, :, 0] > 0


def overlap(mask, truth):
    """Intersection over union."""
    return np.count_nonzero((mask > 0) & truth) / np.count_nonzero((mask > 0) | truth)
