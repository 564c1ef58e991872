"""The object model's settings, and where its weights are."""

import hashlib
import os
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from stirwatch.settings.base import MB, Section, about

MODEL_PROBLEM = "objects"
ANSWER_WITHIN_S = 10.0  # a model that takes longer has failed
PARAMETERS, WEIGHTS = "FastestDet.param", "FastestDet.bin"
SHA256 = {
    PARAMETERS: "bfbc58d7e6c1ffef642d818fbc1b4fe17bb18f25c5942f3d12a54aa4b163bd9e",
    WEIGHTS: "ba0d5da71d9f0179f45c785fb7c04651f651f2a9eafd4e0abe57571bfb1a7e0c",
}
MAX_FILE_BYTES = 1 * MB
NO_NCNN = "ncnn is missing: run the installer again, or install Stirwatch with its extra `objects`"

_SYSTEM_DATA = Path("/usr/local/share/stirwatch")
_FETCH = "run `stirwatch fetch-model`"


class ObjectSettings(Section):
    """Telling people, vehicles and animals apart. It needs the object model."""

    enabled: Annotated[bool, about("Use the model, if there is one.")] = True
    model: Annotated[
        Path | None,
        about(
            f"The folder that holds {PARAMETERS} and {WEIGHTS}.",
            default="where `stirwatch fetch-model` put them",
        ),
    ] = None

    def folder(self) -> Path | None:
        """The model to use; None if there is none."""
        if not self.enabled:
            return None
        if self.model or not find_spec("ncnn"):
            return self.model
        return next((each for each in _model_folders() if os.access(each / WEIGHTS, os.F_OK)), None)

    def fault(self) -> str | None:
        """Why objects can't be labelled, with the cure."""
        if not self.enabled:
            return "objects.enabled is false"
        if not find_spec("ncnn"):
            return NO_NCNN
        folder = self.folder()
        return files_fault(folder) if folder else f"the model is not installed: {_FETCH}"


def files_fault(folder: Path) -> str | None:
    """Damaged weights would load and then find nobody, so only these very files are taken."""
    for name, sha256 in SHA256.items():
        try:
            with (folder / name).open("rb") as file:
                data = file.read(MAX_FILE_BYTES)
        except OSError as error:
            return f"{folder / name} can't be read: {error.strerror}"
        if hashlib.sha256(data).hexdigest() != sha256:
            return f"{folder / name} is damaged, or of another version: {_FETCH}"
    return None


def fetch_folder() -> Path:
    """Root's copy serves every user, the service's included."""
    return _model_folders()[-1 if os.geteuid() == 0 else 0]


def _model_folders() -> list[Path]:
    if given := os.environ.get("STIRWATCH_DATA_DIR"):
        return [Path(given) / "model"]
    # Unlike Path.home(), this bears with a container's user who has no home.
    own = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")  # noqa: PTH111
    return [Path(own, "stirwatch/model"), _SYSTEM_DATA / "model"]
