"""WebP, GIF, BMP and PNM, and pages of every format that has them."""

import itertools
import struct

import numpy as np
import pytest
from PIL import Image
from support.client import WithAlpha
from support.files import (
    as_pillow_reads,
    assert_same,
    bmp,
    levels_apart,
    opened,
    saved,
    scene,
)

PICTURE = Image.fromarray(scene(45, 31, 4))
FRAMES = [Image.fromarray(scene(45, 31, seed=i)) for i in range(3)]
GRAYS = b"".join(bytes([i, i, i, 0]) for i in range(256))


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        *[("WEBP", mode, {"lossless": exact}) for mode in ("RGB", "RGBA") for exact in (0, 1)],
        *[("GIF", "P", {"interlace": interlace}) for interlace in (False, True)],
        *[("BMP", mode, {}) for mode in ("1", "L", "P", "RGB", "RGBA")],
        *[("PPM", mode, {}) for mode in ("1", "L", "RGB", "F")],
    ],
)
def test_reads_as_pillow_does(fovea, kind, mode, options):
    picture = PICTURE if mode == "RGBA" else PICTURE.convert("RGB").convert(mode)
    file = saved(picture, kind, **options)
    assert_same(fovea.array("convert", file), as_pillow_reads(file))


def test_public_samples_read_as_pillow_reads_them(fovea, data_dir):
    paths = [*(data_dir / "formats").glob("misc/*"), *(data_dir / "formats").glob("exif/*")]
    assert len(paths) > 30
    for path in paths:
        print(path.name)
        file = path.read_bytes()
        assert_same(fovea.array("convert", file, page=0), as_pillow_reads(file))


@pytest.mark.parametrize("kind", ["TIFF", "WEBP", "GIF", "PPM"])
def test_a_file_of_several_pages_needs_one_chosen(fovea, kind):
    if kind == "PPM":
        file = b"".join(saved(frame, kind) for frame in FRAMES)
    else:
        file = saved(FRAMES[0], kind, save_all=True, append_images=FRAMES[1:])
    problem = fovea.refusal(422, "convert", file)
    assert problem["parameter"] == "page"
    assert "3 pages" in problem["detail"]
    assert "no page 3" in fovea.refusal(422, "convert", file, page=3)["detail"]
    for page, frame in enumerate(FRAMES):
        expected = np.asarray(frame) / 255 if kind == "PPM" else as_pillow_reads(file, page)
        assert_same(fovea.array("convert", file, page=page)[..., :3], expected[..., :3])


def test_a_file_of_one_page_has_only_that(fovea):
    file = saved(FRAMES[0], "BMP")
    assert fovea.post("convert", file, page=0).status == 200
    assert "no page 1" in fovea.refusal(422, "convert", file, page=1)["detail"]


@pytest.mark.parametrize("disposal", [1, 2, 3])
def test_gif_frames_are_composed(fovea, disposal):
    frames = []
    for i in range(4):
        pixels = np.zeros((20, 30, 4), np.uint8)
        pixels[2 + i : 9 + i, 5 * i : 5 * i + 8] = [255, 60 * i, 0, 255]
        frames.append(Image.fromarray(pixels))
    disposals = [1, disposal, disposal, 1]
    file = saved(frames[0], "GIF", save_all=True, append_images=frames[1:], disposal=disposals)
    for page in range(4):
        ours, theirs = fovea.array("convert", file, page=page), as_pillow_reads(file, page)
        assert_same(ours[..., 3], theirs[..., 3])
        assert_same(ours * ours[..., 3:], theirs * theirs[..., 3:])


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        (bmp(1, -2, 24, b"\1\2\3\0\4\5\6"), [[[3, 2, 1]], [[6, 5, 4]]]),
        (bmp(2, 1, 16, struct.pack("<2H", 0x7C00, 0x0201)), [[[255, 0, 0], [0, 132, 8]]]),
        (bmp(1, 1, 16, b"\xe0\7\0\0", 3, struct.pack("<3I", 0xF800, 0x7E0, 31)), [[[0, 255, 0]]]),
        (
            bmp(1, 1, 32, b"\1\2\3\4", 6, struct.pack("<4I", 255 << 24, 255 << 16, 255 << 8, 255)),
            [[[4, 3, 2, 1]]],
        ),
        (bmp(3, 1, 4, b"\x12\x30\0\0", 0, GRAYS[:64]), [[1, 2, 3]]),
        (
            bmp(4, 3, 8, b"\4\7\0\0\0\3\1\2\3\0\0\0\0\2\2\0\1\5\0\1", 1, GRAYS),
            [[0, 0, 5, 0], [1, 2, 3, 0], [7, 7, 7, 7]],
        ),
        (bmp(6, 1, 4, b"\3\x12\0\3\x45\x60\0\1", 2, GRAYS[:64]), [[1, 2, 1, 4, 5, 6]]),
        (struct.pack("<2s8x2I4H", b"BM", 26, 12, 1, 1, 1, 24) + b"\1\2\3\0", [[[3, 2, 1]]]),
        (b"P1 3 2\n101 0 1\n0", [[0, 255, 0], [255, 0, 255]]),
        (b"P2\n# made by hand\n2 1 # size\n5\n1 5", [[51, 255]]),
        (b"\xef\xbb\xbfP2\r\n2\t1\r\n255\r\n7 9\r\n", [[7, 9]]),
        (b"P3 1 1 15 0 1 15", [[[0, 17, 255]]]),
        (b"P5 2 1 255\n\n ", [[10, 32]]),
        (b"P5\r\n2 1\r\n255\r\n\7\x09", [[7, 9]]),
        (b"P5 2 1 65535 \1\1\xff\xff", [[1, 255]]),
        (b"P5 2 1 1020 \0\4\3\xfc", [[1, 255]]),
        (b"PF 1 1 1.0 " + struct.pack(">3f", 0, 1, 2), [[[0, 255, 510]]]),
    ],
    ids=itertools.count(),
)
def test_worked_examples(fovea, file, expected):
    assert_same(fovea.array("convert", file), np.array(expected) / 255)


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (b"P2 2 1 5 1 6", "past its maximum"),
        (b"P2 2 1 5 1 x", "not a number"),
        (b"P2 2 1 0 0 0", "header"),
        (b"P2 2 2 5 1 2 3", "truncated"),
        (bmp(4, 3, 8, b"\4\7\0\0", 1, GRAYS), "truncated"),
        (bmp(-4, 3, 24, bytes(40)), "no pixels"),
    ],
    ids=itertools.count(),
)
def test_faulty_examples(fovea, file, cause):
    assert cause in fovea.refusal(422, "convert", file)["detail"]


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_webp_is_lossless_at_quality_100(fovea, channels):
    picture = scene(45, 31, channels)
    reply = fovea.post("convert", picture.view(WithAlpha), format="webp", quality=100)
    assert reply.headers["Content-Type"] == "image/webp"
    expected = Image.fromarray(picture).convert("RGBA")
    np.testing.assert_array_equal(opened(reply.body).convert("RGBA"), expected)


@pytest.mark.parametrize("quality", [30, 85])
def test_lossy_webp_is_as_good_as_pillows(fovea, quality):
    picture = scene(160, 120, 4)
    ours = fovea.post("convert", picture, format="webp", quality=quality).body
    theirs = saved(picture, "WEBP", quality=quality)
    errors = [levels_apart(as_pillow_reads(file), picture / 255) for file in (ours, theirs)]
    assert errors[0][..., 3].max() < 1e-3
    assert errors[0].mean() < 1.1 * errors[1].mean()
    assert len(ours) < 1.2 * len(theirs)
