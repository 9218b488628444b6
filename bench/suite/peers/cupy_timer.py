"""Times CuPy as bench-steps times Fovea. timers/harness.h describes the input and the method."""

import itertools
import math
import statistics
import sys
from collections.abc import Callable
from typing import Any

import cupy
import numpy as np
from cupyx.scipy import ndimage

from . import cufft

Run = Callable[[Any], Any]

HEAD_START_BYTES, HEAD_START_PASSES = 128 << 20, 12
PAST_EVERY_CACHE = 256 << 20
BATCH_MS, BATCHES, MOST_RUNS = 4, 11, 32

_divide = cupy.ElementwiseKernel("T a, T b", "T c", "c = a / fmaxf(b, 1e-7f)", "floored_divide")


def lucy(psf: Any, rounds: int) -> Run:
    """At its cheapest: all channels at once, real transforms, and no padding."""

    def run(observed: Any) -> Any:
        size = observed.shape[1:]
        padded = cupy.zeros(size, np.float32)
        padded[: psf.shape[0], : psf.shape[1]] = psf
        centered = cupy.roll(padded, (-(psf.shape[0] // 2), -(psf.shape[1] // 2)), (0, 1))
        blur = cupy.fft.rfft2(centered) * np.float32(1 / padded.size)
        adjoint = blur.conj()

        def filtered(image: Any, by: Any) -> Any:
            spectrum = cupy.fft.rfft2(image)
            spectrum *= by
            return cupy.fft.irfft2(spectrum, size, norm="forward")  # which scales nothing

        estimate = cupy.full(observed.shape, 0.5, np.float32)
        for _ in range(rounds):
            estimate *= filtered(_divide(observed, filtered(estimate, blur)), adjoint)
        return estimate

    return run


def prepare(task: str, picture: Any, parts: dict[str, str]) -> tuple[Run, Any]:
    """The routine, and its input in the form that suits it."""
    name, _, detail = task.partition(":")
    if name == "cufft":
        return cufft.prepare(detail, picture, parts)
    if name == "label":
        return lambda mask: ndimage.label(mask, np.ones((3, 3), bool))[0], picture
    if name == "distance_transform_edt":
        return lambda mask: ndimage.distance_transform_edt(mask, float64_distances=False), picture
    if name == "lucy":
        planes = np.ascontiguousarray(picture.transpose(2, 0, 1), np.float32) / 255
        return lucy(cupy.asarray(np.load(parts["psf"])), int(detail)), planes
    raise ValueError(f"no routine is called {name!r}")


def measure(run: Run, picture: Any) -> list[float]:
    count = min(max(math.ceil(PAST_EVERY_CACHE / picture.nbytes), 2), MOST_RUNS)
    copies = itertools.cycle([picture.copy() for _ in range(count)])
    ballast = cupy.empty((2, HEAD_START_BYTES), np.uint8)

    def batch(runs: int) -> float:
        first, last = cupy.cuda.Event(), cupy.cuda.Event()
        for _ in range(HEAD_START_PASSES):
            ballast[0].data.copy_from_device_async(ballast[1].data, HEAD_START_BYTES)
        first.record()
        results = [run(next(copies)) for _ in range(runs)]
        last.record()
        last.synchronize()
        return float(cupy.cuda.get_elapsed_time(first, last)) / len(results)

    runs = min(max(int(BATCH_MS / min(batch(1) for _ in range(3))), 1), MOST_RUNS)
    return [batch(runs) for _ in range(BATCHES)]


def answer(line: str) -> str:
    task, path, *words = line.split()
    parts = dict(word.split("=", 1) for word in words if "=" in word)
    run, on_host = prepare(task, np.load(path), parts)
    picture = cupy.asarray(on_host)
    times = measure(run, picture)
    if "out" in parts:
        result = cupy.asnumpy(run(picture))
        np.save(parts["out"], result.transpose(1, 2, 0) if result.ndim == 3 else result)
    return f"ok {statistics.median(times):.6f} {min(times):.6f} {max(times):.6f}"


def main() -> None:
    print(f"ready {cupy.__version__}", flush=True)
    for line in sys.stdin:
        try:
            print(answer(line), flush=True)
        except Exception as error:
            print(f"failed {error!r}"[:400], flush=True)


if __name__ == "__main__":
    main()
