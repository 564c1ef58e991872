"""Raspberry Pi's cameras, as `rpicam-hello --list-cameras` and their tuning files give them."""

from typing import NamedTuple

LONGEST_EXPOSURE_US = {"Normal": 66_666, "Long": 120_000}  # by AeExposureMode


class Mode(NamedTuple):
    bit_depth: int
    size: tuple
    fps: float
    crop: tuple

    @property
    def format(self):
        return "SRGGB8" if self.bit_depth == 8 else f"SRGGB{self.bit_depth}_CSI2P"


SENSORS = {
    "ov5647": [
        Mode(10, (640, 480), 58.92, (16, 0, 2560, 1920)),
        Mode(10, (1296, 972), 46.34, (0, 0, 2592, 1944)),
        Mode(10, (1920, 1080), 32.81, (348, 434, 1928, 1080)),
        Mode(10, (2592, 1944), 15.63, (0, 0, 2592, 1944)),
    ],
    "imx219": [
        Mode(bit_depth, *mode)
        for bit_depth in (10, 8)
        for mode in (
            ((640, 480), 206.65, (1000, 752, 1280, 960)),
            ((1640, 1232), 41.85, (0, 0, 3280, 2464)),
            ((1920, 1080), 47.57, (680, 692, 1920, 1080)),
            ((3280, 2464), 21.19, (0, 0, 3280, 2464)),
        )
    ],
    "imx477": [
        Mode(10, (1332, 990), 120.05, (696, 528, 2664, 1980)),
        Mode(12, (2028, 1080), 50.03, (0, 440, 4056, 2160)),
        Mode(12, (2028, 1520), 40.01, (0, 0, 4056, 3040)),
        Mode(12, (4056, 3040), 10.00, (0, 0, 4056, 3040)),
    ],
    "imx708": [
        Mode(10, (1536, 864), 120.13, (768, 432, 3072, 1728)),
        Mode(10, (2304, 1296), 56.03, (0, 0, 4608, 2592)),
        Mode(10, (4608, 2592), 14.35, (0, 0, 4608, 2592)),
    ],
}
