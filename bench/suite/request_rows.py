"""The five whole requests, and what each should give."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from . import pictures
from . import references as ref
from .load import Request
from .options import Options
from .pictures import SIZES, Array
from .references import EXACT, Tolerance

BLURRED = Tolerance(6, 0.8)  # libvips has coarse integer weights
# JPEG at quality 85 alone costs about 1 RMS on the blurred mosaic, and 7 on the thumbnail.
BLURRED_JPEG = Tolerance(48, 3)
THUMBNAIL_JPEG = Tolerance(255, 10)


@dataclass(frozen=True)
class RequestRow:
    key: str
    size: str
    form: str
    steps: str
    reference: Callable[[Array], Array]
    tolerance: Tolerance

    @property
    def name(self) -> str:
        return f"{self.size} {self.form.upper()}, `{self.steps}`"

    def upload(self, options: Options) -> Path:
        return options.scratch / f"{self.size}.{self.form}"

    def request(self, options: Options) -> Request:
        return Request(f"/v1/run/{self.steps}?format={self.form}", self.upload(options))


def _blur(picture: Array) -> Array:
    return ref.gaussian(picture, 3)


BLUR = "gaussian:sigma=3"
HD_JPEG = RequestRow("hd-jpeg", "hd", "jpeg", BLUR, _blur, BLURRED_JPEG)
THUMBNAIL = RequestRow(
    "thumbnail", "4k", "jpeg", "resize:width=512", lambda p: ref.lanczos(p, 512), THUMBNAIL_JPEG
)
ROWS = [
    RequestRow("hd-png", "hd", "png", BLUR, _blur, BLURRED),
    RequestRow("4k-png", "4k", "png", BLUR, _blur, BLURRED),
    RequestRow("median", "hd", "png", "median:radius=4", lambda p: ref.median(p, 9), EXACT),
    HD_JPEG,
    THUMBNAIL,
]


def write_uploads(options: Options, rows: list[RequestRow]) -> None:
    files = {row.upload(options): row for row in rows}
    photos = {size: pictures.mosaic(options.photos, SIZES[size]) for size in SIZES}

    def write(path: Path) -> None:
        path.write_bytes(pictures.encode(photos[files[path].size], files[path].form))

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, files))
