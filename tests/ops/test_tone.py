import numpy as np
import pytest
from ops.samples import assert_close, luma, noise, with_alpha
from skimage import exposure

RGB = noise(17, 23, 3)
ALPHA = noise(17, 23, seed=1)
LUMA = luma(RGB)[..., None]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("invert", 1 - RGB),
        ("adjust", RGB),
        ("adjust:brightness=-0.2,contrast=1.5", (RGB - 0.5) * 1.5 + 0.3),
        ("adjust:saturation=2", 2 * RGB - LUMA),
        ("gamma:value=2.2", exposure.adjust_gamma(RGB, 2.2)),
        ("subtract:value=1/gamma:value=0.5", -np.sqrt(1 - RGB)),
        ("clamp:min=0.2,max=0.7", RGB.clip(0.2, 0.7)),
        ("multiply:value=0.3/normalize", exposure.rescale_intensity(RGB, out_range=(0, 1))),
    ],
)
def test_tone_steps_follow_their_formulas_and_leave_alpha_alone(fovea, steps, expected):
    assert_close(fovea.array(steps, with_alpha(RGB, ALPHA)), with_alpha(expected, ALPHA))


def test_normalize_can_clip_past_hot_pixels(fovea):
    image = noise(50, 60, 3)
    image[0, 0] = 500
    low, high = np.quantile(image, 0.02, method="higher"), np.quantile(image, 0.98, method="lower")
    found = fovea.findings("normalize:clip=2", image)
    assert (found["low"], found["high"]) == pytest.approx((low, high), abs=1e-4)
    assert_close(fovea.array("normalize:clip=2", image)[1:], (image[1:] - low) / (high - low), 1e-4)


def test_normalize_skips_what_is_not_finite_and_leaves_a_flat_picture(fovea):
    wave = np.float32([2, np.nan, 4, -np.inf, 3])
    assert_close(fovea.array("normalize", wave), (wave - 2) / 2)
    flat = np.full((4, 5), 0.25, np.float32)
    assert_close(fovea.array("normalize:clip=1", flat), flat, 0)
