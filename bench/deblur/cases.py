"""The sets of pictures. docs/deblur.md says what the data folder holds."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from suite.options import Failure
from suite.pictures import Array, decode, mosaic

from .shake import Case, shaken

SIDES = range(11, 52, 2)
FIRST_SEED = 2000


def _files(folder: Path) -> list[Path]:
    paths = sorted(folder.glob("*.png"))
    if not paths:
        raise Failure(f"{folder} holds no PNG files")
    return paths


def _load(path: Path) -> Array:
    return decode(path.read_bytes())


def levin(data: Path) -> Iterator[Case]:
    for path in _files(data / "levin/blurred"):
        psf = _load(data / "levin/kernel" / path.name.split("_")[1]).astype(np.float32)
        yield Case(path.stem, path.read_bytes(), _load(data / "levin/sharp" / path.name), psf)


def sharp(data: Path) -> Iterator[Case]:
    for path in _files(data / "kodak"):
        yield Case(path.stem, path.read_bytes(), _load(path))


def synthetic(data: Path) -> Iterator[Case]:
    for index, case in enumerate(sharp(data)):
        yield shaken(case.name, case.sharp, SIDES[5 * index % len(SIDES)], FIRST_SEED + index)


def large(data: Path, width: int, height: int, side: int) -> Case:
    photo = mosaic(data / "kodak", (width + side - 1, height + side - 1))
    return shaken(f"{width}×{height} color, shake of {side} px", photo, side, FIRST_SEED)
