"""Which format a file is taken for, which one a reply has, and what is refused."""

import base64
import re

import numpy as np
import pytest
from support import npy_bytes
from support.files import bmp, opened, saved, scene, tiff
from support.irregular import patched

PICTURE = scene(64, 48)
FILES = {kind: saved(PICTURE, kind) for kind in ["PNG", "JPEG", "WEBP", "GIF", "BMP"]} | {
    "TIFF": saved(PICTURE, "TIFF", compression="tiff_lzw"),
    "PNM": saved(PICTURE, "PPM"),
    "NPY": npy_bytes(PICTURE),
}


def bombs():
    jpeg, lossless = FILES["JPEG"], saved(PICTURE, "WEBP", lossless=True)
    frame = jpeg.index(b"\xff\xc0") + 5
    return {
        "JPEG": patched(jpeg, frame, ">2H", 40000, 40000),
        "JPEG past libjpeg's limit": patched(jpeg, frame, ">2H", 65535, 65535),
        "WEBP": patched(lossless, 21, "<I", 2**28 - 1),
        "GIF": patched(FILES["GIF"], 6, "<2H", 40000, 40000),
        "BMP": bmp(2**31 - 1, -(2**31), 24, b""),
        "TIFF": patched(patched(tiff(PICTURE), 18, "<I", 40000), 30, "<I", 40000),
        "PNM": b"P5 " + b"9" * 30 + b" " + b"9" * 30 + b" 255\n",
        "NPY": FILES["NPY"].replace(b"(48, 64, 3), }    ", b"(99999,99999,3), }"),
    }


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (b"\xff\x0a\xfa\x1f\0\0", "JPEG XL"),
        (b"\0\0\0\x14ftypisom\0\0\0\0mp41", "video"),
        (b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n", "PDF"),
        (b'<?xml version="1.0"?>\r\n<page><svg width="1"/></page>', "root"),
        (b"<!doctype html><html><svg/>Not found</html>", "HTML"),
        (b"PK\3\4\x14\0", "NPZ"),
        (b"", "empty"),
        (b"photo.jpg", "@"),
        (b"https://example.invalid/photo.jpg", "URL"),
        (base64.b64encode(FILES["JPEG"]), "base64"),
        (bytes(range(200)), "PNG, JPEG"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_foreign_file_is_named(fovea, file, cause):
    assert cause in fovea.refusal(415, "convert", file)["detail"]


@pytest.mark.parametrize("dropped", [rb"[\0\r\n]", rb"[\0\r][^\n]*\n?|\n"], ids=["new", "old"])
@pytest.mark.parametrize("kind", FILES)
def test_a_file_that_curl_mangled_is_explained(fovea, kind, dropped):
    mangled = re.sub(dropped, b"", FILES[kind])
    assert "--data-binary" in fovea.refusal(415, "convert", mangled)["detail"]


@pytest.mark.parametrize("kind", FILES)
def test_a_truncated_file_is_refused(fovea, kind):
    file = FILES[kind]
    for size in [20, 100, len(file) // 2, len(file) - 30]:
        assert re.search("truncated", fovea.refusal(422, "convert", file[:size])["detail"]), size


@pytest.mark.parametrize("kind", bombs())
def test_a_small_file_that_claims_too_many_pixels(fovea, kind):
    assert "max-pixels" in fovea.refusal(413, "convert", bombs()[kind])["detail"]


@pytest.mark.parametrize(
    ("file", "query", "media_type"),
    [
        (FILES["JPEG"], {}, "image/png"),
        (PICTURE, {}, "image/png"),
        (PICTURE, {"depth": 32}, "application/x-npy"),
        (PICTURE / 255, {}, "application/x-npy"),
        (PICTURE / 255, {"depth": 8}, "image/png"),
        (PICTURE[0, :, 0], {}, "application/x-npy"),
        (scene(4, 4, 5), {}, "application/x-npy"),
        (FILES["PNG"], {"depth": 32}, "image/tiff"),
        (b"Pf 1 1 -1 \0\0\0\0", {}, "image/tiff"),
    ],
    ids=range(9),
)
def test_the_default_format_loses_nothing(fovea, file, query, media_type):
    assert fovea.post("convert", file, **query).headers["Content-Type"] == media_type


def test_a_16_bit_ramp_is_exact_or_rounded(fovea):
    ramp = np.arange(65536, dtype=np.uint16).reshape(256, 256)
    np.testing.assert_array_equal(opened(fovea.post("convert", tiff(ramp)).body), ramp)
    narrow = opened(fovea.post("convert", tiff(ramp), depth=8).body)
    np.testing.assert_array_equal(narrow, np.round(ramp / 257))


@pytest.mark.parametrize(("output", "depth"), [("jpeg", 16), ("webp", 16), ("png", 32)])
def test_a_depth_that_the_format_lacks(fovea, output, depth):
    assert (
        fovea.refusal(400, "convert", PICTURE, format=output, depth=depth)["parameter"] == "depth"
    )


@pytest.mark.parametrize(("output", "limit"), [("jpeg", 65500), ("webp", 16383)])
def test_a_size_that_the_format_lacks(fovea, output, limit):
    row = np.zeros((1, limit + 1), np.uint8)
    assert opened(fovea.post("convert", row[:, 1:], format=output).body).size == (limit, 1)
    assert str(limit) in fovea.refusal(422, "convert", row, format=output)["detail"]
