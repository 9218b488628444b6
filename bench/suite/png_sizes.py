"""The size of Fovea's PNG files beside those that libpng writes at its default level, 6."""

import ctypes
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import cv2
import numpy as np

from . import pictures
from .options import Failure, Options
from .pictures import SIZES, Array
from .references import EXACT, check
from .report import Report
from .servers import Server


class _PngImage(ctypes.Structure):
    """png_image, of libpng's simplified interface. Pillow has an encoder of its own."""

    _fields_ = (
        ("opaque", ctypes.c_void_p),
        *((name, ctypes.c_uint32) for name in ("version", "width", "height", "format", "flags")),
        ("colormap_entries", ctypes.c_uint32),
        ("warning_or_error", ctypes.c_uint32),
        ("message", ctypes.c_char * 64),
    )


def libpng(picture: Array) -> bytes:
    write = ctypes.CDLL("libpng16.so.16").png_image_write_to_memory
    samples = np.ascontiguousarray(picture)
    gray, rgb = 0, 2
    image = _PngImage(None, 1, samples.shape[1], len(samples), rgb if samples.ndim == 3 else gray)
    file = ctypes.create_string_buffer(2 * samples.nbytes + 1024)
    size, data = ctypes.c_size_t(len(file)), ctypes.c_void_p(samples.ctypes.data)
    if not write(ctypes.byref(image), file, ctypes.byref(size), 0, data, 0, None):
        raise Failure(f"libpng: {image.message.decode()}")
    return file.raw[: size.value]


class Sample(NamedTuple):
    name: str
    target: str
    picture: Array


def _samples(options: Options, size: tuple[int, int]) -> list[Sample]:
    photo = pictures.mosaic(options.photos, size)
    return [
        Sample("Photo", "png/photos", photo),
        Sample("Blurred photo", "png/photos", cv2.GaussianBlur(photo, (25, 25), 3)),
        Sample("Mask", "png/flat", pictures.mask(photo)),
        Sample("Labels", "png/flat", pictures.regions(size)),
        Sample("Screenshot", "png/flat", pictures.screenshot(size)),
    ]


def run(options: Options, report: Report, fovea: Server) -> None:
    size = "hd" if options.quick else "4k"
    samples = _samples(options, SIZES[size])

    def sizes(picture: Array) -> tuple[int, int, int]:
        file = libpng(picture)
        fast, small = (
            fovea.send(f"/v1/run/convert?compression={effort}", file).body
            for effort in ("fast", "small")
        )
        for reply in fast, small:
            check(pictures.decode(reply), picture, EXACT)
        return len(file), len(fast), len(small)

    with ThreadPoolExecutor() as pool:
        pending = [pool.submit(sizes, sample.picture) for sample in samples]
    for sample, outcome in zip(samples, pending, strict=True):
        with report.attempt(f"PNG size, {sample.name}"):
            theirs, fast, small = outcome.result()
            report.score(sample.target, fast / theirs)
            report.score("png/small", small / theirs)
            name, ratios = (
                f"{sample.name}, {size}",
                {"fast": fast / theirs, "small": small / theirs},
            )
            report.row("png", name=name, libpng=theirs / 1e3, **ratios)
