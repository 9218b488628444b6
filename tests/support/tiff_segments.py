"""TIFF files in any layout of strips or tiles. tifffile has no LZW and no predictor for floats."""

import io
import struct
import zlib

import numpy as np
from PIL import Image


def lzw(data):
    """As libtiff compresses it."""
    file = io.BytesIO()
    Image.frombytes("L", (len(data), 1), data).save(file, "TIFF", compression="tiff_lzw")
    tags = Image.open(file).tag_v2
    return file.getvalue()[tags[273][0] :][: tags[279][0]]


COMPRESSIONS = {"stored": (1, bytes), "lzw": (5, lzw), "deflate": (8, zlib.compress)}


def _predicted(block, order, predictor):
    height, _, channels = block.shape
    if predictor == 3:
        ranks = block.astype(block.dtype.newbyteorder(">")).view("u1")
        ranks = ranks.reshape(height, -1, block.itemsize).transpose(0, 2, 1)
        block = ranks.reshape(height, -1, channels)
    bits = block.view(f"u{block.itemsize}")
    if predictor > 1:
        bits = np.diff(bits, axis=1, prepend=bits[:, :1] * 0)
    return bits.astype(bits.dtype.newbyteorder(order)).tobytes()


def _blocks(array, rows, tile, planar):
    height, width, channels = array.shape
    down, across = tile or (rows or height, width)
    if tile:
        array = np.pad(array, [(0, -height % down), (0, -width % across), (0, 0)], "wrap")
    for plane in np.dsplit(array, channels if planar else 1):
        for top in range(0, height, down):
            for left in range(0, width, across):
                yield np.ascontiguousarray(plane[top : top + down, left : left + across])


def segmented(
    array, compression, *, rows=None, tile=None, planar=False, order="<", predictor=1, edit=list
):
    """`edit` takes the list of compressed segments, and gives those to write."""
    array = np.atleast_3d(array)
    height, width, channels = array.shape
    code, compress = COMPRESSIONS[compression]
    blocks = _blocks(array, rows, tile, planar)
    segments = edit([compress(_predicted(block, order, predictor)) for block in blocks])
    sizes = [len(segment) for segment in segments]
    starts = np.cumsum([8, *sizes])
    tags = {256: [width], 257: [height], 258: [8 * array.itemsize] * channels, 259: [code]}
    tags |= {262: [2 if channels == 3 else 1], 277: [channels], 284: [1 + planar]}
    tags |= {317: [predictor], 339: ["uif".index(array.dtype.kind) + 1] * channels}
    if tile:
        tags |= {322: [tile[1]], 323: [tile[0]], 324: starts[:-1], 325: sizes}
    else:
        tags |= {273: starts[:-1], 278: [rows or 2**32 - 1], 279: sizes}

    body, entries = b"".join(segments), b""
    for tag, values in sorted(tags.items()):
        inline = values[0] if len(values) == 1 else 8 + len(body)
        entries += struct.pack(f"{order}HHII", tag, 4, len(values), inline)
        body += struct.pack(f"{order}{len(values)}I", *values)
    header = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", 42, 8 + len(body))
    return header + body + struct.pack(f"{order}H", len(tags)) + entries + bytes(4)
