"""CuPy's filters between OpenCV's PNG codec, with a thread and a stream for each core."""

import threading

import cupy
import numpy as np
from cupyx.scipy import ndimage

from .opencv_server import decode, encode

VERSION = cupy.__version__

_thread = threading.local()


def process(file: bytes, step: str, value: int, form: str) -> bytes:
    if not hasattr(_thread, "stream"):
        _thread.stream = cupy.cuda.Stream(non_blocking=True)
    with _thread.stream:
        picture = cupy.asarray(decode(file))
        if step == "median":
            result = ndimage.median_filter(picture, (2 * value + 1, 2 * value + 1, 1))
        else:
            soft = ndimage.gaussian_filter(picture.astype(np.float32), (value, value, 0))
            result = cupy.rint(soft).astype(np.uint8)
        on_host = cupy.asnumpy(result)
    return encode(on_host, form)
