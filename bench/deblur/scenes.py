"""Sharp scenes for the synthetic sets. Each part of those has photos of its own."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import matplotlib
import numpy as np
import skimage.data
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont
from suite.options import Failure
from suite.pictures import SUFFIXES, Array

from .optics import to_light

PARTS = ["tune", "calibrate", "unseen"]
SAMPLES = ["astronaut.png", "coffee.png", "chelsea.png"]
SAMPLES += ["rocket.jpg", "motorcycle_left.png", "camera.png"]
SPECIMENS = ["brick.png", "grass.png", "gravel.png", "retina.jpg", "moon.png", "ihc.png"]
SPECIMENS += ["coins.png", "hubble_deep_field.jpg", "page.png", "text.png", "phantom.png"]
SPECIMENS += ["chessboard_GRAY.png"]
SKIMAGE = Path(skimage.data.__file__).parent
FONTS = ["DejaVuSans", "DejaVuSerif", "DejaVuSansMono", "STIXGeneral", "DejaVuSans-Bold", "cmr10"]
LETTERS = list("eeeeetttaaaoooiiinnnsshhrrddllcumwfgypbvkAT1")


def files(folder: Path, pattern: str = "*.*") -> list[Path]:
    paths = sorted(path for path in folder.glob(pattern) if path.suffix.lower() in SUFFIXES)
    if not paths:
        raise Failure(f"{folder} holds no images")
    return paths


@cache
def _photo(path: Path) -> Array:
    with Image.open(path) as file:
        return np.asarray(file.convert("RGB"))


@dataclass(frozen=True)
class Scenes:
    data: Path
    part: int
    random: Generator

    def _one_of(self, *groups: list[Path]) -> Array:
        own = [path for paths in groups for path in paths[self.part :: len(PARTS)]]
        photo = _photo(own[self.random.integers(len(own))])
        return np.ascontiguousarray(photo[:, :: self.random.choice([1, -1])])

    def crop(self, image: Array, width: int, height: int) -> Array:
        top = self.random.integers(max(image.shape[0] - height, 0) + 1)
        left = self.random.integers(max(image.shape[1] - width, 0) + 1)
        return np.ascontiguousarray(image[top : top + height, left : left + width])

    def photo(self) -> Array:
        more = files(self.data / "photos") if (self.data / "photos").is_dir() else []
        return self._one_of(files(self.data / "kodak"), [SKIMAGE / name for name in SAMPLES], more)

    def artwork(self) -> Array:
        return self._one_of(files(self.data / "artwork"))

    def specimen(self) -> Array:
        return self._one_of([SKIMAGE / name for name in SPECIMENS])

    def any_size(self) -> Array:
        """Whole, or cut down to as little as 256 pixels a side."""
        return self.crop(self.photo(), *self.random.integers(256, 1000, 2))

    def lying(self) -> Array:
        """768 by 512."""
        while True:
            photo = self.photo()
            photo = self.crop(np.rot90(photo) if len(photo) > photo.shape[1] else photo, 768, 512)
            if photo.shape[:2] == (512, 768):
                return photo

    def large(self) -> Array:
        """One photo and its mirror images, so that no seam is an edge."""
        return np.pad(self.lying(), ((256, 256), (192, 192), (0, 0)), mode="symmetric")

    def camera(self) -> Array:
        return self.crop(self._one_of(files(self.data / "camera")), 1200, 900)

    def color(self) -> tuple[int, ...]:
        return tuple(map(int, self.random.integers(256, size=3)))

    def write(
        self, image: Image.Image, box: tuple[int, int, int, int], size: int, ink: int
    ) -> None:
        folder = Path(matplotlib.get_data_path()) / "fonts/ttf"
        font = ImageFont.truetype(folder / f"{self.random.choice(FONTS)}.ttf", size)
        left, top, right, bottom = box
        for row in range(top, bottom - size, int(size * self.random.uniform(1.2, 1.8))):
            count = int((right - left) / size * self.random.uniform(1.2, 1.7))
            line = "".join(self.random.choice(LETTERS + [" "] * 9, count))
            ImageDraw.Draw(image).text((left, row), line, (ink,) * 3, font)

    def page(self) -> Array:
        """Print of 14 to 40 pixels, a little askew, and unevenly lit."""
        paper = tuple(map(int, self.random.integers(190, 245) + self.random.integers(10, size=3)))
        page = Image.new("RGB", (720, 560), paper)
        size = int(14 * (40 / 14) ** self.random.random())
        self.write(page, (50, 40, 690, 530), size, int(self.random.integers(60)))
        page = page.rotate(self.random.normal(0, 2), Image.Resampling.BICUBIC, fillcolor=paper)
        lighting = np.linspace(1, self.random.uniform(0.8, 1), page.width)[:, None]
        return np.asarray(np.asarray(page) * lighting, np.uint8)

    def night(self) -> Array:
        """As light: a dim photo, with lamps and signs that are up to 100 times too bright."""
        light = to_light(self.lying()) ** 1.3 * np.float32(self.random.uniform(0.06, 0.3))
        for _ in range(self.random.integers(6, 50)):
            x, y = int(self.random.integers(768)), int(self.random.integers(400))
            tint = self.random.uniform(0.4, 1, 3)
            if self.random.random() < 0.8:
                glow = tint * 4 * 25 ** self.random.random()
                cv2.circle(light, (x, y), int(self.random.integers(1, 4)), glow.tolist(), -1)
            else:
                width, height = map(int, self.random.integers(4, (50, 20)))
                glow = tint * self.random.uniform(1, 6)
                cv2.rectangle(light, (x, y), (x + width, y + height), glow.tolist(), -1)
        return np.asarray(cv2.GaussianBlur(light, (0, 0), 0.5))

    def field(self, shape: tuple[int, ...], lumps: int) -> Array:
        """Smooth, and evenly from 0 to 1 by and large."""
        coarse = self.random.random((lumps, lumps), np.float32)
        return np.asarray(cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC))

    def subject(self, shape: tuple[int, ...], share: float) -> Array:
        """A mask of lumps that cover this share of the image."""
        field = self.field(shape, int(self.random.integers(3, 8)))
        inside = field > np.quantile(field[::8, ::8], 1 - share)
        return np.asarray(cv2.GaussianBlur(inside.astype(np.float32), (0, 0), 0.6))[..., None]
