"""The pictures and signals that catalog_rows.py names, all made from one photo."""

import cv2
import numpy as np

from . import pictures
from .pictures import Array


def _disk(radius: int) -> Array:
    y, x = np.indices((2 * radius + 1, 2 * radius + 1)) - radius
    inside = x * x + y * y <= radius * radius
    return np.asarray(inside / inside.sum(), np.float32)


def _ripple(height: int, width: int) -> Array:
    y, x = np.indices((height, width), np.float32)
    return np.dstack([x + 6 * np.sin(y / 40), y + 6 * np.sin(x / 40)])


def _markers(height: int, width: int) -> Array:
    markers = np.zeros((height, width), np.int32)
    grid = markers[50::100, 50::100]
    grid[:] = 1 + np.arange(grid.size).reshape(grid.shape)
    return markers


def _scratches(height: int, width: int) -> Array:
    y, x = np.indices((height, width))
    return np.where((y + x // 3 + 20 * np.sin(x / 90)) % 250 < 5, np.uint8(255), np.uint8(0))


def _page(height: int, width: int) -> Array:
    page = np.full((height, width), 235, np.uint8)
    words = "The quick brown fox jumps over the lazy dog. " * 8
    for line, y in enumerate(range(60, height, 45)):
        cv2.putText(page, words[line % 45 :], (40, y), cv2.FONT_HERSHEY_SIMPLEX, 1, (20,), 2)
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), 2.7, 1)
    return np.asarray(cv2.warpAffine(page, turn, (width, height), borderValue=(235,)))


def _patches(height: int, width: int) -> Array:
    """Labels for wavy squares."""
    x, y = np.moveaxis(_ripple(height, width) + 6, -1, 0) // 64
    return np.asarray(y * (x.max() + 1) + x + 1, np.int32)


def made_from(photo: Array) -> dict[str, Array]:
    gray = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    masks = np.where(photo > 110, np.uint8(255), np.uint8(0))
    signal = gray.ravel() / np.float32(255)
    made = {
        "photo": photo,
        "turned": photo[::-1, ::-1],
        "floats": (photo + np.float32(1)) / 256,
        "rgba": np.dstack([photo[::-1], gray]),
        "framed": np.pad(photo[40:-40, 40:-40], ((40, 40), (40, 40), (0, 0)), constant_values=255),
        "gray": gray,
        "shifted gray": np.roll(gray, (3, 7), (0, 1)),
        "patch": gray[100:164, 200:264],
        "mask": pictures.mask(photo),
        "masks": masks,
        "turned masks": masks[::-1, ::-1],
        "disk": _disk(15),
        "ripple": _ripple(*gray.shape),
        "slopes": cv2.morphologyEx(gray, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)),
        "edges": cv2.Canny(cv2.GaussianBlur(gray, (9, 9), 2), 50, 100),
        "markers": _markers(*gray.shape),
        "scratches": _scratches(*gray.shape),
        "page": _page(*gray.shape),
        "patches": _patches(*gray.shape),
        "signal": signal,
        # Among many peaks of one height, SciPy's search for prominences takes quadratic time.
        "noisy signal": signal + np.random.default_rng(0).random(signal.size, np.float32) / 255,
        "pulse": signal[1000:5096],
    }
    return {name: np.ascontiguousarray(picture) for name, picture in made.items()}
