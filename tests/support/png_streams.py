"""Pictures and zlib streams that are large enough for the parallel inflaters, sound and unsound."""

import struct
import zlib

import numpy as np

from . import png
from .programs import run_program


def accepted_share(inflater, cases):
    """Of the sound streams of check-inflate, which fails on any wrong result."""
    done = run_program("check-inflate", inflater, 1, cases)
    assert done.returncode == 0, done.stdout
    accepted, sound = map(int, done.stdout.split(" of "))
    return accepted / sound


def patchwork(height, width):
    """A photo with noise, a flat band and repeated rows: every kind of block and of match."""
    pixels = png.photo(height, width)
    eighth = height // 8
    pixels[eighth : 2 * eighth] = np.random.default_rng(1).integers(0, 256, (eighth, width, 3))
    pixels[3 * eighth : 4 * eighth] = 200
    pixels[5 * eighth : 7 * eighth] = np.resize(pixels[:5], (2 * eighth, width, 3))
    return pixels


def in_turns(raw):
    """Blocks of all three types, with empty ones between them."""
    styles = [(6, zlib.Z_FIXED), (6, zlib.Z_FILTERED), (0, 0), (9, 0), (1, zlib.Z_RLE)]
    stream = b"\x78\x9c"
    for turn, at in enumerate(range(0, len(raw), 30_000)):
        level, strategy = styles[turn % len(styles)]
        packer = zlib.compressobj(level, zlib.DEFLATED, -15, 8, strategy, raw[:at][-32768:])
        stream += packer.compress(raw[at : at + 30_000]) + packer.flush(zlib.Z_SYNC_FLUSH)
    return stream + b"\x03\x00" + struct.pack(">I", zlib.adler32(raw))


# The ways in which writers use zlib.
STYLES = {
    "libpng": lambda raw: png.deflate(raw, 6, zlib.Z_FILTERED),
    "fastest": lambda raw: png.deflate(raw, 1),
    "large blocks": lambda raw: png.deflate(raw, 9, memory=9),
    "runs only": lambda raw: png.deflate(raw, 1, zlib.Z_RLE),
    "no matches": lambda raw: png.deflate(raw, 6, zlib.Z_HUFFMAN_ONLY),
    "fixed code": lambda raw: png.deflate(raw, 6, zlib.Z_FIXED),
    "flushed": lambda raw: png.deflate(raw, flush=zlib.Z_SYNC_FLUSH),
    "flushed partly": lambda raw: png.deflate(raw, flush=zlib.Z_PARTIAL_FLUSH),
    "in turns": in_turns,
}

# Sound too, but such that a parallel inflater may leave them to the serial one.
ODDITIES = {
    "stored": lambda raw: png.deflate(raw, 0),
    "tiny blocks": lambda raw: png.deflate(raw, memory=1),
    "surplus rows": lambda raw: png.deflate(raw + bytes(5000)),
    "bytes after the end": lambda raw: png.deflate(raw) + b"padding",
}


def flip(stream, at):
    changed = bytearray(stream)
    changed[at] ^= 0x10
    return bytes(changed)


def from_before_the_start(raw):
    """Its first matches copy from a dictionary that the file does not have."""
    packer = zlib.compressobj(6, zlib.DEFLATED, -15, zdict=raw[:1000])
    return (
        b"\x78\x9c" + packer.compress(raw) + packer.flush() + struct.pack(">I", zlib.adler32(raw))
    )


# Each with words of the reason that it is refused for. Its chunks' CRCs will be right.
FAULTS = {
    "wrong Adler-32": (lambda raw: flip(png.deflate(raw), -1), "checksum"),
    "cut short": (lambda raw: png.deflate(raw)[:-2000], "ends too soon"),
    "a flipped bit": (lambda raw: flip(png.deflate(raw), -3000), "damaged"),
    "too few rows": (lambda raw: png.deflate(raw[:-1]), "too few rows"),
    "unknown filter": (lambda raw: png.deflate(b"\x05" + raw[1:]), "filter 5"),
    "a match before the start": (from_before_the_start, "does not inflate"),
    "not zlib": (lambda raw: flip(png.deflate(raw), 0), "not a zlib stream"),
}
