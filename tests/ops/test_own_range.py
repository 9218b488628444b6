"""A quantity has no white, so a step that needs one takes the quantity's own range."""

import io
import json

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage
from skimage import metrics
from support.files import saved, scene, tiff

GRAY = scene(64, 48, 1)
UNIT = ((GRAY - GRAY.min()) / np.ptp(GRAY)).astype(np.float32)
COUNTS = 3800 * UNIT + 200
WHOLE = COUNTS.round().astype(np.uint16)


def values(reply):
    """What an integer TIFF stands for."""
    assert reply.status == 200, reply
    report = json.loads(reply.headers["Fovea-Report"])
    stored = tifffile.imread(io.BytesIO(reply.body))
    return stored * report.get("scale", 1.0) + report.get("offset", 0)


@pytest.mark.parametrize(("low", "span"), [(200, 3800), (-1e-6, 3e-6)])
@pytest.mark.parametrize(
    "step", ["colormap", "lut:values=0:0.8:1", "clahe", "adaptive", "canny", "superpixels:count=12"]
)
def test_a_step_sees_a_quantity_as_it_sees_its_image(fovea, step, low, span):
    found, expected = fovea.array(step, span * UNIT + low), fovea.array(step, UNIT)
    assert np.ptp(expected) > 0.5
    assert (np.abs(found - expected) > 0.02).mean() < 0.01
    report = fovea.findings(step, span * UNIT + low)
    assert (report["low"], report["high"]) == pytest.approx((low, low + span), rel=1e-5)
    assert "low" not in fovea.findings(step, UNIT)


@pytest.mark.parametrize("step", ["bilateral", "guided", "nlmeans", "tv"])
def test_a_denoiser_s_default_strength_follows_the_range(fovea, step):
    expected = 3800 * fovea.array(step, UNIT) + 200
    assert np.abs(expected - COUNTS).max() > 10
    np.testing.assert_allclose(fovea.array(step, COUNTS), expected, atol=1)


def test_a_given_level_is_in_the_quantity_s_units(fovea):
    np.testing.assert_allclose(
        fovea.array("lut:values=0:1,max=8000", COUNTS), COUNTS / 8000, atol=1e-6
    )


def test_an_image_keeps_its_white_whatever_the_format(fovea):
    found = fovea.array("multiply:value=3/lut:values=0:1", UNIT)
    np.testing.assert_allclose(found, np.minimum(3 * UNIT, 1), atol=1e-6)


@pytest.mark.parametrize(
    "step", ["rotate:angle=45", "affine:matrix=1:0:9:0:1:9", "resize:width=64,height=99,fit=pad"]
)
def test_a_quantity_is_padded_with_0(fovea, step):
    assert fovea.array(step, 1e-6 * UNIT)[0, 0] == 0
    assert fovea.array(step, UNIT)[0, 0] == 1


def test_compare_takes_the_reference_s_range(fovea):
    soft = ndimage.gaussian_filter(COUNTS, 1)
    found = fovea.findings("compare", soft, {"reference": COUNTS})
    assert found["psnr"] == pytest.approx(
        metrics.peak_signal_noise_ratio(COUNTS, soft, data_range=3800), abs=1e-3
    )
    assert found["ssim"] == pytest.approx(
        metrics.structural_similarity(COUNTS, soft, data_range=3800), abs=1e-3
    )


def test_notch_finds_hum_in_microvolts(fovea):
    at = np.arange(4096)
    slow = np.sin(2 * np.pi * at / 512)
    hum = np.sin(2 * np.pi * at / 8) + 0.01 * np.random.default_rng(0).normal(size=at.size)
    found = fovea.array("notch", (1e-6 * (slow + hum)).astype(np.float32))
    assert np.abs(1e6 * found - slow).max() < 0.1


@pytest.mark.parametrize(
    ("image", "query"), [(COUNTS, {}), (WHOLE.astype(np.int16), {}), (WHOLE, {"samples": "raw"})]
)
def test_a_mask_times_counts_is_counts(fovea, image, query):
    steps = "threshold:level=2000.5/multiply:other=image"
    reply = fovea.post(steps, tiff(image), format="tiff", depth=16, **query)
    np.testing.assert_allclose(values(reply), image * (image > 2000.5), atol=0.04)


def test_an_image_plus_its_own_detail_is_still_an_image(fovea):
    pipeline = {
        "results": {"edges": "laplacian/multiply:value=0.1"},
        "steps": "subtract:other=edges",
    }
    reply = fovea.pipeline(pipeline, saved(GRAY, "PNG"))
    expected = GRAY - 0.1 * ndimage.laplace(GRAY.astype(float))
    assert (
        np.abs(np.asarray(Image.open(io.BytesIO(reply.body))) - expected.clip(0, 255)).max() < 0.51
    )


def test_histmatch_to_counts_gives_counts(fovea):
    reply = fovea.post(
        "histmatch", saved(GRAY, "PNG"), {"reference": COUNTS}, format="tiff", depth=16
    )
    np.testing.assert_allclose(values(reply), COUNTS, atol=0.5)


def test_a_ratio_of_counts_is_not_rounded(fovea):
    flat = WHOLE[::-1]
    reply = fovea.post(
        "divide:other=flat", tiff(WHOLE), {"flat": tiff(flat)}, samples="raw", format="tiff"
    )
    np.testing.assert_allclose(values(reply), WHOLE / flat, atol=1e-3)


@pytest.mark.parametrize("pair", [(WHOLE, COUNTS), (COUNTS, WHOLE)], ids=["first", "second"])
def test_counts_meet_floats_as_counts(fovea, pair):
    one, other = map(tiff, pair)
    assert fovea.findings("compare", one, {"reference": other}, samples="raw")["mse"] < 0.25
    found = fovea.array("blend", one, {"other": other}, samples="raw")
    np.testing.assert_allclose(found, COUNTS, atol=0.3)


def test_bits_are_the_file_s_own(fovea):
    np.testing.assert_array_equal(
        fovea.array("and:value=15,bits=12", tiff(WHOLE), samples="raw").round(), WHOLE & 15
    )
    shifted = fovea.array("bitshift:left=4", tiff(WHOLE))
    np.testing.assert_array_equal((65535 * shifted).round(), WHOLE << 4)
    signed = WHOLE.astype(np.int16)
    assert "divide:value=65535" in fovea.refusal(422, "and:value=15,bits=16", signed)["detail"]
    found = fovea.array("divide:value=65535/and:value=15,bits=16", signed)
    np.testing.assert_array_equal((65535 * found).round(), signed & 15)


@pytest.mark.parametrize(
    "step",
    [
        "canny:low=50,high=150",
        "adaptive:offset=10",
        "floodfill:tolerance=20",
        "trim:tolerance=10",
        "watershed:prominence=10",
        "reconstruct:height=10",
        "peaks:prominence=10",
    ],
)
def test_a_difference_in_counts_needs_samples_raw(fovea, step):
    assert "samples=raw" in fovea.refusal(422, step, GRAY)["detail"]
    assert fovea.post(step, GRAY, samples="raw").status == 200


@pytest.mark.parametrize("as_file", [tiff, lambda array: array], ids=["tiff", "npy"])
def test_a_16_bit_tiff_holds_the_numbers_of_labels(fovea, as_file):
    labels = np.arange(0, 65536, 257, dtype=np.int32).reshape(16, 16)
    reply = fovea.post("flip", as_file(labels), format="tiff", depth=16)
    np.testing.assert_array_equal(values(reply), labels[:, ::-1])
    reply = fovea.post("threshold:level=0.04/label:connectivity=4", tiff(WHOLE), format="tiff")
    np.testing.assert_array_equal(values(reply), ndimage.label(WHOLE > 0.04 * 65535)[0])


def test_labels_that_would_merge_are_refused(fovea):
    labels = np.int32([[0, 1], [2, 65536]])
    assert "depth=32" in fovea.refusal(422, "convert", labels, format="tiff", depth=16)["detail"]
    wide = np.int64([[0, 1 << 30], [5, (1 << 30) + 1]])
    assert "int32" in fovea.refusal(422, "label:distinct=true", wide)["detail"]
    assert fovea.findings("label:distinct=true", wide.astype(np.int32))["count"] == 3


def test_filtered_columns_are_drawn_as_a_chart(fovea):
    stereo = np.random.default_rng(0).normal(size=(400, 2)).astype(np.float32)
    drawn = fovea.post("fir:high=0.1", stereo, format="png")
    assert drawn.body == fovea.post("fir:high=0.1/plot", stereo, format="png", depth=8).body


def test_an_int32_tiff_keeps_every_digit(fovea):
    wide = np.int32([[-7, (1 << 24) + 1], [(1 << 30) + 1, 0]])
    np.testing.assert_array_equal(values(fovea.post("flip", tiff(wide))), wide[:, ::-1])


def test_counts_come_back_from_hsv(fovea):
    stains = np.dstack([COUNTS, COUNTS[::-1], COUNTS[:, ::-1]])
    reply = fovea.post("colorspace:to=hsv/colorspace:from=hsv", stains, format="tiff", depth=16)
    np.testing.assert_allclose(values(reply), stains, atol=0.05)


@pytest.mark.parametrize("step", ["convert", "colormap"])
def test_what_lies_under_clear_pixels_makes_no_quantity_of_an_image(fovea, step):
    is_shown = GRAY > 100
    cutout = np.dstack([np.where(is_shown, UNIT, 5000), is_shown]).astype(np.float32)
    reply = fovea.post(step, cutout, has_alpha="true", format="png", depth=8)
    assert not {"scale", "low"} & set(json.loads(reply.headers.get("Fovea-Report", "{}")))
    colors = np.asarray(Image.open(io.BytesIO(reply.body)))[is_shown][:, :-1]
    opaque = np.atleast_3d(fovea.array(step, UNIT))
    np.testing.assert_allclose(colors, 255 * opaque[is_shown], atol=0.51)
