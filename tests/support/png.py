"""PNG files put together by hand from the specification, and taken apart by libpng and zlib."""

import struct
import zlib

import cv2
import numpy as np
from skimage import data

SIGNATURE = b"\x89PNG\r\n\x1a\n"
COLOR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}
PAETH = 4


def photo(height, width, channels=3, dtype=np.uint8):
    """A real photo, mirrored out to any size. At 16 bits its two bytes differ."""
    colors = data.astronaut()
    pixels = np.dstack([colors, data.camera()])[..., :channels]
    pixels = np.pad(pixels, ((0, height), (0, width), (0, 0)), "symmetric")[:height, :width]
    if dtype == np.uint8:
        return np.ascontiguousarray(pixels)
    return pixels.astype(dtype) * 256 + pixels[::-1, ::-1] // 16


def scanlines(pixels, filters=PAETH):
    """`filters` is one for all rows, or one for each."""
    height, width = pixels.shape[:2]
    big_endian = pixels.astype(pixels.dtype.newbyteorder(">"), order="C")
    here = big_endian.view(np.uint8).reshape(height, width, -1).astype(np.int16)
    padded = np.pad(here, ((1, 0), (1, 0), (0, 0)))
    left, up, corner = padded[1:, :-1], padded[:-1, 1:], padded[:-1, :-1]
    neighbors = np.stack([left, up, corner])
    paeth = np.choose(abs(neighbors - (left + up - corner)).argmin(0), neighbors)
    filters = np.broadcast_to(filters, height)
    guess = np.choose(filters[:, None, None], [0 * left, left, up, (left + up) // 2, paeth])
    return np.column_stack([filters, (here - guess).reshape(height, -1)]).astype(np.uint8).tobytes()


def chunk(kind, body=b""):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def header(width, height, depth, color_type):
    return SIGNATURE + chunk(b"IHDR", struct.pack(">IIBB3x", width, height, depth, color_type))


def assemble(pixels, stream=None, chunk_size=8192, extra=b""):
    """A file with the header of `pixels` and this zlib stream, by default their own."""
    height, width, channels = pixels.shape
    stream = zlib.compress(scanlines(pixels)) if stream is None else stream
    pieces = (stream[at : at + chunk_size] for at in range(0, len(stream), chunk_size))
    head = header(width, height, 8 * pixels.itemsize, COLOR_TYPES[channels])
    return head + extra + b"".join(chunk(b"IDAT", piece) for piece in pieces) + chunk(b"IEND")


def deflate(raw, level=6, strategy=zlib.Z_DEFAULT_STRATEGY, memory=8, flush=None, every=20_000):
    packer = zlib.compressobj(level, zlib.DEFLATED, 15, memory, strategy)
    pieces = []
    for at in range(0, len(raw), every):
        pieces += [packer.compress(raw[at : at + every]), packer.flush(flush or zlib.Z_NO_FLUSH)]
    return b"".join(pieces) + packer.flush()


def chunks(file):
    """Each chunk's type and body, once its CRC is seen to be right."""
    assert file.startswith(SIGNATURE)
    at = len(SIGNATURE)
    while at < len(file):
        size, kind = struct.unpack_from(">I4s", file, at)
        body = file[at + 8 : at + 8 + size]
        assert file[at : at + size + 12] == chunk(kind, body)
        yield kind, body
        at += size + 12


def decode(file):
    """The pixels as libpng reads them, in three axes, once zlib accepts the whole stream."""
    unpacker = zlib.decompressobj()
    unpacker.decompress(b"".join(body for kind, body in chunks(file) if kind == b"IDAT"))
    assert unpacker.eof
    assert not unpacker.unused_data
    pixels = np.atleast_3d(cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_UNCHANGED))
    is_gray = not file[25] & 2
    orders = {1: [0], 3: [2, 1, 0], 4: [0, 3] if is_gray else [2, 1, 0, 3]}
    return pixels[..., orders[pixels.shape[2]]]


def read_by(daemon, file, **query):
    """The pixels that the daemon finds in a file, in the same form."""
    return np.atleast_3d(
        daemon.array("convert", file, depth=file[24] if file[24] > 8 else 8, **query)
    )
