"""What a color-managed viewer shows is the same before and after. Little CMS is the viewer."""

import io

import numpy as np
import pytest
from PIL import Image
from support import profiles
from support.files import opened, saved
from support.profiles import ADOBE_RGB, DISPLAY_P3, GRAY_1_8, PROPHOTO_RGB, SCANNER, shown

RGB_PROFILES = [None, "DISPLAY_P3", "ADOBE_RGB", "PROPHOTO_RGB", "MONITOR", "SCANNER"]
GRAY_PROFILES = [None, "GRAY_1_8", "DOT_GAIN"]
SIDE = 16


def flat(color, icc=None, side=SIDE):
    return saved(np.full((side, side, *np.shape(color)), color, np.uint8), "PNG", icc_profile=icc)


def random_file(random):
    """Flat, so that neither a filter nor JPEG changes it, and within the gamut of every space."""
    is_gray = random.random() < 0.3
    name = random.choice(GRAY_PROFILES if is_gray else RGB_PROFILES)
    color = random.integers(90, 170) + (0 if is_gray else random.integers(-15, 16, size=3))
    image = Image.fromarray(np.full((SIDE, SIDE, *np.shape(color)), color, np.uint8))
    kind = random.choice(["PNG", "TIFF", "JPEG"] + ["WEBP"] * (not is_gray))
    if kind != "JPEG" and random.random() < 0.3:
        image.putalpha(255)
    options = {"lossless": True} if kind == "WEBP" else {}
    return saved(image, kind, icc_profile=name and getattr(profiles, name), **options)


# Steps that show the same, those that show their color, and those that show a second image.
KEEPING = [
    "convert",
    "flip",
    "fft/ifft",
    "gaussian",
    "median",
    "resize:scale=2/resize:scale=0.5",
    "invert/invert",
    "linearize/box/srgb",
    "colorspace:to=lab/colorspace:from=lab",
    "colorspace:to=xyz/colorspace:from=xyz,to=hsv/colorspace:from=hsv",
    "colorspace:to=ycbcr/box/colorspace:from=ycbcr",
    "multiply:value=1:1:1",
    "matrix:values=1:0:0:0:1:0:0:0:1",
    "pad:size=2,background={color}/crop:x=2,y=2,width=16,height=16",
    "blend:other=second,amount=0",
]
PAINTING = [
    "floodfill:tolerance=0.1,color={color}",
    "pad:left=16,background={color}/crop:width=16",
    "affine:matrix=1:0:99:0:1:0,background={color}",
]
REPLACING = ["composite:overlay=second", "blend:other=second,amount=1"]


@pytest.mark.parametrize("seed", range(8))
def test_the_rule_holds_over_formats_profiles_and_steps(fovea, seed):
    random = np.random.default_rng(seed)
    for trial in range(25):
        first, second = random_file(random), random_file(random)
        color = random.integers(70, 190, size=random.choice([1, 3]))
        expected = shown(first)
        steps = random.choice(KEEPING + PAINTING + REPLACING, size=random.integers(1, 4))
        for step in steps:
            expected = color if step in PAINTING else expected
            expected = shown(second) if step in REPLACING else expected
        url = "/".join(steps).format(color=":".join(str(level / 255) for level in color))
        query = {
            "format": random.choice(["png", "jpeg", "tiff", "webp"]),
            "icc": random.choice(["keep", "keep", "srgb"]),
        }
        reply = fovea.post(url, first, {"second": second}, quality=100, **query)
        assert reply.status == 200, reply
        # Half a level of a wide space, or of YCbCr, is more than one of sRGB.
        most = 6 if query["format"] == "jpeg" else 3
        gaps = np.abs(shown(reply.body) - expected)
        assert gaps.max() <= most, (trial, url, query, opened(first).info.keys())


@pytest.mark.parametrize("steps", ["convert", "gray", "pad:size=2,background=0.8:0.2:0.1"])
def test_a_gif_has_the_colors_of_a_png_in_srgb(fovea, steps):
    file = flat((90, 140, 200), ADOBE_RGB)
    gif, png = fovea.post(steps, file, format="gif"), fovea.post(steps, file, icc="srgb")
    assert np.array_equal(opened(gif.body).convert("RGB"), opened(png.body).convert("RGB"))


def test_a_logo_keeps_its_color_and_the_photo_its_samples(fovea):
    base, logo = flat((90, 140, 200), ADOBE_RGB), flat((200, 60, 40), side=4)
    result = fovea.post("composite", base, {"overlay": logo}).body
    assert np.abs(shown(result)[0, 0] - (200, 60, 40)).max() <= 1
    assert opened(result).getpixel((8, 8)) == (90, 140, 200)
    assert opened(result).info["icc_profile"] == ADOBE_RGB


@pytest.mark.parametrize("icc", [PROPHOTO_RGB, SCANNER], ids=["matrix", "table"])
def test_images_of_one_space_are_not_converted(fovea, icc):
    first, second = flat((255, 0, 0), icc), flat((0, 255, 0), icc)
    result = opened(fovea.post("blend:amount=1", first, {"other": second}).body)
    assert (result.getpixel((0, 0)), result.info["icc_profile"]) == ((0, 255, 0), icc)


@pytest.mark.parametrize(
    ("step", "name"),
    [
        ("divide", "other"),
        ("merge", "alpha"),
        ("convolve:normalize=false", "kernel"),
        ("fftmask", "mask"),
    ],
)
def test_a_flat_field_a_mask_or_a_kernel_is_never_converted(fovea, step, name):
    def result(own, its):
        return fovea.array(step, flat((90, 140, 200), own), {name: flat(100, its)})

    assert (result(ADOBE_RGB, GRAY_1_8) == result(None, None)).all()


@pytest.mark.parametrize("step", ["threshold:level=0.5", "greater:value=0.5", "channel:index=1"])
def test_masks_and_channels_are_not_converted(fovea, step):
    tagged, plain = (flat((90, 140, 200), icc) for icc in (PROPHOTO_RGB, None))
    assert fovea.post(step, tagged).body == fovea.post(step, plain).body
    assert fovea.post(step, tagged, icc="srgb").body == fovea.post(step, plain).body


def test_white_and_black_stay_exact(fovea):
    for icc in (DISPLAY_P3, PROPHOTO_RGB, profiles.MONITOR):
        for level in (0, 1):
            padded = fovea.array(f"pad:size=1,background={level}", flat((9, 9, 9), icc))
            assert padded[0, 0] == pytest.approx([level] * 3, abs=1e-6)


@pytest.mark.parametrize("color", [(100, 100, 100), (200, 90, 60)])
@pytest.mark.parametrize("name", RGB_PROFILES[1:])
def test_gray_is_the_luma_of_what_is_shown(fovea, name, color):
    file = flat(color, getattr(profiles, name))
    expected = shown(file) @ [0.2125, 0.7154, 0.0721]
    assert np.abs(shown(fovea.post("gray", file).body)[..., 0] - expected).max() <= 1.5


def test_lab_is_of_the_colors_that_are_shown(fovea):
    file = flat((150, 110, 90), PROPHOTO_RGB)
    plain = saved(shown(file).astype(np.uint8), "PNG")
    ours, theirs = (fovea.array("colorspace:to=lab", each) for each in (file, plain))
    assert np.abs(ours - theirs).max() < 0.5


@pytest.mark.parametrize(
    "steps", ["linearize/box/srgb", "colorspace:to=lab/colorspace:from=lab"], ids=["linear", "lab"]
)
def test_a_round_trip_keeps_a_wide_gamut(fovea, steps):
    result = opened(fovea.post(steps, flat((255, 0, 10), DISPLAY_P3)).body)
    assert (result.getpixel((0, 0)), result.info["icc_profile"]) == ((255, 0, 10), DISPLAY_P3)


def test_merged_channels_get_their_space_back(fovea):
    results = {
        name: {"steps": f"channel:index={index}"} for index, name in enumerate(["r", "g", "b"])
    }
    document = {"results": results, "from": "r", "steps": "merge:green=g,blue=b"}
    file = flat((150, 110, 90), PROPHOTO_RGB)
    reply = fovea.pipeline(document, file)
    assert reply.status == 200, reply
    assert (shown(reply.body) == shown(file)).all()


def test_findings_are_drawn_on_a_canvas_in_its_own_space(fovea):
    canvas = flat((150, 110, 90), PROPHOTO_RGB)
    result = fovea.post("contours", flat(0, GRAY_1_8), {"canvas": canvas}, format="png").body
    assert (shown(result) == shown(canvas)).all()


@pytest.mark.parametrize("length", range(10))
@pytest.mark.parametrize(
    "step",
    ["multiply:value=1.0000{i}1:1.0000{i}2:1.0000{i}3", "adjust:contrast=1.0001,saturation=1.0001"],
    ids=["constants", "instructions"],
)
def test_a_conversion_fits_after_any_pending_work(fovea, step, length):
    tones = "".join(f"{step.format(i=i)}/" for i in range(length))
    overlay = flat((60, 160, 90), SCANNER, side=2)
    for icc in (SCANNER, profiles.MONITOR):
        image = Image.new("RGBA", (2, 2), (150, 110, 90, 255))
        file = saved(image, "PNG", icc_profile=icc)
        steps = f"{tones}blend:amount=0/{tones}colorspace:to=lab/colorspace:from=lab/{tones}convert"
        reply = fovea.post(steps, file, {"other": overlay}, format="jpeg", quality=100, icc="srgb")
        assert reply.status == 200, reply
        assert np.abs(np.asarray(Image.open(io.BytesIO(reply.body))) - shown(file)).max() <= 4
