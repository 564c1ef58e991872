"""One line of text, white on black, in the bottom right corner."""

import threading
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from stirwatch.model.video import Picture, Plane
from stirwatch.pictures.planar import BLACK, NO_COLOUR, WHITE

_LINES_TO_A_PICTURE = 32
_SMALLEST_PX = 10

_font_lock = threading.Lock()  # a FreeType face is for one thread at a time


def draw_caption(picture: Picture, text: str) -> None:
    """In place, on an i420 picture. Text that doesn't fit loses its beginning."""
    strip = _strip(text, max(_SMALLEST_PX, picture.height // _LINES_TO_A_PICTURE))
    rows, columns = min(strip.shape[0], picture.height), min(strip.shape[1], picture.width)
    luma, blue, red = picture.planes
    luma[-rows:, -columns:] = strip[-rows:, -columns:]
    for chroma in (blue, red):
        chroma[-rows // 2 :, -columns // 2 :] = NO_COLOUR


@lru_cache(maxsize=2)
def _strip(text: str, size_px: int) -> Plane:
    margin_px = size_px // 4
    with _font_lock:
        font = _font(size_px)
        width = int(font.getlength(text)) + 2 * margin_px
        height = size_px + 2 * margin_px
        image = Image.new("L", (width + width % 2, height + height % 2), BLACK)
        ImageDraw.Draw(image).text((margin_px, margin_px // 2), text, WHITE, font)
    return np.asarray(image)


@lru_cache(maxsize=2)
def _font(size_px: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """DejaVu has Greek, Cyrillic and every accent; Pillow's own font has little beyond ASCII."""
    try:
        return ImageFont.truetype("DejaVuSans.ttf", size_px, layout_engine=ImageFont.Layout.BASIC)
    except OSError:
        return ImageFont.load_default(size_px)
