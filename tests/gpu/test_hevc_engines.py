"""The video engines take a phone's kind of HEIC file, and give libheif's pixels. The shim has a
stand-in for the engines, which knows only the parameters that they are given."""

import random
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.files import saved, scene
from support.heif import heic, patched_box

TAKEN, LEFT = "library host", "library"
PHOTO = scene(171, 150)


def lossy(array, orientation=1, x265=None, **options):
    encoder = {"preset": "ultrafast"} | {f"x265:{key}": str(x265[key]) for key in x265 or {}}
    return heic(array, orientation, **{"quality": 50, "chroma": 420} | options, enc_params=encoder)


def with_slice(file, change):
    """Of a file with one. Filler data keeps its length."""
    start = file.index(b"\x28\x01", file.index(b"mdat"))
    (size,) = struct.unpack_from(">I", file, start - 4)
    units = [change(file[start : start + size])]
    if missing := size - len(units[0]):
        units.append(b"\x4c\x01" + b"\xff" * (missing - 6))
    data = b"".join(struct.pack(">I", len(unit)) + unit for unit in units)
    return file[: start - 4] + data + file[start + size :]


def with_sps(file, *fields):
    """Each is a string of bits, or a number for an Exp-Golomb code. The boxes move to the end."""
    codes = (
        f if isinstance(f, str) else f"{f + 1:0{2 * (f + 1).bit_length() - 1}b}" for f in fields
    )
    bits = "".join(codes) + "1"
    start = file.index(b"\x42\x01", file.index(b"hvcC"))
    (size,) = struct.unpack_from(">H", file, start - 2)
    sps = b"\x42\x01" + int(bits + "0" * (-len(bits) % 8), 2).to_bytes((len(bits) + 7) // 8, "big")
    changed = bytearray(
        file[: start - 2] + struct.pack(">H", len(sps)) + sps + file[start + size :]
    )
    for box in b"hvcC", b"ipco", b"iprp", b"meta":
        at = file.index(box) - 4
        length = struct.unpack_from(">I", file, at)[0] + len(sps) - size
        struct.pack_into(">I", changed, at, length)
    return file.replace(b"meta", b"free", 1) + changed[at : at + length]


def test_they_take_tiles_crops_depths_and_matrices(decoders):
    deep = scene(300, 150).astype("u2") * 257
    aperture = struct.pack(">8i", 101, 1, 77, 1, -5, 2, 7, 2)
    files = [
        lossy(scene(501, 290), 6, tile_size=144),
        lossy(deep, tile_size=160, matrix_coefficients=9, full_range_flag=0),
        lossy(scene(1100, 144), matrix_coefficients=1, full_range_flag=0),
        lossy(PHOTO, quality=-1),
        patched_box(lossy(PHOTO), b"clap", aperture),
    ]
    assert decoders(files) == [TAKEN] * len(files)


def test_they_take_each_tool_of_an_intra_frame(decoders):
    tools = [
        {"ctu": 16, "min-cu-size": 8, "sao": 1, "signhide": 1, "tu-intra-depth": 2},
        {"ctu": 64, "scaling-list": "default", "wpp": 0, "strong-intra-smoothing": 0},
        {"slices": 3, "deblock": "2:-1", "cbqpoffs": 3, "crqpoffs": -2, "constrained-intra": 1},
        {"tskip": 1, "rd": 3, "min-cu-size": 8, "no-deblock": 1, "aq-mode": 1, "aq-strength": 1},
    ]
    assert decoders([lossy(PHOTO, x265=some) for some in tools]) == [TAKEN] * len(tools)


def test_they_pass_over_what_an_encoder_of_video_adds(decoders):
    """A second temporal layer, and short-term, predicted and long-term sets of references."""
    profile = "00000001" + "0110" * 22
    layers = "00000011", profile, "11" + "0" * 14, profile
    size = 0, 1, 160, 160, "0", 0, 0, 4, "1", 4, 0, 0, 4, 0, 0
    blocks = 1, 1, 0, 3, 0, 0, "0000"
    references = 3, 2, 0, 0, "1", 1, "1", "11", 0, "10100", "11", 0, "111", "1", 1, "101010101"
    file = lossy(scene(160, 160), x265={"ctu": 32, "tu-intra-depth": 1, "sao": 0})
    assert decoders([with_sps(file, *layers, *size, *blocks, *references, "0100")]) == [TAKEN]


def test_they_leave_other_kinds_to_libheif(decoders):
    files = [
        lossy(scene(160, 160, 4)),
        lossy(PHOTO[..., 0].copy()),
        lossy(PHOTO, chroma=422),
        lossy(PHOTO, matrix_coefficients=8),
        lossy(PHOTO[:100]),
        lossy(scene(300, 40), tile_size=144),
    ]
    assert decoders(files) == [LEFT] * len(files)


def test_they_get_no_slice_that_could_refer_to_another_frame(decoders):
    """The third byte begins with the bits 1, 0 and 1, and then the type: 011 is I, and 010 is P."""
    file = lossy(PHOTO)
    predicted = with_slice(file, lambda unit: unit[:2] + bytes([unit[2] & ~4]) + unit[3:])
    hidden = with_slice(file, lambda unit: unit[:-9] + b"\0\0\1\2\1" + unit[-4:])
    assert not any("host" in line for line in decoders([predicted, hidden]))


def test_the_image_before_decides_nothing_in_a_damaged_one(on_gpu):
    """Only the stand-in heeds the words."""
    chance = random.Random(0)
    file = lossy(PHOTO, x265={"wpp": 0})
    others = [lossy(PHOTO[::-1].copy(), x265={"wpp": 0}), lossy(255 - PHOTO, x265={"wpp": 0})]
    changes = [
        lambda unit: unit[:-20] + b"GIVE UP",
        lambda unit: unit[:12],
        lambda unit: unit[: len(unit) // 2],
        lambda unit: unit[:99] + chance.randbytes(len(unit) - 99),
    ]
    for damaged in (with_slice(file, change) for change in changes):
        replies = []
        for other in others:
            assert on_gpu.post("convert", other, format="npy").status == 200
            replies.append(on_gpu.post("convert", damaged, format="npy"))
        assert replies[0].status == replies[1].status
        assert replies[0].status == 422 or replies[0].body == replies[1].body


def test_decoders_of_several_kinds_take_turns_in_a_small_budget(start_daemon, module):
    settings = {"FOVEA_BACKEND": "cuda", "FOVEA_CUDA_MODULE": module}
    daemon = start_daemon("--gpu-memory", "1GiB", "--threads", "4", env=settings)
    files = [lossy(PHOTO), lossy(PHOTO.astype("u2") * 257), saved(scene(208, 160), "WEBP")]
    alone = [daemon.post("convert", file, format="npy") for file in files]
    assert [reply.status for reply in alone] == [200] * 3
    with ThreadPoolExecutor(6) as pool:
        crowded = pool.map(lambda file: daemon.post("convert", file, format="npy").body, files * 2)
        assert list(crowded) == [reply.body for reply in alone] * 2


def test_phones_photos(decoders, module, data_dir):
    if not (data_dir / "phones").exists():
        pytest.skip(f"no test data at {data_dir / 'phones'}")
    files = [path.read_bytes() for path in sorted(data_dir.glob("phones/*.heic"))]
    assert set(decoders(files[:1] if "shim" in module.name else files)) == {TAKEN}
