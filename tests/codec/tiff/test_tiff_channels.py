"""What a TIFF's samples mean: only declared alpha is alpha, and a raw file is no image."""

import io
import json
import struct

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import ImageCms
from support.files import opened, saved, scene, tiff

SPARE, PREMULTIPLIED, ALPHA = 0, 1, 2
MAKER = (271, "s", 0, "Maker", False)


def flat(samples, extras, photometric="rgb", dtype=np.uint8, **options):
    pixels = np.full((16, 16, len(samples)), samples, dtype)
    options.setdefault("planarconfig", "contig")
    if options["planarconfig"] == "separate":
        pixels = pixels.transpose(2, 0, 1)
    return tiff(pixels, photometric=photometric, extrasamples=extras, **options)


def first_page(reply):
    assert reply.status == 200, reply
    return tifffile.TiffFile(io.BytesIO(reply.body)).pages[0]


def shown(fovea, file, steps="convert", output="png"):
    reply = fovea.post(steps, file, format=output, depth=8)
    assert reply.status == 200, reply
    return np.asarray(opened(reply.body))[0, 0].tolist()


def overwritten(file, **tags):
    file = io.BytesIO(file)
    with tifffile.TiffFile(file) as edited:
        for name, value in tags.items():
            edited.pages[0].tags[name].overwrite(value)
    return file.getvalue()


@pytest.mark.parametrize("planes", ["contig", "separate"])
@pytest.mark.parametrize("steps", ["convert", "gaussian", "flip/resize:scale=0.5"])
@pytest.mark.parametrize(
    ("rest", "extras", "alpha"),
    [
        ([0], [SPARE], []),
        ([0, 9], [SPARE, SPARE], []),
        ([255, 0], [ALPHA, SPARE], [255]),
        ([0, 128], [SPARE, ALPHA], [128]),
        ([7, 128, 0], [SPARE, ALPHA, SPARE], [128]),
    ],
)
def test_spare_samples_of_rgb_are_not_shown(fovea, rest, extras, alpha, steps, planes):
    file = flat([200, 100, 40, *rest], extras, planarconfig=planes)
    assert shown(fovea, file, steps) == [200, 100, 40, *alpha]
    if alpha != [128]:
        assert shown(fovea, file, steps, "jpeg") == pytest.approx([200, 100, 40], abs=1)


def test_spare_samples_have_no_part_in_gray(fovea):
    luma = round(0.2125 * 200 + 0.7154 * 100 + 0.0721 * 40)
    assert shown(fovea, flat([200, 100, 40, 255], [SPARE]), "gray") == luma


@pytest.mark.parametrize(
    ("photometric", "samples", "extras", "written", "written_extras"),
    [
        ("rgb", [1, 2, 3, 0], [SPARE], [1, 2, 3, 0], [SPARE]),
        ("rgb", [1, 2, 3, 255, 5], [ALPHA, SPARE], [1, 2, 3, 5, 255], [SPARE, ALPHA]),
        ("minisblack", [1, 0], [SPARE], [1, 0], [SPARE]),
        ("minisblack", [1, 2, 3, 0], [SPARE] * 3, [1, 2, 3, 0], [SPARE] * 3),
        ("minisblack", [1, 255, 3], [ALPHA, SPARE], [1, 3, 255], [SPARE, ALPHA]),
    ],
)
def test_a_written_tiff_keeps_and_declares_them(
    fovea, photometric, samples, extras, written, written_extras
):
    page = first_page(fovea.post("gaussian", flat(samples, extras, photometric)))
    assert page.photometric.name.lower() == photometric
    assert list(page.extrasamples) == written_extras
    assert page.asarray()[0, 0].tolist() == written


def test_rgb_with_a_spare_sample_keeps_its_profile(fovea):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    file = flat([1, 2, 3, 4], [SPARE], iccprofile=profile)
    assert first_page(fovea.post("convert", file)).iccprofile == profile
    assert opened(fovea.post("convert", file, format="png").body).info["icc_profile"] == profile


def test_rgba_without_the_extra_samples_tag_is_rgba_as_in_pillow(fovea):
    file = flat([200, 100, 40, 128], [ALPHA])
    file = file.replace(struct.pack("<2H", 338, 3), struct.pack("<2H", 65000, 3), 1)
    reply = fovea.post("convert", file)
    assert_array_equal(opened(reply.body), opened(file))
    assert "has_alpha=false" in json.loads(reply.headers["Fovea-Report"])["warning"]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize(
    ("photometric", "samples", "expected"),
    [
        ("separated", [0, 0, 0, 128, 128], [0, 0, 0, 128]),
        ("separated", [0, 51, 17, 0, 51], [255, 0, 170, 51]),
        ("miniswhite", [17, 51], [170, 51]),
    ],
)
def test_premultiplied_inks(fovea, photometric, samples, expected, dtype):
    wide = np.array(samples) * (np.iinfo(dtype).max // 255)
    assert shown(fovea, flat(wide, [PREMULTIPLIED], photometric, dtype)) == expected


def test_premultiplied_lab_shows_as_straight_lab(fovea):
    straight = flat([150, 256 - 40, 30, 51], [ALPHA], "cielab")
    premultiplied = flat([30, 256 - 8, 6, 51], [PREMULTIPLIED], "cielab")
    assert shown(fovea, premultiplied) == shown(fovea, straight)


@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "u4", "f4"])
def test_white_is_zero_in_any_kind_of_number(fovea, dtype):
    file = tiff(np.array([[0, 100]], dtype), photometric="miniswhite")
    expected = [[1, -99]] if dtype == "f4" else [[-1, -101]]
    assert fovea.array("convert", file).tolist() == expected
    png = fovea.post("convert", file, format="png", depth=8)
    assert np.asarray(opened(png.body)).tolist() == [[255, 0]]


def with_preview(full, **options):
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(scene(16, 12), subfiletype=1, subifds=1, extratags=[MAKER])
        writer.write(full, **options)
    return file.getvalue()


SENSOR = scene(32, 24, 1).astype(np.uint16)
RAWS = {
    "DNG": tiff(scene(16, 12), extratags=[(50706, "B", 4, b"\1\4\0\0", False)]),
    "NEF": with_preview(SENSOR, photometric="cfa"),
    "a scanner's NEF": with_preview(scene(32, 24)),
    "PEF": overwritten(tiff(SENSOR, extratags=[MAKER]), Compression=65535),
    "CR2": b"II*\0\x10\0\0\0CR\2\0" + bytes(99),
    "CR3": b"\0\0\0\x18ftypcrx \0\0\0\1crx isom",
    "ORF": b"IIRO" + tiff(SENSOR)[4:],
    "RW2": b"IIU\0" + tiff(SENSOR)[4:],
    "RAF": b"FUJIFILMCCD-RAW 0201" + bytes(99),
}


@pytest.mark.parametrize("kind", RAWS)
def test_a_camera_raw_is_named(fovea, kind):
    assert "camera raw" in fovea.refusal(415, "convert", RAWS[kind])["detail"]


def test_a_pyramid_and_a_leading_thumbnail_give_the_full_image(fovea):
    full = scene(32, 24)
    for first, second in [
        ({"data": full, "subifds": 1}, {"data": full[::2, ::2], "subfiletype": 1}),
        ({"data": full[::2, ::2], "subfiletype": 1}, {"data": full}),
    ]:
        file = io.BytesIO()
        with tifffile.TiffWriter(file) as writer:
            writer.write(**first)
            writer.write(**second)
        assert_array_equal(fovea.array("convert", file.getvalue(), depth=8), full)


@pytest.mark.parametrize(
    ("file", "name"),
    [
        (b"II*\0\x54\x18\x08\0".ljust(128, b"\0") + b"DICM\2\0\0\0UL" + bytes(99), "DICOM"),
        (bytes(128) + b"DICM\2\0\0\0UL" + bytes(99), "DICOM"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\4CgBI" + bytes(8) + saved(scene(4, 4), "PNG")[8:], "CgBI"),
        (b"BA" + bytes(12) + saved(scene(4, 4), "BMP"), "OS/2"),
        (b"8BPS\0\1" + bytes(20), "PSD"),
        (b"\0\0\0\x0cJXL \r\n\x87\n", "JPEG XL"),
        (b"\xff\xd8\xff\xf7\0\x0b\x08\0\4\0\4\1\1\x11\0", "JPEG-LS"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_lookalike_is_named(fovea, file, name):
    assert name in fovea.refusal(415, "convert", file)["detail"]


def test_tiles_that_cover_far_more_than_the_image_are_refused(fovea):
    file = overwritten(tiff(np.zeros((16_000, 16), np.uint8), tile=(16, 16)), TileWidth=1 << 20)
    assert "tiles of 1048576 by 16" in fovea.refusal(413, "convert", file)["detail"]
