"""Smart and focal crops, watermarks, colors by name, and dpr."""

import numpy as np
import pytest
from ops.samples import assert_close, noise, opened, pixels, png, scene, with_alpha
from PIL import Image, ImageColor
from skimage import data

PHOTO = np.uint8(255 * np.dstack([scene(60, 200, seed) for seed in (10, 20, 30)]))
SQUARE = "resize:width=60,height=60,fit=cover"


@pytest.mark.parametrize(("focus", "left"), [(0, 0), (0.1, 0), (0.3, 30), (0.8, 130), (1, 140)])
def test_a_focus_is_as_near_the_middle_as_the_edges_allow(fovea, focus, left):
    ours = pixels(fovea.post(f"{SQUARE},focus={focus}:0.9", png(PHOTO)))
    assert_close(ours, PHOTO[:, left : left + 60], 0)
    turned = png(PHOTO.swapaxes(0, 1))
    small = fovea.array(f"resize:width=30,height=30,fit=cover,focus=0:{focus}", turned)
    box = (0, left, 60, left + 60)
    theirs = Image.fromarray(PHOTO.swapaxes(0, 1)).resize((30, 30), Image.LANCZOS, box)
    assert_close(small.clip(0, 1) * 255, np.asarray(theirs), 1.5)


@pytest.mark.parametrize("left", [5, 50, 120, 165])
@pytest.mark.parametrize("backdrop", ["white", "texture", "clear"])
def test_a_smart_crop_keeps_the_whole_product(fovea, left, backdrop):
    image = np.full((60, 200, 3), 245, np.uint8)
    if backdrop == "texture":
        image = PHOTO // 4 + 100
    alpha = np.zeros((60, 200), np.uint8)
    image[15:45, left : left + 30], alpha[15:45, left : left + 30] = (20, 60, 230), 255
    image = with_alpha(image, alpha) if backdrop == "clear" else image
    for way in (image, image.swapaxes(0, 1)):
        kept = pixels(fovea.post(f"{SQUARE},gravity=smart", png(way)))
        assert (kept[..., 0] == 20).sum() == 30 * 30


@pytest.mark.parametrize(
    ("left", "width", "others"), [(20, 50, []), (70, 56, []), (130, 44, []), (30, 50, [170])]
)
def test_a_smart_crop_keeps_a_plain_product_with_a_label_at_one_end(fovea, left, width, others):
    image = np.uint8(np.linspace(215, 245, 60)[:, None, None] + np.zeros((200, 3)))
    image[15:45, left : left + width] = 170
    image[15:45, left : left + 10] = (170, 0, 255)
    for place in others:
        image[20:40, place : place + 20] = 150
    for way in (image, image[:, ::-1], image.swapaxes(0, 1), image.swapaxes(0, 1)[::-1]):
        kept = pixels(fovea.post(f"{SQUARE},gravity=smart", png(way)))
        assert (kept[..., 0] == 170).sum() == 30 * width


def test_a_smart_crop_keeps_a_face_and_reports_a_focus_that_gives_the_same(fovea):
    file, banner = png(data.astronaut()), "resize:width=256,height=100,fit=cover"
    found = fovea.findings(f"{banner},gravity=smart", file)
    top = 512 * found["focus_y"] - 100
    assert top < 80 and top + 200 > 170  # from the brow to the chin
    again = f"{banner},focus={found['focus_x']}:{found['focus_y']}"
    assert_close(fovea.array(f"{banner},gravity=smart", file), fovea.array(again, file), 1e-3)


def test_a_smart_crop_of_nothing_is_centered(fovea):
    found = fovea.findings(f"{SQUARE},gravity=smart", png(0 * PHOTO + 90))
    assert (found["focus_x"], found["focus_y"]) == (0.5, 0.5)


def test_a_focus_that_would_do_nothing_is_refused(fovea):
    for steps, advice in [
        ("resize:width=9,height=9,gravity=smart", "fit=cover"),
        (f"{SQUARE},focus=0.5", "x:y"),
        (f"{SQUARE},focus=0:0,gravity=north", "not both"),
    ]:
        assert advice in fovea.refusal(400, steps, png(PHOTO))["detail"]


def pasted(logo, places):
    result = Image.fromarray(PHOTO)
    for place in places:
        result.paste(logo, place, logo.convert("RGBA"))
    return np.asarray(result)


@pytest.mark.parametrize(
    ("gravity", "place"), [("southeast", (154, 24)), ("northwest", (6, 6)), ("south", (80, 24))]
)
def test_a_watermark_is_fitted_into_a_share_of_the_image(fovea, gravity, place):
    logo = np.zeros((90, 120, 4), np.uint8)
    logo[..., 1] = 255  # hidden, and must not bleed
    logo[12:78, 12:108] = (200, 30, 90, 180)
    steps = f"composite:scale=0.5,margin=6,gravity={gravity}"
    ours = pixels(fovea.post(steps, png(PHOTO), {"overlay": png(logo)}))
    assert_close(ours, pasted(Image.fromarray(logo).resize((40, 30), Image.LANCZOS), [place]), 3)


@pytest.mark.parametrize(("channels", "gap"), [(3, 0), (3, 5), (4, 5)])
def test_tiles_cover_the_image_from_where_one_would_lie(fovea, channels, gap):
    logo = noise(11, 16, channels, dtype=np.uint8)
    steps = f"composite:tile=true,margin={gap},x=-103,y=2"
    ours = pixels(fovea.post(steps, png(PHOTO), {"overlay": png(logo)}))
    across, down = range(gap - 103, 200, 16 + gap), range(2 - 11, 60, 11 + gap)
    assert_close(ours, pasted(Image.fromarray(logo), [(x, y) for x in across for y in down]), 1)


def added(fovea, color, image=PHOTO):
    return pixels(fovea.post(f"pad:left=1,background={color}", png(image[:1, :1])))[0, 0].tolist()


def test_every_color_of_css_has_its_name(fovea):
    for name in ImageColor.colormap:
        assert added(fovea, name) == list(ImageColor.getrgb(name)), name


@pytest.mark.parametrize(
    ("color", "samples"),
    [
        ("0xff8800", [255, 136, 0]),
        ("0XFF8800ff", [255, 136, 0]),
        ("#f80", [255, 136, 0]),
        ("0x0a141e80", [10, 20, 30, 128]),
        ("#f808", [255, 136, 0, 136]),
        ("RebeccaPurple", [102, 51, 153]),
        ("transparent", [0, 0, 0, 0]),
    ],
)
def test_a_color_may_be_hexadecimal(fovea, color, samples):
    assert added(fovea, color) == samples


def test_a_gray_by_name_leaves_a_gray_image_gray(fovea):
    assert added(fovea, "silver", PHOTO[..., 0]) == 192


def test_a_color_that_is_none_is_refused_with_the_ways_to_write_one(fovea):
    for color in ("0xff880", "ff8800", "112233", "0x", "#ggg", "", "blue" * 20):
        assert "0xff8800" in fovea.refusal(400, f"flatten:background={color}", b"")["detail"]
    assert "mean orange?" in fovea.refusal(400, "flatten:background=ornge", b"")["detail"]


def test_dpr_multiplies_lengths_from_the_first_resize_on(fovea):
    steps = (
        "crop:x=20,width=120/resize:width={}/pad:size={},background=red/crop:y={}/"
        "composite:overlay=image,scale=0.3,margin={},x={}"
    )
    ours = fovea.post(steps.format(40, 4, 2, 6, -2), png(PHOTO), dpr=1.5)
    assert ours.status == 200
    assert ours.body == fovea.post(steps.format(60, 6, 3, 9, -3), png(PHOTO)).body


@pytest.mark.parametrize(
    ("size", "width", "height", "density"),
    [
        ("width={},height={},fit=cover", 40, 40, 1.5),
        ("width={},height={},fit=pad", 160, 80, 1.25),
        ("width={},height={}", 40, 40, 1.5),
        ("width={}", 160, 0, 1.25),
        ("short={}", 48, 0, 1.25),
        ("width={},height={},fit=cover", 80, 80, 1),
        ("width={},height={},fit=cover", 20, 20, 2),
    ],
)
def test_dpr_keeps_the_layout_where_the_original_may_not_grow(fovea, size, width, height, density):
    def document(factor, **options):
        resize = f"resize:{size},enlarge=false".format(int(width * factor), int(height * factor))
        frame = f"pad:size={int(4 * factor)},background=red"
        results = {"small": f"{resize}/crop:x={int(8 * factor)}"}
        return {"results": results, "outputs": {"a": {"from": "small", "steps": frame}}, **options}

    ours = fovea.pipeline(document(1, dpr=2), png(PHOTO)).parts()["a"]
    theirs = fovea.pipeline(document(density), png(PHOTO)).parts()["a"]
    assert_close(np.asarray(opened(ours)), np.asarray(opened(theirs)), 0)


def test_a_crop_that_reaches_the_edge_fits_at_any_dpr(fovea):
    steps = "resize:width=45/crop:x=11,width=34,height=14"  # of 13.5 rows, rounded up
    for dpr, size in {1: (34, 14), 0.5: (17, 7), 1.5: (51, 20), 2: (68, 27), 8: (272, 108)}.items():
        assert opened(fovea.post(steps, png(PHOTO), dpr=dpr)).size == size
    fovea.refusal(422, "resize:width=45/crop:height=17", png(PHOTO), dpr=2)


def test_dpr_follows_a_pipeline_from_chain_to_chain(fovea):
    document = {
        "dpr": 2,
        "results": {"small": "resize:width=50"},
        "outputs": {"a": {"from": "small", "steps": "pad:size=5"}, "b": "pad:size=5"},
    }
    parts = fovea.pipeline(document, png(PHOTO)).parts()
    assert [opened(parts[name]).size for name in "ab"] == [(120, 50), (210, 70)]


def test_dpr_that_would_do_nothing_is_refused(fovea):
    assert "resize:width" in fovea.refusal(400, "gray", png(PHOTO), dpr=2)["detail"]
    for ratio in ("0", "9", "nan", "2x", ""):
        assert fovea.refusal(400, "resize:width=9", png(PHOTO), dpr=ratio)["parameter"] == "dpr"


def test_a_value_in_double_quotes_may_hold_the_marks_of_steps(fovea):
    name, logo = "a/b,c=d", png(PHOTO[:5, :5] // 2)
    ours = fovea.post(f'composite:overlay="{name}" ,x="3"/flip', png(PHOTO), {name: logo})
    assert ours.body == fovea.post("composite:x=3/flip", png(PHOTO), {"overlay": logo}).body
    for steps in ('pad:size="3', 'pad:size="3"4', 'pad:size="3""'):
        assert "must end with one" in fovea.refusal(400, steps, b"")["detail"]
