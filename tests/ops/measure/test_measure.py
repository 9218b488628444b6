import numpy as np
import pytest
from ops.samples import noise, png, scene
from skimage import metrics, transform

RGB = noise(37, 53, 3)
MOMENTS = {"min": np.min, "max": np.max, "mean": np.mean, "stddev": np.std, "sum": np.sum}


def test_stats_match_numpy_and_come_as_json(fovea):
    picture = noise(37, 53, 4, dtype=np.uint8)
    found = fovea.post("stats", png(picture)).json()
    for name, function in MOMENTS.items():
        assert found[name] == pytest.approx(function(picture / 255, axis=(0, 1)), rel=1e-6)


def test_stats_skip_what_is_not_finite(fovea):
    found = fovea.findings("stats", np.float32([1, np.nan, 3, np.inf]))
    assert [found[name] for name in MOMENTS] == [[1], [3], [2], [1], [4]]
    assert fovea.findings("stats", np.float32([np.nan]))["mean"] == [None]


def test_the_histogram_of_8_bits_has_a_bin_for_each_level(fovea):
    picture = noise(37, 53, 3, dtype=np.uint8)
    expected = [np.bincount(picture[..., c].ravel(), minlength=256).tolist() for c in range(3)]
    assert fovea.post("histogram", png(picture)).json()["counts"] == expected


def test_histogram_matches_numpy_over_a_range(fovea):
    wave = 10 * noise(999) - 5
    found = fovea.findings("histogram:bins=7,min=-2,max=3", wave)
    assert found["counts"] == [np.histogram(wave, 7, (-2, 3))[0].tolist()]
    assert (found["below"], found["above"]) == ([np.sum(wave < -2)], [np.sum(wave > 3)])


def test_compare_matches_skimage(fovea):
    reference = np.dstack([scene(37, 53, seed) for seed in (10, 20, 30)])
    image = 0.8 * reference + 0.1 * RGB
    found = fovea.post("compare", image, {"reference": reference}).json()
    pair = reference.astype(float), image.astype(float)
    assert found["mse"] == pytest.approx(metrics.mean_squared_error(*pair), rel=1e-5)
    assert found["psnr"] == pytest.approx(metrics.peak_signal_noise_ratio(*pair), rel=1e-5)
    ssim = metrics.structural_similarity(*pair, data_range=1, channel_axis=-1)
    assert found["ssim"] == pytest.approx(ssim, abs=1e-5)


def test_equal_images_compare_as_equal(fovea):
    found = fovea.findings("compare:reference=image", RGB)
    assert (found["mse"], found["psnr"], found["ssim"]) == (0, None, pytest.approx(1))


def test_locate_finds_the_extremes_as_numpy_does(fovea):
    picture = noise(37, 53)
    picture[0, 0] = np.nan
    found = fovea.post("locate", picture).json()
    for name, place in (("min", np.nanargmin(picture)), ("max", np.nanargmax(picture))):
        assert (found[f"{name}_y"], found[f"{name}_x"]) == divmod(place, 53)
        assert found[name] == pytest.approx(picture.flat[place])
    assert fovea.post("locate", picture * np.nan).json()["max_x"] is None


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (300, 1), (200, 333)])
def test_integral_matches_scikit_image(fovea, shape):
    picture = noise(*shape, dtype=np.uint8)
    expected = transform.integral_image(picture / 255)
    np.testing.assert_allclose(fovea.array("integral", png(picture)), expected, 3e-7)
