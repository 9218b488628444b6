"""The shortcuts that keep a step's cost in proportion on thin, thick and repetitive images."""

import numpy as np
import pytest
from ops.samples import assert_close, noise
from scipy import ndimage as ndi
from skimage import morphology

MODES = {"reflect": "reflect", "nearest": "nearest", "wrap": "wrap", "zero": "constant"}


@pytest.mark.parametrize("border", MODES)
@pytest.mark.parametrize("shape", [(1, 70), (3, 4), (300, 1), (300, 2)], ids=str)
def test_a_blur_that_is_wider_than_the_image(fovea, shape, border):
    image = noise(*shape).astype(np.float32)
    expected = ndi.gaussian_filter(image.astype(float), 9, mode=MODES[border])
    assert_close(fovea.array(f"gaussian:sigma=9,border={border}", image), expected, 1e-6)
    expected = ndi.uniform_filter(image.astype(float), 41, mode=MODES[border])
    assert_close(fovea.array(f"box:radius=20,border={border}", image), expected, 1e-5)


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize(
    ("steps", "reference"),
    [
        ("box:radius=2", lambda v: ndi.uniform_filter(v, 5)),
        ("median", lambda v: ndi.median_filter(v, 3)),
        ("sobel:direction=y", lambda v: ndi.sobel(v, 0) / 4),
        ("sobel", lambda v: np.hypot(ndi.sobel(v, 0), ndi.sobel(v, 1)) / 4),
        ("pad:left=1,top=2", lambda v: np.pad(v, ((2, 0), (1, 0)), "symmetric")),
        ("window:periodic=false", lambda v: v * np.hanning(len(v))[:, None]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_few_long_columns(fovea, steps, reference, width):
    image = noise(700, width).astype(np.float32)
    assert_close(fovea.array(steps, image), reference(image.astype(float)), 1e-5)


def test_thinning_comes_back_to_tiles_that_were_at_rest(fovea):
    y, x = np.ogrid[:330, :400]
    mask = np.hypot(x - 190, y - 160) + 9 * np.sin(x / 23) < 155
    assert_close(fovea.array("thin", np.uint8(mask)), morphology.thin(mask), 0)


def test_equal_corners_keep_their_spacing(fovea):
    board = np.uint8(255 * ((np.arange(24)[:, None] // 4 + np.arange(400) // 4) % 2))
    for spacing in 3, 6:
        found = fovea.findings(f"corners:spacing={spacing}", board)["corners"]
        points = np.array([(corner["x"], corner["y"]) for corner in found])
        gaps = np.abs(points[:, None] - points).max(axis=2) + 1000 * np.eye(len(points))
        assert spacing < gaps.min() <= gaps.min(axis=1).max() <= 2 * spacing + 2


def test_a_long_comb_keeps_every_tooth(fovea):
    """Douglas-Peucker alone would split off one tooth at a time."""
    comb = np.ones((16, 200_000), np.uint8)
    comb[:8, ::2] = 0
    (outline,) = fovea.findings("contours:tolerance=1,limit=2500000", comb)["contours"]
    x, y = np.transpose(outline["points"])
    assert set(np.floor(x[y <= 0.5] / 2)) >= set(range(100_000))
    assert len(x) < 3 * 100_000


@pytest.mark.parametrize("step", ["bilateral", "nlmeans:h=0.3", "tv"])
def test_a_denoiser_takes_columns_as_it_takes_rows(fovea, step):
    image = noise(300, 3).astype(np.float32)
    assert_close(fovea.array(step, image), fovea.array(step, image.T.copy()).T, 1e-5)
