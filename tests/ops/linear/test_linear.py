import numpy as np
import pytest
from ops.samples import BORDERS, assert_close, by_channel, listed, noise, pixels, png, with_alpha
from scipy import ndimage as ndi
from scipy import signal
from skimage import filters

RGB = noise(37, 53, 3)
every_border = pytest.mark.parametrize(("border", "mode"), BORDERS.items())


@every_border
@pytest.mark.parametrize("sigma", [0, 0.3, 0.625, 1, 3, 20])
def test_gaussian_matches_scipy(fovea, sigma, border, mode):
    expected = by_channel(ndi.gaussian_filter, RGB, sigma, mode=mode)
    assert_close(fovea.array(f"gaussian:sigma={sigma},border={border}", RGB), expected)


@every_border
@pytest.mark.parametrize("radius", [0, 1, 7, 60])
def test_box_matches_scipy(fovea, radius, border, mode):
    expected = by_channel(ndi.uniform_filter, RGB, 2 * radius + 1, mode=mode)
    assert_close(fovea.array(f"box:radius={radius},border={border}", RGB), expected)


def test_an_8_bit_file_is_rounded_once(fovea):
    picture = noise(37, 53, 3, dtype=np.uint8)
    expected = by_channel(ndi.gaussian_filter, picture, 2)
    assert_close(pixels(fovea.post("gaussian:sigma=2", png(picture))), expected, 0.501)


KERNELS = {
    "small": noise(3, 5) - 0.3,
    "even": noise(4, 6) - 0.5,
    "separable": np.outer(noise(6) - 0.2, noise(9)).astype(np.float32),
    "one column": noise(7, 1),
    "one weight": np.float32([[2]]),
    "large": noise(62, 75) - 0.4,
}


@every_border
@pytest.mark.parametrize("name", KERNELS)
def test_convolve_matches_scipy_on_every_route(fovea, name, border, mode):
    image, kernel = noise(90, 110, 2)[..., :1], KERNELS[name]
    expected = ndi.convolve(image[..., 0].astype(float), kernel.astype(float), mode=mode)
    result = fovea.array(f"convolve:border={border}", image, {"kernel": kernel})
    assert_close(result, expected, 2e-6 * np.abs(kernel).sum())


def test_convolve_takes_a_kernel_larger_than_the_picture(fovea):
    kernel = noise(141, 161)
    padded = np.pad(RGB, ((70, 70), (80, 80), (0, 0)), "symmetric")
    expected = by_channel(signal.fftconvolve, padded, kernel / kernel.sum(), "valid")
    assert_close(fovea.array("convolve:normalize=true", RGB, {"kernel": kernel}), expected)


@pytest.mark.parametrize(
    ("width", "shape"), [(",width=2", (3, 2)), ("", (3, 3)), ("", (1, 5)), (",width=9", (1, 9))]
)
def test_convolve_lays_listed_values_out_in_rows(fovea, width, shape):
    kernel = noise(*shape) - 0.4
    expected = by_channel(ndi.convolve, RGB, kernel)
    assert_close(fovea.array(f"convolve:values={listed(kernel)}{width}", RGB), expected)


def test_convolve_reads_a_kernel_from_a_picture(fovea):
    kernel = noise(5, 3, dtype=np.uint8)
    result = fovea.array("convolve:kernel=k,normalize=true", RGB, {"k": png(kernel)})
    assert_close(result, by_channel(ndi.convolve, RGB, kernel / kernel.sum()))


@pytest.mark.parametrize("taps", [4, 9, 5001])
def test_convolve_runs_along_a_signal(fovea, taps):
    wave, kernel = noise(6000), noise(taps) / taps
    expected = ndi.convolve1d(wave.astype(float), kernel.astype(float))
    assert_close(fovea.array("convolve", wave, {"kernel": kernel}), expected)


@pytest.mark.parametrize(
    ("status", "steps", "parts", "words"),
    [
        (400, "convolve", None, "needs weights"),
        (400, "convolve:values=1:2:3,width=2", None, "do not fill rows"),
        (400, "convolve:width=3", None, "goes with values"),
        (422, "convolve:values=0.1:0.2:-0.3,normalize=true", None, "sum to 0"),
        (422, "convolve", {"kernel": np.float32([[1, np.nan]])}, "NaN"),
        (422, "convolve", {"kernel": np.float32([[np.inf, -np.inf]])}, "infinity"),
    ],
)
def test_convolve_refuses_unusable_weights(fovea, status, steps, parts, words):
    assert words in fovea.refusal(status, steps, RGB, parts)["detail"]


def test_a_blurring_kernel_spreads_alpha_but_gives_it_no_gain(fovea):
    alpha, kernel = noise(37, 53, seed=1), noise(3, 4)
    spread = ndi.convolve(alpha, kernel / kernel.sum())
    colors = by_channel(ndi.convolve, RGB * alpha[..., None], kernel) / spread[..., None]
    result = fovea.array("convolve", with_alpha(RGB, alpha), {"kernel": kernel})
    assert_close(result, with_alpha(colors, spread))


@every_border
def test_unsharp_adds_the_detail(fovea, border, mode):
    expected = RGB + 1.5 * (RGB - by_channel(ndi.gaussian_filter, RGB, 2, mode=mode))
    assert_close(fovea.array(f"unsharp:sigma=2,amount=1.5,border={border}", RGB), expected)


@every_border
@pytest.mark.parametrize("name", ["sobel", "scharr", "prewitt"])
def test_edge_filters_match_skimage(fovea, name, border, mode):
    image = noise(19, 23, 7)
    x, y = (by_channel(getattr(filters, name), image, axis=axis, mode=mode) for axis in (1, 0))
    for direction, expected in {"x": x, "y": y, "magnitude": np.hypot(x, y)}.items():
        assert_close(fovea.array(f"{name}:direction={direction},border={border}", image), expected)


@every_border
def test_laplacian_matches_scipy(fovea, border, mode):
    expected = by_channel(ndi.laplace, RGB, mode=mode)
    assert_close(fovea.array(f"laplacian:border={border}", RGB), expected)


def test_dog_matches_skimage(fovea):
    expected = by_channel(filters.difference_of_gaussians, RGB, 1.5, mode="reflect")
    assert_close(fovea.array("dog:sigma=1.5", RGB), expected)


@pytest.mark.parametrize("angle", [0, 30, 110])
def test_gabor_matches_skimage(fovea, angle):
    image = noise(37, 53)
    # With y running down, scikit-image's angle is clockwise.
    real, imaginary = filters.gabor(image.astype(float), 0.2, -np.radians(angle), n_stds=6)
    parts = {"real": real, "imaginary": imaginary, "magnitude": np.hypot(real, imaginary)}
    for part, expected in parts.items():
        result = fovea.array(f"gabor:frequency=0.2,angle={angle},part={part}", image)
        assert_close(result, expected, 1e-4)
