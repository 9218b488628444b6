"""Inputs that take the card's special routes: large 8-bit photos, long signals, compiled maps."""

import time

import numpy as np
import pytest
from ops.samples import assert_close, luma, noise, pixels, png
from PIL import Image
from scipy import ndimage as ndi
from scipy import signal
from support.files import tiff
from support.profiles import DISPLAY_P3, SCANNER

LONG = noise(70_001) - 0.5


@pytest.fixture(params=[(132, 140, 3), (131, 127, 3), (131, 127)], ids=str)
def photo(request):
    return noise(*request.param, dtype=np.uint8)


def assert_within_a_level(actual, expected):
    assert_close(actual, np.clip(expected, 0, 255), 0.51)


def test_levels_give_the_moments_and_the_histogram(fovea, photo):
    planes = np.atleast_3d(photo).reshape(-1, photo[0, 0].size).T / 255
    found = fovea.findings("stats", png(photo))
    for name, measure in {"min": np.min, "max": np.max, "mean": np.mean, "stddev": np.std}.items():
        assert found[name] == pytest.approx(measure(planes, axis=1), rel=1e-6)
    counts = fovea.findings("histogram:bins=7", png(photo))["counts"]
    assert counts == [np.histogram(plane, 7, (0, 1))[0].tolist() for plane in planes]


@pytest.mark.parametrize("depth", [8, 16])
def test_a_derivative_that_the_file_clamps(fovea, photo, depth):
    reply = fovea.post("laplacian/clamp", png(photo), format="png", depth=depth)
    assert "scale" not in reply.headers["Fovea-Report"]
    expected = ndi.laplace(np.float64(photo), axes=(0, 1))
    assert_within_a_level(255 * fovea.array("convert", reply.body).squeeze(), expected)


def test_a_tagged_derivative_is_clamped_before_it_is_flattened(fovea):
    gray = noise(24, 32, dtype=np.uint8)
    samples = np.uint16(np.dstack([gray] * 3 + [np.full_like(gray, 128)])) * 257
    file = tiff(samples, photometric="rgb", extrasamples=["unassalpha"], iccprofile=DISPLAY_P3)
    reply = fovea.post("laplacian/clamp", file, format="jpeg", quality=100, icc="srgb")
    alpha = 128 / 255  # a neighbor counts as far as it is opaque
    expected = ndi.laplace(alpha * gray).clip(0, 255) * alpha + 127
    assert_close(255 * fovea.array("convert", reply.body)[..., 1], expected, 3)


def test_a_table_from_bytes_to_bytes(fovea, photo):
    expected = np.interp(photo, [0, 127.5, 255], [255, 51, 127.5])
    assert_within_a_level(pixels(fovea.post("lut:values=1:0.2:0.5", png(photo))), expected)


def test_a_table_from_gray_to_colors(fovea):
    gray, table = noise(131, 127, dtype=np.uint8), noise(1, 256, 3, dtype=np.uint8)
    colored = pixels(fovea.post("lut", png(gray), {"table": png(table)}))
    assert np.array_equal(colored, table[0][gray])


def test_turning_a_photo(fovea, photo):
    assert np.array_equal(pixels(fovea.post("transpose", png(photo))), photo.swapaxes(0, 1))
    assert np.array_equal(pixels(fovea.post("rotate:angle=90", png(photo))), np.rot90(photo))


@pytest.mark.parametrize("width", [31, 100, 333, 1000])
def test_resizing_across_several_strips(fovea, width):
    gray = noise(60, 700, dtype=np.uint8)
    resized = Image.fromarray(np.float32(gray)).resize((width, 23), Image.Resampling.LANCZOS)
    for picture in gray, np.dstack([gray] * 3):
        reply = pixels(fovea.post(f"resize:width={width},height=23", png(picture)))
        assert_within_a_level(np.atleast_3d(reply)[..., -1], resized)


@pytest.mark.parametrize("radius", [9, 24, 41])
def test_wide_windows_on_a_tall_picture(fovea, radius):
    tall, side = noise(300, 70), 2 * radius + 1
    assert_close(fovea.array(f"box:radius={radius}", tall), ndi.uniform_filter(tall, side))
    assert_close(fovea.array(f"erode:radius={radius}", tall), ndi.minimum_filter(tall, side), 0)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("gaussian:sigma=2", lambda: ndi.gaussian_filter1d(LONG, 2)),
        ("box:radius=30", lambda: ndi.uniform_filter1d(LONG, 61)),
        ("dilate:radius=3,border=wrap", lambda: ndi.maximum_filter1d(LONG, 7, mode="wrap")),
        ("median:radius=2", lambda: ndi.median_filter(LONG, 5)),
        ("convolve:values=1:2:3:4", lambda: ndi.convolve1d(LONG, [1, 2, 3, 4])),
        ("fir:high=0.05", lambda: ndi.convolve1d(LONG, signal.firwin(101, 0.1))),
    ],
)
def test_a_long_signal_has_no_seams(fovea, steps, expected):
    assert_close(fovea.array(steps, LONG), expected())


def compiling_daemon(start_daemon, policy):
    daemon = start_daemon("--compile", policy)
    if "nvrtc" not in daemon.get("/v1/device").json()["versions"]:
        pytest.skip("this back end compiles no maps")
    return daemon


def test_compiled_maps_give_the_interpreters_bytes(fovea, start_daemon):
    compiling, photo = compiling_daemon(start_daemon, "always"), noise(33, 140, 3, dtype=np.uint8)
    values = photo / 255
    for steps, expected in {
        "gamma:value=0.6": values**0.6,
        "exp/gray/multiply:value=0.3": 0.3 * luma(np.exp(values)),
        "laplacian/clamp": ndi.laplace(values, axes=(0, 1)),
        "flip": values[:, ::-1],
    }.items():
        reply = compiling.post(steps, png(photo))
        assert_within_a_level(pixels(reply), 255 * expected)
        assert reply.body == fovea.post(steps, png(photo)).body
    device = compiling.get("/v1/device").json()
    assert device["compiled_maps"] >= 4
    assert device["uncompilable_maps"] == 0


def test_a_compiled_color_conversion_gives_the_interpreters_bytes(fovea, start_daemon):
    compiling = compiling_daemon(start_daemon, "always")
    for icc in (DISPLAY_P3, SCANNER):
        file = png(noise(33, 140, 3, dtype=np.uint8), icc_profile=icc)
        reply = compiling.post("convert", file, icc="srgb")
        assert reply.body == fovea.post("convert", file, icc="srgb").body
    assert compiling.get("/v1/device").json()["uncompilable_maps"] == 0


def test_a_map_is_compiled_once_it_is_hot(start_daemon):
    daemon, picture = compiling_daemon(start_daemon, "auto"), noise(2048, 2048, dtype=np.uint8)

    def compiled_maps():
        return daemon.get("/v1/device").json()["compiled_maps"]

    def invert():
        assert np.array_equal(pixels(daemon.post("invert", picture, format="tiff")), 255 - picture)

    invert()
    assert compiled_maps() == 0
    for _ in range(7):
        invert()
    deadline = time.monotonic() + 60
    while compiled_maps() == 0:
        assert time.monotonic() < deadline
        time.sleep(0.02)
    invert()
