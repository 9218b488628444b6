"""Numbers that float32 cannot hold do not change unnoticed."""

import json

import numpy as np
import pytest
from support.files import tiff

LABELS = np.kron(np.arange(12).reshape(3, 4), np.ones((4, 4), int))
LABELS[LABELS > 0] += 2**24
COUNTS = np.random.default_rng(0).integers(0, 2**31, (12, 16))
CONTAINERS = {
    "npy": lambda array: array,
    "tiff": tiff,
    "deflate": lambda array: tiff(array, compression="zlib"),
    "lzma": lambda array: tiff(array, compression="lzma"),
}


def warning(fovea, steps, body, parts=None):
    reply = fovea.post(steps, body, parts, format="npy")
    assert reply.status == 200, reply
    return json.loads(reply.headers["Fovea-Report"]).get("warning", "")


@pytest.mark.parametrize("save", CONTAINERS.values(), ids=CONTAINERS)
@pytest.mark.parametrize("dtype", ["u4", "i8"])
def test_labels_that_floats_would_merge_are_refused(fovea, save, dtype):
    file = save(LABELS.astype(dtype))
    assert "int32" in fovea.refusal(422, "crop:x=1/flip", file)["detail"]
    assert "rounded" in warning(fovea, "add:value=0", file)
    assert not warning(fovea, "flip", save((LABELS % 2**24).astype(dtype)))


@pytest.mark.parametrize("save", CONTAINERS.values(), ids=CONTAINERS)
def test_int32_warns_only_where_it_is_rounded(fovea, save):
    file = save(LABELS.astype("i4"))
    np.testing.assert_array_equal(fovea.array("flip", file), LABELS[:, ::-1])
    assert not warning(fovea, "flip", file)
    assert not warning(fovea, "label/greater:value=0", file)
    assert "rounded" in warning(fovea, "dilate", file)
    assert "rounded" in warning(fovea, "multiply", np.ones(LABELS.shape, "f4"), {"other": file})


@pytest.mark.parametrize("file", [COUNTS, tiff(COUNTS.astype("u4")), b"16777217\n5\n"])
def test_counts_are_rounded_with_a_warning(fovea, file):
    assert "rounded" in warning(fovea, "convert", file)


@pytest.mark.parametrize("save", CONTAINERS.values(), ids=CONTAINERS)
@pytest.mark.parametrize("dtype", ["u4", "f8"])
def test_an_image_whose_differences_would_be_lost_is_refused(fovea, save, dtype):
    file = save((10**9 + COUNTS % 20).astype(dtype))
    assert "offset" in fovea.refusal(422, "sobel", file)["detail"]


def test_so_is_such_a_volume(fovea):
    volume = 1e9 + COUNTS.reshape(6, 4, 8) % 20
    for file in (volume, tiff(volume, photometric="minisblack")):
        assert "offset" in fovea.refusal(422, "project", file, axes="zyx")["detail"]


def test_a_column_of_times_and_an_overflow_get_a_warning(fovea):
    assert "rounded" in warning(fovea, "diff", np.c_[1.7e9 + np.arange(40) / 3.1, np.ones(40)])
    assert "infinite" in warning(fovea, "convert", np.array([1e300, 1, 2]))


@pytest.mark.parametrize("compression", [None, "zlib", "lzma"])
def test_a_stack_is_judged_as_a_whole(fovea, compression):
    def saved(volume):
        layout = {"photometric": "minisblack", "metadata": {"axes": "ZYX"}}
        return tiff(volume, compression=compression, **layout)

    volume = COUNTS.reshape(6, 4, 8) / 2**21
    volume[1] = 500 + volume[1] / 1e9
    np.testing.assert_array_equal(fovea.array("convert", saved(volume)), np.float32(volume))
    volume[2, 0, 0] = 1e300
    assert "infinite" in warning(fovea, "convert", saved(volume))


@pytest.mark.parametrize("start", [17 * 10**17, 18 * 10**17])
def test_times_that_begin_at_a_round_number_are_no_printed_floats(fovea, start):
    times = start + 10_000 * np.arange(12)
    for file in (times, "\n".join(map(str, times)).encode()):
        assert "offset" in fovea.refusal(422, "diff", file)["detail"]
