"""Blurred images whose sharp form is known."""

import io
import json

import numpy as np
from scipy import ndimage, signal
from skimage import registration


def streak(side):
    """A bent, lopsided path, which shows any flip or shift."""
    psf = np.zeros((side, side), np.float32)
    along = np.linspace(0, 1, side)
    psf[np.round(along**2 * (side - 1)).astype(int), np.arange(side)] = 1 + along
    return psf / psf.sum()


def photographed(sharp, psf, noise=0.0):
    """The blurred picture and its truth. Light from beyond the frame gets in, as in a camera."""
    blurred = signal.convolve2d(sharp, psf, "valid")
    blurred += np.random.default_rng(1).normal(0, noise, blurred.shape)
    top, left = (psf.shape[0] - 1) // 2, (psf.shape[1] - 1) // 2
    return blurred.astype(np.float32), sharp[top:, left:][: blurred.shape[0], : blurred.shape[1]]


def deblurred(fovea, image, steps="deblur"):
    reply = fovea.post(steps, image, format="npy")
    assert reply.status == 200, reply
    return np.load(io.BytesIO(reply.body)), json.loads(reply.headers["Fovea-Report"])


def psnr(a, b):
    return -10 * np.log10(np.mean((a - b) ** 2) + 1e-20)


def gain(result, blurred, truth):
    """In dB, once aligned: no blind method can know where the sharp picture lay."""

    def aligned_psnr(picture):
        shift = registration.phase_cross_correlation(
            truth, picture, upsample_factor=4, normalization=None
        )[0]
        return psnr(ndimage.shift(picture, shift, order=1)[15:-15, 15:-15], truth[15:-15, 15:-15])

    return aligned_psnr(result) - aligned_psnr(blurred)


def likeness(a, b):
    """From 0 to 1, at the best shift. Smoothing forgives a shift by part of a pixel."""
    a, b = (ndimage.gaussian_filter(np.pad(psf, 3), 0.8) for psf in (a, b))
    return signal.correlate(a, b).max() / (np.linalg.norm(a) * np.linalg.norm(b))
