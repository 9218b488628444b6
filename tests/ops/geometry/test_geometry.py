import numpy as np
import pytest
from ops.samples import assert_close, noise, opened, pixels, png, with_alpha
from PIL import Image, ImageOps

GRAY = noise(37, 53)
RGB = noise(37, 53, 3)
FILTERS = {
    "lanczos": Image.Resampling.LANCZOS,
    "cubic": Image.Resampling.BICUBIC,
    "linear": Image.Resampling.BILINEAR,
    "nearest": Image.Resampling.BOX,
    "point": Image.Resampling.NEAREST,
}


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("size", [(21, 11), (107, 75), (53, 9), (1, 1), (7, 91)])
def test_resize_matches_pillow(fovea, size, name):
    expected = np.asarray(Image.fromarray(GRAY).resize(size, FILTERS[name]))
    result = fovea.array(f"resize:width={size[0]},height={size[1]},filter={name}", GRAY)
    assert_close(result, expected)


@pytest.mark.parametrize(
    ("source", "arguments", "size"),
    [
        ((2000, 4), "width=100", (100, 1)),
        ((60, 40), "height=10", (15, 10)),
        ((60, 40), "scale=0.26", (16, 10)),
        ((60, 40), "width=30,height=30,fit=contain", (30, 20)),
        ((60, 40), "width=90,height=20,fit=contain", (30, 20)),
        ((60, 40), "width=30,fit=cover", (30, 20)),
        ((60, 40), "width=90,enlarge=false", (60, 40)),
        ((60, 40), "width=90,height=20,enlarge=false", (60, 20)),
        ((60, 40), "width=50,height=50,fit=cover,enlarge=false", (50, 40)),
        ((60, 40), "width=90,height=90,fit=pad,enlarge=false", (90, 90)),
    ],
)
def test_resize_works_out_the_size(fovea, source, arguments, size):
    found = fovea.findings(f"resize:{arguments}", noise(*source[::-1]))
    assert (found["width"], found["height"]) == size


@pytest.mark.parametrize("size", [(20, 20), (40, 10)])
@pytest.mark.parametrize(
    ("gravity", "centering"), [("center", (0.5, 0.5)), ("northeast", (1, 0)), ("south", (0.5, 1))]
)
def test_cover_matches_pillow(fovea, size, gravity, centering):
    expected = ImageOps.fit(Image.fromarray(GRAY), size, FILTERS["lanczos"], centering=centering)
    steps = f"resize:width={size[0]},height={size[1]},fit=cover,gravity={gravity}"
    assert_close(fovea.array(steps, GRAY), np.asarray(expected))


@pytest.mark.parametrize(
    ("picture", "background", "color"),
    [
        (noise(20, 40, 3), "", [1, 1, 1]),
        (with_alpha(noise(20, 40, 3), 1), "", [0, 0, 0, 0]),
        (noise(20, 40), ",background=1:0:0.5", [1, 0, 0.5]),
        (noise(20, 40, 3), ",background=0.2:0.5", [0.2, 0.2, 0.2, 0.5]),
    ],
)
def test_fit_pad_surrounds_the_picture_with_background(fovea, picture, background, color):
    planes = np.moveaxis(np.atleast_3d(picture), -1, 0)[:3]
    small = [Image.fromarray(plane).resize((20, 10), FILTERS["lanczos"]) for plane in planes]
    expected = np.tile(np.float32(color), (20, 20, 1))
    expected[5:15] = 1
    expected[5:15, :, :3] = np.dstack(small)
    assert_close(fovea.array(f"resize:width=20,height=20,fit=pad{background}", picture), expected)


@pytest.mark.parametrize("name", ["lanczos", "cubic", "linear", "nearest"])
@pytest.mark.parametrize("width", [60, 23])
def test_a_shrunk_checkerboard_is_flat_gray(fovea, name, width):
    board = (np.indices((240, 240)).sum(0) % 2 * 255).astype(np.uint8)
    result = pixels(fovea.post(f"resize:width={width},filter={name}", png(board)))
    assert np.abs(result - 127.5).max() <= 2


def test_the_resolution_follows_a_resize(fovea):
    file = png(noise(40, 60, dtype=np.uint8), dpi=(300, 300))
    result = opened(fovea.post("resize:width=30,height=10/transpose", file))
    assert result.info["dpi"] == pytest.approx((75, 150), abs=0.1)


def test_resize_past_max_pixels_is_refused(fovea):
    assert "max-pixels" in fovea.refusal(413, "resize:width=30000", GRAY)["detail"]


def test_crop_keeps_a_rectangle(fovea):
    assert_close(fovea.array("crop:x=5,y=7,width=20,height=30", RGB), RGB[7:, 5:25], 0)
    assert_close(fovea.array("crop:x=50/crop:y=3", RGB), RGB[3:, 50:], 0)


@pytest.mark.parametrize(
    ("arguments", "parameter"), [("x=53", "x"), ("y=37", "y"), ("x=50,width=4", "width")]
)
def test_a_crop_past_the_edge_is_refused(fovea, arguments, parameter):
    problem = fovea.refusal(422, f"crop:{arguments}", RGB)
    assert problem["parameter"] == parameter
    assert "53 by 37" in problem["detail"]


@pytest.mark.parametrize(
    ("argument", "options"),
    [
        ("border=reflect", {"mode": "symmetric"}),
        ("border=nearest", {"mode": "edge"}),
        ("border=wrap", {"mode": "wrap"}),
        ("border=zero", {}),
        ("background=0.25", {"constant_values": 0.25}),
    ],
)
def test_pad_matches_numpy(fovea, argument, options):
    expected = np.pad(RGB, ((3, 0), (70, 3), (0, 0)), **options)
    assert_close(fovea.array(f"pad:size=3,left=70,bottom=0,{argument}", RGB), expected, 0)


def test_trim_cuts_off_a_noisy_margin(fovea):
    picture = 1 - 0.02 * noise(60, 80, 3)
    picture[9:46, 20:73] = 0.9 * RGB
    assert_close(fovea.array("trim", picture), picture[9:46, 20:73], 0)
    found = fovea.findings("trim:background=1", picture)
    assert [found[key] for key in ("x", "y", "width", "height")] == [20, 9, 53, 37]
    assert_close(fovea.array("trim:tolerance=1", picture), picture, 0)


def test_trim_ignores_the_colors_of_a_clear_margin(fovea):
    picture = with_alpha(RGB, np.pad(np.ones((30, 40)), ((3, 4), (6, 7))))
    assert_close(fovea.array("trim", picture), picture[3:33, 6:46], 0)


@pytest.mark.parametrize(
    ("steps", "move"),
    [
        ("flip", np.fliplr),
        ("flip:axis=y", np.flipud),
        ("transpose", lambda a: a.swapaxes(0, 1)),
        ("rotate:angle=90", np.rot90),
        ("rotate:angle=180", lambda a: np.rot90(a, 2)),
        ("rotate:angle=-90", lambda a: np.rot90(a, 3)),
        ("rotate:angle=360", lambda a: a),
        ("crop:x=4", lambda a: a[:, 4:]),
        ("pad:left=2", lambda a: np.concatenate([a[:, 1::-1], a], 1)),
        ("resize:scale=2,filter=nearest", lambda a: a.repeat(2, 0).repeat(2, 1)),
    ],
)
def test_moving_pixels_is_exact_for_pictures_and_labels(fovea, steps, move):
    picture = noise(37, 53, 3, dtype=np.uint8)
    assert_close(pixels(fovea.post(steps, png(picture))), move(picture), 0)
    labels = noise(37, 53, dtype=np.int32)
    result = fovea.array(steps, labels)
    assert result.dtype == np.int32
    assert_close(result, move(labels), 0)


def test_a_trimmed_strip_cannot_outgrow_the_memory_planned_for_it(fovea):
    image = np.zeros((500, 500), np.uint8)
    image[100:, 250] = 255
    problem = fovea.refusal(413, "trim/resize:width=300/gaussian", image)
    assert "300 by 120000" in problem["detail"]
    assert fovea.array("trim/resize:width=10", image).shape == (4000, 10)
    assert fovea.array("trim/resize:width=300,height=800,fit=contain", image).shape == (800, 2)


def test_trim_can_pass_over_dust(fovea):
    picture = np.ones((40, 60), np.float32)
    picture[10:25, 20:45] = picture[35:37, 3:5] = 0
    assert fovea.array("trim:speck=3", picture).shape == (27, 42)
    assert fovea.array("trim:speck=4", picture).shape == (15, 25)
