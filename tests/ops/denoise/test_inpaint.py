import numpy as np
import pytest
from ops.samples import assert_close, noise, pixels, png, scene, with_alpha
from scipy import ndimage as ndi
from skimage import restoration

PHOTO = np.float32(np.dstack([scene(48, 67, seed) for seed in (0, 20, 40)]))
Y, X = np.indices((48, 67))
MASKS = {
    "scratch": np.abs(Y - X / 2 - 5) < 2.5,
    "dust": noise(48, 67) > 0.6,
    "spot and edge": (np.hypot(X - 30, Y - 20) < 6) | (X + Y < 4) | (X == 66),
}


@pytest.mark.parametrize("name", MASKS)
def test_inpaint_matches_scikit_image(fovea, name):
    mask = MASKS[name]
    damaged = np.where(mask[..., None], np.float32(9), PHOTO)
    result = fovea.array("inpaint", damaged, {"mask": np.uint8(mask)})
    assert_close(result, restoration.inpaint_biharmonic(PHOTO, mask, channel_axis=2), 0.01)
    assert_close(result[~mask], PHOTO[~mask], 0)


@pytest.mark.parametrize("dust", [0, 0.5])
def test_a_ramp_goes_on_through_a_wide_hole(fovea, dust):
    y, x = np.indices((130, 171))
    ramp = np.float32(x / 300 + y / 400)
    mask = (np.hypot(x - 80, y - 62) < 45) | (noise(130, 171) < dust)
    assert_close(fovea.array("inpaint", ramp * ~mask, {"mask": np.uint8(mask)}), ramp, 0.015)


def test_samples_that_are_not_finite_are_filled_too(fovea):
    line = np.arange(20, dtype=np.float32)
    broken = line.copy()
    broken[[5, 6, 12]] = np.nan, np.inf, -np.inf
    assert_close(fovea.array("inpaint", broken, {"mask": 0 * line}), line, 0.02)
    assert_close(fovea.array("inpaint", broken), line, 0.02)


def test_a_hole_in_alpha_is_filled_with_the_visible_colors(fovea):
    mask = MASKS["scratch"]
    alpha = np.where(ndi.binary_dilation(mask, iterations=4) & ~mask, 255, 0)
    picture = with_alpha(np.uint8(np.where(alpha[..., None], [200, 100, 50], 7)), alpha)
    result = pixels(fovea.post("inpaint", png(picture), {"mask": png(np.uint8(255 * mask))}))
    assert (result[mask] == [200, 100, 50, 255]).all()


def test_a_mask_must_fit_and_leave_something(fovea):
    assert fovea.refusal(400, "inpaint", png(np.uint8(255 * PHOTO)))["parameter"] == "mask"
    assert "no pixel" in fovea.refusal(422, "inpaint", np.nan * PHOTO)["detail"]
    assert "one size" in fovea.refusal(422, "inpaint", PHOTO, {"mask": PHOTO[1:]})["detail"]
    assert "no pixel" in fovea.refusal(422, "inpaint", PHOTO, {"mask": PHOTO + 1})["detail"]
    assert_close(fovea.array("inpaint:level=2", PHOTO, {"mask": PHOTO + 1}), PHOTO, 0)
