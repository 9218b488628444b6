"""Only what is declared alpha is alpha."""

import io
import json

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from support.files import saved, scene


def blurred(array):
    return ndimage.gaussian_filter(np.float64(array), (1, 1, 0))


def blurred_by_alpha(array):
    alpha = array[..., -1:]
    return np.dstack([blurred(array[..., :-1] * alpha) / blurred(alpha), blurred(alpha)])


def test_a_flow_field_survives_a_blur(fovea):
    flow = np.zeros((8, 9, 2), np.float32)
    flow[..., 0] = 3
    np.testing.assert_allclose(fovea.array("gaussian", flow), flow, atol=1e-5)


@pytest.mark.parametrize(
    ("dtype", "channels", "query", "has_alpha"),
    [
        ("u1", 4, {}, True),
        ("u1", 2, {}, False),
        ("u2", 2, {}, False),
        ("u2", 4, {}, False),
        ("f4", 4, {}, False),
        ("u1", 4, {"has_alpha": "false"}, False),
        ("u2", 2, {"has_alpha": "true"}, True),
        ("f4", 4, {"has_alpha": "true"}, True),
    ],
)
def test_which_arrays_have_alpha(fovea, dtype, channels, query, has_alpha):
    values = scene(12, 10, channels) / 255
    array = values if dtype == "f4" else np.round(values * np.iinfo(dtype).max)
    reply = fovea.post("gaussian", array.astype(dtype), format="npy", **query)
    expected = (blurred_by_alpha if has_alpha else blurred)(values)
    np.testing.assert_allclose(np.load(io.BytesIO(reply.body)), expected, atol=1e-5)
    assert json.loads(reply.headers["Fovea-Report"]) == {"has_alpha": has_alpha}


@pytest.mark.parametrize("kind", ["png", "jpeg", "webp"])
@pytest.mark.parametrize("channels", [2, 4])
def test_data_is_not_written_as_alpha(fovea, kind, channels):
    stains = np.float32(scene(12, 10, channels) / 255)
    assert fovea.refusal(422, "convert", stains, format=kind)["parameter"] == "has_alpha"
    reply = fovea.post("convert", stains, format=kind, has_alpha="true")
    assert Image.open(io.BytesIO(reply.body)).size == (12, 10)


def test_has_alpha_overrules_a_file_but_not_an_overlay(fovea):
    picture = scene(12, 10, 4)
    found = fovea.array("gaussian", saved(picture, "PNG"), has_alpha="false")
    np.testing.assert_allclose(found, blurred(picture / 255), atol=1e-5)
    clear = saved(picture * np.uint8([1, 1, 1, 0]), "PNG")
    base = scene(12, 10, seed=1)
    found = fovea.array("composite", base, {"overlay": clear}, has_alpha="false")
    np.testing.assert_allclose(found, base / 255, atol=1e-6)


def test_three_channels_have_no_alpha_to_declare(fovea):
    problem = fovea.refusal(422, "convert", scene(4, 4), has_alpha="true")
    assert problem["parameter"] == "has_alpha"
