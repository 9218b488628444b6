"""The sets of images. docs/deblur.md says what the data folder holds."""

import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from suite.pictures import Array, decode, encode, mosaic

from . import synthetic
from .optics import Case, shaken
from .scenes import PARTS, Scenes, files
from .score import aligned_psnr, psnr

SIDES = range(11, 52, 2)
FIRST_SEED = 2000

MAKERS = {
    maker.__name__: maker
    for maker in synthetic.SHAKEN + synthetic.OTHERWISE_BLURRED + synthetic.UNSHAKEN
}
PAIRED = ["koehler", "realblur", "defocus", "moving"]
FOLDERS = {
    "levin": "levin/blurred",
    "synthetic": "kodak",
    "sharp": "kodak",
    **{name: f"blur/{name}/blurred" for name in PAIRED},
    "harmed": "blur/harmed",
}
SETS = [*FOLDERS, *MAKERS]


def _load(path: Path) -> Array:
    return decode(path.read_bytes())


def _truth(blurred: Path) -> Array:
    """Köhler's photos share one for each scene."""
    scene = re.match(r"Blurry(\d)_", blurred.name)
    return _load(files(blurred.parents[1] / "sharp", f"{scene[1] if scene else blurred.stem}.*")[0])


@dataclass(frozen=True)
class Recipe:
    """Names a case, for a worker to make."""

    data: Path
    set: str
    index: int
    part: str

    def make(self) -> Case:
        if self.set in MAKERS:
            part = PARTS.index(self.part)
            random = np.random.default_rng([zlib.crc32(self.set.encode()), part, self.index])
            case = MAKERS[self.set](Scenes(self.data, part, random))
            return replace(case, name=f"{self.index} {case.name}".strip())
        path = files(self.data / FOLDERS[self.set])[self.index]
        if self.set == "synthetic":
            side = SIDES[5 * self.index % len(SIDES)]
            return shaken(path.stem, _load(path), side, FIRST_SEED + self.index)
        if self.set == "levin":
            psf = _load(self.data / "levin/kernel" / path.name.split("_")[1]).astype(np.float32)
            return Case(path.stem, path.read_bytes(), _truth(path), psf)
        return Case(path.stem, path.read_bytes(), _truth(path) if self.set in PAIRED else None)

    @property
    def scorer(self) -> Callable[[Array, Array], float]:
        return aligned_psnr if self.set in [*PAIRED, "long"] else psnr


def recipes(data: Path, name: str, part: str, count: int, first: int = 0) -> list[Recipe]:
    """All of a set of files, or `count` of a random one from the seed `first`."""
    if name in FOLDERS:
        first, count = 0, len(files(data / FOLDERS[name]))
    return [Recipe(data, name, index, part) for index in range(first, first + count)]


def at_hand(data: Path) -> list[str]:
    folders = FOLDERS | dict.fromkeys(["camera", "native", "zoomed"], "camera")
    folders["artwork"] = "artwork"
    return [name for name in SETS if (data / folders.get(name, "kodak")).is_dir()]


def large(data: Path, width: int, height: int, side: int) -> Case:
    """Not shaken where `side` is 0."""
    if not side:
        file = encode(mosaic(data / "kodak", (width, height)), "jpeg")
        return Case(f"{width}×{height} color, sharp", file, None)
    photo = mosaic(data / "kodak", (width + side - 1, height + side - 1))
    return shaken(f"{width}×{height} color, shake of {side} px", photo, side, FIRST_SEED)
