"""Files that do not grow: palettes, one bit a pixel, and no sRGB profile in a thumbnail."""

import io

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageSequence
from support.files import saved, scene

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
PAGE = scene(301, 203, 1) > 128


def opened(reply):
    assert reply.status == 200, reply
    return Image.open(io.BytesIO(reply.body))


def depth_and_color_type(reply):
    return tuple(reply.body[24:26])


def speckled(colors, width=131):
    colors = np.uint8(colors)
    return colors[np.random.default_rng(0).integers(len(colors), size=(97, width))]


def random_colors(count, channels):
    return np.random.default_rng(count).integers(256, size=(count, channels))


@pytest.mark.parametrize(("channels", "mode"), [(2, "LA"), (3, "RGB"), (4, "RGBA")])
@pytest.mark.parametrize(("count", "depth"), [(2, 1), (3, 2), (5, 4), (16, 4), (17, 8), (256, 8)])
def test_few_colors_make_a_palette(fovea, channels, mode, count, depth):
    pixels = speckled(random_colors(count, channels))
    reply = fovea.post("convert", saved(pixels, "PNG"), compression="small")
    assert depth_and_color_type(reply) == (depth, 3)
    assert (b"tRNS" in reply.body) == (channels != 3)
    np.testing.assert_array_equal(opened(reply).convert(mode), pixels)


@pytest.mark.parametrize(
    ("levels", "form"),
    [
        ([0, 255], (1, 0)),
        ([0, 85, 255], (2, 0)),
        (range(0, 256, 17), (4, 0)),
        ([9, 200], (1, 3)),
        (range(17), (8, 0)),
    ],
)
def test_few_grays_are_packed(fovea, levels, form):
    pixels = speckled(list(levels))
    reply = fovea.post("convert", saved(pixels, "PNG"), compression="small")
    assert depth_and_color_type(reply) == form
    np.testing.assert_array_equal(opened(reply).convert("L"), pixels)


def test_a_palette_owes_nothing_to_the_hash_tables_chance(fovea):
    file = saved(speckled(random_colors(256, 4)), "PNG")
    replies = [fovea.post("convert", file, compression="small") for _ in range(4)]
    assert depth_and_color_type(replies[0]) == (8, 3)
    assert len({reply.body for reply in replies}) == 1


def test_a_palette_is_left_out_where_it_would_lose_or_grow(fovea):
    ramp = np.uint8(np.arange(256)[None, :, None] * [1, 2, 3] % 256).repeat(40, axis=0)
    for pixels in speckled(random_colors(257, 3)), ramp:
        reply = fovea.post("convert", saved(pixels, "PNG"), compression="small")
        assert depth_and_color_type(reply) == (8, 2)
        np.testing.assert_array_equal(opened(reply), pixels)


def test_a_quantity_keeps_the_samples_that_its_scale_is_for(fovea):
    reply = fovea.post("distance", saved(np.eye(64, dtype=bool), "PNG"), compression="small")
    assert b"pCAL" in reply.body
    assert depth_and_color_type(reply) == (8, 0)


@pytest.mark.parametrize("compression", ["fast", "small"])
@pytest.mark.parametrize("kind", ["png", "tiff"])
@pytest.mark.parametrize("width", [1, 8, 301])
def test_one_bit(fovea, kind, compression, width):
    page = PAGE[:, :width]
    file = saved(page, "TIFF", compression="group4", dpi=(300, 300))
    result = opened(fovea.post("convert", file, format=kind, depth=1, compression=compression))
    assert result.mode == "1"
    assert result.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    np.testing.assert_array_equal(result, page)


@pytest.mark.parametrize("kind", ["png", "tiff"])
def test_one_bit_is_white_from_half_the_luminance_on_white_paper(fovea, kind):
    colors = [[127] * 3, [128] * 3, [255, 0, 255], [0, 255, 0], [0] * 3, [0] * 3]
    pixels = np.uint8([np.c_[colors, [255, 255, 255, 255, 100, 200]]])
    result = opened(fovea.post("convert", saved(pixels, "PNG"), format=kind, depth=1))
    assert np.asarray(result).tolist() == [[False, True, False, True, True, False]]


def test_a_scan_of_several_pages_stays_group_4(fovea):
    pages = [PAGE, ~PAGE[:90, :77], PAGE.T]
    first, *rest = map(Image.fromarray, pages)
    file = saved(first, "TIFF", compression="group4", save_all=True, append_images=rest)
    reply = fovea.post("convert", file, page="all", depth=1)
    assert len(reply.body) < 1.05 * len(file)
    for result, page in zip(ImageSequence.Iterator(opened(reply)), pages, strict=True):
        assert result.info["compression"] == "group4"
        np.testing.assert_array_equal(result, page)


def test_a_row_too_long_for_group_4_is_still_one_bit(fovea):
    row = np.arange(70_000)[None] % 3 == 0
    reply = fovea.post("convert", saved(row, "PNG"), format="tiff", depth=1)
    np.testing.assert_array_equal(~tifffile.imread(io.BytesIO(reply.body)), row)


def test_only_png_and_tiff_have_one_bit(fovea):
    photo = saved(scene(40, 30), "JPEG")
    for kind in "jpeg", "webp", "gif", "npy":
        assert "png or tiff" in fovea.refusal(400, "convert", photo, format=kind, depth=1)["detail"]
    for accept in "*/*", "image/webp,*/*;q=0.8":
        path = "/v1/run/convert?format=auto&depth=1"
        assert opened(fovea.request("POST", path, photo, {"Accept": accept})).mode == "1"


@pytest.mark.parametrize("kind", ["png", "jpeg", "webp", "tiff"])
def test_a_thumbnail_goes_without_its_srgb_profile(fovea, kind):
    plain, tagged = (saved(scene(300, 240), "PNG", icc_profile=icc) for icc in (None, SRGB))
    thumbnails = [fovea.post("resize:width=64", file, format=kind) for file in (plain, tagged)]
    assert opened(thumbnails[1]).size == (64, 51)
    assert thumbnails[0].body == thumbnails[1].body
    large = fovea.post("resize:width=290", tagged, format=kind)
    assert opened(large).info["icc_profile"] == SRGB
