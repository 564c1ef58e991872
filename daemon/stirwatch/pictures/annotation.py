"""Shows what detection saw, by drawing in place on an i420 picture."""

import numpy as np

from stirwatch.model.records import Box
from stirwatch.model.video import Picture, Plane

Colour = tuple[int, int, int]  # Y, U, V
RED: Colour = (81, 90, 240)
GREEN: Colour = (145, 54, 34)
YELLOW: Colour = (210, 16, 146)


def tint_mask(picture: Picture, mask: Plane, colour: Colour = RED) -> None:
    """Colour the foreground and keep its brightness. The mask may be of any size."""
    _, blue, red = picture.planes
    rows = np.arange(blue.shape[0]) * mask.shape[0] // blue.shape[0]
    columns = np.arange(blue.shape[1]) * mask.shape[1] // blue.shape[1]
    foreground = mask[rows][:, columns] != 0
    blue[foreground], red[foreground] = colour[1:]


def draw_box(picture: Picture, box: Box, colour: Colour = GREEN) -> None:
    x, y, width, height = box
    blocks_down, blocks_across = picture.planes[1].shape
    left, right = int(x * blocks_across), round((x + width) * blocks_across)
    top, bottom = int(y * blocks_down), round((y + height) * blocks_down)
    for plane, value, scale in zip(picture.planes, colour, (2, 1, 1), strict=True):
        inside = plane[top * scale : bottom * scale, left * scale : right * scale]
        line = scale * (1 + picture.height // 720)
        inside[:line] = inside[-line:] = inside[:, :line] = inside[:, -line:] = value
