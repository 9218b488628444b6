"""The PSF of scenes that mislead a single estimate, against the path that blurred them."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage, signal
from skimage import data
from support.blurs import gain, likeness
from support.files import opened, saved


def arc(side, turn):
    """A shake at an even speed, which no single tap stands out from."""
    angles = np.linspace(-turn, turn, 40 * side) / 2 + 0.5
    path = np.array([np.sin(angles), np.cos(angles)])
    path -= path.mean(axis=1, keepdims=True)
    path *= (side / 2 - 2) / np.abs(path).max()
    psf = np.histogram2d(*path, side, [[-side / 2, side / 2]] * 2)[0]
    return ndimage.gaussian_filter(psf / psf.sum(), 0.6)


def shaken(scene, psf, noise):
    blurred = signal.fftconvolve(scene, psf, "valid")
    blurred += np.random.default_rng(0).normal(0, noise, blurred.shape)
    return np.uint8(255 * np.clip(blurred, 0, 1) + 0.5)


def page():
    letters = np.random.default_rng(1).choice(list("etaoinshrdlucmfw    "), (9, 36))
    image = Image.new("L", (340, 270), 235)
    text = "\n".join(map("".join, letters))
    ImageDraw.Draw(image).text((20, 25), text, 20, ImageFont.load_default(18), spacing=7)
    return np.asarray(image) / 255


def night():
    scene = 0.12 * data.camera()[100:380, 100:420] / 255
    for row, column in np.random.default_rng(2).integers(30, (250, 290), (14, 2)):
        scene[row : row + 2, column : column + 2] = 25
    return scene


def test_psf_finds_a_shake_of_over_101_pixels(fovea):
    psf = arc(121, 1.5)
    found = fovea.array("psf", shaken(ndimage.zoom(data.camera() / 255, 1.25, order=1), psf, 0.004))
    assert len(found) > 101
    assert likeness(found, psf) > 0.7


@pytest.mark.parametrize("scene", [page, night])
def test_psf_finds_the_shake_of_print_and_of_streaks(fovea, scene):
    psf = arc(27, 2.5)
    found = fovea.array("psf", shaken(scene(), psf, 0.005))
    assert likeness(found, psf) > max(0.8, likeness(found, np.flip(psf)))


@pytest.mark.parametrize("level", [0, 0.5, 1])
def test_a_flat_image_gives_one_tap(fovea, level):
    assert fovea.array("psf", np.full((80, 90), level, np.float32)).size == 1


def test_the_psf_is_centered_on_its_weight(fovea):
    found = fovea.array("psf", shaken(data.camera()[60:300, 120:380] / 255, arc(19, 4), 0.004))
    np.testing.assert_allclose(ndimage.center_of_mass(found), len(found) // 2, atol=0.51)


def gain_of(fovea, steps, blurred, scene, psf, parts=None):
    reach = len(psf) // 2
    restored = fovea.array(steps, blurred, parts)
    return gain(restored, blurred, scene[reach:-reach, reach:-reach])


def test_a_page_that_was_blurred_as_light_is_restored_as_light(fovea):
    """As levels, even the true PSF leaves ghosts of the print. Bold print shows them most."""
    psf, scene = arc(21, 2.5), ndimage.grey_erosion(page(), 3)
    blurred = np.float32(signal.fftconvolve(scene**2.2, psf, "valid") ** (1 / 2.2))
    blurred = np.round(255 * blurred) / 255
    as_levels = gain_of(fovea, "deconvolve", blurred, scene, psf, {"psf": np.float32(psf)})
    forced = gain_of(fovea, "deblur:force=shake", blurred, scene, psf)
    assert forced > as_levels + 2
    assert gain_of(fovea, "deblur", blurred, scene, psf) > forced - 1


def test_a_page_in_a_jpeg_gains_nearly_as_much_as_with_its_true_psf(fovea):
    """JPEG leaves no noise on the paper to measure, but rings around the print."""
    psf, scene = arc(21, 2.5), page()
    file = saved(shaken(scene, psf, 0.002), "JPEG", quality=75)
    blurred = np.asarray(opened(file), np.float32) / 255
    parts = {"psf": np.float32(psf)}
    known = gain_of(fovea, "deconvolve:method=sparse", blurred, scene, psf, parts)
    assert gain_of(fovea, "deblur", blurred, scene, psf) > known - 0.9


def test_data_below_zero_is_not_taken_for_levels(fovea):
    psf, scene = arc(15, 2.5), data.camera()[60:260, 140:340] / 255 - 0.5
    blurred = np.float32(signal.fftconvolve(scene, psf, "valid"))
    assert gain_of(fovea, "deblur:force=shake", blurred, scene, psf) > 4
