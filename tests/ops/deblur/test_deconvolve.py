"""deconvolve against scikit-image, SciPy and pictures whose sharp form is known."""

import numpy as np
import pytest
from scipy import ndimage, signal
from skimage import data, restoration
from support.blurs import photographed, psnr, streak

METHODS = ["auto", "wiener", "lucy", "tv", "sparse"]
SHARP = (data.camera()[60:200, 170:330] / 255).astype(np.float32)


@pytest.mark.parametrize("side", [5, 31])
def test_lucy_agrees_with_scikit_image_inside(fovea, side):
    psf = 0.9 * streak(side)
    psf[side // 2, side // 2] += 0.1  # or scikit-image divides by zero in the corners
    blurred, _ = photographed(data.camera()[:330, :330] / 255, psf)
    expected = restoration.richardson_lucy(blurred.astype(float), psf, num_iter=4, clip=False)
    result = fovea.array("deconvolve:method=lucy,iterations=4", blurred, {"psf": psf})
    inside = np.s_[4 * side : -4 * side, 4 * side : -4 * side]
    np.testing.assert_allclose(result[inside], expected[inside], atol=1e-4)


def test_wiener_agrees_with_scikit_image_inside(fovea):
    psf = streak(5)
    blurred, _ = photographed(SHARP, psf, noise=0.01)
    expected = restoration.wiener(blurred, psf, 0.05, clip=False)
    result = fovea.array("deconvolve:method=wiener,weight=0.05", blurred, {"psf": psf})
    np.testing.assert_allclose(result[40:-40, 40:-40], expected[40:-40, 40:-40], atol=1e-3)


def test_tv_without_blur_agrees_with_scikit_image_inside(fovea):
    noisy, _ = photographed(SHARP[:64, :64], np.ones((1, 1)), noise=0.05)
    expected = restoration.denoise_tv_chambolle(noisy, 0.05, eps=1e-9, max_num_iter=2000)
    steps = "deconvolve:method=tv,weight=0.05,iterations=1000"
    result = fovea.array(steps, noisy, {"psf": np.ones((1, 1), np.float32)})
    np.testing.assert_allclose(result[8:-8, 8:-8], expected[8:-8, 8:-8], atol=5e-3)


@pytest.mark.parametrize("side", [8, 15])
@pytest.mark.parametrize("method", METHODS)
def test_restores_up_to_the_border_without_shift_or_change_of_brightness(fovea, method, side):
    blurred, truth = photographed(SHARP, streak(side), noise=0.003)
    result = fovea.array(f"deconvolve:method={method}", blurred, {"psf": 7 * streak(side)})
    rim = np.ones(truth.shape, bool)
    rim[10:-10, 10:-10] = False
    assert psnr(result, truth) > psnr(blurred, truth) + 4.5
    assert psnr(result[rim], truth[rim]) > psnr(blurred[rim], truth[rim]) + 4
    assert result.mean() == pytest.approx(truth.mean(), abs=0.003)


@pytest.mark.parametrize("method", METHODS)
def test_a_point_stays_in_place_in_45_by_45(fovea, method):
    point = np.zeros((45, 45), np.float32)
    point[20, 27] = 0.9
    blurred = ndimage.gaussian_filter(point, 1.5)
    result = fovea.array(f"deconvolve:model=gaussian,sigma=1.5,method={method}", blurred)
    assert result.shape == (45, 45)
    assert np.unravel_index(result.argmax(), result.shape) == (20, 27)
    assert result.max() > 1.5 * blurred.max()


@pytest.mark.parametrize("model", ["sigma=2", "radius=12", "length=15,angle=30"])
def test_lucy_keeps_a_ramp_to_the_very_edge(fovea, model):
    ramp = np.add.outer(np.linspace(0, 0.2, 96), np.linspace(0.1, 0.7, 128)).astype(np.float32)
    result = fovea.array(f"deconvolve:{model},method=lucy", ramp)
    np.testing.assert_allclose(result, ramp, atol=3 / 255)


@pytest.mark.parametrize("model", ["sigma=2", "radius=5", "length=15"])
@pytest.mark.parametrize(("method", "at_edge"), [("lucy", 3), ("wiener", 3), ("auto", 7)])
def test_a_ramp_from_black_to_white_does_not_ring(fovea, method, at_edge, model):
    ramp = np.tile(np.linspace(0, 1, 256, dtype=np.float32), (64, 1))
    levels_off = 255 * np.abs(fovea.array(f"deconvolve:{model},method={method}", ramp) - ramp)
    assert levels_off.max() < at_edge
    assert levels_off[:, 30:-30].max() < 2.5


@pytest.mark.parametrize("level", [0, 0.4, 1])
@pytest.mark.parametrize("method", METHODS)
def test_a_flat_picture_stays_flat(fovea, method, level):
    flat = np.full((40, 50, 3), level, np.float32)
    result = fovea.array(f"deconvolve:radius=9,method={method}", flat)
    np.testing.assert_allclose(result, flat, atol=1e-3 * level)


def disk(radius):
    fine = (np.arange(9 * 64) + 0.5) / 64 - 4.5
    return (np.hypot(*np.meshgrid(fine, fine)) < radius).reshape(9, 64, 9, 64).mean(axis=(1, 3))


@pytest.mark.parametrize(
    ("model", "psf"),
    [
        ("model=motion,length=7", np.ones((1, 7))),
        ("model=motion,length=7,angle=90", np.ones((7, 1))),
        ("model=disk,radius=3.3", disk(3.3)),
        ("model=gaussian,sigma=1", np.outer(*[signal.windows.gaussian(9, 1)] * 2)),
    ],
)
def test_a_model_is_its_kernel(fovea, model, psf):
    steps = "deconvolve:method=lucy,iterations=5"
    expected = fovea.array(steps, SHARP, {"psf": psf.astype(np.float32)})
    np.testing.assert_allclose(fovea.array(f"{steps},{model}", SHARP), expected, atol=2e-3)


def test_the_angle_of_motion_runs_counter_clockwise(fovea):
    blurred, truth = photographed(SHARP, np.eye(9)[::-1] / 9, noise=0.01)
    rising, falling = (fovea.array(f"deconvolve:length=12.5,angle={a}", blurred) for a in (45, -45))
    assert psnr(rising, truth) > psnr(blurred, truth) + 3 > psnr(falling, truth) + 3


@pytest.mark.parametrize("scale", [1e-4, 60000])
@pytest.mark.parametrize("method", METHODS)
def test_float_data_keeps_its_range(fovea, method, scale):
    blurred, _ = photographed(0.8 * SHARP, streak(7), noise=0.01)
    steps, parts = f"deconvolve:method={method}", {"psf": streak(7)}
    result = fovea.array(steps, blurred * np.float32(scale), parts)
    np.testing.assert_allclose(result / scale, fovea.array(steps, blurred, parts), atol=2e-3)


@pytest.mark.parametrize("noise", [0.002, 0.01, 0.05])
def test_auto_follows_the_noise(fovea, noise):
    blurred, truth = photographed(SHARP, streak(9), noise)
    parts = {"psf": streak(9)}
    best = max(
        psnr(fovea.array(f"deconvolve:weight={weight:.6f}", blurred, parts), truth)
        for weight in np.geomspace(3e-5, 3e-2, 7)
    )
    assert psnr(fovea.array("deconvolve", blurred, parts), truth) > best - 2


def test_blown_highlights_do_not_ring(fovea):
    scene = 0.5 * SHARP
    scene[68:73, 78:83] = 15
    blurred, truth = photographed(scene, streak(15), noise=0.003)
    result = fovea.array("deconvolve", np.clip(blurred, 0, 1), {"psf": streak(15)})
    around = ~ndimage.binary_dilation(blurred > 1, iterations=4)
    assert psnr(result[around], truth[around]) > psnr(blurred[around], truth[around]) + 4


@pytest.mark.parametrize("method", METHODS)
def test_white_on_clear_black_stays_white(fovea, method):
    square = np.zeros((48, 48, 4), np.uint8)
    square[12:36, 12:36] = 255
    result = fovea.array(f"deconvolve:sigma=1,method={method}", square)
    np.testing.assert_allclose(result[result[..., 3] > 0.1][:, :3], 1, atol=2e-3)


@pytest.mark.parametrize("method", METHODS)
def test_takes_signals_many_channels_and_gaps(fovea, method):
    steps = f"deconvolve:sigma=2,method={method}"
    step = np.repeat(np.float32([0.2, 0.8]), 50)
    soft = ndimage.gaussian_filter1d(step, 2)
    assert psnr(fovea.array(steps, soft), step) > psnr(soft, step) + 1

    stack = np.repeat(SHARP[:40, :40, None], 9, axis=2)
    stack[5, 5, 8] = np.nan
    result = fovea.array(steps, stack)
    assert np.isfinite(result).all()
    np.testing.assert_allclose(result[..., 0], result[..., 7], atol=1e-5)


@pytest.mark.parametrize(
    ("psf", "cause"),
    [
        (np.zeros((5, 5)), "all zero"),
        (np.array([[1, np.nan, 1]]), "NaN"),
        (np.array([[1, np.inf, 1]]), "infinity"),
        (np.array([[1, -2, 1]]), "sums to zero"),
        (np.ones((3, 161)), "larger than the image"),
    ],
)
def test_refuses_what_is_no_psf(fovea, psf, cause):
    problem = fovea.refusal(422, "deconvolve", SHARP, {"psf": psf.astype(np.float32)})
    assert cause in problem["detail"]
    assert problem["parameter"] == "psf"


@pytest.mark.parametrize(
    ("status", "steps", "cause"),
    [
        (400, "deconvolve", "needs a PSF"),
        (400, "deconvolve:model=disk,sigma=2", "model=gaussian"),
        (400, "deconvolve:radius=2,method=lucy,weight=1", "no weight"),
        (422, "deconvolve:radius=100", "larger than the image"),
    ],
)
def test_refuses_parameters_that_do_not_fit(fovea, status, steps, cause):
    assert cause in fovea.refusal(status, steps, SHARP)["detail"]
