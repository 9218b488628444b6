"""Pictures, and the files that other programs make of them."""

import io
import struct

import numpy as np
import tifffile
from PIL import Image, ImageOps


def scene(width, height, channels=3, seed=0):
    """8-bit waves with some grain. It compresses like a photo, and has no symmetry."""
    random = np.random.default_rng(seed)
    y, x = np.mgrid[:height, :width].astype(np.float32)
    planes = []
    for _ in range(channels):
        across, down, phase = random.uniform(0.01, 0.07, 3).astype(np.float32)
        planes.append(128 + 60 * np.sin(x * across + 90 * phase) + 50 * np.cos(y * down + x / 97))
    grain = random.integers(-12, 13, (height, width, 1))
    picture = (np.dstack(planes) + grain).clip(0, 255).astype(np.uint8)
    return picture[..., 0] if channels == 1 else picture


def saved(picture, kind, **options):
    """An array or a Pillow image, as Pillow writes it."""
    image = Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def tiff(array, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, array, **options)
    return file.getvalue()


def bmp(width, height, bits, raster, compression=0, table=b""):
    """`table` is the palette or the masks."""
    info = struct.pack("<IiiHHI20x", 40, width, height, 1, bits, compression) + table
    offset = 14 + len(info)
    return struct.pack("<2sI4xI", b"BM", offset + len(raster), offset) + info + raster


def damaged_copies(file):
    """A JPEG file of some length, spoiled in each of the usual ways."""
    middle = len(file) // 2
    return {
        "cut": file[:middle],
        "cut and closed": file[:middle] + b"\xff\xd9",
        "cut near the end and closed": file[:-40] + b"\xff\xd9",
        "cut near the end": file[:-3],
        "a hole": file[:middle] + file[middle + 3000 :],
        "a piece twice": file[: middle + 3000] + file[middle:],
        "a stray marker": file[:middle] + b"\xff\xd3" + file[middle:],
        "a zeroed sector": file[:middle] + bytes(4096) + file[middle + 4096 :],
    }


def opened(file):
    return Image.open(io.BytesIO(file))


def as_pillow_reads(file, page=0):
    """Upright and scaled to 0..1, in the channels that the daemon gives it."""
    image = opened(file)
    image.seek(page)
    image = ImageOps.exif_transpose(image)
    if image.mode in ("P", "PA", "CMYK", "YCbCr"):
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    array = np.asarray(image)
    return array / {"b": 1, "f": 1, "i": 65535}.get(array.dtype.kind, 256**array.itemsize - 1)


def levels_apart(ours, theirs):
    """How far each sample is off, in 8-bit levels."""
    assert ours.shape == theirs.shape
    return np.abs(ours - theirs) * 255


def assert_same(ours, theirs):
    assert levels_apart(ours, theirs).max() < 1e-3
