"""Steps that measure, keep or drop whole connected sets."""

import numpy as np
import pytest
from ops.samples import assert_close, luma, noise, png, scene, with_alpha
from scipy import ndimage as ndi
from skimage import feature, filters, measure, segmentation

GRAY = scene(150, 331).astype(np.float32)
MASK = np.uint8(255 * (GRAY + 0.2 * noise(150, 331) > 0.65))
STRUCTURES = {8: np.ones((3, 3)), 4: None}


def assert_regions(found, labels, intensity):
    expected = measure.regionprops(labels, intensity.astype(np.float64))
    assert found["count"] == len(found["regions"]) == len(expected)
    for ours, theirs in zip(found["regions"], expected, strict=True):
        top, left, bottom, right = theirs.bbox
        wanted = {
            "label": theirs.label,
            "area": theirs.area,
            "bbox": [left, top, right - left, bottom - top],
            "centroid": pytest.approx(theirs.centroid[::-1]),
            "mean": pytest.approx(theirs.intensity_mean, rel=1e-6, abs=0),
            "perimeter": pytest.approx(theirs.perimeter),
        }
        assert {name: ours[name] for name in wanted} == wanted


@pytest.mark.parametrize("scale", [1, -1e-20, 1e30])
def test_regions_match_scikit_image(fovea, scale):
    values = GRAY * np.float32(scale)
    found = fovea.findings("label/regions", MASK, {"intensity": values})
    assert_regions(found, measure.label(MASK), values)


def test_regions_skip_numbers_that_no_pixel_has(fovea):
    labels = np.int32(GRAY * 9) ** 3
    colors = noise(150, 331, 3)
    found = fovea.findings("flip/regions", labels, {"intensity": colors})
    assert_regions(found, labels[:, ::-1], luma(colors))


def test_records_are_brief_near_the_limit_and_say_so(fovea):
    labels = np.int32([[0, 240_000], [7, 7]])
    found = fovea.findings("regions", labels)
    assert found["truncated"]
    assert found["regions"][0] == {
        "label": 7,
        "area": 2,
        "bbox": [0, 1, 2, 1],
        "centroid": [0.5, 1],
    }
    found = fovea.findings("regions:limit=500000", labels)
    assert "truncated" not in found
    assert found["regions"][0]["axis_major_length"] == 2


def test_regions_of_a_photo_come_as_json(fovea):
    photo = np.zeros((9, 12, 3), np.uint8)
    photo[2:5, 3:10] = 200
    (region,) = fovea.post("gray/threshold/label/regions", png(photo)).json()["regions"]
    assert region == {
        "label": 1,
        "area": 21,
        "bbox": [3, 2, 7, 3],
        "centroid": [6, 3],
        "equivalent_diameter": pytest.approx(np.sqrt(4 * 21 / np.pi)),
        "axis_major_length": 4 * np.std(range(7)),
        "axis_minor_length": pytest.approx(4 * np.std(range(3))),
        "perimeter": 16,
        "eccentricity": pytest.approx(np.sqrt(5 / 6)),
        "orientation": pytest.approx(np.pi / 2),
    }
    assert fovea.findings("label/regions", 0 * photo)["regions"] == []


def test_a_mean_is_of_the_finite_samples(fovea):
    values = np.float32([[1, np.nan, 3, np.inf]])
    found = fovea.findings("regions", np.int32([[1, 1, 1, 2]]), {"intensity": values})
    assert [region["mean"] for region in found["regions"]] == [2, None]


def test_regions_go_as_far_as_their_limit(fovea):
    dots = np.zeros((700, 700), np.uint8)
    dots[::2, ::2] = 1
    found = fovea.findings("label/regions", dots)
    assert (found["count"], found["regions"][-1]["centroid"]) == (350 * 350, [698, 698])
    assert fovea.refusal(422, "label/regions:limit=1000", dots)["parameter"] == "limit"
    found = fovea.findings("regions:limit=300000", np.int32([[0, 300_000]]))
    assert [region["label"] for region in found["regions"]] == [300_000]


def test_regions_say_what_they_cannot_measure(fovea):
    assert "Put label" in fovea.refusal(422, "regions", MASK)["detail"]
    assert "despeckle" in fovea.refusal(422, "regions", np.int32([[250_001]]))["detail"]
    assert (
        "one size" in fovea.refusal(422, "label/regions", MASK, {"intensity": GRAY[1:]})["detail"]
    )


@pytest.mark.parametrize("connectivity", STRUCTURES)
@pytest.mark.parametrize("specks", ["white", "black"])
def test_despeckle_drops_the_sets_under_its_area(fovea, connectivity, specks):
    black = specks == "black"
    labels, _ = ndi.label((MASK > 0) ^ black, STRUCTURES[connectivity])
    kept = (np.bincount(labels.ravel())[labels] >= 4) & (labels > 0)
    steps = f"despeckle:area=4,specks={specks},connectivity={connectivity}"
    assert_close(fovea.array(steps, MASK), kept ^ black, 0)


def test_a_mask_may_have_as_many_sets_as_there_can_be(fovea):
    checkers = np.float32(np.indices((201, 301)).sum(0) % 2 == 0)
    assert_close(fovea.array("despeckle:area=1,connectivity=4", checkers), checkers, 0)


@pytest.mark.parametrize("connectivity", STRUCTURES)
def test_fillholes_matches_scipy(fovea, connectivity):
    expected = ndi.binary_fill_holes(MASK, STRUCTURES[connectivity])
    assert_close(fovea.array(f"fillholes:connectivity={connectivity}", MASK), expected, 0)


def test_a_signal_has_holes_between_its_ends(fovea):
    assert fovea.array("fillholes", np.float32([0, 1, 0, 0, 2, 0])).tolist() == [0, 1, 1, 1, 1, 0]


def test_hysteresis_matches_scikit_image(fovea):
    expected = filters.apply_hysteresis_threshold(GRAY, 0.55, 0.75)
    assert_close(fovea.array("hysteresis:low=0.55,high=0.75", GRAY), expected, 0)
    assert fovea.refusal(400, "hysteresis:low=0.6,high=0.5", GRAY)["parameter"] == "low"


@pytest.mark.parametrize(("sigma", "low", "high"), [(1, 0.1, 0.2), (2.5, 0.05, 0.12)])
def test_canny_matches_scikit_image(fovea, sigma, low, high):
    expected = feature.canny(GRAY.astype(np.float64), sigma, low, high, mode="reflect")
    result = fovea.array(f"canny:sigma={sigma},low={low},high={high}", GRAY)
    assert expected.sum() > 2000
    assert (result != expected).sum() <= 3  # a near tie may round either way


@pytest.mark.parametrize(("connectivity", "steps_apart"), [(4, 1), (8, 2)])
def test_floodfill_matches_scikit_image(fovea, connectivity, steps_apart):
    expected = segmentation.flood_fill(
        GRAY, (40, 90), 2 / 3, connectivity=steps_apart, tolerance=0.1
    )
    steps = f"floodfill:x=90,y=40,tolerance=0.1,color={2 / 3},connectivity={connectivity}"
    assert_close(fovea.array(steps, GRAY), expected, 0)


def test_floodfill_can_make_a_background_clear(fovea):
    colors = np.float32([[[1, 1, 1], [1, 1, 1], [1, 0, 1], [1, 1, 1]]])
    assert_close(fovea.array("floodfill:color=1:0", colors), with_alpha(colors, [0, 0, 1, 1]), 0)
    assert fovea.refusal(422, "floodfill:y=1", colors)["parameter"] == "y"


@pytest.mark.parametrize("shape", [(150, 331), (1, 70), (70, 1), (2, 70_000)])
@pytest.mark.parametrize("share", [0.5, 0.001])
def test_distance_matches_scipy(fovea, shape, share):
    mask = np.float32(noise(*shape) > share)
    mask[0, 0] = 0
    expected = ndi.distance_transform_edt(mask)
    np.testing.assert_allclose(fovea.array("distance", mask), expected, rtol=2e-7)


def test_distance_is_infinite_without_a_zero(fovea):
    assert np.isposinf(fovea.array("distance", np.ones((40, 70), np.float32))).all()
