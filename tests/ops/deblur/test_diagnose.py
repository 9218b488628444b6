"""deblur's verdict: what it leaves alone, where, and what it only sharpens gently."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from skimage import color, data, morphology
from support.blurs import deblurred, gain, photographed, psnr, streak
from support.files import opened, saved

SHARP = color.rgb2gray(data.astronaut()[20:230, 120:330]).astype(np.float32)
SHAKE = ndimage.gaussian_filter(np.pad(streak(15), 1), 0.5)
SHAKEN, _ = photographed(SHARP, SHAKE, 0.005)
DISK = morphology.disk(4) / morphology.disk(4).sum()
DEFOCUSED, FOCUSED = photographed(SHARP, DISK, noise=0.003)


def as_floats(image):
    return image / 255 if image.dtype == np.uint8 else image


@pytest.mark.parametrize(
    ("image", "reason"),
    [
        (data.camera(), "sharp photo"),
        (SHARP, None),
        (data.chelsea()[40:220, 100:280], None),
        (data.astronaut()[:200, 120:320], None),
        (data.brick()[:160, :160], None),
        (np.zeros((64, 64), np.float32), "no edges"),
        (np.full((64, 64, 3), 200, np.uint8), "no edges"),
        (np.random.default_rng(0).random((128, 128), np.float32), "sharp photo"),
        (np.full((64, 64), np.nan, np.float32), "no edges"),
        (SHAKEN[:1, :1], "too small"),
        (SHAKEN[:20], "too small"),
    ],
    ids=[
        "sharp",
        "portrait",
        "soft",
        "face",
        "pattern",
        "black",
        "flat",
        "noise",
        "nan",
        "pixel",
        "strip",
    ],
)
def test_deblur_leaves_alone_what_it_cannot_improve(fovea, image, reason):
    result, report = deblurred(fovea, image)
    assert report["applied"] is False
    assert report["confidence"] < 0.5
    assert reason in report["reason"] if reason else report["reason"].endswith(".")
    np.testing.assert_allclose(result, as_floats(image), atol=1e-7)
    assert fovea.array("psf", image[:64, :64]).sum() == pytest.approx(1, abs=1e-5)


ROWS, COLUMNS = np.indices((160, 200))


@pytest.mark.parametrize(
    "scene",
    [
        120 + 70 * np.sin(ROWS / 2.5),
        120 + 70 * np.sin((ROWS + COLUMNS / 2) / 2.5),
        np.select([ROWS % 12 == 0, ROWS % 12 == 1], [10, 128], 245),
        80 + 0.4 * ROWS,
        200 - ((ROWS - 80) ** 2 + (COLUMNS - 100) ** 2) / 200,
    ],
    ids=["blinds", "slanted", "ruled", "sky", "vignette"],
)
def test_deblur_takes_no_stripes_or_shading_for_shake(fovea, scene):
    image = np.uint8(scene + np.random.default_rng(0).normal(0, 2, scene.shape))
    assert deblurred(fovea, image)[1]["applied"] is False


def stripes(shape, angle, period, contrast=40):
    rows, columns = np.indices(shape)
    phase = (columns * np.cos(angle) + rows * np.sin(angle)) * 2 * np.pi / period
    return np.uint8(128 + contrast * np.sin(phase) + np.random.default_rng(0).normal(0, 1, shape))


@pytest.mark.parametrize(("angle", "period"), [(1.08, 7.7), (1.87, 9.1), (2.85, 26.5), (2.12, 30)])
def test_slanted_stripes_run_one_way_whatever_their_aliases_and_ends(fovea, angle, period):
    image = stripes((137, 165), angle, period)
    assert "Too few edges" in deblurred(fovea, image)[1].get("reason", "")


@pytest.mark.parametrize(("degrees", "period"), [(13.5, 14), (36, 22), (21, 30), (111, 30)])
def test_stripes_run_one_way_between_the_directions_that_are_surveyed(fovea, degrees, period):
    image = stripes((200, 240), np.radians(degrees), period, contrast=100)
    assert "Too few edges" in deblurred(fovea, image)[1].get("reason", "")


@pytest.mark.parametrize("shape", [(142, 105), (106, 202), (105, 189), (131, 143)])
@pytest.mark.parametrize(("angle", "period"), [(0.27, 11.8), (1.8, 12.3), (1.41, 5.7)])
def test_halving_an_odd_side_leaves_no_seam_in_stripes(fovea, shape, angle, period):
    image = stripes(shape, angle, period)
    assert "Too few edges" in deblurred(fovea, image)[1].get("reason", "")


@pytest.mark.parametrize("shape", [(7, 7), (7, 40), (41, 7)])
def test_a_tiny_image_with_a_given_size_is_surveyed(fovea, shape):
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    assert fovea.findings("deblur:size=3", image)["applied"] is False


@pytest.mark.parametrize("seed", range(4))
def test_a_vignette_has_no_edges_whatever_its_grain(fovea, seed):
    scene = 200 - ((ROWS - 80) ** 2 + (COLUMNS - 100) ** 2) / 200
    image = np.uint8(scene + np.random.default_rng(seed).normal(0, 2, scene.shape))
    assert "Too few edges" in deblurred(fovea, image)[1]["reason"]


def bokeh(side):
    image, subject = DEFOCUSED.copy(), np.s_[50 : 50 + side, 60 : 60 + side]
    image[subject] = FOCUSED[subject]
    return image


def screenshot():
    image = np.ones((216, 320), np.float32)
    image[10:204, 116:310] = SHAKEN
    image[10:200, 5:110] = data.page()[:190, :105] > 110
    return image


@pytest.mark.parametrize(
    ("image", "edges"),
    [
        (bokeh(90), "l0"),
        (screenshot(), "l0"),
        (data.cell()[265:485, 320:540], "l0"),
        (data.colorwheel()[:200, :200], "l0"),
        (data.colorwheel()[:200, :200], "shock"),
    ],
    ids=["bokeh", "screenshot", "cell", "drawing", "shock"],
)
def test_an_image_that_is_soft_by_nature_comes_back_as_it_was(fovea, image, edges):
    result, report = deblurred(fovea, image, f"deblur:edges={edges}")
    assert report["blur"] != "shake"
    assert psnr(result, as_floats(image)) > 36


def as_jpeg(image, quality):
    return np.asarray(opened(saved(image, "JPEG", quality=quality)))


def enlarged(zoom, resampling):
    side = int(180 / zoom)
    small = Image.fromarray(data.coffee()[70 : 70 + side, 220 : 220 + side])
    return np.asarray(small.resize((180, 180), resampling))


@pytest.mark.parametrize(
    ("image", "reason"),
    [
        (enlarged(4, Image.Resampling.BICUBIC), "enlargement"),
        (enlarged(5, Image.Resampling.LANCZOS), "enlargement"),
        (as_jpeg(enlarged(2.5, Image.Resampling.BILINEAR), 90), "enlargement"),
        (bokeh(64), "far sharper"),
    ],
    ids=["bicubic", "lanczos", "jpeg", "subject"],
)
def test_softness_that_is_meant_is_not_taken_for_defocus(fovea, image, reason):
    result, report = deblurred(fovea, image)
    assert (report["applied"], report["confidence"] < 0.5) == (False, True)
    assert reason in report["reason"]
    np.testing.assert_allclose(result, as_floats(image), atol=1e-7)


def test_the_blocks_of_a_jpeg_are_not_taken_for_an_enlargement(fovea):
    image = as_jpeg(np.uint8(255 * DEFOCUSED.clip(0, 1)), 60)
    assert deblurred(fovea, image)[1]["blur"] == "defocus"


def test_a_sharp_patch_in_a_shaken_photo_is_kept(fovea):
    shaken, truth = photographed(color.rgb2gray(data.astronaut()[:320, 40:360]), SHAKE, 0.005)
    patch = np.s_[220:260, 20:60]
    image = shaken.copy()
    image[patch] += 0.4 * (data.grass()[:40, :40] / 255 - 0.5)
    result, report = deblurred(fovea, image)
    forced, _ = deblurred(fovea, image, "deblur:force=shake")
    assert report["applied"] is True
    assert gain(result[:180], shaken[:180], truth[:180]) > 3
    assert psnr(result[patch], image[patch]) > psnr(forced[patch], image[patch]) + 10


def test_defocus_takes_the_gentle_route(fovea):
    result, report = deblurred(fovea, DEFOCUSED)
    assert (report["applied"], report["blur"]) == (True, "defocus")
    assert psnr(result, FOCUSED) > psnr(DEFOCUSED, FOCUSED) + 0.5


def test_the_gentle_route_shrinks_what_swelled_in_linear_light(fovea):
    light, truth = photographed(SHARP**2.2, morphology.disk(2) / 13)
    blurred, truth = light ** (1 / 2.2), truth ** (1 / 2.2)
    result, _ = deblurred(fovea, blurred, "deblur:force=gentle")
    assert truth.mean() < result.mean() < blurred.mean() - 0.001
    assert psnr(result, truth) > psnr(blurred, truth) + 0.7


@pytest.mark.parametrize("offset", [-0.5, 100])
def test_the_gentle_route_takes_data_past_0_or_1_as_it_is(fovea, offset):
    result, _ = deblurred(fovea, DEFOCUSED + offset, "deblur:force=gentle")
    assert psnr(result - offset, FOCUSED) > psnr(DEFOCUSED, FOCUSED) + 0.7


def test_the_gentle_route_raises_the_peak_of_a_blurred_line(fovea):
    line = np.full(40, 0.5)
    line[19:22] = 0.8
    image = DEFOCUSED.copy()
    image[:60, :40] = ndimage.gaussian_filter1d(line, 3)
    result, _ = deblurred(fovea, image, "deblur:force=gentle")
    assert image[20, 20] + 1e-4 < result[20, 20] < line[20]


def test_the_gentle_route_leaves_no_halo_at_a_sharp_edge(fovea):
    image = DEFOCUSED.copy()
    image[:60, :40], image[:60, 40:80] = 0.4, 0.45
    result, _ = deblurred(fovea, image, "deblur:force=gentle")
    np.testing.assert_allclose(result[:40, 20:60], image[:40, 20:60], atol=0.001)
    assert psnr(result, image) < 45


@pytest.mark.parametrize("route", ["shake", "gentle"])
def test_a_route_takes_many_channels_and_holes(fovea, route):
    image = np.dstack([SHAKEN[:72, :72]] * 6)
    image[50, 50] = np.nan
    result, _ = deblurred(fovea, image, f"deblur:force={route}")
    assert np.isfinite(result).all()
    assert psnr(result[..., 5], result[..., 0]) > 40


def test_a_shake_that_is_not_undone_is_not_denied(fovea):
    """Its path is longer than `size` allows."""
    shaken, truth = photographed(SHARP, streak(41), noise=0.005)
    result, report = deblurred(fovea, shaken, "deblur:size=5")
    assert report["blur"] != "none"
    assert "sharp photo" not in report.get("reason", "")
    assert gain(result, shaken, truth) > -0.1


def test_streaks_in_the_dark_do_not_pass_for_sharp_lines(fovea):
    scene = 0.03 * SHARP[:160, :160]
    scene[tuple(np.random.default_rng(0).integers(20, 140, (2, 16)))] = 25
    shaken = np.clip(photographed(scene, streak(21), noise=0.002)[0], 0, 1)
    assert deblurred(fovea, shaken)[1]["blur"] in ("shake", "unknown")


@pytest.mark.parametrize(("image", "ruled_out"), [(DEFOCUSED, False), (bokeh(64), True)])
def test_a_forced_gentle_route_claims_no_confidence(fovea, image, ruled_out):
    report = deblurred(fovea, image, "deblur:force=gentle")[1]
    assert (report["applied"], report["ruled_out"]) == (True, ruled_out)
    assert "confidence" not in report
