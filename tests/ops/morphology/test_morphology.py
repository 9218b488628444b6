import numpy as np
import pytest
from ops.samples import BORDERS, assert_close, by_channel, noise, pixels, png, scene, spiral
from scipy import ndimage as ndi
from skimage import morphology

REFERENCES = {
    "erode": ndi.grey_erosion,
    "dilate": ndi.grey_dilation,
    "open": ndi.grey_opening,
    "close": ndi.grey_closing,
    "tophat": ndi.white_tophat,
    "blackhat": ndi.black_tophat,
    "gradient": ndi.morphological_gradient,
}


def footprint(shape, radius):
    y, x = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    return (x**2 + y**2 <= radius**2) | (shape == "square")


@pytest.mark.parametrize("name", REFERENCES)
@pytest.mark.parametrize("shape", ["square", "disk"])
def test_morphology_matches_scipy(fovea, name, shape):
    picture = noise(37, 53, 3, dtype=np.uint8)
    expected = by_channel(REFERENCES[name], picture, footprint=footprint(shape, 3))
    assert_close(pixels(fovea.post(f"{name}:radius=3,shape={shape}", png(picture))), expected, 0)


@pytest.mark.parametrize(("border", "mode"), BORDERS.items())
@pytest.mark.parametrize("shape", ["square", "disk"])
@pytest.mark.parametrize("radius", [0, 1, 2, 4, 7, 16])
def test_every_radius_heeds_the_border(fovea, radius, shape, border, mode):
    image = noise(41, 53) - 0.99
    expected = ndi.grey_dilation(image, footprint=footprint(shape, radius), mode=mode)
    result = fovea.array(f"dilate:radius={radius},shape={shape},border={border}", image)
    assert_close(result, expected, 0)


@pytest.mark.parametrize("shape", ["square", "disk"])
@pytest.mark.parametrize("radius", [64, 250])
def test_a_dot_dilates_to_the_shape(fovea, shape, radius):
    expected = np.pad(footprint(shape, radius), 2)[radius - 3 :, radius - 3 :]
    dot = np.zeros(expected.shape, np.uint8)
    dot[5, 5] = 255
    assert_close(fovea.array(f"dilate:radius={radius},shape={shape}", dot), expected, 0)


def disk_maximum(image, radius, mode):
    """By rows, since SciPy's general filter would take minutes."""
    padded = np.pad(image, radius, mode)
    rows = [
        ndi.maximum_filter1d(padded[y : y + len(image)], row.sum(), 1)[:, radius:-radius]
        for y, row in enumerate(footprint("disk", radius))
    ]
    return np.max(rows, axis=0)


@pytest.mark.parametrize(("border", "mode"), [("reflect", "symmetric"), ("wrap", "wrap")])
@pytest.mark.parametrize("values", [[3, 200], [0, 255], [0, 9, 255]])
def test_a_large_disk_is_exact_on_masks_and_grays(fovea, values, border, mode):
    image = np.full((150, 280), values[0], np.uint8)
    image[[4, 140, 70], [9, 30, 275]] = values[1], values[-1], values[1]
    expected = disk_maximum(image, 110, mode)
    steps = f"radius=110,shape=disk,border={border}"
    assert_close(pixels(fovea.post(f"dilate:{steps}", png(image))), expected, 0)
    assert_close(pixels(fovea.post(f"erode:{steps}", png(~image))), ~expected, 0)


GROUND = scene(75, 110).astype(np.float32)
NEIGHBORS = {8: np.ones((3, 3)), 4: morphology.diamond(1)}


@pytest.mark.parametrize("connectivity", NEIGHBORS)
@pytest.mark.parametrize(("method", "sign"), [("dilation", -1), ("erosion", 1)])
def test_reconstruct_matches_scikit_image(fovea, method, sign, connectivity):
    rim = np.pad(np.zeros((73, 108), bool), 1, constant_values=True)
    scattered = np.where(noise(75, 110) > 0.998, GROUND, np.float32(sign))
    for arguments, parts, seed in [
        (",height=0.125", None, GROUND + np.float32(sign / 8)),
        ("", None, np.where(rim, GROUND, np.float32(sign))),
        ("", {"seed": scattered}, scattered),
    ]:
        steps = f"reconstruct:method={method},connectivity={connectivity}{arguments}"
        expected = morphology.reconstruction(seed, GROUND, method, NEIGHBORS[connectivity])
        assert_close(fovea.array(steps, GROUND, parts), expected, 0)


def test_a_gray_seed_spreads_under_each_color(fovea):
    picture, seed = noise(40, 50, 3), noise(40, 50) ** 20
    expected = by_channel(lambda c: morphology.reconstruction(np.minimum(seed, c), c), picture)
    assert_close(fovea.array("reconstruct", picture, {"seed": seed}), expected, 0)


def test_a_seed_follows_a_spiral_to_its_end(fovea):
    way = spiral(131)
    seed = np.zeros_like(way)
    seed[0, 0] = 0.5
    assert_close(fovea.array("reconstruct", way, {"seed": seed}), way / 2, 0)


def test_nothing_spreads_through_nan(fovea):
    bound, seed = np.float32([5, 4, np.nan, 6, np.inf]), np.float32([9, np.nan, 9, 1, 2])
    assert_close(fovea.array("reconstruct", bound, {"seed": seed}), [5, 4, np.nan, 2, 2], 0)


def test_reconstruct_says_what_is_wrong_with_a_seed(fovea):
    assert fovea.refusal(422, "reconstruct", GROUND, {"seed": GROUND[1:]})["parameter"] == "seed"
    assert "not both" in fovea.refusal(400, "reconstruct:height=1,seed=image", GROUND)["detail"]


@pytest.mark.parametrize("iterations", [1, 9, None])
@pytest.mark.parametrize(
    "mask", [scene(130, 150) > 0.4, noise(60, 70) > 0.3, np.ones((101, 97), bool)], ids=np.size
)
def test_thin_matches_scikit_image(fovea, mask, iterations):
    result = fovea.array(f"thin:iterations={iterations or 'auto'}", np.uint8(mask))
    assert_close(result, morphology.thin(mask, iterations), 0)
