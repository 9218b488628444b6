"""Strips and tiles that the daemon decodes itself, against the samples put in."""

import io

import numpy as np
import pytest
from PIL import Image
from support.files import scene
from support.tiff_segments import lzw, segmented

LEVELS = scene(53, 37).astype(int) * 131 - 9000
LAYOUTS = [
    {"rows": 5, "order": ">"},
    {"tile": (16, 32)},
    {"tile": (48, 16), "planar": True, "order": ">"},
    {"planar": True},
]


@pytest.mark.parametrize("compression", ["lzw", "deflate"])
@pytest.mark.parametrize(
    ("dtype", "predictor"),
    [("u1", 2), ("u2", 1), ("u2", 2), ("i2", 2), ("u4", 2), ("f2", 3), ("f4", 3), ("f8", 3)],
)
def test_every_predictor_in_every_layout(fovea, dtype, predictor, compression):
    array = LEVELS.astype(dtype)
    for layout in LAYOUTS:
        file = segmented(array, compression, predictor=predictor, **layout)
        result = fovea.array("convert", file, samples="raw")
        np.testing.assert_allclose(result, array.astype(float), rtol=2e-7)


def test_these_files_are_as_libtiff_reads_them():
    array = LEVELS[..., 0].astype("f4")
    file = segmented(array, "lzw", tile=(16, 32), predictor=3)
    np.testing.assert_array_equal(Image.open(io.BytesIO(file)), array)


@pytest.mark.parametrize("compression", ["lzw", "deflate"])
def test_a_short_strip_is_refused(fovea, compression):
    pixels = np.tile(scene(64, 64, 1).reshape(64, 64), (8, 8))
    file = segmented(pixels, compression, rows=200, edit=lambda strips: strips[::-1])
    assert "TIFF file is damaged" in fovea.refusal(422, "convert", file)["detail"]


def test_unusual_strips_are_read(fovea):
    """One strip has a Clear code before every code, and the next runs on past its rows."""
    pixels = np.tile(scene(64, 64, 1).reshape(64, 64), (8, 8))
    codes = np.stack([np.full(512, 256), pixels[0]], axis=1).ravel()
    cleared = np.packbits(codes[:, None] >> np.arange(9)[::-1] & 1).tobytes()
    surplus = lzw(pixels[1].tobytes() + bytes(3000))
    file = segmented(pixels, "lzw", rows=1, edit=lambda strips: [cleared, surplus, *strips[2:]])
    np.testing.assert_array_equal(fovea.array("convert", file, samples="raw"), pixels)
