"""Synthetic camera shake."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage
from suite.pictures import Array, encode

NOISE = 0.01
STEPS = 2000


@dataclass(frozen=True)
class Case:
    name: str
    file: bytes
    sharp: Array
    psf: Array | None = None


def random_psf(random: np.random.Generator, side: int) -> Array:
    """The trace of a hand with inertia and a smooth random force, stretched to fill the square."""
    force = ndimage.gaussian_filter1d(random.normal(size=(STEPS, 2)), 60, axis=0)
    path = np.cumsum(random.normal(scale=0.5, size=2) + np.cumsum(force, axis=0) / 25, axis=0)
    path -= path.mean(axis=0)
    path *= (side / 2 - 1.5) / np.abs(path).max()
    shares = np.maximum(1 - np.abs(path[..., None] + side // 2 - np.arange(side)), 0)
    return np.asarray(shares[:, 0].T @ shares[:, 1] / STEPS, np.float32)


def shaken(name: str, photo: Array, side: int, seed: int) -> Case:
    """With 1% noise, as JPEG at quality 90, and cropped so that light from outside gets in."""
    random = np.random.default_rng(seed)
    psf = random_psf(random, side)
    frame = np.s_[side // 2 : -(side // 2), side // 2 : -(side // 2)]
    blurred = cv2.filter2D(photo, cv2.CV_32F, np.flip(psf).copy())[frame]
    noisy = blurred + 255 * NOISE * random.standard_normal(blurred.shape, np.float32)
    file = encode(np.clip(noisy + 0.5, 0, 255).astype(np.uint8), "jpeg")
    return Case(name, file, photo[frame], psf)
