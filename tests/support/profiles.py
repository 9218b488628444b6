"""ICC profiles built from their published numbers, and what a color-managed viewer shows."""

import io
import struct
import zlib

import numpy as np
from PIL import Image, ImageCms

from .png import chunk

D50, D65 = (0.3457, 0.3585), (0.3127, 0.3290)
D50_XYZ = np.array([0.9642, 1, 0.8249])
# White, red, green and blue.
REC_709 = (D65, (0.64, 0.33), (0.30, 0.60), (0.15, 0.06))
P3 = (D65, (0.68, 0.32), (0.265, 0.69), (0.15, 0.06))
ADOBE = (D65, (0.64, 0.33), (0.21, 0.71), (0.15, 0.06))
REC_2020 = (D65, (0.708, 0.292), (0.170, 0.797), (0.131, 0.046))
PROPHOTO = (D50, (0.7347, 0.2653), (0.1596, 0.8404), (0.0366, 0.0001))
BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)


def to_xyz(chromaticities):
    """The matrix from linear RGB to XYZ under D50."""
    white, *primaries = (np.array([x / y, 1, (1 - x - y) / y]) for x, y in chromaticities)
    columns = np.transpose(primaries)
    gains = np.diag(BRADFORD @ D50_XYZ / (BRADFORD @ white))
    return np.linalg.inv(BRADFORD) @ gains @ BRADFORD @ (columns * np.linalg.solve(columns, white))


def srgb_decoded(values):
    return np.where(values > 0.04045, ((np.abs(values) + 0.055) / 1.055) ** 2.4, values / 12.92)


def srgb_encoded(light):
    return np.where(light > 0.0031308, 1.055 * np.abs(light) ** (1 / 2.4) - 0.055, light * 12.92)


def fixed(*values):
    return struct.pack(f">{len(values)}i", *(round(value * 65536) for value in values))


def words(values):
    return np.rint(np.clip(values, 0, 1) * 65535).astype(">u2").tobytes()


def power(gamma):
    return b"curv\0\0\0\0" + struct.pack(">IH", 1, round(gamma * 256))


def sampled(function, count=1024):
    return b"curv\0\0\0\0" + struct.pack(">I", count) + words(function(np.linspace(0, 1, count)))


def parametric(kind, *parameters):
    return b"para\0\0\0\0" + struct.pack(">H2x", kind) + fixed(*parameters)


SRGB_CURVE = parametric(3, 2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)


def profile(space, tags, connection=b"XYZ ", version=2):
    tags = {b"wtpt": b"XYZ \0\0\0\0" + fixed(*D50_XYZ), **tags}
    table, bodies = struct.pack(">I", len(tags)), b""
    for name, body in tags.items():
        table += struct.pack(">4sII", name, 132 + 12 * len(tags) + len(bodies), len(body))
        bodies += body + bytes(-len(body) % 4)
    size = 128 + len(table) + len(bodies)
    header = struct.pack(">I4xB3x4s4s4s12x4s", size, version, b"mntr", space, connection, b"acsp")
    return (header.ljust(68, b"\0") + fixed(*D50_XYZ)).ljust(128, b"\0") + table + bodies


def matrix_profile(chromaticities, *curves, **more):
    columns = to_xyz(chromaticities).T
    tags = {name.encode(): body for name, body in more.items()}
    for letter, column, curve in zip([b"r", b"g", b"b"], columns, curves * 3, strict=False):
        tags[letter + b"XYZ"] = b"XYZ \0\0\0\0" + fixed(*column)
        tags[letter + b"TRC"] = curve
    return profile(b"RGB ", tags, version=4 if curves[0].startswith(b"para") else 2)


def gray_profile(curve):
    return profile(b"GRAY", {b"kTRC": curve})


def table_profile(side=17):
    """As a scanner's: a grid of Lab, whose colors leak into each other before their curve."""
    grid = np.stack(np.meshgrid(*[np.linspace(0, 1, side)] * 3, indexing="ij"), axis=-1)
    leaked = 0.85 * grid + 0.15 * np.roll(grid, 1, axis=-1)
    shares = leaked**2 @ to_xyz(P3).T / D50_XYZ
    roots = np.where(shares > 0.008856, np.cbrt(shares), 7.787 * shares + 16 / 116)
    lab = roots @ [[0, 500, 0], [116, -500, 200], [0, 0, -200]] + [-16, 128, 128]
    entries = words(lab * [652.8, 256, 256] / 65535)
    ramps = words([0, 1] * 3)
    head = b"mft2\0\0\0\0" + bytes([3, 3, side, 0]) + fixed(*np.eye(3).ravel())
    table = head + struct.pack(">HH", 2, 2) + ramps + entries + ramps
    return profile(b"RGB ", {b"A2B0": table}, b"Lab ")


DISPLAY_P3 = matrix_profile(P3, SRGB_CURVE)
ADOBE_RGB = matrix_profile(ADOBE, power(2.2))
PROPHOTO_RGB = matrix_profile(PROPHOTO, power(1.8))
LINEAR = matrix_profile(REC_709, power(1))
# As a calibration leaves it, with a curve of its own for each color.
MONITOR = matrix_profile(
    ADOBE, *(sampled(lambda v, g=g: 0.9 * v**g + 0.1 * v**3, 256) for g in (1.9, 2.1, 2.3))
)
SCANNER = table_profile()
GRAY_1_8 = gray_profile(power(1.8))
DOT_GAIN = gray_profile(sampled(lambda v: 0.2 * v + 0.8 * v**2, 256))


def gama(gamma):
    return chunk(b"gAMA", struct.pack(">I", round(1e5 / gamma)))


def chrm(chromaticities):
    return chunk(b"cHRM", struct.pack(">8I", *(round(v * 1e5) for v in np.ravel(chromaticities))))


def cicp(primaries, transfer, full_range=1):
    return chunk(b"cICP", bytes([primaries, transfer, 0, full_range]))


def iccp(icc):
    return chunk(b"iCCP", b"name\0\0" + zlib.compress(icc))


def shown(file):
    """A file's 8-bit colors in sRGB, by its ICC profile, as Little CMS has them. No alpha."""
    image = Image.open(io.BytesIO(file))
    image.load()
    own = image.info.get("icc_profile")
    colors = image.convert("L" if image.mode in ("L", "LA") else "RGB")
    if own:
        colors = ImageCms.profileToProfile(
            colors,
            io.BytesIO(own),
            ImageCms.createProfile("sRGB"),
            outputMode="RGB",
            flags=ImageCms.Flags.NOOPTIMIZE,
        )
    return np.asarray(colors.convert("RGB")).astype(int)
