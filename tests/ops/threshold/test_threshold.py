import numpy as np
import pytest
from ops.samples import assert_close, luma, noise, scene, with_alpha
from skimage import filters

SCENE = scene(60, 70) ** 2


@pytest.mark.parametrize("steps", ["threshold", "gray/threshold"])
@pytest.mark.parametrize(("dtype", "white"), [(np.uint8, 255), (np.uint16, 65535), (np.float32, 1)])
def test_otsu_matches_skimage(fovea, steps, dtype, white):
    image = (SCENE * 0.8 * white).astype(dtype)
    level = filters.threshold_otsu(image)
    assert fovea.findings(steps, image)["level"] == pytest.approx(level / white, abs=1e-6)
    assert_close(fovea.array(steps, image), image > level, 0)


def test_otsu_sees_the_steps_before_it_and_the_luma_of_colors(fovea):
    image = np.dstack([scene(60, 70, seed) for seed in (10, 20, 30)])
    level = filters.threshold_otsu(luma(100 * image - 20))
    found = fovea.findings("multiply:value=100/subtract:value=20/threshold", image)
    assert found["level"] == pytest.approx(level, abs=1e-4)


def test_otsu_skips_clear_pixels(fovea):
    visible = SCENE > 0.2
    found = fovea.findings("threshold", with_alpha(SCENE, visible))
    assert found["level"] == pytest.approx(filters.threshold_otsu(SCENE[visible]), abs=1e-6)


@pytest.mark.parametrize("image", [np.full((3, 4), 51, np.uint8), np.full((3, 4), 0.2, np.float32)])
def test_a_flat_picture_is_all_below_its_level(fovea, image):
    assert fovea.findings("threshold", image)["level"] == pytest.approx(0.2)
    assert not fovea.array("threshold", image).any()


def test_only_what_is_above_a_given_level_is_white(fovea):
    ramp = np.arange(256, dtype=np.uint8)[None]
    assert_close(fovea.array("threshold:level=0.2", ramp), ramp > 51, 0)


@pytest.mark.parametrize(
    ("arguments", "find_levels"),
    [
        ("k=0.3", lambda a: filters.threshold_sauvola(a, 11, 0.3, 0.5)),
        ("method=mean,offset=0.02", lambda a: filters.threshold_local(a, 11, "mean", 0.02)),
    ],
)
def test_adaptive_matches_skimage(fovea, arguments, find_levels):
    page = noise(60, 70) * SCENE
    inside = np.s_[5:-5, 5:-5]  # scikit-image's Sauvola mirrors the edge another way
    excess = (page - find_levels(page.astype(float)))[inside]
    result = fovea.array(f"adaptive:radius=5,{arguments}", page)[inside]
    decided = np.abs(excess) > 1e-4
    assert_close(result[decided], excess[decided] > 0, 0)


def test_a_range_holds_its_ends_and_nothing_that_is_not_finite(fovea):
    values = np.float32([-1, 0, 0.3, 0.5, 0.50001, np.nan, np.inf, -np.inf])
    assert list(fovea.array("inrange:min=0,max=0.5", values)) == [0, 1, 1, 1, 0, 0, 0, 0]
    assert list(fovea.array("inrange:min=0.3,max=0.3", values)) == [0, 0, 1, 0, 0, 0, 0, 0]
    assert_close(fovea.array("replace:value=7", values), np.where(np.isfinite(values), values, 7))
    assert "Swap" in fovea.refusal(400, "inrange:min=1,max=0", values)["detail"]


def test_each_color_can_have_its_own_range(fovea):
    rgb = noise(17, 23, 3)
    within = (rgb >= [0.1, 0.2, 0.5]) & (rgb <= 0.9)
    assert_close(fovea.array("inrange:min=0.1:0.2:0.5,max=0.9", rgb), within.all(axis=2))
    assert_close(fovea.array("replace:min=0.1:0.2:0.5,max=0.9", rgb), rgb * within)
    assert "3 colors" in fovea.refusal(422, "inrange:min=0:0", rgb)["detail"]
