"""shock and sharpness."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import data

PHOTO = (data.camera()[60:260, 170:370] / 255).astype(np.float32)


@pytest.mark.parametrize("axis", [0, 1])
def test_shock_turns_a_soft_edge_into_the_step_that_it_was(fovea, axis):
    step = (0.2 + 0.6 * (np.indices((48, 48))[axis] >= 20)).astype(np.float32)
    result = fovea.array("shock:iterations=30", ndimage.gaussian_filter(step, 2))
    np.testing.assert_allclose(result, step, atol=0.01)


def test_one_round_of_shock_goes_half_way_to_the_outer_neighbor(fovea):
    result = fovea.array("shock:iterations=1,sigma=0.1", np.float32([0, 0, 1, 3, 7, 9, 10, 10]))
    np.testing.assert_allclose(result, [0, 0, 0.5, 2, 8, 9.5, 10, 10], atol=1e-5)


def test_shock_makes_no_new_extremes_or_colors(fovea):
    share = ndimage.gaussian_filter(PHOTO, 2)
    picture = np.dstack([share, 1 - share, np.full_like(share, 0.3)])
    result = fovea.array("shock", picture)
    assert share.min() - 1e-6 <= result[..., 0].min() < result[..., 0].max() <= share.max() + 1e-6
    assert np.abs(np.diff(result[..., 0])).max() > 2 * np.abs(np.diff(share)).max()
    np.testing.assert_allclose(result[..., 0] + result[..., 1], 1, atol=1e-5)


def score(fovea, picture):
    return fovea.findings("sharpness", picture.astype(np.float32))["score"]


def test_sharpness_is_what_its_definition_says(fovea):
    smooth = ndimage.gaussian_filter(PHOTO.astype(float), 1, mode="nearest")

    def energy(offset):
        return np.mean((ndimage.shift(smooth, -offset, order=0, mode="nearest") - smooth) ** 2)

    directions = np.array([(0, 1), (1, 0), (1, 1), (-1, 1)])
    expected = min(1 - energy(8 * each) / (64 * energy(each)) for each in directions)
    assert score(fovea, PHOTO) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    "blur",
    [
        lambda size: ndimage.gaussian_filter(PHOTO, size / 4),
        lambda size: ndimage.uniform_filter1d(PHOTO, size),
        lambda size: ndimage.convolve(PHOTO, np.eye(size) / size),
    ],
    ids=["defocus", "level", "diagonal"],
)
def test_sharpness_falls_as_blur_grows_despite_noise(fovea, blur):
    noise = np.random.default_rng(0).normal(0, 0.005, PHOTO.shape)
    scores = [score(fovea, blur(size) + noise) for size in (1, 3, 7, 13)]
    assert np.all(np.diff(scores) < 0)


def test_sharpness_ignores_exposure_and_is_zero_where_nothing_shows(fovea):
    assert score(fovea, 0.1 * PHOTO + 0.3) == pytest.approx(score(fovea, PHOTO), abs=1e-4)
    assert score(fovea, np.full((20, 20), 0.7)) == 0
    assert score(fovea, np.ones((1, 1))) == 0
