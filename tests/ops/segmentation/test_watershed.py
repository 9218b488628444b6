import numpy as np
import pytest
from ops.samples import assert_close, noise, png, scene, spiral
from scipy import ndimage as ndi
from skimage import measure, morphology, segmentation

# No two heights are equal, so the order of the flood is beyond dispute.
GROUND = np.float32(np.argsort(np.argsort(scene(90, 120), None)).reshape(90, 120) / 16384)
DOTS = (noise(90, 120) > 0.997) | np.eye(90, 120, 112, bool)
MARKERS = measure.label(DOTS).astype(np.int32)
RANKS = {4: 1, 8: 2}


@pytest.mark.parametrize("connectivity", RANKS)
def test_watershed_matches_scikit_image(fovea, connectivity):
    steps, markers = f"watershed:connectivity={connectivity}", MARKERS * 20_000_001
    expected = segmentation.watershed(GROUND, markers, RANKS[connectivity])
    assert_close(fovea.array(steps, GROUND, {"markers": markers}), expected, 0)

    mask = scene(90, 120, seed=5) > 0.4
    expected = segmentation.watershed(GROUND, MARKERS, RANKS[connectivity], mask=mask)
    result = fovea.array(steps, GROUND, {"markers": MARKERS, "mask": np.uint8(mask)})
    assert_close(result, expected, 0)


@pytest.mark.parametrize("connectivity", RANKS)
def test_without_markers_each_pit_has_a_region(fovea, connectivity):
    steps = f"watershed:connectivity={connectivity}"
    expected = segmentation.watershed(GROUND, connectivity=RANKS[connectivity])
    assert_close(fovea.array(steps, GROUND), expected, 0)
    assert fovea.findings(steps, GROUND)["count"] == expected.max()


def test_shallow_pits_drain_into_deeper_ones(fovea):
    silted = morphology.reconstruction(GROUND + np.float32(0.125), GROUND, "erosion")
    expected = segmentation.watershed(GROUND, measure.label(morphology.local_minima(silted)), 2)
    assert_close(fovea.array("watershed:prominence=0.125,connectivity=8", GROUND), expected, 0)


def test_markers_may_be_a_mask_colors_or_grays(fovea):
    expected = segmentation.watershed(GROUND, MARKERS)
    colored = np.uint8(DOTS[..., None] * (noise(90, 120, 3) * 200 + 20))
    for markers in (png(np.uint8(255 * DOTS)), png(colored), png(np.uint8(MARKERS))):
        assert_close(fovea.array("watershed", GROUND, {"markers": markers}), expected, 0)
    classes = np.uint16(DOTS * np.where(GROUND > 0.3, 40000, 7))
    result = fovea.array("watershed", GROUND, {"markers": png(classes)})
    assert_close(result, segmentation.watershed(GROUND, classes), 0)


def test_a_plateau_goes_to_the_nearest_marker(fovea):
    steps = [ndi.distance_transform_cdt(k + 1 != MARKERS, "taxicab") for k in range(MARKERS.max())]
    result = fovea.array("watershed", np.zeros_like(GROUND), {"markers": MARKERS})
    assert_close(np.take_along_axis(np.array(steps), result[None] - 1, 0)[0], np.min(steps, 0), 0)


def test_water_follows_a_spiral_and_stops_at_nan(fovea):
    way = spiral(131)
    markers = np.zeros(way.shape, np.int32)
    markers[0, 0] = 3
    result = fovea.array("watershed", np.where(way > 0, way, np.nan), {"markers": markers})
    assert_close(result, 3 * way, 0)


def test_no_markers_give_no_labels_and_a_flat_picture_one(fovea):
    assert not fovea.array("watershed", GROUND, {"markers": 0 * MARKERS}).any()
    assert_close(fovea.array("watershed", np.ones((40, 50), np.float32)), np.ones((40, 50)), 0)


@pytest.mark.parametrize("part", ["markers", "mask"])
def test_a_part_of_another_size_is_refused(fovea, part):
    assert fovea.refusal(422, "watershed", GROUND, {part: MARKERS[1:]})["parameter"] == part


def cells(*disks):
    y, x = np.indices((110, 200))
    return np.uint8(255 * np.any([np.hypot(x - a, y - b) <= r for a, b, r in disks], axis=0))


def test_split_parts_cells_that_touch_and_leaves_others_whole(fovea):
    disks = [(30, 25, 18), (60, 29, 16), (47, 55, 17), (120, 80, 12), (140, 80, 12), (180, 100, 1)]
    mask = cells(*disks)
    y, x = np.indices(mask.shape)
    mask[np.hypot((x - 140 + y - 25) / 3, x - 140 - 2 * (y - 25)) < 16] = 255
    assert fovea.findings("label", mask)["count"] == 4

    regions = fovea.findings("threshold/split/regions", png(mask))["regions"]
    assert sum(region["area"] for region in regions) == np.count_nonzero(mask)
    centers = sorted([*(disk[:2] for disk in disks), (140, 25)])
    found = sorted(
        (round(r["centroid"][0] / 5), r["centroid"][1], r["centroid"][0]) for r in regions
    )
    assert_close(np.array([(x, y) for _, y, x in found]), centers, 1.5)
    assert fovea.findings("split:prominence=30", mask)["count"] == 4
