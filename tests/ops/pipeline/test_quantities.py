"""No reply flattens, clips away or rescales data in silence."""

import io
import json

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage
from support.files import saved, scene, tiff


def square(side=48):
    picture = np.zeros((side, side), np.uint8)
    picture[8:-8, 8:-8] = 255
    return picture


def report(reply):
    assert reply.status == 200, reply
    return json.loads(reply.headers["Fovea-Report"])


def integers(reply):
    assert reply.status == 200, reply
    if reply.headers["Content-Type"] == "image/tiff":
        return tifffile.imread(io.BytesIO(reply.body))
    if reply.headers["Content-Type"].startswith("image/"):
        return np.asarray(Image.open(io.BytesIO(reply.body)))
    return np.load(io.BytesIO(reply.body))


def assert_holds(reply, expected):
    """The file spans its type, and gives the values back to within half a step."""
    found, stored = report(reply), integers(reply)
    assert (stored.min(), stored.max()) == (0, np.iinfo(stored.dtype).max)
    error = np.abs(stored * found["scale"] + found["offset"] - expected)
    assert error.max() <= 0.51 * found["scale"] + 1e-6 * np.abs(expected).max()


SQUARE = square() / 255
QUANTITIES = {
    "threshold/distance": ndimage.distance_transform_edt(SQUARE),
    "threshold/distance/gaussian/resize:scale=1": ndimage.gaussian_filter(
        ndimage.distance_transform_edt(SQUARE), 1
    ),
    "sobel:direction=x": ndimage.sobel(SQUARE, 1) / 4,
    "laplacian": ndimage.laplace(SQUARE),
    "convolve:values=1:0:-1,width=3": ndimage.convolve1d(SQUARE, [1, 0, -1], 1),
    "integral": SQUARE.cumsum(0).cumsum(1),
    "diff": np.diff(SQUARE),
    "add:value=0.1/log": np.log(SQUARE + 0.1),
    "threshold/label/multiply:value=300": 300 * SQUARE,
}


@pytest.mark.parametrize("steps", QUANTITIES)
@pytest.mark.parametrize(
    "query", [{}, {"depth": 16}, {"format": "tiff"}, {"format": "npy", "depth": 8}], ids=str
)
def test_a_quantity_is_fitted_into_an_integer_file(fovea, steps, query):
    assert_holds(fovea.post(steps, saved(square(), "PNG"), **query), QUANTITIES[steps])


def test_a_quantity_within_0_to_1_keeps_its_scale(fovea):
    reply = fovea.post("sobel:direction=x/abs/multiply:value=0.5", saved(square(), "PNG"))
    assert report(reply) == pytest.approx({"scale": 1 / 255, "offset": 0})
    assert integers(reply).max() == 128


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("multiply:value=3", lambda v: 3 * v),
        ("subtract:value=0.5", lambda v: v - 0.5),
        ("diff/multiply:value=9/clamp", lambda v: 9 * np.diff(v)),
    ],
)
@pytest.mark.parametrize("is_float", [False, True])
def test_a_picture_is_clamped(fovea, steps, expected, is_float):
    picture = scene(40, 30, 1)
    body = (picture / 255).astype(np.float32) if is_float else saved(picture, "PNG")
    reply = fovea.post(steps, body, format="png", depth=8)
    assert "scale" not in report(reply)
    assert np.abs(integers(reply) - 255 * expected(picture / 255).clip(0, 1)).max() < 0.51


@pytest.mark.parametrize(
    ("low", "high"), [(200, 4000), (-0.3, 0.3), (-900, -100), (1e-9, 5e-9), (0, 3), (1e30, 2e30)]
)
def test_floats_that_are_no_picture_are_fitted(fovea, low, high):
    counts = np.linspace(low, high, 600, dtype=np.float32).reshape(20, 30)
    assert_holds(fovea.post("convert", tiff(counts), depth=16), counts)


def test_a_constant_keeps_its_value(fovea):
    reply = fovea.post("convert", np.full((4, 5), -70, np.float32), format="png")
    found = report(reply)
    assert (integers(reply) * found["scale"] + found["offset"] == -70).all()


def test_samples_that_are_not_finite_do_not_set_the_scale(fovea):
    counts = np.float32([[np.nan, 10, 20], [np.inf, 30, -np.inf]])
    reply = fovea.post("convert", counts, format="png", depth=8)
    assert report(reply) == pytest.approx({"scale": 20 / 255, "offset": 10})
    assert integers(reply).tolist() == [[0, 0, 128], [255, 255, 0]]


def test_alpha_is_not_fitted(fovea):
    picture = np.dstack([square(), np.full((48, 48), 255, np.uint8)])
    picture[:2, :, 1] = 77
    stored = integers(fovea.post("laplacian", saved(picture, "PNG")))
    np.testing.assert_array_equal(stored[..., 1], picture[..., 1])


def test_all_pages_share_one_scale(fovea):
    ramp = np.linspace(0, 1, 120, dtype=np.float32).reshape(10, 12)
    stack = np.stack([ramp, 4000 * ramp, -50 * ramp, 0 * ramp])
    file = tiff(stack, photometric="minisblack")
    assert_holds(fovea.post("convert", file, page="all", depth=16), stack)


def test_pages_of_float_pictures_are_clamped(fovea):
    stack = np.stack([np.linspace(-0.1, top, 120, dtype=np.float32) for top in (1.1, 0.6)])
    stack = stack.reshape(2, 10, 12)
    reply = fovea.post("convert", tiff(stack, photometric="minisblack"), page="all", depth=8)
    assert "scale" not in report(reply)
    assert np.abs(integers(reply) - 255 * stack.clip(0, 1)).max() < 0.51


def test_each_output_of_a_pipeline_has_its_own_scale(fovea):
    outputs = {"far": "threshold/distance", "same": "convert"}
    parts = fovea.pipeline({"outputs": outputs}, saved(square(), "PNG")).parts()
    assert_holds(parts["far"], QUANTITIES["threshold/distance"])
    assert report(parts["same"]) == {}


@pytest.mark.parametrize("dtype", ["int8", "int16", "int32", "int64"])
@pytest.mark.parametrize("as_file", [tiff, lambda array: array], ids=["tiff", "npy"])
def test_signed_integers_keep_their_values(fovea, dtype, as_file):
    scan = np.arange(-100, 100, dtype=dtype).reshape(10, 20)
    np.testing.assert_array_equal(integers(fovea.post("convert", as_file(scan))), scan)
    assert_holds(fovea.post("flip", tiff(scan), format="png"), scan[:, ::-1])


def test_deconvolve_keeps_the_light_of_a_16_bit_tiff(fovea):
    beads = np.zeros((48, 48))
    beads[16, 16] = beads[30, 28] = 1
    blurred = ndimage.gaussian_filter(beads, 2)
    counts = np.round(50000 * blurred / blurred.max()).astype(np.uint16)
    steps = "deconvolve:sigma=2,method=lucy"
    sharp = integers(fovea.post(steps, tiff(counts), samples="raw"))
    assert sharp.dtype == np.float32
    assert sharp.max() > 2 * 65535
    assert sharp.sum() == pytest.approx(counts.sum(), rel=0.01)
    np.testing.assert_allclose(integers(fovea.post(steps, tiff(counts))) * 65535, sharp, atol=1)
    assert integers(fovea.post(steps, tiff(counts), depth=16)).dtype == np.uint16


def test_findings_are_drawn_on_counts_that_show(fovea):
    counts = square().astype(np.float32) * 10 + 200
    drawn = integers(fovea.post("corners", counts, format="png", depth=8))
    assert {tuple(color) for color in drawn.reshape(-1, 3)} == {
        (0, 0, 0),
        (255, 255, 255),
        (255, 0, 255),
    }


@pytest.mark.parametrize(("steps", "count"), [("corners", 4), ("sobel/threshold/lines", 4)])
def test_a_cut_list_says_so(fovea, steps, count):
    for limit in count - 1, count, count + 1:
        found = fovea.findings(f"{steps}:limit={limit}", square())
        assert (found["count"], found["truncated"]) == (min(limit, count), limit < count)
