"""The whole requests, and what each should give."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from . import pictures
from . import references as ref
from .load import Request
from .options import Options
from .peers.roster import PEERS
from .pictures import Array
from .references import EXACT, Tolerance

BLURRED = Tolerance(6, 0.8)  # libvips has coarse integer weights
# JPEG at quality 85 alone costs about 1 RMS on the blurred mosaic, and 7 on the thumbnail.
BLURRED_JPEG = Tolerance(48, 3)
THUMBNAIL_JPEG = Tolerance(255, 10)
BLURRED_COUNTS = Tolerance(96, 13)  # as BLURRED, of 12 bits

# Files that are no plain PNG or baseline JPEG.
TITLES = {
    "progressive": "progressive JPEG",
    "webp": "WebP",
    "lzw": "LZW TIFF",
    "deflate": "deflate TIFF",
}


def _title(form: str) -> str:
    return TITLES.get(form, form.upper())


@dataclass(frozen=True)
class RequestRow:
    key: str
    size: str
    form: str
    steps: str
    reference: Callable[[Array], Array]
    tolerance: Tolerance
    reply: str = ""  # its format, where that is not the upload's
    peer: str = ""  # the only one, where the target names it

    @property
    def name(self) -> str:
        change = f" to {_title(self.reply)}" if self.reply not in ("", self.form) else ""
        return f"{self.size} {_title(self.form)}{change}, `{self.steps}`"

    def is_served_by(self, peer: str) -> bool:
        return peer == self.peer if self.peer else self.form in PEERS[peer].formats

    def upload(self, options: Options) -> Path:
        return options.scratch / f"{self.size.replace(' ', '')}.{self.form}"

    def request(self, options: Options) -> Request:
        path = f"/v1/run/{self.steps}?format={self.reply or self.form}"
        return Request(path, self.upload(options))


def _blur(picture: Array) -> Array:
    return ref.gaussian(picture, 3)


BLUR = "gaussian:sigma=3"


def _resized(
    key: str, size: str, form: str, width: int, reply: str, peer: str = "libvips"
) -> RequestRow:
    steps, reference = f"resize:width={width}", partial(ref.lanczos, width=width)
    return RequestRow(key, size, form, steps, reference, THUMBNAIL_JPEG, reply, peer)


def _blurred_tiff(form: str) -> RequestRow:
    return RequestRow(f"{form}-tiff", "4 MP", form, BLUR, _blur, BLURRED_COUNTS, "tiff", "libvips")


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
    _resized("small-jpeg", "500×375", "jpeg", 224, "jpeg"),
    RequestRow("small-png", "256×256", "png", BLUR, _blur, BLURRED, peer="libvips"),
    _resized("photo-jpeg", "12 MP", "jpeg", 1080, "jpeg"),
    _resized("photo-to-webp", "12 MP", "jpeg", 1080, "webp"),
    _resized("hd-to-webp", "hd", "jpeg", 640, "webp"),
    _resized("progressive", "12 MP", "progressive", 1080, "jpeg"),
    _resized("from-webp", "hd", "webp", 640, "jpeg"),
    _resized("from-heic", "12 MP", "heic", 1080, "jpeg", "system libvips"),
    _resized("photo-to-avif", "12 MP", "jpeg", 1080, "avif"),
    _blurred_tiff("lzw"),
    _blurred_tiff("deflate"),
]


def write_uploads(options: Options, rows: list[RequestRow]) -> None:
    files = {row.upload(options): row for row in rows}
    photos = {size: pictures.named(options.photos, size) for size in {row.size for row in rows}}

    def write(path: Path) -> None:
        path.write_bytes(pictures.encode(photos[files[path].size], files[path].form))

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, files))
