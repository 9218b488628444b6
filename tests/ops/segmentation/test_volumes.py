"""Labels, distances, floods and measurements in 3-D, against SciPy and scikit-image."""

import csv
import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage import filters, measure, morphology, segmentation

STACK = {"axes": "zyx"}
VOXEL = (0.9, 0.3, 0.2)
SCALED = STACK | {"voxel": "0.9:0.3:0.2"}
NEIGHBORS = pytest.mark.parametrize(("connectivity", "rank"), [(4, 1), (8, 3)])


def noise(shape=(7, 35, 40), sigma=0.0, seed=0):
    return ndimage.gaussian_filter(np.random.default_rng(seed).random(shape), sigma).astype("f4")


def blobs(**options):
    smooth = noise(sigma=1.5, **options)
    return (smooth > np.quantile(smooth, 0.8)).astype("f4")


def structure(rank):
    return ndimage.generate_binary_structure(3, rank)


@NEIGHBORS
@pytest.mark.parametrize("share", [0.08, 0.3])
def test_label(fovea, connectivity, rank, share):
    mask = (noise() < share).astype("f4")
    got = fovea.array(f"label:connectivity={connectivity}", mask, **STACK)
    assert_array_equal(got, ndimage.label(mask, structure(rank))[0])


@NEIGHBORS
def test_different_labels_stay_apart(fovea, connectivity, rank):
    values = (noise() * 9).astype("i4")
    got = fovea.array(f"label:connectivity={connectivity}", values, **STACK)
    assert_array_equal(got, measure.label(values, connectivity=rank))


@pytest.mark.parametrize("share", [0.002, 0.2])
@pytest.mark.parametrize(("query", "sampling"), [(STACK, 1), (SCALED, VOXEL)])
def test_distance(fovea, share, query, sampling):
    mask = (noise() > share).astype("f4")
    expected = ndimage.distance_transform_edt(mask, sampling)
    assert_allclose(fovea.array("distance", mask, **query), expected, rtol=1e-6)


@pytest.mark.parametrize("sides", [(0.3, 0.2), (0.5, 0.5)])
def test_distance_in_a_plane_heeds_voxel(fovea, sides):
    mask = (noise((30, 45)) > 0.01).astype("f4")
    got = fovea.array("distance", mask, voxel=f"1:{sides[0]}:{sides[1]}")
    assert_allclose(got, ndimage.distance_transform_edt(mask, sides), rtol=1e-6)


def test_a_volume_without_a_zero_is_infinitely_far(fovea):
    assert np.isposinf(fovea.array("distance", np.ones((2, 3, 4), "f4"), **STACK)).all()


def test_whole_sets_are_kept_or_dropped(fovea):
    mask = blobs(shape=(12, 30, 30))
    labels = ndimage.label(mask, structure(3))[0]
    large = (np.bincount(labels.ravel()) >= 40)[labels] * mask
    assert_array_equal(fovea.array("despeckle:area=40", mask, **STACK), large)
    smooth = noise((12, 30, 30), 1.5)
    assert_array_equal(
        fovea.array("hysteresis:low=0.51,high=0.55,connectivity=4", smooth, **STACK),
        filters.apply_hysteresis_threshold(smooth, 0.51, 0.55),
    )
    inner = segmentation.clear_border(labels) > 0
    assert 0 < inner.sum() < mask.sum()
    assert_array_equal(fovea.array("clearborder", mask, **STACK), inner)
    assert_array_equal(
        fovea.array("fillholes", 1 - mask, **STACK), ndimage.binary_fill_holes(1 - mask)
    )


@NEIGHBORS
def test_reconstruct(fovea, connectivity, rank):
    volume = noise()
    got = fovea.array(f"reconstruct:height=0.3,connectivity={connectivity}", volume, **STACK)
    expected = morphology.reconstruction(volume - 0.3, volume, footprint=structure(rank))
    assert_allclose(got, expected, atol=1e-6)


@NEIGHBORS
def test_watershed_from_its_own_minima(fovea, connectivity, rank):
    shape = (7, 35, 40)
    relief = noise(shape, sigma=1).argsort(axis=None).argsort().reshape(shape).astype("f4")
    markers = measure.label(morphology.local_minima(relief, connectivity=rank), connectivity=rank)
    got = fovea.array(f"watershed:connectivity={connectivity}", relief, **STACK)
    assert_array_equal(got, segmentation.watershed(relief, markers, connectivity=rank))


def test_split_parts_balls_that_touch_along_z_among_tall_voxels(fovea):
    z, y, x = np.ogrid[:16, :25, :25]
    balls = [(2.5 * (z - at)) ** 2 + (y - 12) ** 2 + (x - 12) ** 2 < 100 for at in (4, 11)]
    mask = (balls[0] | balls[1]).astype("f4")
    got = fovea.array("split", mask, voxel="0.5:0.2:0.2", **STACK)
    assert_array_equal(got, mask * np.where(z < 8, 1, 2))


def assert_measured(regions, labels, intensity, spacing, names):
    expected = measure.regionprops(labels, intensity, spacing=spacing)
    assert len(regions) == len(expected) > 3
    for got, region in zip(regions, expected, strict=True):
        low, high = np.reshape(region.bbox, (2, -1))[:, ::-1]
        assert got["bbox"] == [*low, *(high - low)]
        assert got["area"] == region.num_pixels
        assert_allclose(got["centroid"], region.coords.mean(axis=0)[::-1])
        assert_allclose(got["equivalent_diameter"], region.equivalent_diameter_area)
        assert_allclose(got["intensity_sum"], region.intensity_mean * region.num_pixels)
        for name in ["intensity_mean", "intensity_min", "intensity_max", *names]:
            assert_allclose(got[name], region[name], atol=1e-6, err_msg=name)
        if spacing:
            assert_allclose(got["volume_um3" if labels.ndim == 3 else "area_um2"], region.area)
            assert_allclose(got["centroid_um"], region.centroid[::-1])


AXES = ["axis_major_length", "axis_minor_length"]


@pytest.mark.parametrize(("query", "spacing"), [(STACK, None), (SCALED, VOXEL)])
def test_regions_of_a_volume(fovea, query, spacing):
    labels = measure.label(blobs()).astype("i4")
    counts = (noise(seed=1) * 65535).astype("u2")
    report = fovea.findings("regions", labels, {"intensity": counts}, samples="raw", **query)
    assert report["unit"] == ("um" if spacing else "pixel")
    assert_measured(report["regions"], labels, counts, spacing, AXES)


@pytest.mark.parametrize("spacing", [None, (0.4, 0.4), (0.3, 0.2)])
@pytest.mark.parametrize("sigma", [0.5, 2])
def test_regions_of_a_plane(fovea, spacing, sigma):
    smooth = noise((50, 70), sigma)
    labels = measure.label(np.digitize(smooth, np.quantile(smooth, [0.4, 0.7]))).astype("i4")
    counts = (noise((50, 70, 5), seed=1) * 65535).astype("u2")
    query = {"voxel": f"1:{spacing[0]}:{spacing[1]}"} if spacing else {}
    report = fovea.findings("regions", labels, {"intensity": counts}, samples="raw", **query)
    is_square = spacing != (0.3, 0.2)
    names = [*AXES, "eccentricity", *["perimeter"] * is_square]
    assert_measured(report["regions"], labels, counts, spacing, names)
    assert is_square or report["regions"][0]["perimeter"] is None
    for got, region in zip(
        report["regions"], measure.regionprops(labels, spacing=spacing), strict=True
    ):
        if region.eccentricity > 0.01:  # a disk has no direction, and a line's has two names
            assert_allclose(np.sin(got["orientation"] - region.orientation), 0, atol=1e-6)


def test_a_table_names_each_axis_and_channel(fovea):
    labels = np.zeros((3, 4, 5, 1), "i4")
    labels[1:, 2, 3] = 2
    stains = np.ones((3, 4, 5, 2), "f4") * np.float32([3, 7])
    reply = fovea.post(
        "regions", labels, {"intensity": stains}, format="csv", axes="zyxc", voxel="2:1:0.5"
    )
    (row,) = csv.DictReader(io.StringIO(reply.body.decode()))
    wanted = {"bbox_z": 1, "bbox_depth": 2, "centroid_um_z": 3, "volume_um3": 2}
    wanted |= {"intensity_sum_0": 6, "intensity_max_1": 7}
    assert {name: float(row[name]) for name in wanted} == wanted


@pytest.mark.parametrize("steps", ["distance", "split", "label/regions"])
def test_a_voxel_without_a_depth_is_refused(fovea, steps):
    assert "Z:Y:X" in fovea.refusal(422, steps, blobs(), voxel="0.3:0.2", **STACK)["detail"]


@pytest.mark.parametrize(
    "warp",
    [
        "affine:matrix=2:0:0:0:3:0",
        "affine:matrix=0:2:0:2:0:0",
        "affine:matrix=1:1:0:0:1:0",
        "perspective:matrix=1:0:0:0:1:0:0:0:0.5",
    ],
)
def test_a_warp_keeps_a_size_in_micrometers(fovea, warp):
    mask = np.pad(np.ones((2, 6, 8), "f4"), 3)
    steps = f"{warp},width=40,height=40,filter=nearest,background=0/label/regions"
    found = fovea.findings(steps, mask, **SCALED)
    assert found["regions"][0]["volume_um3"] == pytest.approx(96 * np.prod(VOXEL), rel=0.1)
