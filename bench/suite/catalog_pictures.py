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
        "signal": signal,
        "pulse": signal[1000:5096],
    }
    return {name: np.ascontiguousarray(picture) for name, picture in made.items()}
