"""The CPU peers of the operations on shapes, each the usual recipe of its library."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from skimage.morphology import reconstruction


def grown(radius: int) -> Callable[[Any], Any]:
    """By distances: cv2.dilate takes minutes with so large a disk."""
    return lambda mask: cv2.inRange(
        cv2.distanceTransform(~mask, cv2.DIST_L2, 0), np.zeros(1), np.full(1, radius + 1e-3)
    )


def level_peaks(gray: Any) -> Any:
    return reconstruction(gray - np.float32(51), gray).clip(0).astype(np.uint8)


def fill_pits(gray: Any) -> Any:
    seed = gray.copy()
    seed[1:-1, 1:-1] = 255
    return reconstruction(seed, gray, "erosion").astype(np.uint8)


def watershed(gray: Any, markers: Any) -> Any:
    return cv2.watershed(cv2.cvtColor(gray, cv2.COLOR_GRAY2BGR), markers.copy())


def split(mask: Any) -> Any:
    distances = cv2.distanceTransform(mask, cv2.DIST_L2, 0)
    is_top = (distances == cv2.dilate(distances, np.ones((7, 7), np.uint8))) & (mask > 0)
    markers = cv2.connectedComponents(is_top.astype(np.uint8))[1] + (mask == 0) * np.int32(1 << 30)
    return watershed(cv2.convertScaleAbs(distances), markers)


def contours(mask: Any) -> Any:
    return cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)


def corners(gray: Any) -> Any:
    return cv2.goodFeaturesToTrack(gray, 1000, 0.01, 5, blockSize=5, useHarrisDetector=True)


def lines(edges: Any) -> Any:
    return cv2.HoughLines(edges, 1, np.pi / 180, edges.shape[0] // 4)


def deskew(page: Any) -> Any:
    """The strongest line among the edges of a copy at half the size gives the angle."""
    edges = cv2.Canny(cv2.resize(page, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), 50, 150)
    low, high = np.radians([75, 105])
    found: Any = cv2.HoughLines(edges, 1, np.radians(0.1), 50, min_theta=low, max_theta=high)
    height, width = page.shape
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), np.degrees(found.flat[1]) - 90.0, 1)
    return cv2.warpAffine(page, turn, (width, height), borderValue=(255,))


def inpaint(photo: Any, mask: Any) -> Any:
    return cv2.inpaint(photo, mask, 3, cv2.INPAINT_TELEA)
