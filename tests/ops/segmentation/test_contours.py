import numpy as np
import pytest
from ops.samples import assert_close, noise, scene, spiral
from scipy import ndimage as ndi
from skimage import measure

GRAY = scene(60, 85).astype(np.float32)
MASK = GRAY + 0.3 * noise(60, 85) > 0.65


def area(points):
    """Positive for a polygon that goes clockwise on the screen."""
    x, y = np.transpose(points)
    return (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


def corners_only(points):
    before, after = points - np.roll(points, 1, 0), np.roll(points, -1, 0) - points
    return points[before[:, 0] * after[:, 1] != before[:, 1] * after[:, 0]]


def from_least(points):
    points = [tuple(point) for point in np.asarray(points).tolist()]
    first = points.index(min(points))
    return points[first:] + points[:first]


def traced(image, level, joined):
    """scikit-image's loops, as (x, y) with the high side on the right."""
    loops = measure.find_contours(np.pad(image, 1), level, joined, "low")
    return [loop[:-1, ::-1] - 1 for loop in loops]


@pytest.mark.parametrize(("connectivity", "joined"), [(8, "high"), (4, "low")])
@pytest.mark.parametrize("mask", [MASK, spiral(67) > 0, np.ones((1, 1), bool)], ids=np.size)
def test_contours_of_a_mask_match_scikit_image(fovea, mask, connectivity, joined):
    found = fovea.findings(f"contours:connectivity={connectivity}", np.uint8(mask))
    expected = [from_least(corners_only(loop)) for loop in traced(mask, 0.5, joined)]
    assert sorted(from_least(c["points"]) for c in found["contours"]) == sorted(expected)
    assert found["count"] == len(expected)
    assert all(c["hole"] == (area(c["points"]) < 0) for c in found["contours"])


def test_regions_that_touch_have_outlines_of_their_own(fovea):
    labels = np.int32(GRAY * 5)
    found = fovea.findings("contours", labels)["contours"]
    for label in range(1, 6):
        expected = [from_least(corners_only(loop)) for loop in traced(labels == label, 0.5, "high")]
        ours = [from_least(c["points"]) for c in found if c["label"] == label]
        assert sorted(ours) == sorted(expected)


def test_a_mask_has_the_numbers_that_label_gives(fovea):
    found = fovea.findings("contours", np.uint8(MASK))["contours"]
    assert found == fovea.findings("contours", np.int32(measure.label(MASK)))["contours"]
    assert [c["label"] for c in found if not c["hole"]] == [
        *range(1, measure.label(MASK).max() + 1)
    ]


def test_a_level_is_traced_between_pixels(fovea):
    image = np.pad(GRAY, 1)
    found = [
        np.array(c["points"]) for c in fovea.findings("contours:level=0.55", image)["contours"]
    ]
    expected = traced(image, 0.55, "high")
    assert len(found) == len(expected)
    for loop in expected:
        gaps = [np.abs(points - loop[0]).sum(1) for points in found]
        index = np.argmin([gap.min() for gap in gaps])
        assert_close(np.roll(found[index], -gaps[index].argmin(), 0), loop, 6e-4)


def distances_to(polygon, points):
    starts, sides = polygon, np.roll(polygon, -1, 0) - polygon
    offsets = points[:, None] - starts
    along = ((offsets * sides).sum(-1) / (sides**2).sum(-1)).clip(0, 1)
    return np.linalg.norm(offsets - along[..., None] * sides, axis=-1).min(1)


def test_a_simplified_polygon_stays_within_its_tolerance(fovea):
    mask = np.uint8(ndi.gaussian_filter(GRAY, 1) > 0.5)
    full, short = (fovea.findings(f"contours:tolerance={t}", mask)["contours"] for t in (0, 1.5))
    assert sum(len(c["points"]) for c in short) < sum(len(c["points"]) for c in full) / 2
    for whole, simple in zip(full, short, strict=True):
        assert len(simple["points"]) >= 3
        assert all(point in whole["points"] for point in simple["points"])
        assert distances_to(np.array(simple["points"]), np.array(whole["points"])).max() <= 1.5


def test_a_rectangle_simplifies_to_four_points(fovea):
    (contour,) = fovea.findings("contours:tolerance=1", np.ones((20, 30), np.uint8))["contours"]
    assert_close(np.array(contour["points"]), [[0, 0], [29, 0], [29, 19], [0, 19]], 0.5)


def test_an_empty_mask_has_none_and_too_many_are_refused(fovea):
    assert fovea.findings("contours:tolerance=1", np.zeros((9, 9), np.uint8))["contours"] == []
    dots = np.uint8(np.indices((20, 20)).sum(0) % 2)
    assert fovea.findings("contours:connectivity=4,limit=800", dots)["count"] == 200
    assert "800 pixel sides" in fovea.refusal(422, "contours:limit=799", dots)["detail"]
