"""JPEG in and out. The large size takes a GPU's decoder and encoder, where there are any."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from PIL import Image, ImageFile
from skimage import data
from skimage.metrics import structural_similarity
from support.files import (
    as_pillow_reads,
    assert_same,
    damaged_copies,
    levels_apart,
    opened,
    saved,
    scene,
)

SIZES = {"tiny": (1, 1), "small": (67, 45), "large": (515, 301)}
LARGE = scene(*SIZES["large"])
NOISE = np.random.default_rng(0).integers(0, 256, (120, 130, 3), np.uint8)
PLAIN = {
    "420": {},
    "422": {"subsampling": 1},
    "444": {"subsampling": 0, "quality": 100},
    "coarse": {"quality": 3},
    "optimized": {"optimize": True, "quality": 97},
    "restarts": {"restart_marker_blocks": 7},
}
RARE = {"progressive": {"progressive": True}, "rgb": {"keep_rgb": True}}


def without_segments(file, marker):
    while (at := file.find(marker, 0, file.index(b"\xff\xda"))) >= 0:
        file = file[:at] + file[at + 2 + int.from_bytes(file[at + 2 : at + 4], "big") :]
    return file


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("form", PLAIN | RARE)
def test_reads_as_pillow_does(fovea, form, channels, size):
    file = saved(scene(*SIZES[size], channels), "JPEG", **(PLAIN | RARE)[form])
    assert_same(fovea.array("convert", file), as_pillow_reads(file))


@pytest.mark.parametrize("sampling", [0x411111, 0x121111], ids=["411", "440"])
def test_unusual_subsampling(fovea, sampling):
    file = cv2.imencode(".jpg", LARGE, [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, sampling])[1].tobytes()
    assert_same(fovea.array("convert", file), as_pillow_reads(file))


@pytest.mark.parametrize(
    "habit",
    {
        "a second picture": lambda file: file + saved(scene(9, 9), "JPEG"),
        "a trailer": lambda file: file + b"SEFT\xff\xd8\xff" * 20,
        "padding": lambda file: file[:-2] + bytes(300) + file[-2:],
        "a last restart marker": lambda file: file[:-2] + b"\xff\xd0" + file[-2:],
        "fill bytes": lambda file: file[:-2] + b"\xff\xff" + file[-2:],
        "a gap in the header": lambda file: file.replace(b"\xff\xdb", b"x" * 20 + b"\xff\xdb", 1),
        "a webcam's missing tables": lambda file: without_segments(file, b"\xff\xc4"),
        "no JFIF": lambda file: without_segments(file, b"\xff\xe0"),
    }.items(),
    ids=lambda habit: habit[0],
)
def test_habits_of_cameras_do_no_harm(fovea, habit):
    file = saved(LARGE, "JPEG")
    assert_same(fovea.array("convert", habit[1](file)), as_pillow_reads(file))


def test_adobe_cmyk_red_is_red(fovea):
    file = saved(Image.new("CMYK", (16, 16), (0, 255, 255, 0)), "JPEG", quality=100)
    assert np.abs(fovea.array("convert", file) - [1, 0, 0]).max() <= 1 / 255


@pytest.mark.parametrize("form", ["420", "restarts"])
@pytest.mark.parametrize("damage", damaged_copies(b""))
def test_damage_is_refused(fovea, form, damage):
    file = saved(LARGE, "JPEG", quality=90, **PLAIN[form])
    detail = fovea.refusal(422, "convert", damaged_copies(file)[damage])["detail"]
    assert "JPEG file is damaged" in detail or "JPEG file is truncated" in detail


@pytest.mark.parametrize(
    "damage", ["cut", "cut and closed", "cut near the end and closed", "a stray marker"]
)
def test_damage_to_a_progressive_file_is_refused(fovea, damage):
    file = saved(LARGE, "JPEG", quality=90, progressive=True)
    assert "JPEG file is" in fovea.refusal(422, "convert", damaged_copies(file)[damage])["detail"]


def test_a_progressive_file_with_junk_after_a_scan_can_be_resized(fovea):
    """A GPU's decoder gives it up only after the job is planned at the full size."""
    file = saved(LARGE, "JPEG", progressive=True)
    padded = file[:-2] + bytes(range(1, 30)) + file[-2:]
    assert_same(fovea.array("resize:width=50", padded), fovea.array("resize:width=50", file))


def test_endless_scans_are_refused(fovea):
    file = saved(scene(16, 16, 1), "JPEG", progressive=True)
    first = file.index(b"\xff\xda")
    scan = file[first : file.index(b"\xff\xc4", first)]
    scan = scan[:9] + b"\0" + scan[10:]  # all of the bits, so that it may come again
    endless = file[:first] + scan * 600 + b"\xff\xd9"
    assert "500 scans" in fovea.refusal(422, "convert", endless)["detail"]


def test_files_decoded_at_once_equal_those_decoded_alone(fovea):
    files = []
    for i in range(24):
        picture = scene(400 + 13 * i, 520 - 7 * i, 1 if i % 5 == 0 else 3, seed=i)
        file = saved(picture, "JPEG", quality=70 + i, subsampling=0 if i % 5 == 0 else i % 3)
        files.append(damaged_copies(file)["a hole"] if i % 6 == 1 else file)

    def outcome(file):
        reply = fovea.post("convert", file, format="jpeg")
        return reply.status, reply.body if reply.status == 200 else reply.json()["detail"]

    alone = [outcome(file) for file in files]
    assert [status for status, _ in alone] == [422 if i % 6 == 1 else 200 for i in range(24)]
    with ThreadPoolExecutor(48) as pool:
        together = list(pool.map(outcome, files * 6))
    assert [i for i, reply in enumerate(together) if reply != alone[i % 24]] == []


def assert_written_as_by_pillow(fovea, image, quality, most=1.002):
    """The same pixels, in no more bytes but for the luck of stuffing."""
    reply = fovea.post("convert", image, format="jpeg", **({"quality": quality} if quality else {}))
    assert reply.headers["Content-Type"] == "image/jpeg"
    quality = quality or 85
    theirs = saved(image, "JPEG", quality=quality, subsampling=2 * (quality < 90), optimize=True)
    assert_same(as_pillow_reads(reply.body), as_pillow_reads(theirs))
    assert reply.body.count(b"JFIF") == 1
    assert len(reply.body) <= most * len(theirs) + 4
    assert "warning" not in fovea.post("convert", reply.body, format="npy").headers.get(
        "Fovea-Report", ""
    )


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("quality", [1, None, 95])
def test_writes_as_pillow_does(fovea, quality, channels, size):
    assert_written_as_by_pillow(fovea, scene(*SIZES[size], channels), quality)


@pytest.mark.parametrize("channels", [1, 3])
def test_tables_from_a_sample_are_nearly_as_good(fovea, channels):
    """On the CPU back end. The noise has symbols that the sample lacks."""
    image = scene(1031, 523, channels)
    image[:8, -8:] = np.where(NOISE[:8, :8, :channels].squeeze() > 127, 255, 0)
    assert_written_as_by_pillow(fovea, image, None, most=1.005)


def test_writes_every_edge_of_an_mcu(fovea):
    for i in range(18):
        assert_written_as_by_pillow(fovea, NOISE[: 1 + 7 * i % 18, : 16 + i], 80)


@pytest.mark.parametrize("quality", [89, 100])
@pytest.mark.parametrize(
    "image",
    {
        "noise": NOISE,
        "noise that outgrows the first buffer": np.tile(NOISE, (2, 2, 1)),
        "extremes": np.where(NOISE > 127, 255, 0).astype(np.uint8),
        "checkers": (np.indices((64, 200)) // 8).sum(0).astype(np.uint8) % 2 * 255,
        "flat": np.full((100, 900), 128, np.uint8),
        "widest": np.resize(NOISE, (1, 65500)),
        "tallest": np.resize(NOISE, (65500, 1)),
    }.items(),
    ids=lambda image: image[0],
)
def test_writes_hard_images(fovea, image, quality, monkeypatch):
    monkeypatch.setattr(ImageFile, "MAXBLOCK", 1 << 20)
    assert_written_as_by_pillow(fovea, image[1], quality)


def small(fovea, image, **options):
    return fovea.post("convert", image, format="jpeg", compression="small", **options).body


@pytest.mark.parametrize("image", [data.astronaut, data.camera])
def test_small_beats_pillow_at_equal_ssim(fovea, image):
    def point(file):
        grays = (np.asarray(i.convert("L")) for i in (Image.fromarray(image()), opened(file)))
        return structural_similarity(*grays), len(file)

    curve = [point(saved(image(), "JPEG", quality=q, optimize=True)) for q in range(70, 91, 5)]
    ssim, size = point(small(fovea, image(), quality=80))
    assert curve[0][0] < ssim < curve[-1][0]
    assert size < 0.935 * np.interp(ssim, *zip(*curve, strict=True))
    assert size < curve[2][1]


@pytest.mark.parametrize("size", [(1, 1), (9, 23), (40, 17), (67, 45)], ids=str)
@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("quality", [1, 85, 100])
def test_small_is_progressive_and_as_faithful(fovea, quality, channels, size):
    image = scene(*size, channels)
    file = small(fovea, image, quality=quality)
    assert opened(file).info["progressive"]
    assert_same(fovea.array("convert", file), as_pillow_reads(file))
    theirs = saved(image, "JPEG", quality=quality, subsampling=2 * (quality < 90))
    errors = [levels_apart(as_pillow_reads(f), image / 255).mean() for f in (file, theirs)]
    assert errors[0] <= 1.15 * errors[1] + 0.2


def test_small_is_the_same_under_load(fovea):
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: small(fovea, LARGE), range(8))) == {small(fovea, LARGE)}


def test_alpha_is_flattened_on_white(fovea):
    clear = np.zeros((8, 8, 4), np.uint8)
    assert as_pillow_reads(fovea.post("convert", clear, format="jpeg").body).min() == 1


@pytest.mark.parametrize("size", [(1024, 768), (1001, 763)])
@pytest.mark.parametrize("orientation", [1, 3, 6])
@pytest.mark.parametrize(
    "step", ["width=60", "scale=0.2", "width=90,height=40,fit=cover,gravity=south"]
)
def test_shrinking_on_load_changes_nothing_visible(fovea, step, orientation, size):
    exif = Image.Exif()
    exif[0x112] = orientation
    file = saved(scene(*size), "JPEG", quality=90, exif=exif, progressive=True)
    whole = fovea.array(f"resize:{step}", as_pillow_reads(file).astype(np.float32))
    errors = levels_apart(fovea.array(f"resize:{step}", file), whole)
    assert errors.mean() < 1.2
    assert errors.max() < 8
