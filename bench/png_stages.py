#!/usr/bin/env python3
"""Time each PNG stage on the card, and compare the replies' sizes with libpng's at level 6.

Usage: png_stages.py BUILD PHOTO FOLDER

BUILD was made with -DFOVEA_TESTS=ON. Pictures of several kinds, in PHOTO's size, go to FOLDER.
"""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

ROUNDS = 10
STAGES = ("host_decode", "inflate", "unfilter", "compress", "host_encode")
AS_LIBPNG = [cv2.IMWRITE_PNG_COMPRESSION, 6, cv2.IMWRITE_PNG_STRATEGY, 1]


def screenshot(height: int, width: int) -> NDArray[Any]:
    page = np.full((height, width, 3), 245, np.uint8)
    page[:, : width // 5] = 44
    words = (np.sort.__doc__ or "").split()
    rng = np.random.default_rng(1)
    for y in range(20, height, 24):
        line = " ".join(rng.choice(words, width // 100))
        cv2.putText(page, line, (width // 4, y), 0, 0.5, (20, 20, 20), 1, cv2.LINE_AA)
    return page


def labels(height: int, width: int) -> NDArray[Any]:
    rng = np.random.default_rng(1)
    gaps = (rng.random((height, width)) > 1e-4).astype(np.uint8)
    nearest = cv2.distanceTransformWithLabels(gaps, cv2.DIST_L2, 5)[1]
    return rng.integers(0, 256, (nearest.max() + 1, 3), np.uint8)[nearest]


def pictures(photo: NDArray[Any]) -> dict[str, NDArray[Any]]:
    height, width = photo.shape[:2]
    gray = cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY)
    return {
        "photo": photo,
        "quarter": photo[: height // 2, : width // 2],
        "blurred": cv2.GaussianBlur(photo, (0, 0), 3),
        "gray": gray,
        "gray16": cv2.GaussianBlur(gray.astype(np.uint16) * 257, (0, 0), 1),
        "screenshot": screenshot(height, width),
        "labels": labels(height, width),
        "mask": (gray > 110).astype(np.uint8) * 255,
    }


def main(build: Path, photo: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    kinds = pictures(np.asarray(cv2.imread(str(photo))))
    paths = [str(folder / f"{name}.png") for name in kinds]
    with ThreadPoolExecutor() as pool:
        list(pool.map(cv2.imwrite, paths, kinds.values(), [AS_LIBPNG] * len(paths)))
    command = [str(build / "trace-png"), str(build / "fovea-cuda.so"), str(ROUNDS), *paths]
    lines = subprocess.check_output(command, text=True).splitlines()

    print("| ms | kB | accepted |", " | ".join(STAGES), "| size |")
    print("|---" * (len(STAGES) + 4) + "|")
    for name, trace in zip(kinds, map(json.loads, lines), strict=True):
        times = " | ".join(f"{trace[stage]:.2f}" for stage in STAGES)
        ratio = trace["written"] / trace["read"]
        print(f"| {name} | {trace['read'] // 1000} | {trace['accepted']} | {times} | {ratio:.2f} |")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
