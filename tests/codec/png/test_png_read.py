"""PNG in: every form gives the pixels that were put in, or that libpng and Pillow find."""

import io
import struct
import zlib

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageSequence
from support import Daemon, png
from support.png_streams import FAULTS, ODDITIES, STYLES, accepted_share, patchwork

SMALL = png.photo(20, 30)


def saved(image, **options):
    file = io.BytesIO()
    image.save(file, "PNG", **options)
    return file.getvalue()


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("size", [(1, 1), (70, 2), (3, 50), (97, 161), (96, 128)])
def test_every_filter_is_undone_at_every_pixel_size(fovea, size, channels, dtype):
    rng = np.random.default_rng([*size, channels])
    pixels = rng.integers(0, np.iinfo(dtype).max + 1, (*size, channels), dtype)
    stream = zlib.compress(png.scanlines(pixels, rng.integers(0, 5, size[0])))
    assert_array_equal(png.read_by(fovea, png.assemble(pixels, stream)), pixels)


@pytest.mark.parametrize("row_filter", range(5))
def test_a_photo_in_one_filter_throughout(fovea, row_filter):
    pixels = png.photo(100, 150)
    file = png.assemble(pixels, zlib.compress(png.scanlines(pixels, row_filter)))
    assert_array_equal(png.read_by(fovea, file), pixels)


@pytest.fixture(scope="module")
def fovea():
    """With threads enough to inflate in slices, whatever the machine."""
    daemon = Daemon("--threads", 6)
    yield daemon
    daemon.stop()


@pytest.fixture(scope="module")
def large(fovea):
    """Just large enough for the back end's parallel inflater."""
    on_card = fovea.get("/v1/device").json()["backend"] == "cuda"
    pixels = patchwork(400, 333) if on_card else patchwork(1000, 1111)
    return pixels, png.scanlines(pixels)


@pytest.mark.parametrize("style", STYLES | ODDITIES)
def test_any_way_of_deflating_gives_the_same_pixels(fovea, large, style):
    pixels, raw = large
    file = png.assemble(pixels, (STYLES | ODDITIES)[style](raw))
    assert_array_equal(png.read_by(fovea, file), pixels)


@pytest.mark.parametrize("chunk_size", [7, 1001, 65536, 1 << 30])
def test_any_chunk_size_gives_the_same_pixels(fovea, large, chunk_size):
    pixels, raw = large
    file = png.assemble(pixels, zlib.compress(raw, 1), chunk_size, extra=png.chunk(b"IDAT"))
    assert_array_equal(png.read_by(fovea, file), pixels)


@pytest.mark.parametrize("channels", [1, 4])
def test_a_large_16_bit_picture_with_mixed_filters(fovea, large, channels):
    pixels = png.photo(len(large[0]) // channels, 1001, channels, np.uint16)
    filters = np.random.default_rng(1).integers(0, 5, len(pixels))
    file = png.assemble(pixels, zlib.compress(png.scanlines(pixels, filters), 1))
    assert_array_equal(png.read_by(fovea, file), pixels)


def test_slices_agree_with_zlib_on_mutated_streams():
    assert accepted_share("split", 30) > 0.8


def test_chunks_of_one_byte(fovea):
    assert_array_equal(png.read_by(fovea, png.assemble(SMALL, chunk_size=1)), SMALL)


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("is_large", [False, True])
def test_a_damaged_stream_is_refused_with_its_cause(fovea, large, fault, is_large):
    pixels = large[0] if is_large else png.photo(60, 70)
    spoil, cause = FAULTS[fault]
    file = png.assemble(pixels, spoil(large[1] if is_large else png.scanlines(pixels)))
    assert cause in fovea.refusal(422, "convert", file)["detail"]


def test_a_wrong_crc_is_refused_though_the_stream_is_sound(fovea, large):
    file = bytearray(png.assemble(large[0], zlib.compress(large[1], 1)))
    file[33 + 5 * (8192 + 12) - 1] ^= 1
    assert "IDAT chunk has a wrong checksum" in fovea.refusal(422, "convert", file)["detail"]


@pytest.mark.parametrize("size", [12, 33, 40, 500, -30])
def test_a_truncated_file_is_refused(fovea, size):
    assert "truncated" in fovea.refusal(422, "convert", png.assemble(SMALL)[:size])["detail"]


def test_a_small_file_that_claims_a_billion_pixels(fovea):
    file = png.header(40_000, 25_000, 8, 2) + png.assemble(SMALL)[33:]
    assert "40000 by 25000" in fovea.refusal(413, "convert", file)["detail"]


def test_endless_surplus_is_refused(fovea):
    file = png.assemble(SMALL, zlib.compress(png.scanlines(SMALL) + bytes(20 << 20), 1))
    assert "too many rows" in fovea.refusal(422, "convert", file)["detail"]


@pytest.mark.parametrize("bits", [1, 2, 4, 8])
@pytest.mark.parametrize("size", [(5, 13), (130, 1003)])
@pytest.mark.parametrize("transparent", [False, True])
def test_a_palette_and_its_transparency(fovea, bits, size, transparent):
    rng = np.random.default_rng(bits)
    image = Image.fromarray(rng.integers(0, 1 << bits, size, np.uint8))
    image.putpalette(rng.bytes(3 << bits))
    options = {"transparency": rng.bytes(1 << bits - 1)} if transparent else {}
    file = saved(image, bits=bits, **options)
    expected = Image.open(io.BytesIO(file)).convert("RGBA" if transparent else "RGB")
    assert_array_equal(png.read_by(fovea, file), expected)


@pytest.mark.parametrize("channels", [2, 4])
def test_alpha_is_still_alpha_after_the_gpus_stages(fovea, channels):
    pixels = png.photo(128, 160, channels, np.uint16)
    pixels[..., -1] = 0
    flattened = np.atleast_3d(fovea.array("flatten", png.assemble(pixels)))
    assert_array_equal(flattened, np.ones((128, 160, channels - 1)))


def test_a_bilevel_scan(fovea):
    ink = png.photo(130, 1003, 1) > 100
    assert_array_equal(png.read_by(fovea, saved(Image.fromarray(ink[..., 0]))), ink * 255)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 3])
def test_a_transparent_color_becomes_alpha(fovea, channels, dtype):
    pixels = png.photo(100, 150, channels, dtype)
    key = pixels[50, 50]
    file = png.assemble(pixels, extra=png.chunk(b"tRNS", key.astype(">u2").tobytes()))
    alpha = (pixels != key).any(2) * np.iinfo(dtype).max
    assert_array_equal(png.read_by(fovea, file), np.dstack([pixels, alpha]))


def test_a_missing_palette_is_refused(fovea):
    file = png.header(30, 20, 8, 3) + png.assemble(SMALL[..., :1])[33:]
    assert "palette" in fovea.refusal(422, "convert", file)["detail"]


def test_text_and_unknown_chunks_are_passed_over(fovea):
    text = png.chunk(b"zTXt", b"note\0\0" + zlib.compress(bytes(4 << 20)))
    file = png.assemble(SMALL, extra=20 * text + png.chunk(b"prIv", b"x")) + b"trailing"
    assert_array_equal(png.read_by(fovea, file), SMALL)


def test_exif_turns_the_picture_upright(fovea):
    exif = Image.Exif()
    exif[0x0112] = 6
    pixels = png.photo(100, 150)
    file = saved(Image.fromarray(pixels), exif=exif)
    assert_array_equal(png.read_by(fovea, file), np.rot90(pixels, -1))


@pytest.mark.parametrize("disposal", [0, 1, 2])
def test_an_animation_needs_a_page_and_gives_its_frames(fovea, disposal):
    frames = [np.dstack([SMALL, np.full((20, 30), 255, np.uint8)]) for _ in range(4)]
    for index, frame in enumerate(frames):
        frame[3 * index : 3 * index + 5, 4:9, :3] = 50 * index
    first, *rest = map(Image.fromarray, frames)
    file = saved(first, save_all=True, append_images=rest, disposal=[0, disposal, disposal, 0])
    assert "4 pages" in fovea.refusal(422, "convert", file)["detail"]
    for page, frame in enumerate(ImageSequence.Iterator(Image.open(io.BytesIO(file)))):
        assert_array_equal(png.read_by(fovea, file, page=page), frame)


def libpng_pixels(file):
    """OpenCV drops a gray picture's tRNS chunk, so this applies it."""
    pixels = png.decode(file)
    key = dict(png.chunks(file)).get(b"tRNS")
    if key and pixels.shape[2] == 1:
        top = np.iinfo(pixels.dtype).max
        gray = struct.unpack(">H", key)[0] * top // ((1 << file[24]) - 1)
        return np.dstack([pixels, (pixels != gray) * top])
    return pixels


def test_pngsuite_decodes_exactly(fovea, data_dir):
    paths = sorted((data_dir / "formats" / "pngsuite").glob("[!x]*.png"))
    assert len(paths) > 150
    for path in paths:
        file = path.read_bytes()
        assert_array_equal(png.read_by(fovea, file), libpng_pixels(file), path.name)


def test_the_broken_files_of_pngsuite_are_refused(fovea, data_dir):
    paths = sorted((data_dir / "formats" / "pngsuite").glob("x*.png"))
    assert len(paths) > 10
    for path in paths:
        assert fovea.post("convert", path.read_bytes()).status in (415, 422), path.name
