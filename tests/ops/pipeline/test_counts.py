"""samples=raw: parameters, findings and replies are in the file's counts."""

import io
import json

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from skimage import filters, metrics
from support.files import saved, scene, tiff

COUNTS = scene(64, 48, 1).astype(np.uint16) * 16 + scene(64, 48, 1, seed=1) % 16
DARK = scene(64, 48, 1, seed=2).astype(np.uint16)
VALUES = COUNTS.astype(np.float64)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("convert", VALUES),
        ("flip", VALUES[:, ::-1]),
        ("threshold:level=2000", VALUES > 2000),
        (f"threshold:level={COUNTS[0, 0]}", VALUES[0, 0] < VALUES),
        ("inrange:min=1000,max=2000", (VALUES >= 1000) & (VALUES <= 2000)),
        ("subtract:value=100/multiply:value=2", 2 * (VALUES - 100)),
        ("subtract:other=dark", VALUES - DARK),
        ("divide:other=dark", VALUES / DARK),
        ("sqrt", np.sqrt(VALUES)),
        ("gaussian:sigma=2", ndimage.gaussian_filter(VALUES, 2)),
        ("invert", 65535 - VALUES),
        ("gamma:value=0.5/add:value=7", 65535 * np.sqrt(VALUES / 65535) + 7),
        ("clamp", VALUES),
        ("normalize", (VALUES - VALUES.min()) / np.ptp(VALUES)),
        ("pad:size=1,background=1", np.pad(VALUES, 1, constant_values=65535)),
        ("blend:other=dark", (VALUES + DARK) / 2),
        ("fft/ifft", VALUES),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_steps_work_in_counts(fovea, steps, expected):
    found = fovea.array(steps, tiff(COUNTS), {"dark": tiff(DARK)}, samples="raw")
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-2 if "fft" in steps else 1e-6)


def test_findings_are_in_counts(fovea):
    def findings(steps, **parts):
        return fovea.findings(steps, tiff(COUNTS), parts, samples="raw")

    stats = findings("stats")
    assert (stats["min"], stats["max"], stats["sum"]) == (
        [COUNTS.min()],
        [COUNTS.max()],
        [COUNTS.sum()],
    )
    assert findings("gray/threshold")["level"] == filters.threshold_otsu(COUNTS)
    expected, _ = np.histogram(COUNTS, 256, (0, 65535))
    assert findings("histogram")["counts"] == [expected.tolist()]
    regions = findings("threshold:level=-1/label/regions:intensity=image")["regions"]
    assert regions[0]["mean"] == pytest.approx(COUNTS.mean())
    likeness = findings("compare", reference=tiff(DARK))
    assert likeness["mse"] == pytest.approx(metrics.mean_squared_error(COUNTS, DARK), rel=1e-5)
    assert likeness["psnr"] == pytest.approx(metrics.peak_signal_noise_ratio(COUNTS, DARK))
    assert likeness["ssim"] == pytest.approx(
        metrics.structural_similarity(COUNTS, DARK, data_range=65535), abs=1e-4
    )


@pytest.mark.parametrize("mode", ["L", "RGBA"])
def test_steps_show_the_same_in_counts(fovea, mode):
    """With no level given, the unit of the samples cannot matter to a picture."""
    picture = scene(64, 48, len(mode))
    file = saved(picture, "PNG")
    steps = """adaptive adjust:contrast=1.5 bilateral canny clahe colormap colorspace:to=hsv
        composite:overlay=image,x=9 deconvolve:sigma=1 dilate equalize flatten guided invert
        linearize/srgb lut:values=1:0/multiply:value=0 median merge:alpha=image resize:scale=0.5
        rotate:angle=10,background=0.5 shock superpixels:count=9 tv unsharp"""
    for step in steps.split():
        unit, raw = (fovea.post(step, file, samples=samples) for samples in ("unit", "raw"))
        unit, raw = (np.int16(Image.open(io.BytesIO(reply.body))) for reply in (unit, raw))
        assert np.mean(np.abs(unit - raw) > 1) < 0.02, step


def test_an_integer_reply_holds_counts(fovea):
    def stored(steps, picture, **query):
        reply = fovea.post(steps, saved(picture, "PNG"), samples="raw", **query)
        assert reply.status == 200, reply
        return np.asarray(Image.open(io.BytesIO(reply.body))), reply.headers["Fovea-Report"]

    np.testing.assert_array_equal(stored("add:value=5", COUNTS)[0], COUNTS + 5)
    np.testing.assert_array_equal(
        stored("multiply:value=3", DARK.astype(np.uint8), depth=16)[0], 3 * DARK
    )
    np.testing.assert_array_equal(stored("threshold:level=900", COUNTS)[0], 65535 * (COUNTS > 900))
    narrowed, report = stored("convert", COUNTS, depth=8)
    assert json.loads(report) == {"scale": 257, "offset": 0}
    np.testing.assert_array_equal(narrowed, np.round(COUNTS / 257))


def test_alpha_and_a_pgm_come_back_in_their_own_counts(fovea):
    picture = scene(9, 7, 4)
    found = fovea.array("convert", saved(picture, "PNG"), samples="raw")
    np.testing.assert_array_equal(found, picture)
    pgm = b"P5 64 48 4095\n" + COUNTS.astype(">u2").tobytes()
    np.testing.assert_array_equal(fovea.array("convert", pgm, samples="raw"), COUNTS)


@pytest.mark.parametrize(
    "steps",
    [
        "threshold:level=60",
        "gaussian/threshold:level=60",
        "hysteresis:low=60,high=90",
        "inrange:min=60,max=90",
        "greater:value=60",
        "contours:level=60",
        "peaks:height=60",
        "crossings:level=60",
    ],
)
def test_a_level_that_no_sample_can_reach_is_refused(fovea, steps):
    assert "samples=raw" in fovea.refusal(422, steps, tiff(COUNTS))["detail"]
    assert fovea.post(steps, tiff(COUNTS), samples="raw").status == 200
    assert fovea.post(f"multiply:value=65535/{steps}", tiff(COUNTS)).status == 200
    assert fovea.post(steps, tiff(np.float32(COUNTS))).status == 200
