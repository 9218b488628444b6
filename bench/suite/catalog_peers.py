"""The peers of catalog_rows.py that take more than one call."""

from functools import cache
from typing import Any

import cv2
import numpy as np
from scipy import signal, sparse
from skimage import color, graph, segmentation

from .pictures import Array


def _floats(picture: Array) -> Array:
    return np.asarray(cv2.multiply(picture, np.ones(4), scale=1 / 255, dtype=cv2.CV_32F))


def fitted_sobel(picture: Any) -> Any:
    slopes = cv2.Sobel(picture, cv2.CV_16S, 1, 0)
    return cv2.normalize(slopes, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)


def gabor(gray: Array) -> Any:
    phases = 0, np.pi / 2
    kernels = (cv2.getGaborKernel((19, 19), 2.8, np.pi / 4, 5, 1, phase) for phase in phases)
    return cv2.magnitude(*(cv2.filter2D(gray, cv2.CV_32F, kernel) for kernel in kernels))


def guided(picture: Array) -> Any:
    values, side = _floats(picture), (9, 9)
    mean = cv2.blur(values, side)
    variance = cv2.sqrBoxFilter(values, cv2.CV_32F, side) - mean * mean
    slope = variance / (variance + 0.01)
    return cv2.blur(slope, side) * values + cv2.blur(mean - slope * mean, side)


def deviation(gray: Array) -> Any:
    values, side = _floats(gray), (5, 5)
    squares = cv2.sqrBoxFilter(values, cv2.CV_32F, side)
    return cv2.sqrt(cv2.absdiff(squares, cv2.blur(values, side) ** 2))


def wiener(gray: Array) -> Any:
    with np.errstate(all="ignore"):  # SciPy divides by the variance of flat windows
        return signal.wiener(gray / 255, 5)


def fft(gray: Array) -> Any:
    return cv2.dft(_floats(gray), flags=cv2.DFT_COMPLEX_OUTPUT)


@cache
def _response(shape: tuple[int, ...]) -> Array:
    return np.full(shape, 0.5, np.float32)


def masked(gray: Array) -> Any:
    """There and back in OpenCV's packed form, with a response that is made already."""
    spectrum = cv2.multiply(cv2.dft(_floats(gray)), _response(gray.shape))
    return cv2.idft(spectrum, flags=cv2.DFT_REAL_OUTPUT | cv2.DFT_SCALE)


def shock(gray: Array) -> Any:
    values, square = gray, np.ones((3, 3), np.uint8)
    for _ in range(10):
        bend = cv2.Laplacian(cv2.GaussianBlur(values, (9, 9), 1), cv2.CV_16S)
        values = np.where(bend < 0, cv2.dilate(values, square), cv2.erode(values, square))
    return values


def trim(picture: Array) -> Any:
    plain = cv2.inRange(picture, np.full(3, 245), np.full(3, 255))
    left, top, width, height = cv2.boundingRect(cv2.bitwise_not(plain))
    return picture[top : top + height, left : left + width].copy()


def rotate(picture: Array) -> Any:
    height, width = picture.shape[:2]
    turn = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), 12, 1)
    return cv2.warpAffine(picture, turn, (width, height))


def linearize(values: Array) -> Array:
    return np.where(values > 0.04045, ((values + 0.055) / 1.055) ** 2.4, values / 12.92)


def srgb(values: Array) -> Array:
    return np.where(values > 0.0031308, 1.055 * values ** (1 / 2.4) - 0.055, values * 12.92)


def over(under: Array, overlay: Array) -> Any:
    alpha = _floats(cv2.extractChannel(overlay, 3))
    return cv2.blendLinear(cv2.cvtColor(overlay, cv2.COLOR_RGBA2RGB), under, alpha, 1 - alpha)


def floodfill(gray: Array) -> Any:
    rim = np.zeros(np.add(gray.shape, 2), np.uint8)
    return cv2.floodFill(gray.copy(), rim, (0, 0), 255, 76, 76, 8 | cv2.FLOODFILL_FIXED_RANGE)


def stats(gray: Array) -> Any:
    return cv2.meanStdDev(gray), cv2.minMaxLoc(gray)


def _touching(labels: Array, diagonals: bool) -> Any:
    """In arrays, since scikit-image's region graph calls Python for each pixel."""
    sides = [(labels[:, :-1], labels[:, 1:]), (labels[:-1], labels[1:])]
    corners = [(labels[:-1, :-1], labels[1:, 1:]), (labels[:-1, 1:], labels[1:, :-1])]
    ends = np.hstack([[a[a != b], b[a != b]] for a, b in sides + corners * diagonals])
    matrix = sparse.csr_matrix((np.ones(ends.shape[1]), tuple(ends)), (labels.max() + 1,) * 2)
    return matrix + matrix.T


def superpixels(photo: Array) -> Any:
    return segmentation.slic(photo, 400)


def segment(photo: Array) -> Any:
    lab = color.rgb2lab(photo)
    labels = segmentation.slic(lab, 1000, 10 / np.ptp(lab), convert2lab=False)
    areas = np.maximum(np.bincount(labels.ravel()), 1)
    means = np.array([np.bincount(labels.ravel(), lab[..., c].ravel()) / areas for c in range(3)])
    edges = _touching(labels, diagonals=False).tocoo()
    edges.data = np.linalg.norm(means[:, edges.row] - means[:, edges.col], axis=0) <= 6
    edges.eliminate_zeros()
    return sparse.csgraph.connected_components(edges)[1][labels]


def colorize(labels: Array) -> Any:
    touching = _touching(labels, diagonals=True)
    colors = np.zeros(touching.shape[0], np.int32)
    for label, row in enumerate(np.split(touching.indices, touching.indptr[1:-1])):
        colors[label] = min(set(range(1, len(row) + 2)) - set(colors[row].tolist()))
    return colors[labels]


def path(gray: Array) -> Any:
    return graph.route_through_array(gray / 255, (0, 0), (-1, -1))
