"""OpenCV with one process for each core, and its fast default for PNG."""

import io

import cv2
import numpy as np
from PIL import Image

from ..pictures import Array

VERSION = cv2.__version__

SHRINKS = {
    8: cv2.IMREAD_REDUCED_COLOR_8,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    2: cv2.IMREAD_REDUCED_COLOR_2,
}


def decode(file: bytes, flags: int = cv2.IMREAD_COLOR) -> Array:
    return np.asarray(cv2.imdecode(np.frombuffer(file, np.uint8), flags))


def encode(picture: Array, form: str) -> bytes:
    settings = [cv2.IMWRITE_JPEG_QUALITY, 85] if form == "jpeg" else []
    return bytes(cv2.imencode(f".{form}", picture, settings)[1])


def _thumbnail(file: bytes, width: int) -> Array:
    full_width, full_height = Image.open(io.BytesIO(file)).size
    fitting = (flags for factor, flags in SHRINKS.items() if full_width >= factor * width)
    picture = decode(file, next(fitting, cv2.IMREAD_COLOR))
    size = width, round(full_height * width / full_width)
    return np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA))


def process(file: bytes, step: str, value: int, form: str) -> bytes:
    if step == "resize":
        return encode(_thumbnail(file, value), form)
    if step == "median":
        return encode(cv2.medianBlur(decode(file), 2 * value + 1), form)
    return encode(cv2.GaussianBlur(decode(file), (8 * value + 1,) * 2, value), form)
