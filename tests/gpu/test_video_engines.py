"""The video engines take ordinary lossy WebP files, and give libwebp's pixels. They run in the
host's phase of reading. The shim has a stand-in for the engines, and the real kernel."""

import io
import random

import numpy as np
from PIL import Image
from support.files import saved, scene

TAKEN, LEFT = "library host", "library"
FRAME_AT, MODES_AT = 20, 30
PHOTO = saved(scene(208, 160), "WEBP", quality=60)


def riff(frame):
    size = len(frame).to_bytes(4, "little")
    body = b"WEBPVP8 " + size + frame + bytes(len(frame) % 2)
    return b"RIFF" + len(body).to_bytes(4, "little") + body


def with_header_bit(file, bit):
    changed = bytearray(file)
    changed[MODES_AT + bit // 8] ^= 128 >> bit % 8
    return bytes(changed)


def test_they_take_any_size_and_quality_in_any_order(decoders):
    """High qualities leave zeros out of the header, which an engine fills from the frame before."""
    vivid = np.random.default_rng(0).integers(2, size=(47, 47, 3)).repeat(4, 0).repeat(4, 1) * 255
    files = [
        saved(scene(201, 167), "WEBP", quality=5),
        saved(scene(200, 166), "WEBP", quality=100),
        saved(scene(2051, 65), "WEBP", quality=40, method=0),
        saved(scene(64, 515), "WEBP", quality=93),
        saved(vivid.astype("u1"), "WEBP"),
        saved(scene(193, 176), "WEBP", icc_profile=b"a chunk before the image"),
    ]
    assert decoders(files) == [TAKEN] * len(files)


def test_they_leave_other_kinds_to_libwebp(decoders):
    files = [
        saved(scene(208, 160, 4), "WEBP"),
        saved(scene(208, 160), "WEBP", lossless=True, method=0),
        saved(scene(4097, 64), "WEBP", method=0),
        saved(scene(100, 100), "WEBP"),
        with_header_bit(PHOTO, 1),  # no clamping
    ]
    assert decoders(files) == [LEFT] * len(files)


def test_they_leave_a_delta_of_minus_zero(decoders):
    """Without segments, the chroma's first delta would begin at bit 26."""

    def with_delta(bits):
        modes = int(f"{bits:0<30}", 2).to_bytes(7, "big") + bytes(999)
        tag = (len(modes) << 5 | 16).to_bytes(3, "little")
        return riff(tag + PHOTO[FRAME_AT + 3 : MODES_AT] + modes + bytes(9999))

    assert decoders([with_delta("100011"), with_delta("100001")]) == [TAKEN, LEFT]


def test_any_header_is_left_to_libwebp_or_read_as_it_does(decoders):
    verdicts = decoders([with_header_bit(PHOTO, bit) for bit in range(0, 130, 5)])
    assert {TAKEN, "none"} <= set(verdicts)


def test_they_take_no_frame_that_runs_out_of_data(decoders):
    frame = PHOTO[FRAME_AT:]
    tag = int.from_bytes(frame[:3], "little")
    end = 10 + (tag >> 5)
    short_modes = (tag - (40 << 5)).to_bytes(3, "little") + frame[3 : end - 40] + frame[end:]
    files = [riff(frame[:-8]), riff(frame[: len(frame) // 2]), riff(frame[:end]), riff(short_modes)]
    assert decoders([PHOTO, *files]) == [TAKEN] + ["none"] * len(files)


def test_mutated_frames_are_left_to_libwebp_or_read_as_it_does(decoders):
    chance = random.Random(0)
    bits = [chance.randrange(200, 8 * (len(PHOTO) - MODES_AT)) for _ in range(12)]
    assert {TAKEN, "none"} <= set(decoders([with_header_bit(PHOTO, bit) for bit in bits]))


def test_the_image_before_decides_nothing_where_an_engine_gives_up(decoders, module):
    """Only the stand-in heeds the words. The flat images have the blank frames' samples."""
    marked = riff(PHOTO[FRAME_AT:] + b"GIVE UP!")
    files = []
    for color in (133, 130, 134), (128, 130, 127):
        flat = saved(np.full((160, 208, 3), color, "u1"), "WEBP", quality=100)
        files += [flat, marked]
    verdicts = decoders([*files, PHOTO, marked])
    assert verdicts == [TAKEN, LEFT if "shim" in module.name else TAKEN] * 3


def test_the_daemon_reads_a_frame_and_refuses_its_damaged_twin(fovea):
    expected = np.asarray(Image.open(io.BytesIO(PHOTO)))
    assert "WebP file is damaged" in fovea.refusal(422, "convert", riff(PHOTO[20:-300]))["detail"]
    np.testing.assert_array_equal(fovea.array("convert", PHOTO, samples="raw"), expected)
