"""Orientation, ICC profiles and resolution, from any format to any other."""

import io
import itertools
import struct

import numpy as np
import pytest
from PIL import Image, ImageCms
from support.files import (
    as_pillow_reads,
    assert_same,
    levels_apart,
    opened,
    saved,
    scene,
)

ORIENTATION, GPS = 0x112, 0x8825
PICTURE = scene(40, 24)
LARGE = scene(480, 320)  # for a GPU's JPEG stages
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
LONG_PROFILE = (
    struct.pack(">I", len(SRGB) + 153_600) + SRGB[4:] + np.random.default_rng(0).bytes(153_600)
)


def exif(orientation):
    tags = Image.Exif()
    tags[ORIENTATION] = orientation
    return tags


def press_profile():
    """A CMYK profile whose inks are far from ideal: a table of Lab for each corner of ink space."""
    corners = [
        [255 - 50 * c - 60 * m - 10 * y - 120 * k, 128 - 25 * c + 40 * m, 128 - 30 * c + 50 * y]
        for c, m, y, k in itertools.product((0, 1), repeat=4)
    ]
    ramp, identity = bytes(range(256)), struct.pack(">9i", *np.eye(3, dtype=int).ravel() << 16)
    table = b"mft1\0\0\0\0\4\3\2\0" + identity + ramp * 4 + np.uint8(corners).tobytes() + ramp * 3
    header = struct.pack(">I4xI12s12x4s", 144 + len(table), 0x04200000, b"prtrCMYKLab ", b"acsp")
    return header.ljust(128, b"\0") + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["JPEG", "TIFF", "WEBP"])
def test_orientation_is_applied_and_dropped(fovea, kind, orientation):
    file = saved(LARGE if kind == "JPEG" else PICTURE, kind, exif=exif(orientation))
    assert_same(fovea.array("convert", file), as_pillow_reads(file))
    assert (
        ORIENTATION not in opened(fovea.post("convert", file, format=kind.lower()).body).getexif()
    )


@pytest.mark.parametrize("block", [b"", b"MM\0*\xff\xff\xff\xff", b"II*\0\x08\0\0\0\xff\xff\x12"])
def test_damaged_exif_is_ignored(fovea, block):
    file = saved(PICTURE, "JPEG", exif=b"Exif\0\0" + block)
    assert_same(fovea.array("convert", file), as_pillow_reads(saved(PICTURE, "JPEG")))


def test_the_place_of_a_photo_is_dropped(fovea):
    tags = exif(1)
    tags.get_ifd(GPS)[0x12] = "Somewhere private"
    file = saved(PICTURE, "JPEG", exif=tags)
    assert b"Somewhere private" in file
    assert b"Somewhere private" not in fovea.post("convert", file, format="jpeg").body


@pytest.mark.parametrize("output", ["png", "jpeg", "tiff", "webp"])
@pytest.mark.parametrize("kind", ["JPEG", "TIFF", "WEBP"])
def test_profile_is_carried(fovea, kind, output):
    file = saved(LARGE if output == "jpeg" else PICTURE, kind, icc_profile=LONG_PROFILE)
    result = opened(fovea.post("gaussian", file, format=output).body)
    result.load()
    assert result.info["icc_profile"] == LONG_PROFILE


def test_profile_is_dropped_once_it_is_untrue(fovea):
    file = saved(PICTURE, "JPEG", icc_profile=SRGB)
    assert "icc_profile" not in opened(fovea.post("gray", file, format="jpeg").body).info


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_cmyk_becomes_srgb_by_its_profile(fovea, kind):
    inks = Image.frombytes("CMYK", (40, 24), scene(40, 24, 4).tobytes())
    file = saved(inks, kind, icc_profile=press_profile())
    press = ImageCms.ImageCmsProfile(io.BytesIO(press_profile()))
    expected = ImageCms.profileToProfile(
        opened(file), press, ImageCms.createProfile("sRGB"), outputMode="RGB"
    )
    result = fovea.array("convert", file)
    assert levels_apart(result, np.asarray(expected) / 255).max() < 3
    assert levels_apart(result, as_pillow_reads(file)).mean() > 10
    assert "icc_profile" not in opened(fovea.post("convert", file).body).info


@pytest.mark.parametrize("output", ["png", "jpeg", "tiff"])
@pytest.mark.parametrize("kind", ["JPEG", "TIFF", "BMP"])
def test_resolution_follows_a_resize(fovea, kind, output):
    file = saved(LARGE, kind, dpi=(600, 1200))
    for step, dpi in [("convert", (600, 1200)), ("resize:scale=0.125", (75, 150))]:
        result = opened(fovea.post(step, file, format=output).body)
        assert tuple(map(float, result.info["dpi"])) == pytest.approx(dpi, abs=0.05)


@pytest.mark.parametrize(
    ("steps", "orientation", "dpi"),
    [
        ("rotate:angle=90", 1, (200, 100)),
        ("rotate:angle=180", 1, (100, 200)),
        ("transpose/transpose", 1, (100, 200)),
        ("rotate:angle=90", 6, (100, 200)),
        ("resize:width=1440,height=320/transpose", 1, (200, 300)),
    ],
)
def test_resolution_follows_a_turn(fovea, steps, orientation, dpi):
    file = saved(LARGE, "JPEG", dpi=(100, 200), exif=exif(orientation))
    assert opened(fovea.post(steps, file, format="jpeg").body).info["dpi"] == dpi


def test_resolution_turns_with_the_picture(fovea):
    file = saved(PICTURE, "JPEG", dpi=(100, 200), exif=exif(6))
    assert opened(fovea.post("convert", file, format="jpeg").body).info["dpi"] == (200, 100)
