"""Synthetic blurs, and a camera that records them."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from scipy import ndimage
from suite.pictures import Array, encode

NOISE = 0.01
STEPS = 2000
GAMMA = 2.2


@dataclass(frozen=True)
class Case:
    name: str
    file: bytes
    sharp: Array | None  # None where the right result is the input itself
    psf: Array | None = None


def hand_path(random: Generator, side: float) -> Array:
    """The trace of a hand with inertia and a smooth random force, stretched to fill the square."""
    force = ndimage.gaussian_filter1d(random.normal(size=(STEPS, 2)), 60, axis=0)
    path = np.cumsum(random.normal(scale=0.5, size=2) + np.cumsum(force, axis=0) / 25, axis=0)
    path -= path.mean(axis=0)
    return np.asarray(path * (side / 2 - 1.5) / np.abs(path).max())


def shake_psf(random: Generator, side: int) -> Array:
    return _traced(hand_path(random, side), side)


def tremor_psf(random: Generator, side: int) -> Array:
    """A tangle about one spot, through a lens that is a little soft."""
    path = ndimage.gaussian_filter1d(
        random.normal(size=(STEPS, 2)), random.uniform(80, 250), axis=0
    )
    path -= path.mean(axis=0)
    psf = _traced(path * (side / 2 - 4) / np.abs(path).max(), side)
    return np.asarray(ndimage.gaussian_filter(psf, random.uniform(0.5, 1.4)))


def _traced(path: Array, side: int) -> Array:
    shares = np.maximum(1 - np.abs(path[..., None] + side // 2 - np.arange(side)), 0)
    return np.asarray(shares[:, 0].T @ shares[:, 1] / STEPS, np.float32)


def disk_psf(radius: float) -> Array:
    reach = int(radius) + 1
    disk = np.clip(radius + 0.5 - np.hypot(*np.ogrid[-reach : reach + 1, -reach : reach + 1]), 0, 1)
    return np.asarray(disk / disk.sum(), np.float32)


def bell_psf(along: float, across: float, angle: float) -> Array:
    reach = int(3 * max(along, across)) + 1
    y, x = np.ogrid[-reach : reach + 1, -reach : reach + 1]
    u, v = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    bell = np.exp(-((u / along) ** 2 + (v / across) ** 2) / 2)
    return np.asarray(bell / bell.sum(), np.float32)


def convolved(image: Array, psf: Array) -> Array:
    return np.asarray(cv2.filter2D(image, cv2.CV_32F, np.flip(psf).copy()))


def framed(image: Array, side: int) -> Array:
    """Cropped so that a blur of this side brings in light from outside."""
    return image[side // 2 : -(side // 2), side // 2 : -(side // 2)]


def to_light(photo: Array) -> Array:
    return np.asarray(((np.arange(256, dtype=np.float32) / 255) ** GAMMA)[photo])


def to_levels(light: Array) -> Array:
    """From 0 to 255, as floats."""
    return np.asarray(255 * cv2.pow(np.clip(light, 0, 1), 1 / GAMMA))


def to_bytes(levels: Array) -> Array:
    return np.asarray(np.clip(levels + 0.5, 0, 255), np.uint8)


def recorded(random: Generator, levels: Array) -> bytes:
    """As one of many cameras would save it: with up to 1.5% of noise, which may be smoothed, and as
    PNG or as JPEG at quality 75 to 97."""
    noise = random.standard_normal(levels.shape, np.float32)
    if random.random() < 0.4:
        noise = 2 * cv2.GaussianBlur(noise, (0, 0), 0.7)
    image = to_bytes(levels + np.float32(255 * 0.015 * 8 ** -random.random()) * noise)
    image = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image
    if random.random() < 0.35:
        return cv2.imencode(".png", image)[1].tobytes()
    quality = int(random.integers(75, 98))
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def shaken(name: str, photo: Array, side: int, seed: int) -> Case:
    """With 1% noise, as JPEG at quality 90."""
    random = np.random.default_rng(seed)
    psf = shake_psf(random, side)
    blurred = framed(convolved(photo, psf), side)
    noisy = blurred + 255 * NOISE * random.standard_normal(blurred.shape, np.float32)
    return Case(name, encode(to_bytes(noisy), "jpeg"), framed(photo, side), psf)
