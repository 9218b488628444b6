"""Where every pixel is there, a file is read, with a warning. One that lacks pixels is refused."""

import json
import re
import struct
from pathlib import Path

import numpy as np
import PIL
import pytest
from support import png
from support.files import bmp, opened, saved, scene
from support.irregular import IRREGULAR, JUNK, patched


def read(fovea, file):
    reply = fovea.post("convert", file, format="tiff")
    assert reply.status == 200, reply
    warning = json.loads(reply.headers.get("Fovea-Report", "{}")).get("warning")
    return np.asarray(opened(reply.body).convert("RGBA")), warning


@pytest.mark.parametrize("name", IRREGULAR)
def test_an_irregular_file_gives_the_pixels_of_its_regular_twin(fovea, name):
    irregular, regular = IRREGULAR[name]
    pixels, warning = read(fovea, irregular)
    np.testing.assert_array_equal(pixels, opened(regular).convert("RGBA"))
    assert warning.lower().startswith(f"the {opened(regular).format.lower()} file")


def test_a_regular_file_has_no_warning(fovea):
    for regular in {regular for _, regular in IRREGULAR.values()}:
        assert read(fovea, regular)[1] is None
        assert read(fovea, regular + b"a trailer")[1] is None


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 2}])
@pytest.mark.parametrize("filler", [b"", bytes(9000)], ids=["cut", "zeroed"])
def test_a_jpeg_cut_anywhere_is_refused(fovea, options, filler):
    file = saved(scene(40, 24), "JPEG", **options)
    for size in range(file.index(b"\xff\xda"), len(file) - 2):
        assert "truncated" in fovea.refusal(422, "convert", file[:size] + filler)["detail"], size


def test_a_jpeg_without_the_scan_of_a_component_is_refused(fovea):
    gray = saved(scene(40, 24, 1), "JPEG")
    frame = gray.index(b"\xff\xc0")
    three = b"\xff\xc0\0\x11" + gray[frame + 4 : frame + 9] + b"\3\1\x11\0\2\x11\0\3\x11\0"
    file = gray[:frame] + three + gray[frame + 13 :]
    assert "component" in fovea.refusal(422, "convert", file)["detail"]


@pytest.mark.parametrize("chunk_size", [5, 40])
def test_a_png_cut_before_its_last_row_is_refused(fovea, chunk_size):
    pixels = png.photo(3, 5)
    stream = png.deflate(png.scanlines(pixels), level=0)
    file = png.assemble(pixels, stream[:-4], chunk_size)
    for size in range(8, len(file) - 16 - 12 * (len(stream[:-4]) % chunk_size == 0) - 5):
        assert "truncated" in fovea.refusal(422, "convert", file[:size])["detail"], size


def test_a_missing_end_does_not_excuse_a_wrong_checksum(fovea):
    file = png.assemble(png.photo(20, 30))[:-12]
    for spoiled in (file[:-4] + bytes(4), file[:-8] + bytes(4)):
        assert "checksum" in fovea.refusal(422, "convert", spoiled)["detail"]


def scans_of(file):
    """Where each one's header begins, and where its data ends."""
    return [m.span() for m in re.finditer(rb"\xff\xda(?:[^\xff]|\xff[\0\xd0-\xd7])+", file)]


@pytest.mark.parametrize(
    "options", [{}, {"quality": 95, "subsampling": 0}, {"restart_marker_rows": 1}, {"channels": 1}]
)
def test_junk_after_any_one_scan_of_a_progressive_file_is_passed_over(fovea, options):
    file = saved(scene(96, 64, options.get("channels", 3)), "JPEG", progressive=True, **options)
    for _, end in scans_of(file):
        for size in (9, 40, 3000):
            irregular = file[:end] + JUNK[:size] + file[end:]
            pixels, warning = read(fovea, irregular)
            np.testing.assert_array_equal(pixels, opened(irregular).convert("RGBA"))
            assert "stray bytes" in warning


def test_a_progressive_scan_with_blocks_to_spare_is_refused(fovea):
    """The first scan is that of a taller image."""
    file, taller = (saved(scene(96, 200)[:rows], "JPEG", progressive=True) for rows in (64, 200))
    ends, other_ends = ([end for _, end in scans_of(each)] for each in (file, taller))
    tables = [each.index(b"\xff\xc4") for each in (file, taller)]
    spoiled = file[: tables[0]] + taller[tables[1] : other_ends[0]] + file[ends[0] :]
    assert "more data than blocks" in fovea.refusal(422, "convert", spoiled)["detail"]


def test_the_few_blocks_that_damage_pushes_out_of_a_dc_scan_are_not_junk(fovea):
    """Two bytes are doubled. libjpeg sees that only where it has not read ahead so far."""
    file = saved(scene(168, 64, 1), "JPEG", progressive=True)
    start, end = scans_of(file)[0]
    replies = [
        fovea.post("convert", file[: at + 2] + file[at:]) for at in range(start + 10, end - 2)
    ]
    assert not any("stray" in reply.headers.get("Fovea-Report", "") for reply in replies)
    assert any(b"more data than blocks" in reply.body for reply in replies)


def test_lossless_jpeg_is_refused_by_a_libjpeg_that_reads_it(start_daemon):
    """Pillow's wheels bring libjpeg-turbo 3. Elsewhere this tries the system's."""
    libraries = (Path(PIL.__file__).parents[1] / "pillow.libs").glob("libjpeg-*.so.62*")
    env = {"LD_PRELOAD": " ".join(map(str, libraries)), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    fovea = start_daemon("--sandbox=no", "--backend", "cpu", env=env)
    frame = b"\xff\xc3\0\x11\x08\0\x08\0\x08\3R\x11\0G\x11\0B\x11\0"
    table = b"\xff\xc4\0\x14\0\1" + bytes(16)
    scans = b"".join(b"\xff\xda\0\x08\1%c\0\1\0\0" % name + bytes(8) for name in b"RGB")
    file = b"\xff\xd8" + frame + table + scans + b"\xff\xd9"
    assert "lossless" in fovea.refusal(415, "convert", file)["detail"]


@pytest.mark.parametrize("options", [{"progressive": True}, {"restart_marker_blocks": 20}])
def test_damage_does_not_pass_for_stray_bytes(fovea, options):
    file = saved(scene(96, 64), "JPEG", quality=90, **options)
    pixels = np.asarray(opened(file).convert("RGBA"), int)
    refused = excused = 0
    scans = [mark.start() for mark in re.finditer(b"\xff\xda", file)]
    end = scans[5] if "progressive" in options else len(file)  # the rest only refine
    for at in range(scans[0] + 14, end - 40, (end - scans[0]) // 60):
        damaged = file[:at] + JUNK[at % 999 :][:24] + file[at + 24 :]
        if fovea.post("convert", damaged).status == 422:
            refused += 1
            continue
        got, warning = read(fovea, damaged)
        excused += bool(warning) and np.abs(got - pixels).max() > 30
    assert refused > 20
    # What damage leaves of a baseline segment now and then looks just like a camera's junk.
    assert excused <= (0 if "progressive" in options else refused / 10)


@pytest.mark.parametrize("header_size", [16, 24, 64])
def test_an_os2_bitmap(fovea, header_size):
    info = struct.pack("<3I2H48x", header_size, 2, 1, 1, 1)[:header_size] + b"\1\2\3\0\4\5\6\0"
    file = struct.pack("<2s8xI", b"BM", 14 + len(info)) + info + b"\x40\0\0\0"
    assert read(fovea, file)[0].tolist() == [[[3, 2, 1, 255], [6, 5, 4, 255]]]
    if header_size > 16:
        assert "OS/2" in fovea.refusal(415, "convert", patched(file, 30, "<I", 3))["detail"]


def test_a_bitmaps_palette_ends_where_its_pixels_begin(fovea):
    file = bmp(4, 1, 8, b"\1\2\0\1", 0, b"\0\0\0\0\7\7\7\0")
    assert fovea.array("convert", file, depth=8).tolist() == [[7, 0, 0, 7]]


@pytest.mark.parametrize(("stored", "shown"), [(7, 7), (0, 255)])
def test_a_plain_bitmaps_alpha_mask_counts_where_it_is_used(fovea, stored, shown):
    masks = struct.pack("<12xI52x", 255 << 24)
    file = patched(bmp(1, 1, 32, bytes([1, 2, 3, stored]), 0, masks), 14, "<I", 108)
    assert read(fovea, file)[0].tolist() == [[[3, 2, 1, shown]]]
