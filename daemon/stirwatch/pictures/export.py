"""Every picture and mask that leaves the process passes through here."""

import io
import time
from dataclasses import dataclass

import numpy as np

from stirwatch.model.orientation import UPRIGHT, Orientation, Polygons
from stirwatch.model.video import Picture, Plane
from stirwatch.pictures.planar import BLACK, NO_COLOUR, WHITE, bands_of, i420_copy, rec709_to_bt601
from stirwatch.pictures.privacy import blank_picture, blanked_mask
from stirwatch.settings.root import Settings


def _stretch(black: float, gain: float, to: float) -> bytes:
    return ((np.arange(256) - black) * gain + to).round().clip(0, 255).astype(np.uint8).tobytes()


# JPEG is full range.
_FULL_LUMA = _stretch(BLACK, 255 / (WHITE - BLACK), 0)
_FULL_CHROMA = _stretch(NO_COLOUR, 255 / 224, NO_COLOUR)
_FULL_RANGE = _FULL_LUMA, _FULL_CHROMA, _FULL_CHROMA


@dataclass(frozen=True, slots=True)
class Exporter:
    """Cheap to make, and safe on any thread."""

    hidden: Polygons = ()
    camera: str | None = None  # None: no overlay
    turn: Orientation = UPRIGHT  # of the picture that `hidden` was drawn on

    @classmethod
    def of(cls, settings: Settings) -> "Exporter":
        hidden = tuple(area.points for area in settings.privacy.values())
        return cls(
            hidden,
            settings.camera if settings.recording.overlay else None,
            settings.source.orientation(),
        )

    def caption(self, unix_s: float) -> str:
        """The overlay's text for that moment; empty when the overlay is off."""
        if self.camera is None:
            return ""
        when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(unix_s))
        return f"{' '.join(self.camera.split())}  {when}"

    def paint(self, picture: Picture, caption: str = "") -> None:
        """Blank and caption a writable i420 picture in place."""
        if hidden := self.hidden:
            if picture.turn is not None and picture.turn != self.turn:
                hidden = picture.turn.inverse().before(self.turn.before(hidden))
            blank_picture(picture, hidden)
        if caption:
            from stirwatch.pictures.caption import draw_caption

            draw_caption(picture, caption)

    def picture(self, picture: Picture, caption: str = "") -> Picture:
        """A painted i420 copy, from any layout."""
        copy = i420_copy(picture)
        self.paint(copy, caption)
        return copy

    def mask(self, mask: Plane) -> Plane:
        return blanked_mask(mask, self.hidden) if self.hidden else mask

    def jpeg(self, picture: Picture, caption: str = "", quality: int = 85) -> bytes:
        import simplejpeg

        copy = i420_copy(picture)
        for band in bands_of(copy) if picture.is_rec709 else ():
            rec709_to_bt601(band)
        self.paint(copy, caption)
        for band in bands_of(copy):
            for plane, table in zip(band.planes, _FULL_RANGE, strict=True):
                plane.ravel()[:] = np.frombuffer(plane.tobytes().translate(table), np.uint8)
        return bytes(simplejpeg.encode_jpeg_yuv_planes(*copy.planes, quality))

    def png(self, mask: Plane) -> bytes:
        """Eight-bit grey, 0 or 255."""
        from PIL import Image

        file = io.BytesIO()
        Image.fromarray(self.mask(mask)).save(file, "PNG")
        return file.getvalue()
