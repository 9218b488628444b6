#!/usr/bin/env python3
"""Time a 12-megapixel photo to 1080 pixels wide, from HEIC and to AVIF, beside Pillow. Pillow runs
in this process, and so pays for no HTTP. Prints Markdown.

Usage: formats.py FOVEAD [PHOTO.heic [SETTING...]]

Without a phone's photo, or with "", it makes one of tiles from scikit-image's samples.
"""

import io
import os
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pillow_heif
from PIL import Image
from sandbox import Daemon, daemon, saved, timed
from skimage import data
from skimage.metrics import structural_similarity

WIDTH, ROUNDS = 1080, 3
CORES = len(os.sched_getaffinity(0))


def made_photo() -> bytes:
    photo = data.coffee()
    missing = (0, 3024 - photo.shape[0]), (0, 4032 - photo.shape[1]), (0, 0)
    options = {"quality": 60, "tile_size": 512, "enc_params": {"preset": "ultrafast"}}
    return saved(np.pad(photo, missing, mode="symmetric"), "HEIF", **options)


def resized(file: bytes) -> Image.Image:
    image = Image.open(io.BytesIO(file))
    size = WIDTH, round(image.height * WIDTH / image.width)
    return image.resize(size, Image.Resampling.LANCZOS)


def with_pillow(file: bytes, kind: str, **options: Any) -> bytes:
    return saved(np.asarray(resized(file)), kind, **options)


def with_fovea(served: Daemon, file: bytes, query: str) -> bytes:
    return timed(served.connect(), f"resize:width={WIDTH}?{query}", file)[1]


def print_row(name: str, convert: Callable[[], bytes], exact: Image.Image) -> None:
    result = convert()
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        convert()
        times.append(time.perf_counter() - start)
    with ThreadPoolExecutor(CORES) as pool:
        start = time.perf_counter()
        list(pool.map(lambda _: convert(), range(CORES)))
        rate = CORES / (time.perf_counter() - start)
    grays = (np.asarray(image.convert("L")) for image in (exact, Image.open(io.BytesIO(result))))
    print(
        f"| {name} | {statistics.median(times) * 1e3:.0f} | {rate:.1f} | {len(result):,} "
        f"| {structural_similarity(*grays):.4f} |",
        flush=True,
    )


def main(program: str, photo: str = "", *flags: str) -> None:
    pillow_heif.register_heif_opener(decode_threads=CORES)
    heic = Path(photo).read_bytes() if photo else made_photo()
    jpeg = saved(np.asarray(Image.open(io.BytesIO(heic))), "JPEG", quality=90)
    print(f"| Request | Alone (ms) | {CORES} at once (/s) | Bytes | SSIM |\n|---|--:|--:|--:|--:|")
    with daemon(program, *flags) as served:
        exact = resized(heic)
        print_row("HEIC to JPEG, Fovea", partial(with_fovea, served, heic, "format=jpeg"), exact)
        print_row("HEIC to JPEG, Pillow", partial(with_pillow, heic, "JPEG", quality=85), exact)
        exact = resized(jpeg)
        print_row("JPEG to AVIF, Fovea", partial(with_fovea, served, jpeg, "format=avif"), exact)
        same_speed = partial(with_pillow, jpeg, "AVIF", quality=65, speed=9)
        print_row("JPEG to AVIF, Pillow at speed 9", same_speed, exact)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
