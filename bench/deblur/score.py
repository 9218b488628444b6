"""PSNR that forgives a shift, since a blind method cannot know where the sharp picture lay."""

import cv2
import numpy as np
from suite.pictures import Array

BORDER = 15
MOST_SHIFT = 8


def psnr(result: Array, sharp: Array) -> float:
    """Of 8-bit pictures without their border, at the best shift to a quarter of a pixel."""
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
    return float(-10 * np.log10(max(((mixes @ gram) * mixes).sum(axis=1).min(), 1e-10)))
