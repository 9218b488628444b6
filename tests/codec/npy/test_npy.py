"""NumPy's arrays, in and out."""

import io

import numpy as np
import pytest
from support import npy_bytes

RANDOM = np.random.default_rng(1)
SCALES = {"b1": 1, "u1": 255, "u2": 65535}
DTYPES = [*SCALES, "u4", "u8", "i4", "i8", "f2", "f4", "f8", "c8", "c16"]


def sample(dtype, shape):
    dtype = np.dtype(dtype)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return RANDOM.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    values = RANDOM.normal(size=shape) * 10.0 ** RANDOM.integers(-6, 4, shape)
    if dtype.kind == "c":
        values = values + 1j * RANDOM.normal(size=shape)
    return values > 0 if dtype.kind == "b" else values.astype(dtype)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_number_is_read(fovea, dtype, byte_order, order):
    array = sample(dtype, (5, 7, 3))
    result = fovea.array("convert", array.astype(byte_order + dtype, order=order))
    assert result.dtype == (np.complex64 if dtype[0] == "c" else np.float32)
    np.testing.assert_allclose(result, array / np.float64(SCALES.get(dtype, 1)), rtol=2e-7)


@pytest.mark.parametrize("shape", [(9,), (1,), (1, 1), (4, 1), (3, 4, 2), (3, 4, 4), (2, 3, 16)])
def test_shape_is_kept(fovea, shape):
    array = sample("f4", shape)
    np.testing.assert_array_equal(fovea.array("convert", array), array)


def test_half_floats_keep_their_special_values(fovea):
    array = np.arange(65536, dtype=np.uint16).view(np.float16).reshape(256, 256)
    np.testing.assert_array_equal(fovea.array("convert", array), array.astype(np.float32))


def test_int32_is_labels(fovea):
    labels = sample("i4", (6, 5))
    result = fovea.array("convert", labels.astype(">i4", order="F"))
    assert result.dtype == np.int32
    np.testing.assert_array_equal(result, labels)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_header_version_is_read(fovea, version):
    array, file = sample("f4", (3, 4)), io.BytesIO()
    np.lib.format.write_array(file, array, version)
    np.testing.assert_array_equal(fovea.array("convert", file.getvalue()), array)


def test_header_from_another_writer_and_unaligned_numbers(fovea):
    array = sample("f4", (300, 400))
    header = b'{"shape":(300L,400L),"fortran_order":False,"descr":"<f4"}\n\n\n\n'
    file = b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header + array.tobytes()
    assert (len(file) - array.nbytes) % 4
    np.testing.assert_array_equal(fovea.array("convert", file), array)


@pytest.mark.parametrize(("depth", "dtype"), [(8, np.uint8), (16, np.uint16)])
def test_depth_gives_integers(fovea, depth, dtype):
    array = sample(dtype, (4, 5))
    result = fovea.array("convert", array, depth=depth)
    assert result.dtype == dtype
    np.testing.assert_array_equal(result, array)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((2, 2, 2, 2)), "4 axes"),
        (np.float32(1), "0 axes"),
        (np.zeros((0, 3)), "no pixels"),
        (np.zeros((3, 20, 20)), "20 channels"),
        (np.array([["a"]]), "<U1"),
        (np.array([[None]]), "|O"),
        (np.zeros((2, 2), "i4,f4"), "structured"),
        (npy_bytes(np.zeros((2, 2))).replace(b"shape", b"shade"), "header"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_array_is_refused(fovea, array, cause):
    assert cause in fovea.refusal(422, "convert", array)["detail"]


@pytest.mark.parametrize("dtype", ["f8", "i8", ">u4"])
def test_a_signal_whose_differences_float32_would_lose_is_refused(fovea, dtype):
    times = np.arange(1_700_000_000, 1_700_000_050).astype(dtype)
    assert "float32" in fovea.refusal(422, "diff", times)["detail"]
    np.testing.assert_array_equal(fovea.array("diff", times - times[0]), np.ones(49))
