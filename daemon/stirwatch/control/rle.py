from typing import Any

import numpy as np

from stirwatch.frames import Plane


def coco_rle(mask: Plane) -> dict[str, Any]:
    """COCO's uncompressed form: run lengths down the columns, starting with background."""
    pixels = mask.ravel(order="F")
    edges = np.flatnonzero(pixels[1:] != pixels[:-1]) + 1
    counts = np.diff(edges, prepend=0, append=pixels.size).tolist()
    return {"size": list(mask.shape), "counts": [0, *counts] if pixels[0] else counts}
