"""HEIC and AVIF, against the pixels that went into a file, and against Pillow and pillow-heif."""

import io
import struct

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageOps
from support import profiles
from support.files import as_pillow_reads, levels_apart, opened, saved, scene
from support.heif import exif_with, heic, patched_box, with_codes

RGBA = scene(77, 50, 4)
RGB, GRAY = RGBA[..., :3].copy(), RGBA[..., 0].copy()
ROUNDING = 3.5  # levels, of 8-bit YCbCr there and back


def avif(array, orientation=1, **options):
    defaults = {"quality": 100, "subsampling": "4:0:0" if array.ndim == 2 else "4:4:4", "speed": 10}
    return saved(array, "AVIF", exif=exif_with(orientation), **defaults | options)


def upright(array, orientation):
    image = Image.fromarray(array)
    image.getexif()[0x0112] = orientation
    return np.asarray(ImageOps.exif_transpose(image))


def gap(fovea, file, array):
    return levels_apart(fovea.array("convert", file), array / 255).max()


both = pytest.mark.parametrize("write", [heic, avif])


@both
@pytest.mark.parametrize("array", [GRAY, RGB, RGBA], ids=["gray", "RGB", "RGBA"])
def test_pixels_and_alpha_are_read(fovea, write, array):
    assert gap(fovea, write(array), array) < ROUNDING


@both
@pytest.mark.parametrize("orientation", range(2, 9))
def test_an_image_is_turned_once(fovea, write, orientation):
    file = write(RGBA, orientation)
    assert b"irot" in file or b"imir" in file
    assert gap(fovea, file, upright(RGBA, orientation)) < ROUNDING


def test_exif_alone_turns_nothing(fovea):
    assert gap(fovea, patched_box(heic(RGB, 6), b"irot", b"\0"), RGB) < ROUNDING


def test_a_clean_aperture_is_cut_out(fovea):
    """20 by 10 pixels, from 5 and 7 in the coded image. The box has the center's offset."""
    file = heic(RGB[:31, :33])
    width, height = struct.unpack_from(">II", file, file.index(b"ispe") + 8)
    box = struct.pack(">8i", 20, 1, 10, 1, 30 - width, 2, 24 - height, 2)
    assert gap(fovea, patched_box(file, b"clap", box), RGB[7:17, 5:25]) < ROUNDING
    outside = patched_box(file, b"clap", struct.pack(">2i", 999, 1))
    assert "crop" in fovea.refusal(422, "convert", outside)["detail"]


def test_tiles_are_joined(fovea):
    array = scene(300, 200)
    file = heic(array, 6, tile_size=64)
    assert b"grid" in file
    assert gap(fovea, file, upright(array, 6)) < ROUNDING


@pytest.mark.parametrize("channels", [3, 4])
def test_ten_bits_are_kept(fovea, channels):
    deep = np.linspace(0, 65535, 64 * 64).reshape(64, 64, 1).repeat(channels, 2).astype(np.uint16)
    assert np.abs(fovea.array("convert", heic(deep)) - deep / 65535).max() < 1.6 / 1023
    reply = fovea.post("convert", heic(deep), format="avif", quality=100).body
    assert reply[reply.index(b"pixi") + 9] == 10
    assert np.abs(fovea.array("convert", reply) - deep / 65535).max() < 1.6 / 1023
    assert levels_apart(as_pillow_reads(reply), deep / 65535).max() < 1.5


@pytest.mark.parametrize("full_range", [0, 1])
@pytest.mark.parametrize("matrix", [1, 6, 9])
def test_each_matrix_and_range(fovea, matrix, full_range):
    file = heic(RGB, matrix_coefficients=matrix, full_range_flag=full_range)
    assert gap(fovea, file, RGB) < ROUNDING


@both
def test_a_profile_is_kept_or_applied(fovea, write):
    file = write(RGB, icc_profile=profiles.DISPLAY_P3)
    for kind in ("jpeg", "avif"):
        reply = fovea.post("convert", file, format=kind)
        assert opened(reply.body).info["icc_profile"] == profiles.DISPLAY_P3
    plain = np.asarray(opened(fovea.post("convert", file, format="png").body))
    expected = profiles.shown(saved(plain, "PNG", icc_profile=profiles.DISPLAY_P3))
    assert levels_apart(fovea.array("convert", file, icc="srgb"), expected / 255).max() < 1.5


@both
def test_code_points_give_the_color_space(fovea, write):
    assert "icc_profile" not in opened(fovea.post("convert", write(RGB)).body).info
    reply = fovea.post("convert", with_codes(write(RGB), 12, 13)).body
    as_p3 = saved(np.asarray(opened(reply)), "PNG", icc_profile=profiles.DISPLAY_P3)
    assert np.abs(profiles.shown(reply) - profiles.shown(as_p3)).max() <= 1


@pytest.mark.parametrize("array", [GRAY, RGBA[..., :2].copy(), RGB, RGBA], ids=lambda a: a.shape)
def test_avif_of_quality_100_is_lossless(fovea, array):
    reply = fovea.post("convert", saved(array, "PNG"), format="avif", quality=100)
    assert reply.headers["Content-Type"] == "image/avif"
    assert np.array_equal(opened(reply.body).convert(Image.fromarray(array).mode), array)


def test_quality_trades_bytes_for_errors(fovea):
    photo = scene(257, 131)
    files = [
        fovea.post("convert", saved(photo, "PNG"), format="avif", quality=quality).body
        for quality in (30, 65, 90)
    ]
    errors = [levels_apart(as_pillow_reads(file), photo / 255).mean() for file in files]
    assert len(files[0]) < len(files[1]) < len(files[2])
    assert 8 > errors[0] > errors[1] > errors[2]
    for query in ("format=avif", "format=auto&quality=85"):
        accept = {"Accept": "image/avif"}
        reply = fovea.request("POST", f"/v1/run/convert?{query}", saved(photo, "PNG"), accept)
        assert reply.body == files[1]


def test_auto_leaves_a_very_large_result_to_another_format(fovea):
    path = "/v1/run/resize:width=4200,height=2200,filter=nearest?format=auto"
    flat = saved(np.zeros((2, 2, 3), np.uint8), "PNG")
    reply = fovea.request("POST", path, flat, {"Accept": "image/avif,image/png"})
    assert opened(reply.body).format == "PNG"


@both
def test_a_spoiled_file_is_refused(fovea, write):
    file = write(RGB)
    for size in (60, len(file) // 2, len(file) - 3):
        assert "truncated" in fovea.refusal(422, "convert", file[:size])["detail"]
    assert "damaged" in fovea.refusal(422, "convert", file.replace(b"pitm", b"junk"))["detail"]
    huge = patched_box(file, b"ispe", struct.pack(">3I", 0, 30000, 30000))
    assert "max-pixels" in fovea.refusal(413, "convert", huge)["detail"]


@both
def test_without_helpers(start_daemon, write):
    assert gap(start_daemon("--sandbox=no"), write(RGB), RGB) < ROUNDING


def test_phones_photos(start_daemon, data_dir):
    """In turn, since what 16 threads leave in a helper must not count against the next."""
    if not (data_dir / "phones").exists():
        pytest.skip("the data has no photos from phones")
    fovea = start_daemon("--threads=16", "--memory=1500MiB")
    for name, height in [("iphone-13.heic", 504), ("iphone-11.heic", 488), ("turned.avif", 504)]:
        file = (data_dir / "phones" / name).read_bytes()
        reply = fovea.post("resize:width=378", file)
        assert reply.status == 200, reply
        ours = opened(reply.body)
        theirs = (
            pillow_heif.open_heif(io.BytesIO(file)).to_pillow() if "heic" in name else opened(file)
        )
        assert ours.size == (378, height)
        assert ours.info["icc_profile"] == theirs.info["icc_profile"]
        assert np.abs(np.int16(ours) - theirs.resize(ours.size, Image.LANCZOS)).mean() < 0.5
