"""Steps that take each color from a table."""

import cv2
import numpy as np
import pytest
from ops.samples import assert_close, noise, png, with_alpha
from skimage import exposure, util

RGB = noise(40, 53, 3) ** 2
TYPES = [np.uint8, np.uint16, np.float32]


def stored(values, dtype):
    return values if dtype is np.float32 else dtype(values * np.iinfo(dtype).max)


def test_lut_joins_its_entries_with_straight_lines(fovea):
    values = RGB * 4 - 1
    values[0, 0] = np.nan, np.inf, -np.inf
    expected = np.interp(values, [-0.5, 0.5, 1.5, 2.5], [3, -1, 0, 0.5])
    assert_close(fovea.array("lut:values=3:-1:0:0.5,min=-0.5,max=2.5", values), expected)


@pytest.mark.parametrize("axes", [(0, 1, 2), (1, 0, 2)])
def test_lut_takes_a_row_or_a_column_for_each_color(fovea, axes):
    table, picture = noise(1, 256, 3, dtype=np.uint8), stored(RGB, np.uint8)
    parts = {"table": png(table.transpose(axes))}
    assert_close(fovea.array("lut", picture, parts), cv2.LUT(picture, table) / 255, 2e-5)
    gray = picture[..., 0]
    assert_close(fovea.array("lut", gray, parts), table[0][gray] / 255, 2e-5)


def test_lut_says_what_is_wrong_with_its_table(fovea):
    assert "values=" in fovea.refusal(400, "lut", RGB)["detail"]
    assert "one row" in fovea.refusal(422, "lut", RGB, {"table": RGB})["detail"]
    assert "channels" in fovea.refusal(422, "lut", RGB, {"table": noise(1, 4, 5)})["detail"]
    assert fovea.refusal(400, "lut:values=0:1,min=1", RGB)["parameter"] == "min"


@pytest.mark.parametrize("name", ["viridis", "magma", "inferno", "turbo"])
def test_colormap_is_near_opencv_and_keeps_alpha(fovea, name):
    ramp = np.arange(256, dtype=np.uint8)[None]
    colors = cv2.applyColorMap(ramp, getattr(cv2, f"COLORMAP_{name.upper()}"))[..., ::-1]
    result = fovea.array(f"colormap:name={name}", png(with_alpha(ramp, ramp[:, ::-1])))
    assert_close(result, with_alpha(colors, ramp[:, ::-1]) / 255, 1.5 / 255)


@pytest.mark.parametrize("dtype", TYPES)
def test_equalize_matches_scikit_image(fovea, dtype):
    picture = stored(RGB[..., 0] * 0.7 + 0.1, dtype)
    assert_close(
        fovea.array("equalize", picture),
        exposure.equalize_hist(picture),
        1e-3 if dtype is np.float32 else 1e-6,
    )


def test_equalize_has_one_curve_for_all_colors(fovea):
    picture = stored(RGB * np.float32([1, 0.5, 0.2]), np.uint8)
    expected = exposure.equalize_hist(picture.reshape(40, -1)).reshape(picture.shape)
    assert_close(fovea.array("equalize", picture), expected)


@pytest.mark.parametrize("dtype", TYPES)
def test_histmatch_matches_scikit_image(fovea, dtype):
    # Floats that share one of the 65,536 bins count as equal, so these lie further apart.
    picture = stored(RGB.round(3), dtype)
    reference = stored((noise(31, 20, 3) ** np.float32([0.5, 1, 3])).round(3), dtype)
    expected = exposure.match_histograms(
        util.img_as_float64(picture), util.img_as_float64(reference), channel_axis=-1
    )
    result = fovea.array("histmatch", picture, {"reference": reference})
    assert_close(result, expected, 1e-4 if dtype is np.float32 else 1e-6)


def test_histmatch_refuses_a_clear_reference(fovea):
    clear = png(np.zeros((4, 4, 4), np.uint8))
    assert fovea.refusal(422, "histmatch", RGB, {"reference": clear})["parameter"] == "reference"
