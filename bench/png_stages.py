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

import cv2
import numpy as np
from suite.pictures import Array, mask, regions, screenshot

ROUNDS = 10
STAGES = ("host_decode", "inflate", "unfilter", "compress", "host_encode")
AS_LIBPNG = [cv2.IMWRITE_PNG_COMPRESSION, 6, cv2.IMWRITE_PNG_STRATEGY, 1]


def pictures(photo: Array) -> dict[str, Array]:
    height, width = photo.shape[:2]
    gray = cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY)
    return {
        "photo": photo,
        "quarter": photo[: height // 2, : width // 2],
        "blurred": cv2.GaussianBlur(photo, (0, 0), 3),
        "gray": gray,
        "gray16": cv2.GaussianBlur(gray.astype(np.uint16) * 257, (0, 0), 1),
        "screenshot": screenshot((width, height)),
        "labels": regions((width, height)),
        "mask": mask(photo),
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
