"""The Fourier steps on cuFFT, through CuPy, at their cheapest: the plans and the gains are made
ahead, the input has cuFFT's type already, and the arithmetic between transforms is fused."""

from collections.abc import Callable
from typing import Any

import cupy
import numpy as np
from cupy import fft

Run = Callable[[Any], Any]

_power = cupy.ElementwiseKernel("complex64 z, float32 k", "float32 p", "p = norm(z) * k", "power")
_windowed = cupy.ElementwiseKernel("T a, T mean, T w", "T b", "b = (a - mean) * w", "windowed")
_whitened = cupy.ElementwiseKernel(
    "complex64 a, complex64 b, float32 taper",
    "complex64 c",
    "c = a * conj(b); c *= taper / (abs(c) + 1e-9f)",
    "whitened",
)
_scores = cupy.ElementwiseKernel(
    "T product, T mean, T square",
    "T score",
    "score = product * rsqrtf(square - mean * mean)",
    "ncc",
)


def low_gains(shape: tuple[int, ...], cutoff: float) -> Any:
    axes = np.meshgrid(*map(np.fft.fftfreq, shape[:-1]), np.fft.rfftfreq(shape[-1]), indexing="ij")
    return np.exp(-sum(axis**2 for axis in axes) / (2 * cutoff**2)).astype(np.float32)


def _filtered(image: Any, gains: Any) -> Any:
    """Unscaled."""
    spectrum = fft.rfftn(image)
    spectrum *= gains
    return fft.irfftn(spectrum, image.shape, range(image.ndim), norm="forward")


def _register(reference: Any) -> Run:
    """Two rounds of phase correlation, as `register` takes; each brings its peak to the host."""
    height, width = reference.shape
    window = cupy.asarray(np.outer(np.hanning(height), np.hanning(width)), np.float32)
    taper = cupy.asarray(low_gains(reference.shape, 0.12))

    def peak(image: Any) -> int:
        spectra = (fft.rfft2(_windowed(one, one.mean(), window)) for one in (image, reference))
        return int(fft.irfft2(_whitened(*spectra, taper), image.shape, norm="forward").argmax())

    return lambda image: cupy.asarray([peak(image), peak(image)])


def _match(template: Any, shape: tuple[int, ...]) -> Run:
    """The windows' sums come through the transform too, which is faster than CuPy's cumsum."""
    height, width = np.subtract(shape, template.shape) + 1
    scale = np.float32(1 / (template.size * np.prod(shape)))
    weights = (template - template.mean()) / template.std() * scale
    box = fft.rfft2(cupy.full_like(template, scale), shape).conj()

    def run(image: Any) -> Any:
        spectrum = fft.rfft2(image)
        products = fft.irfft2(spectrum * fft.rfft2(weights, shape).conj(), shape, norm="forward")
        means = fft.irfft2(spectrum * box, shape, norm="forward")
        scores = _scores(products, means, _filtered(image * image, box))
        int(scores.argmax())
        return scores[:height, :width]

    return run


def prepare(name: str, picture: Any, parts: dict[str, str]) -> tuple[Run, Any]:
    """The routine, and its input."""

    def floats(samples: Any) -> Any:
        return np.squeeze(samples) / np.float32(255 if samples.dtype == np.uint8 else 1)

    image = floats(picture)
    if name == "fft":
        return fft.fftn, image.astype(np.complex64)
    if name == "ifft":
        return lambda z: fft.ifftn(fft.fftn(z)).real, image.astype(np.complex64)
    if name == "psd":
        return lambda z: _power(fft.fftn(z), np.float32(1 / z.size)), image.astype(np.complex64)
    if name == "lowpass":
        gains = cupy.asarray(low_gains(image.shape, 0.1) / np.float32(image.size))
        return lambda real: _filtered(real, gains), image
    if name == "register":
        return _register(cupy.asarray(floats(np.load(parts["reference"])))), image
    if name == "match":
        return _match(cupy.asarray(floats(np.load(parts["template"]))), image.shape), image
    raise ValueError(f"cuFFT has no routine called {name!r}")
