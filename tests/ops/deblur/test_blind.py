"""psf and deblur, on photos that were shaken by a known path and on those that need nothing."""

import io

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage, signal
from skimage import color, data
from support.blurs import deblurred, gain, likeness, photographed, psnr, streak
from support.client import WithAlpha

SHARP = color.rgb2gray(data.astronaut()[20:230, 120:330]).astype(np.float32)
SHAKE = ndimage.gaussian_filter(np.pad(streak(15), 1), 0.5)
SHAKEN, TRUTH = photographed(SHARP, SHAKE, noise=0.005)


@pytest.mark.parametrize(("edges", "least"), [("l0", 0.9), ("shock", 0.8)])
def test_psf_finds_the_path_the_right_way_around(fovea, edges, least):
    psf = fovea.array(f"psf:edges={edges}", SHAKEN)
    assert psf.min() >= 0
    assert psf.sum() == pytest.approx(1, abs=1e-5)
    assert likeness(psf, SHAKE) > max(least, likeness(psf, np.flip(SHAKE)))


@pytest.mark.parametrize("size", [24, 25])
def test_psf_has_the_odd_size_asked_for(fovea, size):
    assert fovea.array(f"psf:size={size}", SHAKEN[:56, :56]).shape == (25, 25)


@pytest.mark.parametrize("size", ["", ":size=21"])
def test_psf_is_fitted_to_a_latent_image_shift_included(fovea, size):
    psf = fovea.array(f"psf{size}", SHAKEN, {"latent": np.roll(TRUTH, 2, axis=1)})
    expected = np.roll(np.pad(SHAKE, (len(psf) - len(SHAKE)) // 2), -2, axis=1)
    assert psf.sum() == pytest.approx(1, abs=1e-5)
    assert np.linalg.norm(psf - expected) < 0.2 * np.linalg.norm(expected)


@pytest.mark.parametrize("shape", [(1, 1), (2, 40), (12, 12, 3), (40, 40, 4)])
def test_a_latent_image_with_no_edges_gives_a_point(fovea, shape):
    flat = np.full(shape, 0.5, np.float32)
    assert fovea.array("psf", flat, {"latent": flat}).max() == 1


def test_a_latent_image_of_another_size_is_refused(fovea):
    assert fovea.post("psf", SHAKEN, {"latent": SHARP}).json()["parameter"] == "latent"


def test_the_three_stages_work_one_by_one_with_the_psf_as_png(fovea):
    psf = fovea.post("psf", SHAKEN, {"latent": fovea.array("shock", SHAKEN)}, format="png").body
    assert gain(fovea.array("deconvolve", SHAKEN, {"psf": psf}), SHAKEN, TRUTH) > 5


def test_the_three_stages_undo_a_compact_shake(fovea):
    """The fit to the guess is then much like the true PSF, and yet undoes next to nothing."""
    shaken, truth = photographed(SHARP, ndimage.gaussian_filter(np.pad(streak(7), 2), 0.7), 0.005)
    psf = fovea.array("psf", shaken, {"latent": fovea.array("shock", shaken)})
    assert gain(fovea.array("deconvolve", shaken, {"psf": psf}), shaken, truth) > 3


def test_the_three_stages_need_no_confidence_in_the_shake(fovea):
    """Three quarters of the scene are bare, so that none of them can vouch for the PSF."""
    scene = np.full((260, 260), SHARP.mean())
    scene[10:130, 10:130] = SHARP[30:150, 40:160]
    shaken, _ = photographed(scene, SHAKE, noise=0.005)
    psf = fovea.array("psf", shaken, {"latent": fovea.array("shock", shaken)})
    assert likeness(psf, SHAKE) > 0.85


@pytest.mark.parametrize("scale", [1, 4000])
def test_deblur_restores_at_any_exposure(fovea, scale):
    result, report = deblurred(fovea, SHAKEN * np.float32(scale))
    assert report["applied"] is True
    assert report["blur"] == "shake"
    assert report["confidence"] >= 0.5
    assert 15 <= report["psf_size"] <= 27
    assert gain(result / scale, SHAKEN, TRUTH) > 5
    assert result.mean() / scale == pytest.approx(SHAKEN.mean(), abs=0.005)


def test_deblur_restores_a_noisy_color_jpeg(fovea):
    photo = data.astronaut()[20:230, 120:330] / 255
    planes = [photographed(photo[..., c], SHAKE, noise=0.01) for c in range(3)]
    blurred, truth = (np.dstack(each) for each in zip(*planes, strict=True))
    file = io.BytesIO()
    Image.fromarray(np.uint8(np.clip(blurred, 0, 1) * 255 + 0.5)).save(file, "jpeg", quality=90)
    result, _ = deblurred(fovea, file.getvalue())
    assert gain(*map(color.rgb2gray, (result, blurred, truth))) > 4


def test_deblur_finds_a_long_shake_in_one_corner_of_a_large_photo(fovea):
    scene = np.pad(
        data.camera()[40:440, 60:460] / 255, ((0, 60), (700, 0)), "linear_ramp", end_values=0.5
    )
    shake = ndimage.gaussian_filter(np.pad(streak(61), 1), 0.6)
    blurred = signal.fftconvolve(scene, shake, "valid").astype(np.float32)
    assert likeness(fovea.array("psf", blurred), shake) > 0.8


def test_clipped_lights_do_not_hide_the_shake(fovea):
    scene = 0.25 * color.rgb2gray(data.astronaut()[:400, :400])
    for left in range(20, 380, 30):
        scene[20:45, left : left + 6] = 30
    blurred = np.clip(photographed(scene, SHAKE, noise=0.002)[0], 0, 1)
    psf, report = deblurred(fovea, blurred, "psf")
    assert report["confidence"] >= 0.5
    assert likeness(psf, SHAKE) > 0.85
    result, _ = deblurred(fovea, blurred)
    assert gain(result[100:], blurred[100:], photographed(scene, SHAKE)[1][100:]) > 3
    np.testing.assert_allclose(result[20:30, 40:-40], blurred[20:30, 40:-40], atol=1e-5)


@pytest.mark.parametrize("radius", [None, 90], ids=["hole", "disk"])
def test_a_cutout_keeps_its_outline_and_hides_no_shake(fovea, radius):
    y, x = np.indices(SHAKEN.shape) - len(SHAKEN) / 2
    alpha = np.float32(np.hypot(x, y) < radius if radius else np.hypot(x - 30, y) > 6)
    cutout = np.dstack([SHAKEN * alpha, alpha]).view(WithAlpha)
    result, report = deblurred(fovea, cutout)
    assert report["blur"] == "shake"
    np.testing.assert_array_equal(result[..., 1], alpha)
    assert gain(*(np.where(alpha, one, TRUTH) for one in (result[..., 0], SHAKEN)), TRUTH) > 3
    assert likeness(fovea.array("psf", cutout), SHAKE) > 0.85


def test_deblur_keeps_alpha_and_takes_many_channels(fovea):
    gray, _ = deblurred(fovea, SHAKEN)
    opaque, _ = deblurred(fovea, np.dstack([SHAKEN, np.ones_like(SHAKEN)]).view(WithAlpha))
    np.testing.assert_allclose(opaque[..., 1], 1, atol=1e-3)
    assert psnr(opaque[..., 0], gray) > 40
    stack, _ = deblurred(fovea, np.dstack([SHAKEN] * 5))
    assert gain(stack[..., 4], SHAKEN, TRUTH) > 5


@pytest.mark.parametrize("step", ["psf", "deblur"])
def test_refuses_a_size_that_the_image_cannot_show(fovea, step):
    problem = fovea.refusal(422, f"{step}:size=51", SHAKEN[:80])
    assert problem["parameter"] == "size"


@pytest.mark.parametrize("name", ["im1_k4.png", "im2_k7.png", "im3_k1.png", "im4_k6.png"])
def test_deblur_restores_really_shaken_photos(fovea, data_dir, name):
    blurred, sharp = (
        np.asarray(Image.open(data_dir / "levin" / kind / name)) for kind in ("blurred", "sharp")
    )
    assert gain(deblurred(fovea, blurred)[0], blurred / 255, sharp / 255) > 5
