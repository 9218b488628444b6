"""What each step should give, by OpenCV, SciPy and Pillow, and the check of a result against it.

Fovea and its peers are held to the same reference, so a difference tells which of them is wrong.
The peers differ in what lies beyond the edges, so a reference leaves the edges out."""

import io
import itertools
import struct
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image, ImageCms

from .options import Failure
from .pictures import Array

MARGIN = 16


@dataclass(frozen=True)
class Tolerance:
    """In levels of 255, or in labels."""

    most: float
    rms: float


EXACT = Tolerance(0, 0)
ROUNDED = Tolerance(3, 1.2)  # NPP truncates, and after each of two passes


def inner(picture: Array, margin: int = MARGIN) -> Array:
    return picture[margin:-margin, margin:-margin]


def middle(picture: Array, height: int, width: int) -> Array:
    top, left = max(len(picture) - height, 0) // 2, max(picture.shape[1] - width, 0) // 2
    return picture[top : top + height, left : left + width]


def _levels(picture: Array, like: Array) -> Array:
    if picture.dtype == like.dtype and picture.dtype.kind != "f":
        return picture
    return np.asarray(picture * np.float32(255 if picture.dtype.kind == "f" else 1), np.float32)


def check(result: Array, reference: Array, tolerance: Tolerance) -> None:
    """Fails unless the middle of the result is the reference."""
    part = np.squeeze(middle(result, *reference.shape[:2]))
    if part.shape != reference.shape:
        raise Failure(f"its result has the shape {result.shape}")
    if part.dtype.kind == "f" and not np.isfinite(part).all():
        raise Failure("its result is not finite")
    if part.dtype.kind == "f" and reference.dtype == np.uint8:
        part = part.clip(0, 1)
    got, wanted = _levels(part, reference), _levels(reference, part)
    most = cv2.norm(got, wanted, cv2.NORM_INF)
    rms = cv2.norm(got, wanted, cv2.NORM_L2) / np.sqrt(got.size)
    slack = 1e-3  # of float arithmetic
    if most > tolerance.most + slack or rms > tolerance.rms + slack:
        raise Failure(f"another picture: off by up to {most:.3g}, {rms:.3g} RMS")


def ssim(result: Array, reference: Array) -> float:
    """Of the luma, over the middle of the result."""
    from skimage.metrics import structural_similarity

    pair = middle(result, *reference.shape[:2]), reference
    return float(structural_similarity(*(cv2.cvtColor(one, cv2.COLOR_RGB2GRAY) for one in pair)))


def gaussian_taps(sigma: float) -> Array:
    radius = int(4 * sigma + 0.5)
    return np.asarray(cv2.getGaussianKernel(2 * radius + 1, sigma, cv2.CV_32F)).reshape(1, -1)


def gaussian(picture: Array, sigma: float) -> Array:
    taps = gaussian_taps(sigma)
    return inner(cv2.sepFilter2D(picture, -1, taps, taps))


def box(picture: Array, side: int) -> Array:
    return inner(cv2.blur(picture, (side, side)))


def convolve(picture: Array, kernel: Array) -> Array:
    return inner(cv2.filter2D(picture, -1, np.flip(kernel).copy()))


def median(picture: Array, side: int) -> Array:
    return inner(cv2.medianBlur(picture, side))


def bilateral(picture: Array, radius: int, sigma: float, spread: float) -> Array:
    """The defining sum, of the middle alone. OpenCV's has a round window and another distance."""
    colors = middle(picture, 256, 256) / 255
    total, weights = np.zeros_like(colors), np.zeros_like(colors)
    for dy, dx in itertools.product(range(-radius, radius + 1), repeat=2):
        other = np.roll(colors, (dy, dx), (0, 1))
        apart = np.square((other - colors) / spread).sum(-1, keepdims=True)
        weight = np.exp(-(apart + (dx * dx + dy * dy) / sigma**2) / 2)
        total += weight * other
        weights += weight
    return inner(np.rint(255 * total / weights).astype(np.uint8))


def dilate(picture: Array, side: int) -> Array:
    return inner(cv2.dilate(picture, np.ones((side, side), np.uint8)))


def sobel_x(picture: Array) -> Array:
    return inner(cv2.Sobel(picture, cv2.CV_8U, 1, 0, scale=0.25))


def display_p3() -> bytes:
    """Little CMS's sRGB profile, with the primaries of Display P3 under D50."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    primaries = {
        b"rXYZ": (0.51512, 0.24120, -0.00105),
        b"gXYZ": (0.29198, 0.69225, 0.04189),
        b"bXYZ": (0.15710, 0.06657, 0.78407),
    }
    for tag, xyz in primaries.items():
        (offset,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, offset + 8, *(round(value * 65536) for value in xyz))
    return bytes(profile)


def p3_to_srgb(picture: Array) -> Array:
    profiles = io.BytesIO(display_p3()), ImageCms.createProfile("sRGB")
    return np.asarray(ImageCms.profileToProfile(Image.fromarray(picture), *profiles))


def gray(picture: Array) -> Array:
    return np.asarray(cv2.transform(picture, np.array([[0.2126, 0.7152, 0.0722]])))


def lanczos(picture: Array, width: int) -> Array:
    size = width, round(len(picture) * width / picture.shape[1])
    return inner(np.asarray(Image.fromarray(picture).resize(size, Image.Resampling.LANCZOS)), 4)


def label(mask: Array) -> Array:
    from scipy import ndimage

    return np.asarray(ndimage.label(mask, np.ones((3, 3)))[0], np.int32)


def distance(mask: Array) -> Array:
    return np.asarray(cv2.distanceTransform(mask, cv2.DIST_L2, cv2.DIST_MASK_PRECISE))


def lucy(picture: Array, psf: Array, rounds: int) -> Array:
    """The middle alone, for speed. What the edges do fades within a few widths of the PSF."""
    observed = middle(picture, 512, 512).astype(np.float32) / 255
    estimate = np.full_like(observed, 0.5)
    for _ in range(rounds):
        blurred = cv2.filter2D(estimate, -1, np.flip(psf).copy())
        estimate *= cv2.filter2D(observed / np.maximum(blurred, 1e-7), -1, psf)
    return inner(estimate, 128)
