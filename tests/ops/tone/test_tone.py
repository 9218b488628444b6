import cv2
import numpy as np
import pytest
from ops.samples import assert_close, luma, noise, scene, with_alpha
from skimage import color, exposure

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


@pytest.mark.parametrize("shape", [(128, 192), (131, 200), (90, 61)])
@pytest.mark.parametrize(("clip", "tiles"), [(2, 8), (5.5, 3), (40, 1)])
def test_clahe_matches_opencv(fovea, shape, clip, tiles):
    picture = np.uint8(255 * scene(*shape) ** 2)
    expected = cv2.createCLAHE(clip, (tiles, tiles)).apply(picture)
    # OpenCV rounds its tables, and then its result.
    assert_close(255 * fovea.array(f"clahe:clip={clip},tiles={tiles}", picture), expected, 1.001)


def test_clahe_changes_only_the_value_of_a_color(fovea):
    picture = np.uint8(np.dstack([1 + 200 * scene(64, 96, seed) for seed in (10, 20, 30)]))
    hsv = color.rgb2hsv(picture)
    hsv[..., 2] = cv2.createCLAHE(2).apply(picture.max(axis=2)) / 255
    assert_close(fovea.array("clahe", picture), color.hsv2rgb(hsv), 1.001 / 255)


def test_clahe_keeps_the_depth_of_floats_and_skips_nan(fovea):
    ramp = np.linspace(0, 1, 4096, dtype=np.float32).reshape(64, 64)
    result = fovea.array("clahe:tiles=1", np.vstack([ramp, ramp * np.nan]))
    assert_close(result[:64], ramp, 1 / 255)
    assert len(np.unique(result[:64])) == 4096
    assert np.isnan(result[64:]).all()
