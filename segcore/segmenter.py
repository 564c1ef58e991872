"""The segmenter's public face: checks the arguments, calls the kernels, wraps the answer."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from segcore import layout as memory
from segcore.frames import MAX_SIDE_PX, Frame, FramePointer, Layout
from segcore.native import load_kernels
from segcore.presets import set_default, set_paper
from segcore.result import Result
from segcore.settings import PaperSettings, Settings, require_whole, require_within, z_boundary
from segcore.workspace import Workspace

_NO_RUNS = np.zeros((0, memory.RUN_FIELDS), np.int32)
_LONGEST_GAP_S = 3600  # every rate is at its limit long before
_SUM_PER_Z = memory.NEIGHBOURHOOD * memory.EVIDENCE_ONE


class Segmenter:
    """Splits the frames of one fixed camera into foreground and background.

    Use one from one thread at a time. `apply` releases the GIL while it works.
    """

    def __init__(
        self,
        width: int,
        height: int,
        fps: float = 25,
        settings: Settings | PaperSettings = Settings(),  # noqa: B008 - it is frozen
    ) -> None:
        require_whole("width", width, 2, MAX_SIDE_PX)
        require_whole("height", height, 1, MAX_SIDE_PX)
        require_within("fps", fps, 0.01, 1000)
        if width % 2:
            raise ValueError(f"width must be even, as 4:2:2 pixels come in pairs, not {width}")
        self.width, self.height, self.fps, self.settings = int(width), int(height), fps, settings
        self._run = load_kernels()
        self._workspace = Workspace(self.width, self.height, settings.clusters)
        self._state = state = self._workspace.state
        self._pointer = FramePointer(state)
        self._runs, self._blobs = self._workspace.planes["runs"], self._workspace.planes["blobs"]
        if isinstance(settings, PaperSettings):
            set_paper(state, settings)
            self.set_sensitivity(0.5)
        else:
            set_default(state, settings)
            self.set_sensitivity(settings.sensitivity)
        self.reset()

    def reset(self) -> None:
        """Forget the background. The next frame starts a new one."""
        workspace, state = self._workspace, self._state
        workspace.planes["noise"][:] = state.first_precision
        for name in ("raw", "mask", "near_mask"):
            workspace.planes[name][:] = 0
        state.frames = state.shake_x = state.shake_y = state.is_quiet = state.has_mask = 0
        state.smoothing = state.grain_time = state.settling = self._skipped = 0
        state.luma_damping = state.chroma_damping = memory.ONE
        self._exposure: float | None = None

    def set_sensitivity(self, sensitivity: float | NDArray[np.floating]) -> None:
        """One value from 0 to 1, or one for each pixel, where NaN means "never foreground"."""
        values = np.asarray(sensitivity, np.float32)
        if values.shape not in ((), (self.height, self.width)):
            shape = self.height, self.width
            raise ValueError(f"a sensitivity map must have the shape {shape}, not {values.shape}")
        if ((values < 0) | (values > 1)).any():
            raise ValueError("sensitivity must be from 0 to 1")
        if values.ndim:
            values = np.maximum(values[:, 0::2], values[:, 1::2])  # NaN wins
        workspace = self._workspace
        boundary = workspace.picture_part(workspace.planes["boundary"])
        workspace.planes["boundary"][:] = memory.NEVER
        boundary[:] = np.nan_to_num(np.rint(z_boundary(values) * _SUM_PER_Z), nan=memory.NEVER)
        self._state.lowest_boundary = int(boundary.min())
        workspace.planes["watched"][:] = workspace.pack_bits(boundary != memory.NEVER)

    def apply(
        self,
        frame: Frame,
        layout: Layout = "yuyv",
        exposure: float | None = None,
        *,
        elapsed_s: float | None = None,
    ) -> Result:
        """Segment the next frame, and learn from it.

        "yuyv" and "uyvy" frames are (height, width, 2), "bgr" and "rgb" ones (height, width, 3) and
        "grey" ones (height, width). An "i420" frame is its three planes, or one array of
        height * 3 / 2 rows. Rows may be padded.
        `exposure` is exposure time x gain, in any unit, if the camera reports it.
        `elapsed_s` is the time since the last frame that gave a result; by default, 1 / fps.
        """
        self._segment(memory.SEGMENT, frame, layout, exposure, elapsed_s)
        return self._result()

    def apply_if_quiet(
        self,
        frame: Frame,
        layout: Layout = "yuyv",
        exposure: float | None = None,
        *,
        elapsed_s: float | None = None,
    ) -> Result | None:
        """As `apply` if the result would be `quiet`. Otherwise None, and nothing is learnt.

        So a caller can skip frames, and go back to them when this says that something happened.
        """
        if not self._state.is_quiet:
            return None
        last_exposure = self._exposure
        self._segment(memory.SEGMENT_IF_QUIET, frame, layout, exposure, elapsed_s)
        if self._state.is_quiet:
            return self._result()
        self._exposure = last_exposure
        return None

    def preview(
        self,
        frame: Frame,
        layout: Layout = "yuyv",
        exposure: float | None = None,
        *,
        elapsed_s: float | None = None,
    ) -> Result:
        """What `apply` would return, with nothing changed. It costs two copies of the model."""
        remembered = self._exposure, self._skipped
        with self._workspace.undone():
            try:
                return self.apply(frame, layout, exposure, elapsed_s=elapsed_s)
            finally:
                self._exposure, self._skipped = remembered
                self._pointer = FramePointer(self._state)  # what it has set is undone

    def skip(self) -> None:
        """Count a frame that goes by unseen, for a caller that doesn't give `elapsed_s`."""
        self._skipped += 1

    def _segment(
        self,
        task: int,
        frame: Frame,
        layout: Layout,
        exposure: float | None,
        elapsed_s: float | None,
    ) -> None:
        state = self._state
        if elapsed_s is None:
            elapsed_s = (1 + self._skipped) / self.fps
        elif not elapsed_s >= 0:
            raise ValueError(f"elapsed_s must be 0 or more, not {elapsed_s!r}")
        planes = self._pointer.point_at(frame, layout)
        if exposure or self._exposure:
            self._note_exposure(exposure)
        state.elapsed = round(min(elapsed_s, _LONGEST_GAP_S) * memory.SECOND)
        self._do(task)
        del planes

    def _result(self) -> Result:
        state = self._state
        self._skipped = 0
        runs, blob_rows = _NO_RUNS, []
        if state.blob_count:
            runs = self._runs[: state.run_count].copy()
            blob_rows = self._blobs[: state.blob_count].tolist()
        relit = bool(state.gain or state.settling)
        learning, quiet = bool(state.is_learning), bool(state.is_quiet)
        return Result((self.height, self.width), runs, blob_rows, learning, relit, quiet)

    def _note_exposure(self, exposure: float | None) -> None:
        gain = 1.0
        if exposure and self._exposure and exposure / self._exposure > 0:
            gain = min(exposure / self._exposure, 16) ** (1 / 2.2)  # levels are gamma-encoded
        self._state.exposure_change = round((gain - 1) * memory.GAIN_ONE)
        self._exposure = exposure

    def absorb(self, result: Result, blobs: Collection[int]) -> None:
        """Make these blobs of the last result background now, as when they prove to be light."""
        state, planes = self._state, self._workspace.planes
        pairs = np.zeros((self.height, self.width // 2), np.bool_)
        for row, start, end, blob in result.runs.tolist():
            if blob in blobs and 0 <= row - state.shake_y < self.height:
                first, last = (max(x - state.shake_x, 0) // 2 for x in (start, end))
                pairs[row - state.shake_y, first:last] = True
        planes["ghosts"][:] = self._workspace.pack_bits(pairs)
        planes["mask"] &= ~planes["ghosts"]
        self._do(memory.ABSORB)

    def centroids(self, rank: int = 0) -> NDArray[np.uint8]:
        """A YUYV picture of each pair's cluster of this rank. Rank 0 is the background."""
        require_whole("rank", rank, 0, self.settings.clusters - 1)
        clusters = self._workspace.planes["clusters"][rank]
        y1, y2, cb, cr, weight = (
            self._workspace.picture_part(clusters[:, :, field].reshape(len(clusters), -1))
            for field in range(5)
        )
        half = 1 << (memory.LEVEL_BITS - 1)
        levels: NDArray[np.uint8] = (
            (np.stack([y1, cb, y2, cr], axis=-1) + half) >> memory.LEVEL_BITS
        ).astype(np.uint8)
        levels[weight == 0] = 16, 128, 16, 128  # an empty cluster shows as black
        return levels.reshape(self.height, self.width, 2)

    def alpha(self) -> NDArray[np.uint8]:
        """The paper's P for the last frame, from 0 (background) to 255, at each pixel."""
        self._do(memory.INSPECT)
        p_values = self._workspace.picture_part(self._workspace.planes["p_values"])
        return np.repeat((p_values >> 7).astype(np.uint8), 2, axis=1)

    def z_values(self) -> NDArray[np.float32]:
        """The smoothed z-value of each pair, which the decision compares with `z_boundary`."""
        self._do(memory.INSPECT)
        sums = self._workspace.picture_part(self._workspace.planes["z_values"])
        return sums.astype(np.float32) / np.float32(_SUM_PER_Z)

    def _do(self, task: int) -> None:
        self._state.task = task
        self._run(self._workspace.address)
