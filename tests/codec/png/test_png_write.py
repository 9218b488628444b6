"""PNG out: libpng, zlib, Pillow and pngcheck read it back, and it is about libpng's size."""

import io
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageCms, ImageDraw
from scipy import ndimage
from skimage import data
from support import png
from support.client import WithAlpha
from support.png_streams import patchwork

BAND_BYTES = 65532


def written(fovea, pixels, **query):
    body = pixels.view(WithAlpha)
    reply = fovea.post("convert", body, format="png", depth=8 * pixels.itemsize, **query)
    assert reply.status == 200, reply
    assert reply.headers["Content-Type"] == "image/png"
    assert_array_equal(png.decode(reply.body), np.atleast_3d(pixels))
    return reply.body


def libpng_size(pixels):
    """With a level given, OpenCV leaves the filters to libpng."""
    flags = [cv2.IMWRITE_PNG_COMPRESSION, 6, cv2.IMWRITE_PNG_STRATEGY, 1]
    return len(cv2.imencode(".png", np.atleast_3d(pixels)[..., ::-1], flags)[1])


def screenshot():
    image = Image.new("RGB", (640, 300), (245, 245, 248))
    pen = ImageDraw.Draw(image)
    pen.rectangle((0, 0, 120, 300), fill=(40, 44, 52))
    for row, line in enumerate(np.sort.__doc__.splitlines()[:20]):
        pen.text((130, 15 * row), line, fill=(20, 20, 20), font_size=13)
    return np.asarray(image)


def labels():
    rng = np.random.default_rng(2)
    seeds = rng.random((300, 640)) > 3e-4
    nearest = ndimage.distance_transform_edt(seeds, return_distances=False, return_indices=True)
    return rng.integers(0, 256, (300, 640, 3), np.uint8)[tuple(nearest)]


PHOTOS = {
    "color": data.chelsea,
    "gray": data.camera,
    "gray in three channels": lambda: np.dstack([data.coins()] * 3),
    "blurred": lambda: cv2.GaussianBlur(data.chelsea(), (0, 0), 3),
    "16 bits": lambda: cv2.GaussianBlur(data.coins().astype(np.uint16) * 257, (0, 0), 1),
}
DRAWINGS = {
    "screenshot": screenshot,
    "labels": labels,
    "mask": lambda: (data.camera() > 100).astype(np.uint8) * 255,
    "blank": lambda: np.full((300, 640, 3), 255, np.uint8),
}


@pytest.mark.parametrize("compression", ["fast", "small"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_every_depth_and_channel_count_comes_back(fovea, channels, dtype, compression):
    written(fovea, png.photo(90, 211, channels, dtype), compression=compression)


@pytest.mark.parametrize("size", [(1, 1), (1, 64), (300, 1), (2, 40_000), (3, 32_767)])
def test_thin_pictures_come_back(fovea, size):
    written(fovea, png.photo(*size, 1))


@pytest.mark.parametrize("excess", [-1, 0, 1, 3, 8, 4097])
@pytest.mark.parametrize("flat", [False, True])
def test_a_picture_that_ends_near_the_end_of_a_band(fovea, excess, flat):
    pixels = png.photo(1, BAND_BYTES - 1 + excess, 1)
    written(fovea, pixels * 0 if flat else pixels)


def test_very_rare_values_among_common_ones(fovea):
    """Counts that grow like Fibonacci's numbers ask for code words past deflate's 15 bits."""
    counts = np.round(1.62 ** np.arange(22)).astype(int)
    steps = np.random.default_rng(3).permutation(np.repeat(np.arange(22)[::-1], counts))
    written(fovea, np.cumsum(steps).astype(np.uint8)[None])


def test_noise_hardly_grows(fovea):
    """Each band, of 8 KiB at least, is a stored block with a header of 5 bytes."""
    noise = np.random.default_rng(4).integers(0, 256, (200, 300, 3), np.uint8)
    assert len(written(fovea, noise)) < noise.size + len(noise) + 100 + 5 * noise.size // 8192


@pytest.mark.parametrize("name", PHOTOS | DRAWINGS)
def test_sizes_beside_libpng(fovea, name):
    pixels = (PHOTOS | DRAWINGS)[name]()
    reference = libpng_size(pixels)
    assert len(written(fovea, pixels)) <= (1.1 if name in PHOTOS else 2) * reference
    assert len(written(fovea, pixels, compression="small")) <= reference


def test_the_bytes_do_not_depend_on_the_load(fovea):
    pixels = patchwork(400, 333)
    alone = written(fovea, pixels)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: written(fovea, pixels), range(4))) == {alone}


def test_pillow_reads_the_pixels_the_profile_and_the_resolution(fovea):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    pixels = png.photo(100, 150)
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG", icc_profile=profile, dpi=(300, 150))
    image = Image.open(io.BytesIO(fovea.post("convert", file.getvalue()).body))
    assert_array_equal(image, pixels)
    assert image.info["icc_profile"] == profile
    assert image.info["dpi"] == pytest.approx((300, 150), abs=0.02)


@pytest.mark.skipif(not shutil.which("pngcheck"), reason="pngcheck is not installed")
@pytest.mark.parametrize("compression", ["fast", "small"])
def test_pngcheck_finds_no_fault(fovea, tmp_path, compression):
    path = tmp_path / "out.png"
    path.write_bytes(written(fovea, patchwork(400, 333), compression=compression))
    subprocess.run(["pngcheck", "-q", path], check=True)
