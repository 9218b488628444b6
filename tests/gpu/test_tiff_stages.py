"""The GPU and the cores decode ordinary TIFFs themselves, and as libtiff does. Through the daemon,
libtiff's right answer would hide a refusal."""

import random
import zlib

import numpy as np
import pytest
from support.files import scene, tiff
from support.tiff_segments import segmented

ALL = "library host device"


def image(dtype, channels=1):
    """Just large enough for the GPU, with a noisy part and a flat one."""
    height = 2**18 // (np.dtype(dtype).itemsize * channels * 301) + 1
    levels = np.atleast_3d(scene(301, height, channels)).astype(int) * 131 - 9000
    levels[height // 4 :] = levels[0, 0]
    return levels.astype(dtype)


@pytest.mark.parametrize("compression", ["lzw", "deflate"])
def test_all_take_every_layout(decoders, compression):
    files = [
        segmented(image("u1", 3), compression, rows=29, predictor=2),
        segmented(image("u2"), compression, order=">", predictor=2),
        segmented(image("u2", 3), compression, tile=(96, 112), planar=True),
        segmented(image("i2"), compression, tile=(112, 160), order=">", predictor=2),
        segmented(image("i4"), compression, rows=100, predictor=2),
        segmented(image("f4", 3), compression, tile=(48, 176), predictor=3),
        segmented(image("f4"), compression, rows=70, order=">", predictor=3),
    ]
    assert decoders(files) == [ALL] * len(files)


def test_all_take_stored_segments(decoders):
    files = [
        segmented(image("u2"), "stored", order=">"),
        segmented(image("i1", 3), "stored", tile=(32, 64), planar=True),
    ]
    assert decoders(files) == [ALL] * len(files)


def test_all_take_a_stack(decoders):
    stack = image("u2").ravel()[: 12 * 100 * 109].reshape(3, 4, 100, 109).repeat(2, axis=2)
    files = [
        tiff(stack, imagej=True, byteorder=">", metadata={"axes": "ZCYX"}),
        tiff(stack, ome=True, compression="zlib", tile=(128, 112), metadata={"axes": "CZYX"}),
    ]
    assert decoders(files) == [ALL] * len(files)


def test_a_match_cannot_reach_into_the_strip_before(decoders):
    rows = np.tile(scene(1024, 1, 1).reshape(1, -1), (256, 1))
    packer = zlib.compressobj(wbits=-15, zdict=rows[0].tobytes())
    body = packer.compress(rows[128:].tobytes()) + packer.flush()

    def borrow(strips):
        return [strips[0], strips[1][:2] + body + strips[1][-4:]]

    assert decoders([segmented(rows, "deflate", rows=128, edit=borrow)]) == ["none"]


@pytest.mark.parametrize("compression", ["lzw", "deflate"])
def test_mutated_strips_are_left_to_libtiff_or_read_as_it_does(decoders, compression):
    chance = random.Random(1)

    def mutate(strips):
        index = chance.randrange(len(strips))
        strip = bytearray(strips[index])
        strip[chance.randrange(len(strip))] ^= 1 << chance.randrange(8)
        strips[index] = bytes(strip[: -chance.randrange(1, 9)] if chance.random() < 0.3 else strip)
        return strips

    pixels = image("u2")
    verdicts = decoders([segmented(pixels, compression, rows=150, edit=mutate) for _ in range(8)])
    assert "none" in verdicts
    assert compression == "deflate" or ALL in verdicts
