"""HEIC files as pillow-heif writes them, and edits to the boxes that they share with AVIF."""

import io
import struct

import pillow_heif
from PIL import Image


def exif_with(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif.tobytes()


def heic(array, orientation=1, **options):
    """Lossless but for the conversion to YCbCr. 16-bit samples become 10 bits."""
    mode = {1: "L", 3: "RGB", 4: "RGBA"}[array.shape[2] if array.ndim == 3 else 1]
    mode += ";16" if array.itemsize == 2 else ""
    file = io.BytesIO()
    image = pillow_heif.from_bytes(mode, array.shape[1::-1], array.tobytes())
    defaults = {"quality": -1, "chroma": 444, "enc_params": {"preset": "ultrafast"}}
    image.save(file, exif=exif_with(orientation), **defaults | options)
    return file.getvalue()


def patched_box(file, mark, data):
    """With `data` in place of what follows the first `mark`."""
    start = file.index(mark) + len(mark)
    return file[:start] + data + file[start + len(data) :]


def with_codes(file, primaries, transfer):
    return patched_box(file, b"colrnclx", struct.pack(">HH", primaries, transfer))


def with_meta_last(file):
    """After the pixels, as some phones have it. Those stay where they are."""
    start = file.index(b"meta") - 4
    meta = file[start:][: int.from_bytes(file[start : start + 4])]
    return file.replace(b"meta", b"free", 1) + meta
