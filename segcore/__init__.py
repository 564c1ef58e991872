"""A fixed-point cluster segmenter: which pixels of a fixed camera's frames are foreground."""

from segcore.frames import Frame, Layout
from segcore.native import CompileError, prepare_kernels, vector_instructions
from segcore.result import Blob, Result
from segcore.segmenter import Segmenter
from segcore.settings import PaperSettings, Settings, z_boundary

__all__ = [
    "Blob",
    "CompileError",
    "Frame",
    "Layout",
    "PaperSettings",
    "Result",
    "Segmenter",
    "Settings",
    "prepare_kernels",
    "vector_instructions",
    "z_boundary",
]
