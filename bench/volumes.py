#!/usr/bin/env python3
"""Time steps on a volume beside CuPy and cupyx.scipy.ndimage, and hold their results together.

Usage: volumes.py URL [steps | STEP...] [lucy] [large]

Start the daemon with --max-body 1GiB --max-pixels 200000000. It exits with 1 if a target is missed.
"""

import io
import json
import re
import sys
import urllib.request
from collections.abc import Callable
from typing import Any

import cupy
import numpy as np
from cupyx.scipy import ndimage

SHAPE = (64, 512, 512)
LARGE = (128, 1024, 1024)
VOXEL = (0.25, 0.1, 0.1)
ROUNDS = 30
LUCY_LEAD = 1.5
REPEATS = 3
OPTICS = "model=widefield,na=1.4,wavelength=520,index=1.515"
Array = Any


def store(url: str, array: Array) -> str:
    file = io.BytesIO()
    np.save(file, cupy.asnumpy(array))
    with urllib.request.urlopen(f"{url}/v1/images", file.getvalue()) as reply:
        return str(json.load(reply)["id"])


def fovea(url: str, volume: str, step: str, repeats: int = REPEATS) -> tuple[float, dict[str, Any]]:
    """The last step's least time in milliseconds, its findings, and those of `stats`."""
    query = f"axes=zyx&voxel={':'.join(map(str, VOXEL))}&profile=1"
    last = step.count("/") + 1
    times = []
    for _ in range(repeats + 1):
        with urllib.request.urlopen(f"{url}/v1/images/{volume}/{step}/stats?{query}") as reply:
            times += re.findall(rf"step{last};[^,]*dur=([\d.]+)", reply.headers["Server-Timing"])
            found = json.load(reply)
    return min(map(float, times)), found | found["steps"][last - 1]


def theirs(work: Callable[[], Array], repeats: int = REPEATS) -> tuple[float, Array]:
    times = []
    for _ in range(repeats + 1):
        start, end = cupy.cuda.Event(), cupy.cuda.Event()
        start.record()
        result = work()
        end.record()
        end.synchronize()
        times.append(cupy.cuda.get_elapsed_time(start, end))
    return min(times), result


def show(name: str, ours: float, other: float, lead: float) -> bool:
    is_met = other / ours >= lead
    verdict = "" if is_met else f", under {lead}"
    print(f"| {name} | {ours:.2f} | {other:.2f} | {other / ours:.1f}{verdict} |", flush=True)
    return is_met


def ball(radius: int) -> Array:
    return cupy.asarray(((np.indices([2 * radius + 1] * 3) - radius) ** 2).sum(0) <= radius**2)


def time_steps(url: str, wanted: list[str]) -> bool:
    volume = cupy.random.default_rng(0).random(SHAPE, dtype=np.float32)
    small, large = (volume[:n, :n, :n].copy() for n in (3, 9))
    sparse, dense = volume > 0.8, volume > 0.01
    round_2, round_5 = ball(2), ball(5)
    rows: dict[str, Callable[[], Array]] = {
        "gaussian:sigma=2": lambda: ndimage.gaussian_filter(volume, 2),
        "gaussian:sigma=8,sigma_z=3": lambda: ndimage.gaussian_filter(volume, (3, 8, 8)),
        "box:radius=1": lambda: ndimage.uniform_filter(volume, 3),
        "box:radius=5": lambda: ndimage.uniform_filter(volume, 11),
        "convolve:kernel={small}": lambda: ndimage.convolve(volume, small),
        "convolve:kernel={large}": lambda: ndimage.convolve(volume, large),
        "median:radius=1": lambda: ndimage.median_filter(volume, 3),
        "median:radius=2": lambda: ndimage.median_filter(volume, 5),
        "erode:radius=1": lambda: ndimage.minimum_filter(volume, 3),
        "erode:radius=2,shape=disk": lambda: ndimage.minimum_filter(volume, footprint=round_2),
        "dilate:radius=5,shape=disk": lambda: ndimage.maximum_filter(volume, footprint=round_5),
        "resize:scale=2,filter=linear": lambda: ndimage.zoom(
            volume, 2, order=1, mode="nearest", grid_mode=True
        ),
        "threshold:level=0.8/label:connectivity=4": lambda: ndimage.label(sparse)[0],
        "threshold:level=0.01/distance": lambda: ndimage.distance_transform_edt(dense, VOXEL),
        "project": lambda: volume.max(0),
    }
    stored, kernels = store(url, volume), {"small": store(url, small), "large": store(url, large)}
    verdicts = []
    for step, work in rows.items():
        name = step.rpartition("/")[2].format(small="3³", large="9³")
        if "steps" not in wanted and name.partition(":")[0] not in wanted:
            continue
        ours, found = fovea(url, stored, step.format(**kernels))
        other, result = theirs(work, 1)
        if name.startswith("label"):  # the numbers may be in another order
            np.testing.assert_equal(found["max"], [int(result.max())])
        else:
            np.testing.assert_allclose(found["stddev"], float(result.std(dtype=float)), rtol=1e-3)
        verdicts.append(show(f"`{name}`", ours, other, 1))
    return all(verdicts)


def plain_lucy(seen: Array, transfer: Array) -> Array:
    """With wrapping borders, and with nothing spent on the light from beyond them."""
    light, adjoint = seen.copy(), transfer.conj()
    for _ in range(ROUNDS):
        blurred = cupy.fft.irfftn(cupy.fft.rfftn(light) * transfer, seen.shape)
        light *= cupy.fft.irfftn(cupy.fft.rfftn(seen / blurred) * adjoint, seen.shape)
    return light


def time_lucy(url: str, shape: tuple[int, ...], blurs: dict[str, str]) -> bool:
    counts = cupy.random.default_rng(0).integers(100, 4000, shape, dtype=np.int32)
    stored = store(url, counts.astype(np.uint16))
    verdicts = []
    for name, blur in blurs.items():
        ours, found = fovea(url, stored, f"deconvolve:{blur},iterations={ROUNDS}", 1)
        np.testing.assert_allclose(found["mean"], float(counts.mean()) / 65535, rtol=0.01)
        size = tuple(map(int, found["transform"].split("x")))
        seen = cupy.random.default_rng(0).random(size, dtype=np.float32) + 1
        transfer = cupy.fft.rfftn(seen / seen.sum())
        other, _ = theirs(lambda seen=seen, transfer=transfer: plain_lucy(seen, transfer), 1)  # type: ignore[misc]
        blocks = f"{found['blocks']} × " * (found["blocks"] > 1)
        title = (
            f"Lucy on {'×'.join(map(str, shape))}, {name}, in {blocks}{'×'.join(map(str, size))}"
        )
        verdicts.append(show(title, ours, other * found["blocks"], LUCY_LEAD))
    return all(verdicts)


def main(url: str, parts: list[str]) -> bool:
    print(
        f"| {cupy.cuda.runtime.getDeviceProperties(0)['name'].decode()}, ms | Fovea | CuPy | Lead |"
    )
    print("|---|--:|--:|--:|")
    verdicts = [time_steps(url, parts)] if set(parts) - {"lucy", "large"} else []
    if "lucy" in parts:
        verdicts.append(time_lucy(url, (60, 508, 508), {"a PSF of 5³": "sigma=0.5"}))
        verdicts.append(time_lucy(url, SHAPE, {"a PSF of 17³": "sigma=2", "widefield": OPTICS}))
    if "large" in parts:
        verdicts.append(time_lucy(url, LARGE, {"a PSF of 17³": "sigma=2", "widefield": OPTICS}))
    return all(verdicts)


if __name__ == "__main__":
    if not sys.argv[1:]:
        sys.exit(__doc__)
    sys.exit(not main(sys.argv[1], sys.argv[2:] or ["steps", "lucy", "large"]))
