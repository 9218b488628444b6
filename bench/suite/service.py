"""The section `service`: starting, sizes never seen before, and memory over time and with size."""

import re
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import cv2
import numpy as np

from . import load, pictures, pressure
from . import references as ref
from .batches import tarred
from .options import CORES, Options
from .pictures import SIZES, Array
from .report import Report
from .servers import Fovea

FOURIER_STEPS = (
    "deconvolve:method=wiener,model=disk,radius=4",
    "deconvolve:method=lucy,iterations=3,model=disk,radius=12",
    "lowpass:cutoff=0.1",
    "fft/ifft",
)
MIXED_STEPS = (
    "gaussian:sigma=3",
    "resize:width=300?format=jpeg",
    "median:radius=2?format=jpeg",
    "gray/threshold/label",
    "deconvolve:method=wiener,model=disk,radius=4?format=jpeg",
    "stats",
    "unsharp/sobel",
)
LARGE_SIZES = {4: (2500, 1600), 12: (4000, 3000), 40: (8000, 5000), 100: (12500, 8000)}


def _file(picture: Array, form: str) -> bytes:
    return bytes(cv2.imencode(f".{form}", picture)[1])


def _cuts(options: Options, count: int, seed: int) -> list[Array]:
    """Of sizes up to hd, each unlike the others."""
    photo = pictures.mosaic(options.photos, SIZES["hd"])
    random = np.random.default_rng(seed)
    widths, heights = (random.permutation(np.arange(64, side))[:count] for side in SIZES["hd"])
    return [photo[:height, :width] for width, height in zip(widths, heights, strict=True)]


@contextmanager
def _daemon(options: Options, report: Report, is_first: bool = False) -> Iterator[Fovea]:
    start = time.monotonic()
    fovea = Fovea(options, options.backend)
    try:
        fovea.wait_until_ready(30)
        ready = time.monotonic() - start
        is_warm = fovea.wait_until_warm(25 if options.quick else 120)
        warm = time.monotonic() - start if is_warm else None
        if not is_first:
            report.score("ready", ready)
        name = "With the cache as it was found" if is_first else "With a warm cache"
        report.row("starts", name=name, ready=ready, warm=warm)
        report.about["device"] = fovea.device()["name"]
        yield fovea
        if not fovea.child.running:
            raise fovea.child.failure("the daemon died")
    finally:
        fovea.stop()


def _new_sizes(options: Options, report: Report, fovea: Fovea) -> None:
    for seed, steps in enumerate(FOURIER_STEPS):
        with report.attempt(steps), fovea.client() as client:
            files = [_file(cut, "jpeg") for cut in _cuts(options, 8 if options.quick else 24, seed)]
            replies = [client.send(f"/v1/run/{steps}?format=jpeg", file) for file in files]
            report.score("new-size", max(reply.ms for reply in replies))
            report.row(
                "plans",
                name=f"`{steps.partition(',')[0]}`",
                sizes=len(files),
                p50=load.median_ms(replies),
                most=max(reply.ms for reply in replies),
            )


def _level(options: Options, report: Report, fovea: Fovea) -> None:
    """Each quarter brings sizes of its own, so a cache that grows with them shows."""
    quarter, clients, kinds = 500, min(CORES, 16), 53
    held = []

    def ask(numbers: range, files: list[bytes]) -> None:
        with fovea.client() as client:
            for number in numbers:
                steps, first = MIXED_STEPS[number % len(MIXED_STEPS)], number % kinds
                if number % 25:
                    client.send(f"/v1/run/{steps}", files[first])
                else:
                    client.send(f"/v1/batch/{steps}", tarred(files[first : first + 16]))

    with ThreadPoolExecutor(clients) as pool:
        for index in range(4):
            forms = ["jpeg" if number % 2 else "png" for number in range(kinds)]
            files = list(pool.map(_file, _cuts(options, kinds, 100 + index), forms))
            shares = [range(first, quarter, clients) for first in range(clients)]
            list(pool.map(ask, shares, [files] * clients))
            held.append({"host": fovea.host_megabytes(), "gpu": fovea.gpu_megabytes()})
            report.row("level", requests=(index + 1) * quarter, **held[-1])
    for kind in ("host", "gpu"):
        if (halfway := held[1][kind]) and (last := held[3][kind]):
            report.score(f"level/{kind}", last / halfway)


def _large_photo(options: Options, size: tuple[int, int]) -> tuple[bytes, Array]:
    """A file, and the middle of its blur."""
    file = pictures.encode(pictures.mosaic(options.photos, size), "jpeg")
    return file, ref.gaussian(ref.middle(pictures.decode(file), 512, 512), 3)


def _growth(options: Options, report: Report, fovea: Fovea) -> None:
    """The peak is that of the daemon's whole life, so the sizes ascend."""
    with ThreadPoolExecutor() as pool:
        photos = list(pool.map(lambda size: _large_photo(options, size), LARGE_SIZES.values()))
    costs, path = {}, "/v1/run/gaussian:sigma=3"
    for megapixels, (file, reference) in zip(LARGE_SIZES, photos, strict=True):
        with report.attempt(f"{megapixels} megapixels"), fovea.client() as client:
            first = client.send(path, file)
            ref.check(pictures.decode(first.body), reference, ref.Tolerance(12, 1.2))
            # Bodies are dropped: fresh memory for each would be timed as the daemon's slowness.
            later = [replace(client.send(path, file), body=b"") for _ in range(5)]
            ms, host = load.median_ms(later), fovea.host_megabytes(peak=True)
            costs[megapixels] = {"time": ms / megapixels, "memory": host / megapixels}
            if megapixels == 100 and options.on_gpu:
                report.score("peak", host / 1e3)
            report.row(
                "growth",
                megapixels=megapixels,
                first_ms=first.ms,
                ms=ms,
                job_ms=statistics.median(sum(reply.stages.values()) for reply in later),
                ms_each=ms / megapixels,
                host=host,
                gpu=fovea.gpu_megabytes(),
            )
    if {4, 40} <= set(costs):
        for kind, cost in costs[40].items():
            report.score(f"growth/{kind}", cost / costs[4][kind])


Part = Callable[[Options, Report, Fovea], None]
# The parts that each of two daemons runs. The second finds the cache that the first has filled.
LIVES: tuple[dict[str, Part], ...] = (
    {
        "plans": _new_sizes,
        "level": _level,
        "slider": pressure.slider,
        "overload": pressure.overload,
    },
    {"growth": _growth},
)


def run(options: Options, report: Report) -> None:
    for parts in LIVES:
        with report.attempt("The daemon"), _daemon(options, report, parts is LIVES[0]) as fovea:
            for key, part in parts.items():
                if re.search(options.only, key):
                    with report.attempt(key):
                        part(options, report, fovea)
