"""Translate the kernels to LLVM's language: `python -m segcore.kernels OUTPUT.ll`."""

import sys
from pathlib import Path

from segcore.kernels import entry
from segcore.kernels.language import write_modules

write_modules(entry.run, Path(sys.argv[1]))
