"""The section `fourier`: the Fourier steps on one gray image or signal, beside cuFFT."""

import re
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, NamedTuple

import cv2
import numpy as np
from scipy import fft, ndimage

from . import pictures
from .options import Failure, Options
from .pictures import Array
from .report import Report
from .timers import Timer, start_timers


class Size(NamedTuple):
    width: int
    height: int  # 1 for a signal
    is_smooth: bool  # the sides have only the factors 2, 3, 5 and 7

    def __str__(self) -> str:
        return f"{self.width}×{self.height}" if self.height > 1 else f"{self.width:,} samples"


SIZES = [
    Size(1920, 1080, True),
    Size(3840, 2160, True),
    Size(4032, 3024, True),
    Size(1921, 1081, False),
    Size(4001, 3001, False),
    Size(1 << 20, 1, True),
    Size(7_938_000, 1, True),  # three minutes at 44.1 kHz
    Size(1_000_003, 1, False),
]
QUANTITIES = {"psd", "match"}  # which 8 bits would hold only after a search for their range
PATCH = np.s_[100:164, 200:264]


def _lowpass(image: Array) -> Any:
    sigma = 1 / (2 * np.pi * 0.1)
    return fft.irfft2(
        ndimage.fourier_gaussian(fft.rfft2(image, workers=-1), sigma, image.shape[1]),
        image.shape,
        workers=-1,
    )


class Step(NamedTuple):
    steps: str
    routine: str
    reference: Callable[[Array], Any] | None  # of floats; None where the result is a finding
    takes_signals: bool = True


STEPS = [
    Step("fft", "fft", lambda image: fft.fft2(image, workers=-1)),
    Step("fft/ifft", "ifft", lambda image: image),
    Step("lowpass", "lowpass", _lowpass),
    Step("psd", "psd", lambda image: abs(fft.fft2(image, workers=-1)) ** 2 / image.size),
    Step("register", "register", None, False),
    Step("match", "match", lambda p: cv2.matchTemplate(p, p[PATCH], cv2.TM_CCOEFF_NORMED), False),
]


def _check(result: Array, expected: Array) -> None:
    """The median error, since `match` scores flat windows by its own rule."""
    scale = 255 if result.dtype == np.uint8 else 1
    got, wanted = result.ravel()[::101] / scale, expected.ravel()[::101]
    error = np.nanmedian(abs(got - wanted)) / np.median(abs(wanted))
    if not error < 0.01:
        raise Failure(f"another result: off by {error:.2g} of the usual value")


def _measure(size: Size, options: Options, report: Report, timers: dict[str, Timer]) -> None:
    steps = [
        step
        for step in STEPS
        if (size.height > 1 or step.takes_signals)
        and re.search(options.only, f"{step.routine}-{size.width}")
    ]
    if not steps:
        return
    photo = pictures.mosaic(options.photos, size[:2] if size.height > 1 else pictures.SIZES["4k"])
    image = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    floats = image / np.float32(255)
    if size.height == 1:
        image = floats = floats.reshape(1, -1)[:, : size.width]
    files = {"input": image, "reference": np.roll(image, (3, 7), (0, 1)), "template": image[PATCH]}
    for name, array in files.items():
        np.save(options.scratch / f"{name}.npy", array)

    for step in steps:
        part = {"register": "reference", "match": "template"}.get(step.routine)
        words = [f"{options.scratch}/input.npy"]
        words += ["float"] if step.routine in QUANTITIES else []
        words += [f"{part}={options.scratch / part}.npy"] if part else []
        expected = step.reference(floats) if step.reference and not options.quick else None
        times = {}
        for who, timer in timers.items():
            task = [step.steps if who == "Fovea" else f"cufft:{step.routine}", *words]
            with report.attempt(f"{step.steps}, {size}, {who}"):
                if expected is None:
                    times[who] = timer.time_alone(task)
                else:
                    ms, result = timer.time(task)
                    _check(result, expected)
                    times[who] = ms
        ratio = times["Fovea"] / times["CuPy"] if len(times) == 2 else None
        if ratio:
            report.score("cufft/smooth" if size.is_smooth else "cufft/other", ratio)
        report.row(
            "fourier",
            name=f"`{step.steps}`",
            size=str(size),
            ms=times.get("Fovea"),
            peer_ms=times.get("CuPy"),
            ratio=ratio,
        )


def run(options: Options, report: Report) -> None:
    names = ["Fovea", "CuPy"] if options.peers and options.on_gpu else ["Fovea"]
    with ExitStack() as stack:
        timers = start_timers(names, options, report, stack)
        for size in SIZES:
            _measure(size, options, report, timers)
