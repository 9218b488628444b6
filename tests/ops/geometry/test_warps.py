"""Steps that read a picture between its pixels."""

import numpy as np
import pytest
from ops.samples import BORDERS, assert_close, by_channel, listed, noise, png
from PIL import Image
from scipy import ndimage as ndi
from skimage import transform

RGB = noise(45, 150, 3)
SHEAR = np.array([[0.9371, 0.3113, -4.217], [-0.2719, 1.1307, 6.143], [0, 0, 1]])
TILT = np.array([[1.1, 0.1, -3], [0.05, 0.9, 2], [0.002, -0.001, 1]])
ORDERS = {"nearest": 0, "linear": 1, "cubic": 3}


@pytest.mark.parametrize("expand", [True, False])
@pytest.mark.parametrize("angle", [12.5, -133, 90, 200])
def test_rotate_matches_scikit_image(fovea, angle, expand):
    expected = transform.rotate(RGB.astype(np.float64), angle, expand, cval=1)
    assert_close(fovea.array(f"rotate:angle={angle},expand={str(expand).lower()}", RGB), expected)


@pytest.mark.parametrize("name", ORDERS)
def test_perspective_matches_scikit_image(fovea, name):
    matrix = TILT @ SHEAR
    expected = transform.warp(
        RGB.astype(np.float64),
        np.linalg.inv(matrix),
        {},
        (50, 60),
        ORDERS[name],
        cval=0.25,
        clip=False,
    )
    steps = f"perspective:matrix={listed(matrix)},width=60,height=50,filter={name},background=0.25"
    result = fovea.array(steps, RGB)
    assert_close(result, expected)


@pytest.mark.parametrize("border", BORDERS)
def test_affine_matches_scipy(fovea, border):
    mode = {"wrap": "grid-wrap", "zero": "grid-constant"}.get(border, border)
    by_rows = SHEAR[[1, 0, 2]][:, [1, 0, 2]]
    expected = by_channel(ndi.affine_transform, RGB, by_rows, order=1, mode=mode)
    for matrix in (f"{listed(SHEAR[:2])},inverse=true", listed(np.linalg.inv(SHEAR)[:2])):
        assert_close(fovea.array(f"affine:matrix={matrix},border={border}", RGB), expected)


def test_corners_become_the_corner_pixels(fovea):
    corners = np.array([[8, 4], [108, 4], [97, 41], [13, 30.5]])
    rectangle = np.array([[0, 0], [100, 0], [100, 39], [0, 39]])
    back = transform.estimate_transform("projective", rectangle, corners)
    expected = transform.warp(RGB.astype(np.float64), back, output_shape=(40, 101))
    assert_close(fovea.array(f"perspective:corners={listed(corners)}", RGB), expected)


def test_remap_matches_scipy(fovea):
    places = noise(20, 30, 2) * np.float32([170, 60]) - 8
    expected = by_channel(
        ndi.map_coordinates, RGB, [places[..., 1], places[..., 0]], order=1, mode="reflect"
    )
    assert_close(fovea.array("remap:border=reflect", RGB, {"map": places}), expected)


def test_a_map_of_bytes_spans_the_picture(fovea):
    places = png(np.uint8([[[255, 0, 0], [0, 255, 0]]]))
    assert_close(fovea.array("remap", RGB, {"map": places}), [[RGB[0, -1], RGB[-1, 0]]])


def test_a_place_that_is_not_finite_gets_the_background(fovea):
    places = np.float32([[[np.nan, 1], [1, np.inf], [-3e38, 1]]])
    assert_close(fovea.array("remap:background=1:0:0", RGB, {"map": places}), [[[1, 0, 0]] * 3])


def test_labels_keep_their_numbers(fovea):
    labels = np.int32(2**30 + np.arange(12).reshape(3, 4))
    result = fovea.array("affine:matrix=1:0:1.2:0:1:0", labels)
    assert result.tolist() == np.pad(labels, ((0, 0), (1, 0)))[:, :4].tolist()


def test_a_clear_background_leaves_no_fringe(fovea):
    red = np.broadcast_to(np.float32([1, 0, 0]), (20, 30, 3))
    result = fovea.array("rotate:angle=30,background=1:0", red)
    alpha = transform.rotate(np.ones((20, 30)), 30, resize=True)
    assert_close(result[..., 3], alpha)
    assert np.allclose(result[alpha > 0.01][:, :3], [1, 0, 0], atol=1e-5)


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ("affine", "needs 6 numbers"),
        ("affine:matrix=0.1:0.3:5:0.2:0.6:7", "singular"),
        ("perspective:matrix=1:2:3:4:5:6:7:8:9", "singular"),
        ("perspective:corners=0:0:9:0:0:9:9:9", "convex"),
        ("perspective:corners=0:0:9:0", "eight numbers"),
        ("rotate:angle=5,border=wrap,background=1", "not both"),
    ],
)
def test_a_transform_that_cannot_be_made_is_refused(fovea, steps, words):
    assert words in fovea.refusal(400, steps, RGB)["detail"]


CHECKERS = np.float32(np.indices((300, 400)).sum(axis=0) % 2)
SHRINKING = [
    "affine:matrix=0.31:0.05:-9:-0.05:0.27:0,width=90,height=60",
    "affine:matrix=0.1:0:0:0:1:0,width=40",
    "perspective:corners=150:5:250:5:395:295:5:295,width=90,height=70",
]


@pytest.mark.parametrize("steps", SHRINKING)
def test_antialiasing_makes_shrunk_checkers_flat_gray(fovea, steps):
    assert np.std(fovea.array(f"{steps},border=wrap", CHECKERS)) > 0.1
    smooth = fovea.array(f"{steps},border=wrap,antialias=true", CHECKERS)
    assert np.abs(smooth[3:-3, 3:-3] - 0.5).max() < 0.03


@pytest.mark.parametrize("steps", SHRINKING)
def test_antialiasing_moves_nothing(fovea, steps):
    places = np.float32(np.dstack([*np.indices((300, 400)), CHECKERS * 0]))
    plain, smooth = (fovea.array(f"{steps},antialias={flag}", places) for flag in (0, 1))
    assert_close(smooth[8:-8, 8:-8], plain[8:-8, 8:-8], 0.1)


def test_an_antialiased_scaling_is_pillows_resize(fovea):
    picture = noise(60, 80)
    expected = Image.fromarray(picture).resize((20, 15), Image.LANCZOS)
    steps = "affine:matrix=4:0:1.5:0:4:1.5,inverse=true,width=20,height=15,antialias=true"
    assert_close(fovea.array(steps, picture), np.asarray(expected))
