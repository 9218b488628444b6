import numpy as np
import pytest
from ops.samples import BORDERS, assert_close, by_channel, noise, pixels, png
from scipy import ndimage as ndi
from scipy import signal
from skimage import restoration

RGB = noise(37, 53, 3)


@pytest.mark.parametrize(("border", "mode"), BORDERS.items())
@pytest.mark.parametrize("radius", [0, 1, 2, 4, 9])
def test_median_matches_scipy(fovea, radius, border, mode):
    expected = by_channel(ndi.median_filter, RGB, 2 * radius + 1, mode=mode)
    assert_close(fovea.array(f"median:radius={radius},border={border}", RGB), expected, 0)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("radius", [1, 3, 12])
def test_median_of_integers_is_exact(fovea, radius, dtype):
    picture = noise(37, 53, dtype=dtype)
    result = pixels(fovea.post(f"median:radius={radius}", png(picture)))
    assert_close(result, ndi.median_filter(picture, 2 * radius + 1), 0)


@pytest.mark.parametrize("percent", [0, 20, 62.5, 100])
def test_percentile_matches_scipy(fovea, percent):
    expected = by_channel(ndi.percentile_filter, RGB, percent, 5)
    assert_close(fovea.array(f"percentile:radius=2,percent={percent}", RGB), expected, 0)


def test_guided_matches_its_defining_sums(fovea):
    def guided(plane):
        mean = ndi.uniform_filter(plane, 7)
        variance = ndi.uniform_filter(plane**2, 7) - mean**2
        slope = variance / (variance + 0.2**2)
        return ndi.uniform_filter(slope, 7) * plane + ndi.uniform_filter(mean * (1 - slope), 7)

    assert_close(fovea.array("guided:radius=3,range=0.2", RGB), by_channel(guided, RGB))


@pytest.mark.parametrize(("image", "axis"), [(RGB, -1), (noise(200), None)])
def test_tv_matches_skimage(fovea, image, axis):
    # scikit-image counts the input as its first round.
    expected = restoration.denoise_tv_chambolle(image, 0.2, 0, 21, channel_axis=axis)
    assert_close(fovea.array("tv:weight=0.2,iterations=20", image), expected)


def bilateral_sum(picture, radius, sigma, spread, mode):
    height, width = picture.shape[:2]
    padded = np.pad(picture.astype(np.float64), ((radius,) * 2, (radius,) * 2, (0, 0)), mode)
    total = weights = 0
    for y, x in np.ndindex(2 * radius + 1, 2 * radius + 1):
        other = padded[y : y + height, x : x + width]
        apart = ((other - picture) ** 2).sum(-1, keepdims=True) / spread**2
        weight = np.exp(-(apart + ((x - radius) ** 2 + (y - radius) ** 2) / sigma**2) / 2)
        total, weights = total + weight * other, weights + weight
    return total / weights


@pytest.mark.parametrize(
    ("channels", "steps", "arguments"),
    [
        (3, "bilateral", (9, 3, 0.1, "symmetric")),
        (3, "bilateral:radius=2,range=0.4,border=zero", (2, 3, 0.4, "constant")),
        (1, "bilateral:sigma=3.5,range=0.2,border=wrap", (11, 3.5, 0.2, "wrap")),
    ],
)
def test_bilateral_is_its_defining_sum(fovea, channels, steps, arguments):
    picture = noise(37, 270, channels)
    assert_close(fovea.array(steps, picture), bilateral_sum(picture, *arguments).squeeze())


def test_bilateral_smooths_a_signal_along_its_length(fovea):
    result = fovea.array("bilateral:sigma=1,radius=1,range=1,border=zero", np.float32([0, 1, 0]))
    side = np.exp(-1) / (1 + np.exp(-1) + np.exp(-0.5))
    assert_close(result, [side, 1 / (1 + 2 * np.exp(-1)), side])


@pytest.mark.parametrize("level", [None, 0.25])
def test_wiener_matches_scipy(fovea, level):
    expected = by_channel(signal.wiener, RGB, 5, level and level**2)
    assert_close(fovea.array(f"wiener:radius=2,border=zero,noise={level or 'auto'}", RGB), expected)


def test_deviation_matches_scipy_far_from_zero_too(fovea):
    picture = RGB[..., 0] + 1000
    expected = ndi.generic_filter(picture.astype(float), np.std, 5)
    assert_close(fovea.array("deviation:radius=2", picture), expected)


@pytest.mark.parametrize(("radius", "patch", "sigma"), [(3, 1, 0), (2, 3, 0.25), (1, 5, 0)])
@pytest.mark.parametrize(("border", "mode"), [("reflect", "symmetric"), ("zero", "constant")])
def test_nlmeans_matches_its_defining_sum(fovea, radius, patch, sigma, border, mode):
    margin = radius + patch
    padded = np.pad(RGB.astype(float), ((margin, margin), (margin, margin), (0, 0)), mode)
    sums, weights = 0, 0
    for shift in np.ndindex(2 * radius + 1, 2 * radius + 1):
        moved = np.roll(padded, np.subtract(shift, radius), (0, 1))
        squares = ndi.uniform_filter(((moved - padded) ** 2).mean(axis=2), 2 * patch + 1)
        weight = np.exp(-np.maximum(squares - 2 * sigma**2, 0) / 0.3**2)[..., None]
        sums, weights = sums + weight * moved, weights + weight
    steps = f"nlmeans:h=0.3,sigma={sigma},radius={radius},patch={patch},border={border}"
    assert_close(fovea.array(steps, RGB), (sums / weights)[margin:-margin, margin:-margin])


def test_nlmeans_removes_noise_as_well_as_scikit_image(fovea):
    clean = np.float32(np.indices((48, 48)).sum(axis=0) // 12 % 2 * 0.5 + 0.25)
    noisy = clean + np.random.default_rng(0).normal(0, 0.08, clean.shape).astype(np.float32)
    ours = fovea.array("nlmeans:h=0.05,sigma=0.08,radius=5", noisy)
    # Its fast mode sums 4 x 4 squares and divides by 5 x 5, which scales both parameters.
    theirs = restoration.denoise_nl_means(noisy, 5, 5, 0.05 * 0.8, sigma=0.08 * 0.8)
    assert np.std(ours - clean) < min(1.05 * np.std(theirs - clean), 0.08 / 2)
