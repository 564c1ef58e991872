"""The board, its software, its power and its clock."""

import platform
import time
from collections.abc import Iterator
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from stirwatch.cli.doctor.finding import Finding
from stirwatch.storage.clock import is_synchronised

SYS = Path("/sys")
PACKAGES = ("stirwatch", "numpy", "numba", "av", "picamera2")
THROTTLES_AT_C = 80


def check_software() -> Iterator[Finding]:
    model = _read(SYS / "firmware/devicetree/base/model") or platform.machine()
    yield Finding("ok", "board", f"{model}, {platform.freedesktop_os_release()['PRETTY_NAME']}")
    versions = ", ".join(f"{name} {_version(name)}" for name in PACKAGES)
    yield Finding("ok", "software", f"Python {platform.python_version()}, {versions}")


def check_power() -> Iterator[Finding]:
    for sensor in sorted(SYS.glob("class/hwmon/*")):
        name = _read(sensor / "name")
        if name == "rpi_volt" and _read(sensor / "in0_lcrit_alarm") == "1":
            cure = "use the official power supply, since dips stall the camera and harm the card"
            yield Finding("problem", "power", f"the voltage is too low: {cure}")
        if name == "cpu_thermal" and (millidegrees := _read(sensor / "temp1_input")):
            celsius = int(millidegrees) // 1000
            if celsius < THROTTLES_AT_C:
                yield Finding("ok", "heat", f"the CPU is at {celsius} C")
            else:
                cure = "add a heat sink, or shade the case"
                yield Finding("warning", "heat", f"at {celsius} C the CPU slows down: {cure}")


def check_clock() -> Iterator[Finding]:
    now = time.strftime("%Y-%m-%d %H:%M %Z")
    if is_synchronised():
        yield Finding("ok", "clock", f"{now}, synchronised")
    else:
        yield Finding(
            "warning",
            "clock",
            f"{now}, not synchronised, so dates may be wrong and nothing is deleted by age: "
            "connect to a network and run `sudo timedatectl set-ntp true`",
        )


def _version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return "not installed"


def _read(path: Path) -> str:
    try:
        return path.read_text().strip("\0\n")
    except OSError:
        return ""
