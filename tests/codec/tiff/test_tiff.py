"""TIFF in and out, against tifffile and Pillow."""

import io

import numpy as np
import pytest
import tifffile
from PIL import Image
from support.files import as_pillow_reads, assert_same, levels_apart, saved, scene, tiff

PICTURE = scene(53, 37)
SCALES = {"u1": 255, "u2": 65535}
LAYOUTS = {
    "strips": {"rowsperstrip": 5},
    "big-endian deflate": {"byteorder": ">", "compression": "zlib"},
    "tiles": {"tile": (16, 32), "compression": "zlib"},
    "planes": {"planarconfig": "separate", "rowsperstrip": 8},
    "tiled planes in a BigTIFF": {"planarconfig": "separate", "tile": (32, 16), "bigtiff": True},
}


def read_back(reply):
    assert reply.headers["Content-Type"] == "image/tiff", reply
    return tifffile.imread(io.BytesIO(reply.body))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", [*SCALES, "i1", "i2", "u4", "i4", "f2", "f4", "f8"])
def test_every_number_in_every_layout(fovea, dtype, layout):
    array = (PICTURE.astype(int) * 131 - 9000).astype(dtype)
    options = LAYOUTS[layout]
    stored = array.transpose(2, 0, 1) if "planarconfig" in options else array
    result = fovea.array("convert", tiff(stored, photometric="rgb", **options))
    np.testing.assert_allclose(result, array / np.float64(SCALES.get(dtype, 1)), rtol=2e-7)


@pytest.mark.parametrize(
    ("mode", "compression"),
    [
        *[(mode, "raw") for mode in ["1", "L", "LA", "P", "PA", "RGBA", "CMYK", "I;16", "F"]],
        *[("1", compression) for compression in ["group3", "group4", "packbits"]],
        *[("RGB", compression) for compression in ["tiff_lzw", "tiff_adobe_deflate", "jpeg"]],
        ("YCbCr", "jpeg"),
        ("YCbCr", "tiff_lzw"),
    ],
)
def test_reads_as_pillow_does(fovea, mode, compression):
    source = Image.fromarray(PICTURE[..., 0] if mode == "I;16" else PICTURE)
    file = saved(source.convert(mode), "TIFF", compression=compression)
    tolerance = 1.01 if mode in ("CMYK", "YCbCr") else 1e-3
    assert levels_apart(fovea.array("convert", file), as_pillow_reads(file)).max() < tolerance


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.uint16])
def test_white_is_zero(fovea, dtype):
    array = (PICTURE[..., 0].astype(int) * 257 // 2 % 60000).astype(dtype)
    array[::3] = 0
    maximum = 1 if dtype is bool else np.iinfo(dtype).max
    assert_same(fovea.array("convert", tiff(array, photometric="miniswhite")), 1 - array / maximum)


@pytest.mark.parametrize("bits", [2, 4, 12])
def test_packed_samples_are_scaled(fovea, bits):
    levels = np.arange(15).reshape(3, 5) * 271 % 2**bits
    rows = np.packbits((levels[..., None] >> np.arange(bits)[::-1] & 1).reshape(3, -1), axis=1)
    file = io.BytesIO(tiff(rows))
    with tifffile.TiffFile(file) as edited:
        edited.pages[0].tags["ImageWidth"].overwrite(5)
        edited.pages[0].tags["BitsPerSample"].overwrite(bits)
    result = fovea.array("convert", file.getvalue())
    np.testing.assert_allclose(result, levels / (2**bits - 1), atol=1e-5)


@pytest.mark.parametrize("depth", [8, 16])
def test_lab_becomes_srgb(fovea, depth):
    lab = Image.fromarray(PICTURE).convert("LAB")
    signed = np.frombuffer(lab.tobytes(), np.uint8).reshape(PICTURE.shape)
    wide = signed * np.uint16([257, 256, 256])
    file = saved(lab, "TIFF") if depth == 8 else tiff(wide, photometric="cielab")
    errors = levels_apart(fovea.array("convert", file), PICTURE / 255)
    assert errors.mean() < 1


def test_associated_alpha_is_divided_out(fovea):
    pixels = np.full((2, 2, 4), [25, 50, 100, 100], np.uint8)
    file = tiff(pixels, photometric="rgb", extrasamples=["assocalpha"])
    assert_same(fovea.array("convert", file), np.full((2, 2, 4), [0.25, 0.5, 1, 100 / 255]))


@pytest.mark.parametrize("channels", [2, 4, 7])
def test_a_microscopes_channels_stay_plain_numbers(fovea, channels):
    stack = scene(9, 8, channels).astype(np.uint16) * 200
    stack[..., -1] = 0  # as alpha, this would hide the others
    extras = ["unspecified"] * (channels - 1)
    file = tiff(stack, photometric="minisblack", planarconfig="contig", extrasamples=extras)
    np.testing.assert_array_equal(read_back(fovea.post("resize:scale=1", file)), stack)


def test_a_thumbnail_is_not_a_page(fovea):
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(PICTURE)
        writer.write(PICTURE[::4, ::4], subfiletype=1)
    assert_same(fovea.array("convert", file.getvalue()), PICTURE / 255)


@pytest.mark.parametrize(
    "options",
    [
        {"truncate": True},
        {"volumetric": True, "tile": (1, 16, 16)},
    ],
    ids=["tifffile", "volume"],
)
def test_a_stack_in_one_page_is_not_cut_silently(fovea, options):
    stack = scene(20, 18, 5).transpose(2, 0, 1)
    file = tiff(stack, **options)
    assert "stack" in fovea.refusal(422, "convert", file)["detail"]
    assert_same(fovea.array("convert", file, page=0), stack[0] / 255)


@pytest.mark.parametrize("eighth", range(1, 7))
def test_a_deflated_strip_must_match_its_checksum(fovea, eighth):
    file = bytearray(saved(scene(131, 97), "TIFF", compression="tiff_adobe_deflate"))
    size = len(file) // 8
    file[eighth * size : (eighth + 1) * size] = bytes(size)
    assert "TIFF file is damaged" in fovea.refusal(422, "convert", file)["detail"]


def test_a_file_cut_within_its_tags_is_refused(fovea):
    file = saved(Image.fromarray(PICTURE).quantize(50), "TIFF", compression="tiff_lzw")
    for missing in range(1, 1700, 97):
        for query in [{}, {"page": 0}]:
            fovea.refusal(422, "convert", file[:-missing], **query)


def test_pages_that_loop_are_refused(fovea):
    file = bytearray(tiff(PICTURE))
    link = 10 + 12 * int.from_bytes(file[8:10], "little")
    file[link : link + 4] = file[4:8]
    assert "no end" in fovea.refusal(422, "convert", file)["detail"]


@pytest.mark.parametrize(
    ("mode", "compression"),
    [("1", "group4"), ("RGB", "tiff_lzw"), ("RGB", "tiff_adobe_deflate"), ("RGB", "jpeg")],
)
def test_a_damaged_strip_is_refused(fovea, mode, compression):
    picture = Image.fromarray(scene(150, 120)).convert(mode)
    file = bytearray(saved(picture, "TIFF", compression=compression))
    file[1000:1400] = b"\xff\xd9\0\0" * 100
    assert "TIFF file is damaged" in fovea.refusal(422, "convert", file)["detail"]


@pytest.mark.parametrize("compression", ["fast", "small"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_writes_at_the_inputs_depth(fovea, dtype, channels, compression):
    array = (scene(310, 290, channels).astype(int) * 129).astype(dtype)
    reply = fovea.post("convert", array, format="tiff", compression=compression)
    assert read_back(reply).dtype == dtype
    np.testing.assert_array_equal(read_back(reply), array)
    assert (len(reply.body) < array.nbytes) == (compression == "small")


def test_float_input_stays_tiff(fovea):
    array = PICTURE[..., 0].astype(np.float32) - 100
    np.testing.assert_array_equal(read_back(fovea.post("convert", tiff(array))), array)
    labels = read_back(fovea.post("label", tiff(np.float32([[1, 0, 1]]))))
    assert labels.dtype == np.int32
    assert labels.tolist() == [[1, 0, 2]]
