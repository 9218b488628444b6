"""Volumes in the playground."""

import io

import numpy as np
import tifffile
from playwright.sync_api import expect
from support.client import npy_bytes
from support.files import tiff

STACK = np.random.default_rng(0).integers(0, 256, (2, 5, 20, 30), np.uint8)


def test_a_hyperstack_has_a_slider_a_projection_and_a_time(visit, fovea):
    playground = visit(fovea)
    playground.open(tiff(STACK, imagej=True, metadata={"axes": "TZYX"}), "stack.tif")

    def assert_shows(plane, view="After"):
        playground.settle()
        np.testing.assert_array_equal(playground.shown(view)[..., 0], plane)

    assert_shows(STACK[0, 2])
    playground["#stretch"].uncheck()
    playground["#z"].fill("4")
    playground.run("invert")
    assert_shows(255 - STACK[0, 4])
    assert_shows(STACK[0, 4], "Before")
    playground.run("crop:planes=2")
    assert_shows(STACK[0, 1])
    playground["#page"].fill("1")
    playground.page.get_by_role("radio", name="Maximum").check()
    assert_shows(STACK[1, :2].max(0))
    name, file = playground.download()
    assert name == "stack-fovea.tiff"
    np.testing.assert_array_equal(tifffile.imread(io.BytesIO(file)), STACK[1, :2])


def test_other_stacks_take_their_axes_from_a_box(visit, fovea):
    playground = visit(fovea)
    playground.open(npy_bytes(STACK[0]), "stack.npy")
    expect(playground["#z-note"]).to_have_text("2 / 4")
    playground.open(tiff(STACK[1], photometric="minisblack"), "pages.tif")
    expect(playground["#stack"]).to_be_hidden()
    playground["#axes"].fill("zyx")
    playground["#axes"].press("Enter")
    expect(playground["#z-note"]).to_have_text("2 / 4")
    playground.settle()
    np.testing.assert_array_equal(playground.shown()[..., 0], STACK[1, 2])
