import numpy as np
import pytest
from ops.samples import assert_close, listed, noise, with_alpha

A = noise(17, 23, 3) * (noise(17, 23, 3, seed=1) > 0.3)
B = (noise(17, 23, 3, seed=2) + 0.5) * (noise(17, 23, 3, seed=3) > 0.3)
BINARY = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": np.divide,
    "absdiff": lambda a, b: np.abs(a - b),
    "min": np.minimum,
    "max": np.maximum,
    "and": np.logical_and,
    "or": np.logical_or,
    "xor": np.logical_xor,
    "greater": np.greater,
    "less": np.less,
}


@pytest.mark.parametrize("name", BINARY)
@np.errstate(all="ignore")
def test_binary_steps_match_numpy(fovea, name):
    def expected(a, b):
        return BINARY[name](a, b).astype(float)

    assert_close(fovea.array(f"{name}:value=0.4", A), expected(A, 0.4))
    assert_close(fovea.array(f"{name}:value=2:0:-1", A), expected(A, np.array([2, 0, -1])))
    assert_close(fovea.array(name, A, {"other": B}), expected(A, B))
    assert_close(fovea.array(name, A, {"other": B[..., 0]}), expected(A, B[..., :1]))
    assert_close(fovea.array(name, A[..., 0], {"other": B}), expected(A[..., :1], B))


@pytest.mark.parametrize("name", ["abs", "sqrt", "log", "exp"])
@np.errstate(all="ignore")
def test_unary_steps_match_numpy(fovea, name):
    assert_close(fovea.array(name, A - B), getattr(np, name)(A - B))


@pytest.mark.parametrize(
    ("status", "steps", "parts", "words"),
    [
        (400, "add", None, "second operand"),
        (422, "add", {"other": noise(17, 22, 3)}, "22 by 17"),
        (422, "add", {"other": noise(17, 23, 5)}, "5 channels"),
        (422, "add:value=1:2", None, "2 channels"),
        (422, "blend", {"other": noise(1, 1, 3)}, "1 by 1"),
    ],
)
def test_operands_that_do_not_fit_are_refused(fovea, status, steps, parts, words):
    assert words in fovea.refusal(status, steps, A, parts)["detail"]


def test_blend_weights_by_alpha(fovea):
    assert_close(fovea.array("blend:amount=0.25", A, {"other": B}), 0.75 * A + 0.25 * B)
    result = fovea.array("blend:amount=0.25", A, {"other": with_alpha(B, 0)})
    assert_close(result, with_alpha(A, 0.75))


def test_atan2_matches_numpy_all_around_the_circle(fovea):
    y, x = np.float32(np.mgrid[-20:21, -30:31] / 7)
    assert_close(fovea.array("atan2", y, {"other": x}), np.degrees(np.arctan2(y, x)), 3e-4)
    volume = fovea.array("atan2", np.stack([y, x]), {"other": np.stack([x, y])}, axes="zyx")
    assert_close(volume, np.degrees(np.arctan2([y, x], [x, y])), 3e-4)
    assert np.isnan(fovea.array("atan2:value=0", np.float32([np.nan]))).all()


@pytest.mark.parametrize("name", ["and", "or", "xor"])
@pytest.mark.parametrize(("dtype", "bits"), [(np.uint8, 8), (np.uint16, 16)])
def test_logic_with_bits_is_bitwise(fovea, name, dtype, bits):
    a, b = (noise(40, 50, 3, seed=seed, dtype=dtype) for seed in (1, 2))
    bitwise, mask = getattr(np, f"bitwise_{name}"), dtype([240, 5, (1 << bits) - 1])
    assert_close(fovea.array(f"{name}:bits={bits}", a, {"other": b}, depth=bits), bitwise(a, b), 0)
    steps = f"{name}:bits={bits},value={listed(mask)}"
    assert_close(fovea.array(steps, a, depth=bits), bitwise(a, mask), 0)
    assert fovea.refusal(400, f"{name}:bits={bits},value=0.5", a)["parameter"] == "value"


@pytest.mark.parametrize(("dtype", "bits"), [(np.uint8, 8), (np.uint16, 16)])
def test_shifts_and_invert_are_bitwise(fovea, dtype, bits):
    a = np.arange(1 << bits, dtype=dtype).reshape(16, -1)
    assert_close(fovea.array(f"bitshift:left=3,bits={bits}", a, depth=bits), a << 3, 0)
    assert_close(fovea.array(f"bitshift:left=-5,bits={bits}", a, depth=bits), a >> 5, 0)
    assert_close(fovea.array("invert", a, depth=bits), ~a, 0)
