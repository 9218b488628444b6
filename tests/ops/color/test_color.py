import itertools

import numpy as np
import pytest
from ops.samples import assert_close, listed, luma, noise, opened, pixels, png, with_alpha
from PIL import Image, ImageCms
from scipy import ndimage as ndi
from skimage import color

RGB = noise(17, 23, 3)
RGB[0, :8] = list(itertools.product([0, 1], repeat=3))
RGB[1] *= 0.03
ALPHA = noise(17, 23, seed=1)
RGBA = with_alpha(RGB, ALPHA)
SPACES = {"rgb": 1, "hsv": 1, "xyz": 1, "ycbcr": 255, "lab": 100}  # and their scales


def test_a_16_bit_ramp_is_exact_and_rounds_to_8_bits(fovea):
    ramp = np.arange(65536, dtype=np.uint16).reshape(256, 256)
    assert_close(pixels(fovea.post("invert/invert", png(ramp))), ramp, 0)
    assert_close(pixels(fovea.post("convert", png(ramp), depth=8)), np.rint(ramp / 257), 0)


def test_gray_matches_skimage_and_keeps_alpha(fovea):
    assert_close(fovea.array("gray", RGB), color.rgb2gray(RGB))
    assert_close(fovea.array("gray", RGBA), with_alpha(color.rgb2gray(RGB), ALPHA))


@pytest.mark.parametrize(
    ("steps", "kept"), [("gaussian/invert", True), ("gray", False), ("colorspace:to=hsv", False)]
)
def test_a_profile_stays_only_while_it_describes_the_pixels(fovea, steps, kept):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    result = opened(fovea.post(steps, png(noise(8, 8, 3, dtype=np.uint8), icc_profile=profile)))
    assert result.info.get("icc_profile") == (profile if kept else None)


def test_channel_picks_one(fovea):
    for index in range(4):
        assert_close(fovea.array(f"channel:index={index}", RGBA), RGBA[..., index], 0)
    assert "0 to 2" in fovea.refusal(422, "channel:index=3", RGB)["detail"]


def test_merge_joins_channels(fovea):
    parts = {"green": RGB[..., 1], "blue": RGB[..., 2], "alpha": ALPHA}
    assert_close(fovea.array("merge", RGB[..., 0], parts), RGBA, 0)
    assert_close(fovea.array("merge", RGB, {"alpha": ALPHA}), RGBA, 0)
    assert "green and blue" in fovea.refusal(400, "merge", RGB, {"green": ALPHA})["detail"]


def in_space(space):
    return RGB if space == "rgb" else getattr(color, f"rgb2{space}")(RGB.astype(float))


@pytest.mark.parametrize("space", SPACES)
def test_colorspace_matches_skimage_both_ways(fovea, space):
    assert_close(fovea.array(f"colorspace:to={space}", RGB), in_space(space), 1e-5 * SPACES[space])
    assert_close(fovea.array(f"colorspace:from={space}", np.float32(in_space(space))), RGB, 5e-5)


def test_colorspace_converts_between_any_two(fovea):
    result = fovea.array("colorspace:from=hsv,to=lab", np.float32(in_space("hsv")))
    assert_close(result, in_space("lab"), 1e-3)


def test_linearize_and_srgb_follow_the_standard_curve(fovea):
    linear = np.where(RGB > 0.04045, ((RGB + 0.055) / 1.055) ** 2.4, RGB / 12.92)
    assert_close(fovea.array("linearize", RGBA), with_alpha(linear, ALPHA))
    assert_close(fovea.array("srgb", linear), RGB)


def test_matrix_mixes_colors(fovea):
    rows = noise(3, 4) - 0.3
    mixed = RGB @ rows[:, :3].T
    assert_close(fovea.array(f"matrix:values={listed(rows[:, :3])}", RGB), mixed)
    assert_close(fovea.array(f"matrix:values={listed(rows)}", RGB), mixed + rows[:, 3])


def test_flatten_matches_skimage(fovea):
    assert_close(fovea.array("flatten", RGBA), color.rgba2rgb(RGBA))
    expected = color.rgba2rgb(RGBA, background=(1, 0.5, 0))
    assert_close(fovea.array("flatten:background=1:0.5:0", RGBA), expected)
    gray = np.float32(luma(RGB))
    expected = color.rgba2rgb(np.dstack([gray, gray, gray, ALPHA]), background=(1, 0.5, 0))
    assert_close(fovea.array("flatten:background=1:0.5:0", with_alpha(gray, ALPHA)), expected)


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA"])
@pytest.mark.parametrize(
    ("arguments", "place"),
    [("x=3,y=-2", (3, -2)), ("gravity=southeast,x=-1", (13, 11)), ("x=99", (99, 0))],
)
def test_composite_matches_pillow(fovea, mode, arguments, place):
    base = Image.fromarray(noise(17, 23, 4, dtype=np.uint8) | 16).convert(mode)
    overlay = noise(6, 9, 4, dtype=np.uint8)
    layer = Image.new("RGBA", base.size)
    layer.paste(Image.fromarray(overlay), place)
    expected = np.asarray(Image.alpha_composite(base.convert("RGBA"), layer), float)
    reply = fovea.post(f"composite:{arguments}", png(np.asarray(base)), {"overlay": png(overlay)})
    assert_close(pixels(reply), expected if mode == "RGBA" else expected[..., :3], 1)


def test_composite_takes_an_opacity(fovea):
    overlay = noise(17, 23, 3, seed=2)
    result = fovea.array("composite:opacity=0.25", RGB, {"overlay": overlay})
    assert_close(result, 0.75 * RGB + 0.25 * overlay)


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "grbg", "gbrg"])
def test_demosaic_follows_the_published_filters(fovea, pattern):
    raw = noise(18, 24)
    letters = np.tile(np.reshape(list(pattern), (2, 2)), (9, 12))

    def spread(*rows):
        quarter = np.array(rows) / 8
        return ndi.convolve(raw, np.pad(quarter, (0, 2), "reflect"), mode="mirror")

    green = spread([0, 0, -1], [0, 0, 2], [-1, 2, 4])
    in_row = spread([0, 0, 0.5], [0, -1, 0], [-1, 4, 5])
    in_column = spread([0, 0, -1], [0, -1, 4], [0.5, 0, 5])
    diagonal = spread([0, 0, -1.5], [0, 2, 0], [-1.5, 0, 6])

    def plane(letter):
        here = letters == letter
        cases = [here, here.any(1, keepdims=True), here.any(0, keepdims=True)]
        return np.select(np.broadcast_arrays(*cases), [raw, in_row, in_column], diagonal)

    expected = np.dstack([plane("r"), np.where(letters == "g", raw, green), plane("b")])
    assert_close(fovea.array(f"demosaic:pattern={pattern}", raw), expected)
