"""Labels come from any file of whole numbers."""

import numpy as np
import pytest
from skimage import measure, segmentation
from support.files import saved, tiff


def cells(dtype):
    """Blocks of a few values that touch by sides and corners, with gaps between some."""
    blocks = np.random.default_rng(3).choice([0, 0, 1, 7, 8, 120], (9, 11))
    return np.kron(blocks, np.ones((3, 2), int)).astype(dtype)


FILES = {
    **{f"tiff-{t}": tiff(cells(t)) for t in ("u1", "u2", "u4", "i1", "i2", "i4", "i8", "f4")},
    **{f"npy-{t}": cells(t) for t in ("u1", "u2", "u4", "i4", "i8", "f8")},
    **{f"png-{t}": saved(cells(t), "PNG") for t in ("u1", "u2")},
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("samples", ["unit", "raw"])
def test_regions_measures_them(fovea, name, samples):
    found = fovea.findings("regions", FILES[name], samples=samples)["regions"]
    assert [(region["label"], region["area"]) for region in found] == [
        (region.label, region.area) for region in measure.regionprops(cells(int))
    ]


@pytest.mark.parametrize(
    "file",
    [
        saved(np.uint8(255 * (cells(int) > 0)), "PNG"),
        tiff(np.int32(cells(int) > 0)),
        tiff(np.uint16(1 + (cells(int) > 0))),
        cells(int) > 0,
    ],
    ids=["png", "int32", "1 and 2", "bool"],
)
def test_regions_refuses_a_mask(fovea, file):
    assert "mask of two values" in fovea.refusal(422, "regions", file)["detail"]


def test_regions_refuses_what_is_not_whole(fovea):
    for steps, file in ("regions", cells("f4") / 7), ("gaussian/regions", FILES["png-u1"]):
        assert "whole numbers" in fovea.refusal(422, steps, file)["detail"]


@pytest.mark.parametrize("connectivity", [4, 8])
@pytest.mark.parametrize(
    ("name", "option"), [("npy-i4", ""), ("tiff-i4", ""), ("png-u2", ",distinct=true")]
)
def test_label_keeps_different_labels_apart(fovea, name, option, connectivity):
    found = fovea.array(f"label:connectivity={connectivity}{option}", FILES[name])
    np.testing.assert_array_equal(found, measure.label(cells(int), connectivity=connectivity // 4))


def test_label_joins_the_grays_of_a_picture(fovea):
    found = fovea.array("label", FILES["png-u1"])
    np.testing.assert_array_equal(found, measure.label(cells(int) > 0))


@pytest.mark.parametrize("labels", [cells("i4"), np.int32(cells(int) == 7)], ids=["labels", "mask"])
@pytest.mark.parametrize("as_file", [tiff, lambda array: array], ids=["tiff", "npy"])
def test_clearborder_agrees_with_scikit_image(fovea, labels, as_file):
    expected = segmentation.clear_border(labels)
    assert expected.any()
    np.testing.assert_array_equal(fovea.array("clearborder", as_file(labels)), expected)
