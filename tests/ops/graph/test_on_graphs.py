"""superpixels, segment, colorize and path, against scikit-image and SciPy."""

import numpy as np
import pytest
from ops.samples import noise, png, scene
from scipy import sparse
from scipy.sparse import csgraph
from skimage import color, graph, measure, segmentation
from support.graphs import first_fit_count, in_order_of_appearance


def mosaic(height, width, count, seed=0):
    """The cells around random points, labeled from 1."""
    points = np.random.default_rng(seed).random((count, 2)) * (height, width)
    places = np.indices((height, width)).transpose(1, 2, 0)[:, :, None]
    return np.int32(((places - points) ** 2).sum(-1).argmin(-1) + 1)


def painted(labels, grain=0.02):
    random = np.random.default_rng(1)
    palette = random.uniform(0.1, 0.9, (labels.max() + 1, 3))
    return np.float32(palette[labels] + random.normal(0, grain, (*labels.shape, 3)))


def means_of(labels, values):
    """A row for each label from 0."""
    areas = np.maximum(np.bincount(labels.ravel()), 1)
    planes = np.moveaxis(np.atleast_3d(values), -1, 0)
    return np.column_stack([np.bincount(labels.ravel(), p.ravel()) / areas for p in planes])


def squared_error(labels, values):
    return ((means_of(labels, values)[labels] - np.atleast_3d(values)) ** 2).sum()


def assert_same_regions(labels, expected):
    np.testing.assert_array_equal(in_order_of_appearance(labels), in_order_of_appearance(expected))


PHOTO = np.float32(np.dstack([scene(90, 120, seed) for seed in (1, 2, 3)]))


@pytest.mark.parametrize(
    ("picture", "count"),
    [(PHOTO, 100), (PHOTO[..., 0], 48), (PHOTO.repeat(4, 0).repeat(4, 1)[1:, 2:], 24)],
    ids=["color", "gray", "large cells"],
)
def test_superpixels_are_connected_and_as_even_as_scikit_images(fovea, picture, count):
    steps = f"superpixels:count={count}"
    labels = fovea.array(steps, picture)
    np.testing.assert_array_equal(labels, measure.label(labels, connectivity=1))
    assert fovea.findings(steps, picture)["count"] == labels.max()
    lab = color.rgb2lab(picture if picture.ndim == 3 else color.gray2rgb(picture))
    # It scales its input to 0..1 first.
    peer = segmentation.slic(lab, count, 10 / np.ptp(lab), convert2lab=False, min_size_factor=0.25)
    assert labels.max() == pytest.approx(count, rel=0.25)
    assert squared_error(labels, lab) < 1.2 * squared_error(peer, lab)
    assert np.bincount(labels.ravel())[2:].min() >= 0.2 * labels.size / count


def test_superpixels_of_a_flat_picture_are_a_grid(fovea):
    rows, columns = np.indices((30, 40)) // 10
    labels = fovea.array("superpixels:count=12", np.full((30, 40), 0.5, np.float32))
    np.testing.assert_array_equal(labels, 4 * rows + columns + 1)


@pytest.mark.parametrize("threshold", [0, 25, 40, 1000])
def test_a_threshold_merges_what_scikit_image_does(fovea, threshold):
    labels = mosaic(50, 70, 60) * 3
    picture = painted(labels)
    touching = graph.rag_mean_color(color.rgb2lab(picture), labels, connectivity=1)
    expected = graph.cut_threshold(labels, touching, threshold)
    steps, parts = f"segment:threshold={threshold},image=photo", {"photo": picture}
    merged = fovea.array(steps, labels, parts)
    assert_same_regions(merged, expected)
    assert set(merged.flat) == set(range(1, fovea.findings(steps, labels, parts)["count"] + 1))


def test_a_count_takes_the_best_cuts_of_the_minimum_spanning_tree(fovea):
    labels = mosaic(40, 50, 25)
    picture = painted(labels)
    lab = color.rgb2lab(picture)
    weights = np.zeros((26, 26))
    for a, b, weight in graph.rag_mean_color(lab, labels, connectivity=1).edges(data="weight"):
        weights[a, b] = weight
    tree = csgraph.minimum_spanning_tree(weights).toarray()

    def without(edge):
        rest = tree.copy()
        rest[edge] = 0
        return csgraph.connected_components(rest)[1][labels]

    for count in range(2, 7):
        best = min(zip(*tree.nonzero(), strict=True), key=lambda e: squared_error(without(e), lab))
        merged = fovea.array(f"segment:count={count},image=photo", labels, {"photo": picture})
        assert_same_regions(merged, without(best))
        tree[best] = 0


def test_segment_finds_the_patches_of_a_picture(fovea):
    patches = mosaic(90, 120, 6)
    picture = painted(patches, grain=0.005)
    labels = fovea.array("segment:count=6,superpixels=300", picture)
    agreeing = sum(np.bincount(patches[labels == label]).max() for label in range(1, 7))
    assert labels.max() == 6
    assert agreeing > 0.98 * labels.size
    chained = fovea.array("superpixels:count=300/segment:count=6", picture)
    np.testing.assert_array_equal(chained, labels)


def test_the_background_stays_and_keeps_regions_apart(fovea):
    labels = np.int32([[5, 5, 0, 9, 2], [5, 5, -1, 9, 2]])
    flat = {"photo": np.zeros((2, 5), np.float32)}
    assert (
        fovea.array("segment:count=1,image=photo", labels, flat).tolist() == [[2, 2, 0, 1, 1]] * 2
    )
    assert fovea.array("colorize", labels).tolist() == [[1, 1, 0, 2, 1]] * 2
    assert fovea.findings("colorize", 0 * labels)["count"] == 0


@pytest.mark.parametrize("connectivity", [4, 8])
@pytest.mark.parametrize(
    "labels",
    [mosaic(60, 80, 150), np.arange(1, 64, dtype=np.int32).reshape(7, 9), mosaic(1, 40, 9)],
    ids=["mosaic", "pixels", "row"],
)
def test_regions_that_touch_never_share_a_color(fovea, labels, connectivity):
    steps = f"colorize:connectivity={connectivity}"
    colors = fovea.array(steps, labels)
    of_label = np.int32(means_of(labels, colors)[:, 0])
    np.testing.assert_array_equal(colors, of_label[labels])
    ends = np.array(graph.RAG(labels, connectivity // 4).edges).T
    assert (of_label[ends[0]] != of_label[ends[1]]).all()
    matrix = sparse.csr_matrix((np.ones(ends.shape[1]), tuple(ends)), (labels.max() + 1,) * 2)
    assert fovea.findings(steps, labels)["count"] == colors.max()
    assert colors.min() == 1
    assert colors.max() <= first_fit_count(matrix + matrix.T)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_colorize_takes_labels_from_a_gray_picture(fovea, dtype):
    labels = np.iinfo(dtype).max - mosaic(30, 40, 50)
    np.testing.assert_array_equal(
        fovea.array("colorize", png(dtype(labels))), fovea.array("colorize", np.int32(labels))
    )


@pytest.mark.parametrize("connectivity", [4, 8])
@pytest.mark.parametrize(
    ("start", "end"), [((0, 0), (46, 29)), ((40, 3), (2, 20)), ((5, 5), (5, 5))]
)
def test_a_path_is_scikit_images_cheapest_and_is_drawn(fovea, connectivity, start, end):
    costs = noise(30, 47) ** 3
    route, cost = graph.route_through_array(costs, start[::-1], end[::-1], connectivity == 8)
    steps = "path:from={}:{},to={}:{},connectivity={}".format(*start, *end, connectivity)
    found = fovea.findings(steps, costs)
    assert found["cost"] == pytest.approx(cost, 1e-6)
    assert (found["points"], found["length"]) == ([[x, y] for y, x in route], len(route))
    expected = color.gray2rgb(costs)
    expected[tuple(np.array(route).T)] = (1, 0, 0)
    np.testing.assert_array_equal(fovea.array(steps, costs), expected)


@pytest.mark.parametrize("floor", [0, 1e-4])
def test_a_path_follows_a_spiral_between_thin_walls(fovea, floor):
    """Each shortcut through a wall is overtaken, so the search must stop running ahead."""
    costs = np.ones((49, 49), np.float32)
    end, heading = np.array([0, 0]), np.array([0, 1])
    for length in [48, *np.repeat(np.arange(48, 0, -2), 2)]:
        costs[tuple((end + np.arange(length + 1)[:, None] * heading).T)] = floor
        end, heading = end + length * heading, heading[::-1] * [1, -1]
    _, cost = graph.route_through_array(costs, (0, 0), tuple(end))
    found = fovea.findings(f"path:to={end[1]}:{end[0]}", costs)
    assert found["cost"] == pytest.approx(cost, 1e-6)
    assert found["length"] > 1000


def test_a_path_goes_around_walls_and_across_what_is_free(fovea):
    maze = np.zeros((9, 9), np.float32)
    maze[:8, 4] = np.nan
    found = fovea.findings("path:to=8:0", maze)
    points = np.array(found["points"])
    assert (found["cost"], points[0].tolist(), points[-1].tolist()) == (0, [0, 0], [8, 0])
    assert [4, 8] in found["points"]
    assert (np.abs(np.diff(points, axis=0)).max(1) == 1).all()
    maze[8, 4] = -1
    assert "walls" in fovea.refusal(422, "path", maze)["detail"]


def test_a_radius_widens_the_line(fovea):
    drawn = fovea.array("path:from=2:3,to=6:3,radius=1,color=0", np.ones((7, 9), np.float32))
    np.testing.assert_array_equal(
        drawn, np.pad(np.zeros((3, 7)), ((2, 2), (1, 1)), constant_values=1)
    )


@pytest.mark.parametrize(
    ("status", "steps", "picture", "words"),
    [
        (400, "path:from=3", PHOTO, "from=10:20"),
        (422, "path:to=120:0", PHOTO, "outside the image"),
        (400, "segment:count=3,threshold=1", PHOTO, "not both"),
        (422, "segment", mosaic(9, 9, 3), "segment:image=PART"),
        (422, "resize:width=30/superpixels/segment", PHOTO, "30"),
        (422, "colorize", PHOTO, "needs labels"),
        (422, "colorize", np.int32([[1, 2**30]]), "up to 100000"),
    ],
    ids=range(7),
)
def test_a_refusal_says_what_to_do(fovea, status, steps, picture, words):
    assert words in fovea.refusal(status, steps, picture)["detail"]
