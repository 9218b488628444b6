"""Corners, lines and contours drawn over a picture."""

import io

import numpy as np
import pytest
from ops.samples import noise, pixels, png, with_alpha
from PIL import Image
from scipy import ndimage as ndi
from skimage import draw

MAGENTA = [255, 0, 255]
STEPS = ["corners", "lines", "contours"]
BOX = np.zeros((40, 60), np.uint8)
BOX[10:25, 15:45] = 200


def inked(picture):
    return (picture[..., :3] == MAGENTA).all(axis=-1)


def test_each_corner_gets_a_cross(fovea):
    crosses = np.zeros(BOX.shape, bool)
    for y in (10, 24):
        for x in (15, 44):
            crosses[y, x - 3 : x + 4] = crosses[y - 3 : y + 4, x] = True
    expected = np.where(crosses[..., None], MAGENTA, BOX[..., None])
    assert np.array_equal(pixels(fovea.post("corners", png(BOX), format="png")), expected)


def test_a_line_is_drawn_from_edge_to_edge(fovea):
    strokes = np.zeros((40, 60), np.uint8)
    strokes[30, 10:40] = strokes[draw.line(5, 5, 29, 29)] = 255
    expected = np.eye(40, 60, dtype=bool)
    expected[30] = True
    assert np.array_equal(inked(pixels(fovea.post("lines", png(strokes), format="png"))), expected)


@pytest.mark.parametrize("steps", ["contours", "label/contours", "contours:level=0.392157"])
def test_an_outline_covers_the_pixels_on_both_sides(fovea, steps):
    picture = pixels(fovea.post(steps, png(BOX), format="png"))
    assert np.array_equal(inked(picture), ndi.binary_dilation(BOX) & ~ndi.binary_erosion(BOX))
    assert picture[17, 30, 0] > picture[0, 0, 0] == 0


def test_an_outline_along_the_edges_stays_in_the_picture(fovea):
    picture = pixels(fovea.post("contours", png(np.full((5, 7), 9, np.uint8)), format="png"))
    assert np.array_equal(inked(picture), np.pad(np.zeros((3, 5)), 1, constant_values=1))


def test_the_pen_grows_with_the_picture(fovea):
    stroke = np.zeros((9, 3000), np.uint8)
    stroke[4] = 255
    picture = pixels(fovea.post("lines:limit=1", png(stroke), format="png"))
    assert np.flatnonzero(inked(picture).all(axis=1)).tolist() == [3, 4, 5]


@pytest.mark.parametrize("step", STEPS)
def test_findings_are_opaque_on_a_canvas_and_the_rest_of_it_stays(fovea, step):
    canvas = with_alpha(noise(40, 60, 3, dtype=np.uint8), noise(40, 60, dtype=np.uint8))
    ink = inked(pixels(fovea.post(step, png(BOX), format="png")))
    assert ink.any()
    drawn = fovea.array(f"{step}:canvas=photo/flip", png(BOX), {"photo": png(canvas)})
    expected = np.where(ink[..., None], [*MAGENTA, 255], canvas) / 255
    np.testing.assert_allclose(drawn, fovea.array("flip", np.float32(expected)), atol=1e-6)


@pytest.mark.parametrize("step", STEPS)
def test_data_formats_and_later_steps_get_the_input_unchanged(fovea, step):
    tiff = fovea.post(step, png(BOX), format="tiff").body
    assert np.array_equal(Image.open(io.BytesIO(tiff)), BOX)
    assert np.array_equal(pixels(fovea.post(f"{step}/invert", png(BOX))), 255 - BOX)


@pytest.mark.parametrize("step", STEPS)
def test_a_canvas_of_another_size_is_refused(fovea, step):
    problem = fovea.refusal(422, step, BOX, {"canvas": BOX[1:]})
    assert problem["parameter"] == "canvas"
