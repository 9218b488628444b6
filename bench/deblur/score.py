"""PSNR that forgives a shift, since a blind method cannot know where the sharp image lay."""

import cv2
import numpy as np
from suite.pictures import Array

BORDER = 15
MOST_SHIFT = 8
BORDER_SHARE = 0.08
HALVED_OVER = 600  # pixels a side


def psnr(result: Array, sharp: Array) -> float:
    """Of 8-bit images without their border, at the best shift to a quarter of a pixel."""
    result, sharp = result.astype(np.float32) / 255, sharp.astype(np.float32) / 255
    target = sharp[BORDER:-BORDER, BORDER:-BORDER]
    height, width = target.shape[:2]
    slack = BORDER - MOST_SHIFT
    errors = cv2.matchTemplate(result[slack:-slack, slack:-slack], target, cv2.TM_SQDIFF)
    top, left = np.add(np.unravel_index(errors.argmin(), errors.shape), slack)

    # A bilinear shift mixes the nine whole ones around, so its error is a quadratic form of theirs.
    around = [
        result[top + y :, left + x :][:height, :width] for y in (-1, 0, 1) for x in (-1, 0, 1)
    ]
    residues = np.array([(window - target).ravel() for window in around])
    gram = residues @ residues.T / target.size
    shares = [[max(-q, 0), 1 - abs(q), max(q, 0)] for q in np.linspace(-1, 1, 9)]
    mixes = np.array([np.outer(down, across).ravel() for down in shares for across in shares])
    return _decibels(((mixes @ gram) * mixes).sum(axis=1).min())


def _gray(image: Array) -> Array:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image


def _placements(ours: Array, theirs: Array, border: int) -> list[Array]:
    """Maps from our pixels to theirs: the best whole shift, and its refinement."""
    fits = cv2.matchTemplate(theirs, ours[border:-border, border:-border], cv2.TM_CCOEFF_NORMED)
    shift = np.eye(3, dtype=np.float32)
    shift[1::-1, 2] = np.subtract(np.unravel_index(fits.argmax(), fits.shape), border)

    step = 2 if min(ours.shape) > HALVED_OVER and not any(side % 2 for side in ours.shape) else 1
    grow = np.diag([step, step, 1]).astype(np.float32)
    grow[:2, 2] = (step - 1) / 2
    shrink = np.linalg.inv(grow)
    ours, theirs = (
        cv2.resize(gray, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
        for gray in (ours, theirs)
    )
    fit, whole = shrink @ shift @ grow, np.ones(ours.shape, np.uint8)
    until = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 25, 1e-5
    try:
        fit = cv2.findTransformECC(ours, theirs, fit, cv2.MOTION_HOMOGRAPHY, until, whole, 3)[1]
    except cv2.error:  # it did not converge
        return [shift]
    return [shift, grow @ fit @ shrink]


def placed(result: Array, truth: Array) -> tuple[Array, float]:
    """The truth, moved onto the result and brought to its exposure, and the mean square error that
    is left within the border. Both are floats. Were the result to move, it would be smoothed."""
    height, width = result.shape[:2]
    border = int(BORDER_SHARE * min(height, width))
    ours = result[border:-border, border:-border]

    def moved(placement: Array) -> tuple[Array, float]:
        how = cv2.INTER_LANCZOS4 | cv2.WARP_INVERSE_MAP
        whole = cv2.warpPerspective(
            truth, placement, (width, height), None, how, cv2.BORDER_REFLECT
        )
        theirs = whole[border:-border, border:-border]
        exposure = np.sum(ours * theirs) / np.sum(ours * ours)
        return whole / exposure, float(np.mean(np.square(exposure * ours - theirs)))

    placements = _placements(_gray(result), _gray(truth), border)
    return min(map(moved, placements), key=lambda pair: pair[1])


def nudged(result: Array, truth: Array) -> Array:
    """The truth, moved onto the result by about the shift that `psnr` finds. Both are floats."""
    inner = _gray(result)[MOST_SHIFT:-MOST_SHIFT, MOST_SHIFT:-MOST_SHIFT]
    errors = cv2.matchTemplate(_gray(truth), inner, cv2.TM_SQDIFF)
    row, column = np.unravel_index(errors.argmin(), errors.shape)
    across, down = _shifter(errors[row], column), _shifter(errors[:, column], row)
    return np.asarray(cv2.sepFilter2D(truth, -1, across, down))


def _shifter(errors: Array, best: np.intp) -> Array:
    """Lanczos taps for the shift at the foot of a parabola through the least of these errors."""
    left, middle, right = np.pad(errors, 1, "reflect")[best : best + 3]
    shift = best - MOST_SHIFT + (left - right) / (2 * (left + right - 2 * middle) + 1e-12)
    offsets = np.arange(-MOST_SHIFT - 3, MOST_SHIFT + 4) - shift
    taps = np.sinc(offsets) * np.sinc(offsets / 4) * (np.abs(offsets) < 4)
    return np.asarray(taps / taps.sum(), np.float32)


def aligned_psnr(result: Array, truth: Array) -> float:
    """Against a truth that was shot from a slightly different place, and at another exposure."""
    result, truth = result.astype(np.float32) / 255, truth.astype(np.float32) / 255
    return _decibels(placed(result, truth)[1])


def likeness(result: Array, image: Array) -> float:
    """Plain PSNR, for an image that should come back as it was."""
    return _decibels(float(np.mean(np.square((result.astype(np.float32) - image) / 255))))


def _decibels(error: float) -> float:
    return float(-10 * np.log10(max(error, 1e-10)))
