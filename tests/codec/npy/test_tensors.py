"""layout and dtype, and the steps that prepare a model's input, against NumPy."""

import numpy as np
import pytest
from ops.samples import noise


@pytest.mark.parametrize("channels", [1, 3, 5])
def test_layout_orders_the_axes_and_always_has_channels(fovea, channels):
    image = noise(5, 7, channels).reshape(5, 7, channels)
    assert np.array_equal(fovea.array("convert", image, layout="hwc"), image)
    assert np.array_equal(fovea.array("convert", image, layout="chw"), image.transpose(2, 0, 1))


def test_float16_rounds_as_numpy_does(fovea):
    exact = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float32)
    ties = (exact[:-1] + exact[1:]) / 2
    ends = np.float32([65519.996, 65520, 1e30, np.inf, 1e-30])
    values = np.concatenate([exact, ties, np.nextafter(ties, 0), np.nextafter(ties, 1e9), ends])
    values = np.append(np.concatenate([values, -values]), np.float32("nan"))
    with np.errstate(over="ignore"):
        assert fovea.array("convert", values, dtype="float16").tobytes() == (
            values.astype(np.float16).tobytes()
        )


def test_float16_refuses_what_it_would_spoil(fovea):
    for steps in "fft", "threshold/label":
        assert fovea.refusal(422, steps, noise(8, 8), dtype="float16")["parameter"] == "dtype"


def test_standardize_takes_a_value_for_each_color(fovea):
    image = noise(4, 6, 3)
    got = fovea.array("standardize:mean=0.1:0.2:0.3,std=0.5", image)
    np.testing.assert_allclose(got, (image - [0.1, 0.2, 0.3]) / 0.5, atol=1e-6)
    assert fovea.refusal(422, "standardize:mean=1:2", image)["parameter"] == "mean"


@pytest.mark.parametrize(
    ("gravity", "left", "top"), [("center", 2, 2), ("southeast", 5, 3), ("north", 2, 0)]
)
def test_crop_by_gravity(fovea, gravity, left, top):
    image = noise(7, 9)
    got = fovea.array(f"crop:width=4,height=4,gravity={gravity}", image)
    assert np.array_equal(got, image[top : top + 4, left : left + 4])
