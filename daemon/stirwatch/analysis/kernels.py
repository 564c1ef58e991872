import sys
import threading

from segcore import CompileError, prepare_kernels
from stirwatch.model.errors import StirwatchError

_NOTICE = "stirwatch: compiling the segmenter for this CPU; only the first start does this"


def ready_kernels() -> None:
    """Compiles the segmenter if need be, and tells someone at a terminal why they wait."""
    notice = threading.Timer(0.5, print, [_NOTICE], {"file": sys.stderr})
    if sys.stderr.isatty():
        notice.start()
    try:
        prepare_kernels()
    except CompileError as error:
        raise StirwatchError(str(error)) from None
    finally:
        notice.cancel()
