"""The pictures: mosaics of real photos at their own resolution, and flat pictures beside them."""

import io
import itertools
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageOps

from .options import Failure

Array = NDArray[Any]

SIZES = {"hd": (1920, 1080), "4k": (3840, 2160)}
SMALL_SIZES = {"500×375": (500, 375), "256×256": (256, 256)}
TILE = (768, 512)
GRID = 5
SUFFIXES = {".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff"}

# As people save them. The JPEGs are 4:2:0.
FORMS: dict[str, dict[str, Any]] = {
    "png": {"format": "png", "compress_level": 6},
    "jpeg": {"format": "jpeg", "quality": 90},
    "progressive": {"format": "jpeg", "quality": 90, "progressive": True},
    "webp": {"format": "webp", "quality": 90},
    "lzw": {"format": "tiff", "compression": "tiff_lzw"},
    "deflate": {"format": "tiff", "compression": "tiff_adobe_deflate"},
}
LIKE_A_PHONE = {"quality": 50, "tile_size": 512, "enc_params": {"preset": "ultrafast"}}


def _load(path: Path) -> Array:
    with Image.open(path) as file:
        return np.asarray(file.convert("RGB"))


def _photos(folder: Path | None) -> list[Array]:
    if folder is None:
        from skimage import data

        return [data.astronaut(), data.coffee(), data.chelsea(), data.rocket()]
    paths = sorted(path for path in folder.glob("*") if path.suffix.lower() in SUFFIXES)
    if not paths:
        raise Failure(f"{folder} holds no photos")
    with ThreadPoolExecutor() as pool:
        return list(pool.map(_load, paths[: GRID * GRID]))


def _extended(picture: Array, width: int, height: int) -> Array:
    """Cut or mirrored to this size. Scaling would smooth it, and flatter every codec."""
    part = picture[:height, :width]
    missing = (0, height - part.shape[0]), (0, width - part.shape[1]), (0, 0)
    return np.pad(part, missing, mode="symmetric")


@cache
def _sheet(folder: Path | None) -> Array:
    lying = (np.rot90(photo) if len(photo) > photo.shape[1] else photo for photo in _photos(folder))
    tiles = itertools.cycle(_extended(photo, *TILE) for photo in lying)
    return np.vstack([np.hstack(list(itertools.islice(tiles, GRID))) for _ in range(GRID)])


def mosaic(folder: Path | None, size: tuple[int, int]) -> Array:
    return np.ascontiguousarray(_extended(_sheet(folder), *size))


def named(folder: Path | None, name: str) -> Array:
    """One of the sizes, a phone's photo, or a 12-bit camera's gray frame with its photon noise."""
    if name in SMALL_SIZES:
        return mosaic(folder, SMALL_SIZES[name])
    if name == "12 MP":
        return _extended(mosaic(folder, SIZES["4k"]), 4032, 3024)
    if name == "4 MP":
        gray = cv2.cvtColor(mosaic(folder, (2048, 2048)), cv2.COLOR_RGB2GRAY)
        return np.asarray(np.random.default_rng(0).poisson(gray * 15.0 + 100), np.uint16)
    return mosaic(folder, SIZES[name])


def mask(photo: Array) -> Array:
    """The brighter half of a photo, as 0 and 255."""
    gray = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    return np.where(gray > np.median(gray[::8, ::8]), np.uint8(255), np.uint8(0))


def regions(size: tuple[int, int]) -> Array:
    """Some 600 flat cells, each of its own color."""
    random = np.random.default_rng(0)
    far = np.ones(size[::-1], np.uint8)
    far.flat[random.integers(far.size, size=600)] = 0
    _, cells = cv2.distanceTransformWithLabels(far, cv2.DIST_L2, 5)
    colors = random.integers(256, size=(cells.max() + 1, 3), dtype=np.uint8)
    return np.asarray(colors[cells])


def screenshot(size: tuple[int, int]) -> Array:
    """Antialiased lines of made-up words, on light and dark panels."""
    random = np.random.default_rng(0)
    letters = list("eeettaaooinnsshrrdlcumwfgypbvk_.(0AT")
    words = ["".join(random.choice(letters, random.integers(2, 12))) for _ in range(400)]
    screen = Image.new("RGB", size, "#d0d4dc")
    for index, left in enumerate(range(0, size[0], 640)):
        panel = Image.new("RGB", (620, size[1] - 40), "#fafaf6")
        pen = ImageDraw.Draw(panel)
        for top in range(10, panel.height, 24):
            line = " ".join(random.choice(words, random.integers(11)))
            pen.text((12, top), line, fill="#203050", font_size=15)
        screen.paste(ImageOps.invert(panel) if index % 2 else panel, (left + 10, 30))
    return np.asarray(screen)


def encode(picture: Array, form: str) -> bytes:
    file = io.BytesIO()
    if form == "heic":
        import pillow_heif

        pillow_heif.from_pillow(Image.fromarray(picture)).save(file, **LIKE_A_PHONE)
    else:
        Image.fromarray(picture).save(file, **FORMS[form])
    return file.getvalue()


def decode(file: bytes) -> Array:
    if file[4:12] == b"ftypheic":
        import pillow_heif

        return np.asarray(pillow_heif.open_heif(io.BytesIO(file)))
    if file[4:12] == b"ftypavif":
        return np.asarray(Image.open(io.BytesIO(file)))
    picture: Array | None = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_UNCHANGED)
    if picture is None:
        raise Failure(f"the reply is no picture: {file[:40]!r}")
    return picture if picture.ndim == 2 else np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))


def write_all(folder: Path | None, out: Path) -> None:
    """For profilers, and for measurements by hand."""
    for name, size in SIZES.items():
        photo = mosaic(folder, size)
        np.save(out / f"{name}.npy", photo)
        np.save(out / f"{name}-mask.npy", mask(photo))
        (out / f"{name}.png").write_bytes(encode(photo, "png"))
        (out / f"{name}.jpg").write_bytes(encode(photo, "jpeg"))
