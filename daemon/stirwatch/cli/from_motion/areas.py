"""`mask_file` and `mask_privacy` as areas."""

import numpy as np
from PIL import Image

from stirwatch.cli.from_motion.masks import Corners, polygons
from stirwatch.cli.from_motion.reading import Options
from stirwatch.model.polygons import rasterise

Areas = dict[str, dict[str, Corners]]

_NEARLY_BLACK = 32
_NOTABLE_SHARE = 0.005


def ignored_areas(options: Options) -> Areas:
    """Motion still watches a grey part of this mask, less keenly."""
    return _areas(options, "mask_file", _NEARLY_BLACK, must_cover=False) or {}


def private_areas(options: Options) -> Areas:
    """Motion blanks all that isn't pure white."""
    areas = _areas(options, "mask_privacy", 255, must_cover=True)
    if areas:
        options.note("mask_privacy", "see on the page that the same ground is blanked")
    # With no corners the file is refused, so the camera can't start with that ground in view.
    return {"mask": {"points": []}} if areas is None else areas


def _areas(options: Options, name: str, below: int, must_cover: bool) -> Areas | None:
    if not options.text(name):
        return {}
    try:
        with Image.open(options.file(name)) as image:
            greys = np.asarray(image.convert("L"))
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or "it is not a readable picture"
        options.note(name, f"can't read {options.file(name)}: {cause}. Draw its areas anew")
        return None
    mask, covered = greys < below, np.zeros(greys.shape, np.bool_)
    outlines = polygons(mask, must_cover=must_cover)
    for corners in outlines:
        covered |= rasterise([(x, y) for x, y in corners], *mask.shape[::-1])
    if (share := (covered != mask).mean()) > _NOTABLE_SHARE:
        options.note(name, f"was simplified, and differs over {share:.1%} of the picture")
    if ((greys < 255 - _NEARLY_BLACK) & ~mask).mean() > _NOTABLE_SHARE:
        options.note(name, "its grey parts are watched like the rest; a zone can be less sensitive")
    return {f"mask-{number}": {"points": corners} for number, corners in enumerate(outlines, 1)}
