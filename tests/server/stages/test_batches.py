"""POST /v1/batch. What an item should give is what /v1/run gives for it, or Pillow."""

import gzip
import io
import json
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from ops.samples import scene
from PIL import Image
from support import npy_bytes
from support.batches import alone, array_of, batch, form, photo
from support.heif import heic
from support.jobs import ASYNC, result_of
from support.service import HOLD, wait_for_holds, wait_for_jobs, wait_until

MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
STANDARDIZE = "standardize:mean=0.485:0.456:0.406,std=0.229:0.224:0.225"
SQUARE = "resize:width=16,height=16"
SMALL = [photo(24 + i, 40 - i, i) for i in range(4)]
BROKEN = SMALL[0][:-200]


def report_of(reply):
    return json.loads(reply.headers["Fovea-Report"])


def zipped(entries, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in entries:
            archive.writestr(name, content)
    return file.getvalue()


def tarred(entries, mode="w", links=()):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode=mode) as archive:
        for name, content in entries:
            info = tarfile.TarInfo(name)
            info.size = len(content)
            info.type = tarfile.DIRTYPE if name.endswith("/") else tarfile.REGTYPE
            archive.addfile(info, io.BytesIO(content))
        for name, kind, target in links:
            info = tarfile.TarInfo(name)
            info.type, info.linkname = kind, target
            archive.addfile(info)
    return file.getvalue()


@pytest.fixture(scope="module")
def mixed():
    """The first four are large enough for the GPU's decoder."""
    return [
        photo(256, 260, 1),
        photo(259, 257, 2, subsampling=0, quality=95),
        photo(256, 256, 3, mode="L"),
        photo(256, 260, 4)[:-900],
        photo(30, 20, 5, progressive=True),
        photo(33, 47, 6, "PNG", "RGBA"),
        b"not an image",
        photo(20, 20, 7, "WEBP"),
        npy_bytes(scene(12, 18, 8)),
        b"",
    ]


@pytest.mark.parametrize(
    "target", ["resize:width=48/unsharp?format=png", "resize:width=20?format=jpeg", "stats"]
)
def test_an_item_gives_what_it_gives_alone_and_a_bad_one_is_named(fovea, mixed, target):
    reply = batch(fovea, target, [(f"file{i}.img", file) for i, file in enumerate(mixed)])
    parts = reply.parts()
    assert list(parts) == [str(i) for i in range(len(mixed))]
    assert report_of(reply) == {"items": len(mixed), "failed": [3, 6, 9]}
    for i, (file, part) in enumerate(zip(mixed, parts.values(), strict=True)):
        own = alone(fovea, target, file)
        assert part.headers["Content-Type"] == own.headers["Content-Type"]
        if own.status == 200:
            assert part.body == own.body, i
            assert part.headers["Fovea-Report"] == own.headers["Fovea-Report"]
        else:
            detail = f"In item {i}, 'file{i}.img': {own.json()['detail']}"
            assert part.json() == own.json() | {"item": i, "detail": detail}


def test_pngs_that_the_gpu_inflates_and_deflates_give_what_they_give_alone(fovea):
    files = [photo(256, 256, 1, "PNG"), photo(250, 270, 2, "PNG")]
    parts = batch(fovea, "gaussian", files).parts().values()
    assert [part.body for part in parts] == [fovea.post("gaussian", file).body for file in files]


def as_torchvision(file, short, side):
    """Resize(short) and CenterCrop(side), by the rules that torchvision documents."""
    image = Image.open(io.BytesIO(file)).convert("RGB")
    size = [int(short * length / min(image.size)) for length in image.size]
    left, top = (round((length - side) / 2) for length in size)
    return np.asarray(image.resize(size, Image.BILINEAR))[top : top + side, left : left + side]


def test_the_imagenet_preparation_is_within_one_level(fovea, mixed):
    files = [*mixed[:3], photo(75, 100), photo(101, 67), photo(64, 71), photo(20, 31, kind="PNG")]
    steps = f"resize:short=32,filter=linear/crop:width=28,height=28,gravity=center/{STANDARDIZE}"
    tensor = array_of(batch(fovea, f"{steps}?format=npy&layout=chw", files))
    assert (tensor.shape, tensor.dtype) == ((7, 3, 28, 28), np.float32)
    levels = (tensor.transpose(0, 2, 3, 1) * STD + MEAN) * 255
    assert np.abs(levels - [as_torchvision(file, 32, 28) for file in files]).max() <= 1
    halves = array_of(batch(fovea, f"{steps}?layout=chw&dtype=float16", files))
    assert halves.tobytes() == tensor.astype(np.float16).tobytes()


def test_an_array_fails_with_its_item_unless_errors_are_skipped(fovea):
    gray = photo(20, 20, mode="L")
    for bad, cause in (BROKEN, "truncated"), (gray, "(16, 16) of f4, and others' is (16, 16, 3)"):
        files = [bad, *SMALL[:2]]
        problem = batch(fovea, f"{SQUARE}?format=npy", files).json()
        assert (problem["status"], problem["item"]) == (422, 0)
        assert cause in problem["detail"]
        reply = batch(fovea, f"{SQUARE}?format=npy&errors=skip", files)
        assert report_of(reply)["failed"] == [0]
        assert np.array_equal(array_of(reply), [fovea.array(SQUARE, file) for file in SMALL[:2]])
    assert batch(fovea, f"{SQUARE}?format=npy&errors=skip", [BROKEN]).json()["item"] == 0
    assert batch(fovea, f"{SQUARE}?errors=fail", [SMALL[0], BROKEN]).json()["item"] == 1


def test_the_shape_of_most_holds_whatever_the_first_round_has(fovea):
    files = [npy_bytes(np.full((2, 3 if i < 200 else 2), i, np.float32)) for i in range(450)]
    files[300] = b"not an image"
    reply = batch(fovea, "convert?format=npy&errors=skip", files)
    assert report_of(reply)["failed"] == [*range(200), 300]
    kept = [np.full((2, 2), i) for i in range(200, 450) if i != 300]
    assert np.array_equal(array_of(reply), kept)
    assert batch(fovea, "convert?format=npy", files[:300] + files[301:]).json()["item"] == 0


CLUTTERED = [
    ("trip/", b""),
    ("trip/.DS_Store", b"\0\0\0\1Bud1"),
    ("trip/b.jpg", SMALL[0]),
    ("__MACOSX/trip/._b.jpg", b"\0\5\26\7"),
    ("trip/Icon\r", b""),
    ("trip/Thumbs.db", b"\xd0\xcf"),
    ("./trip/día 1/海.JPG", SMALL[1]),
    ("trip/.ipynb_checkpoints/b.jpg", SMALL[0]),
    ("trip/B.png", SMALL[2]),
    ('../../"out\r\n.jpg', SMALL[3]),
    ("README", b"Photos of the trip"),
]
PACKERS = {
    "zip": zipped,
    "stored zip": lambda entries: zipped(entries, zipfile.ZIP_STORED),
    "tar": tarred,
    "tar.gz": lambda entries: tarred(entries, "w:gz"),
}


@pytest.mark.parametrize("kind", PACKERS)
def test_an_archive_gives_its_files_in_order_without_its_clutter(fovea, kind):
    archive = PACKERS[kind](CLUTTERED)
    reply = batch(fovea, "invert?bundle=zip", archive)
    with zipfile.ZipFile(io.BytesIO(reply.body)) as out:
        names = ["trip/b.png", "trip/día 1/海.png", "trip/B-2.png", "_out__.png"]
        assert out.namelist() == [*names, "README.problem.json"]
        assert [out.read(name) for name in names] == [fovea.post("invert", f).body for f in SMALL]
    assert batch(fovea, "invert?bundle=zip", [("trip.zip", archive)]).body == reply.body
    assert report_of(batch(fovea, "invert", [archive, SMALL[0]])) == {"items": 2, "failed": [0]}
    cut = batch(fovea, "invert", archive[: len(archive) // 3 | 1])
    assert cut.status == 422
    assert "cut short" in cut.json()["detail"]


def test_links_and_damage_in_an_archive(fovea):
    links = [("hard.jpg", tarfile.LNKTYPE, "a.jpg"), ("soft.jpg", tarfile.SYMTYPE, "a.jpg")]
    parts = batch(fovea, "invert", tarred([("a.jpg", SMALL[0])], links=links)).parts()
    assert parts["0"].body == parts["1"].body
    assert "symbolic link" in parts["2"].json()["detail"]

    archive = bytearray(zipped([("a.jpg", SMALL[0]), ("b.jpg", SMALL[1])], zipfile.ZIP_STORED))
    archive[archive.index(SMALL[0]) + len(SMALL[0]) - 20] ^= 1
    assert report_of(batch(fovea, "invert", bytes(archive)))["failed"] == [0]

    archive = bytearray(zipped([("a.jpg", SMALL[0]), ("b.jpg", SMALL[1])]))
    archive[archive.index(b"a.jpg") + 5] |= 6  # a kind of block that deflate lacks
    parts = batch(fovea, "invert", bytes(archive)).parts()
    assert "damaged" in parts["0"].json()["detail"]
    assert parts["1"].body == fovea.post("invert", SMALL[1]).body


def test_a_gzipped_tar_is_held_to_its_checksum(fovea):
    samples = np.arange(100_000, dtype=np.float32).reshape(100, 1000)
    tar = tarred([("a.npy", npy_bytes(samples))]) + bytes(300_000)
    members = gzip.compress(tar[:1000]) + gzip.compress(b"") + gzip.compress(tar[1000:], 0)
    assert np.array_equal(array_of(batch(fovea, "convert?format=npy", members)), [samples])
    changed = members.replace(np.float32([7000, 7001]).tobytes(), bytes(8))
    for body in changed, members[:-3], gzip.compress(members):
        assert batch(fovea, "convert?format=npy", body).status == 422


def test_a_zip_from_windows_keeps_its_accents(fovea):
    archive = zipped([("Fotos\\dXa.jpg", SMALL[0])]).replace(b"dXa", "día".encode("cp437"))
    reply = batch(fovea, "invert?bundle=zip", archive)
    assert zipfile.ZipFile(io.BytesIO(reply.body)).namelist() == ["Fotos/día.png"]


def test_a_name_in_shift_jis_is_not_taken_for_a_hidden_file(fovea):
    archive = zipped([("XYZW.jpg", SMALL[0]), ("b.jpg", SMALL[1])])
    reply = batch(fovea, "invert?bundle=zip", archive.replace(b"XYZW", "図表".encode("shift_jis")))
    names = zipfile.ZipFile(io.BytesIO(reply.body)).namelist()
    assert names == [
        "図表".encode("shift_jis").decode("cp437").replace("\\", "_") + ".png",
        "b.png",
    ]


def test_other_parts_and_a_pipeline_serve_every_item(fovea):
    kernel = npy_bytes(np.float32([[0, 1], [2, -1]]))
    pipeline = json.dumps({"steps": "convolve", "format": "tiff"}).encode()
    parts = batch(fovea, "", SMALL, kernel=kernel, pipeline=pipeline).parts()
    own = [fovea.post("convolve", file, {"kernel": kernel}, format="tiff") for file in SMALL]
    assert [part.body for part in parts.values()] == [reply.body for reply in own]
    assert batch(fovea, "convolve", SMALL).json()["parameter"] == "kernel"


@pytest.mark.parametrize(("query", "opaque"), [("", "PNG"), ("?format=auto", "JPEG")])
def test_a_heic_keeps_its_alpha_beside_an_opaque_one(fovea, query, opaque):
    pixels = np.uint8(255 * np.dstack([scene(24, 32, c) for c in range(4)]))
    parts = batch(fovea, f"convert{query}", [heic(pixels[..., :3]), heic(pixels)]).parts()
    first, second = (Image.open(io.BytesIO(parts[name].body)) for name in "01")
    assert first.format == opaque
    assert np.array_equal(second.getchannel("A"), pixels[..., 3])


def test_an_animation_stays_one_beside_a_still(fovea):
    frames = [Image.new("RGB", (12, 9), color) for color in ("red", "green", "blue")]
    gif = io.BytesIO()
    frames[0].save(gif, "GIF", save_all=True, append_images=frames[1:], duration=50)
    files, target = [gif.getvalue(), SMALL[0]], "invert?format=gif"
    parts = batch(fovea, target, files).parts().values()
    assert [part.body for part in parts] == [alone(fovea, target, file).body for file in files]


def test_1024_items_go_in_rounds_and_leave_no_memory_behind(start_daemon):
    daemon = start_daemon("--max-body", "1MiB")
    files = [npy_bytes(np.float32([[i, -i]])) for i in range(1025)]
    tensor = array_of(batch(daemon, "convert?format=npy", files[:1024], spare=b"", more=b""))
    assert tensor[:, 0, 0].tolist() == list(range(1024))
    bomb = [("a.jpg", bytes(600_000)), ("b.jpg", bytes(600_000))]
    hidden_bomb = tarred([(".a", bytes(2_000_000)), ("b.jpg", SMALL[0])], "w:gz")
    for body in files, zipped(bomb), tarred(bomb, "w:gz"), hidden_bomb:
        assert batch(daemon, "convert", body).status == 413
        if body is not files:
            assert daemon.request("POST", "/v1/batch/convert", body, ASYNC).status == 413
    assert batch(daemon, f"{SQUARE}?format=npy", [*SMALL, BROKEN]).status == 422
    assert batch(daemon, SQUARE, zipped(CLUTTERED)).status == 200
    huge = batch(daemon, "resize:width=4000,height=4000?format=npy", SMALL * 8)
    assert (huge.status, "'memory'" in huge.json()["detail"]) == (413, True)
    memory = daemon.get("/v1/device").json()["memory"]
    assert memory["host_used"] == memory["host_booked"] == 0


def test_a_form_of_too_many_files_is_dropped_while_it_arrives(start_daemon):
    daemon = start_daemon()
    body, headers = form([b"x" * (i % 50) for i in range(1100)])
    past_limit = body.index(b"\r\n\r\n", len(form([b"x" * (i % 50) for i in range(1025)])[0])) + 4

    def booked():
        return daemon.get("/v1/device").json()["memory"]["host_booked"]

    with closing(daemon.connect()) as connection:
        length = {"Content-Length": len(body)}
        connection.request("POST", "/v1/batch/invert", body[:99], headers | length)
        wait_until(lambda: booked() == len(body))
        for at in range(99, past_limit, 61):
            connection.send(body[at : min(at + 61, past_limit)])
        wait_until(lambda: booked() == 0)
        connection.send(body[past_limit:])
        reply = connection.getresponse()
        assert (reply.status, b"more than 1024 files" in reply.read()) == (413, True)


@pytest.mark.parametrize(
    ("target", "body", "status", "words"),
    [
        ("invert", SMALL[0], 415, "/v1/run"),
        ("invert", [], 400, "no files"),
        ("invert", zipped([(".hidden/a.jpg", SMALL[0])]), 400, "hidden"),
        ("invert?errors=ignore", SMALL, 400, "fail and skip"),
        ("invert?profile=1", SMALL, 400, "one image"),
        ("invert?format=png&layout=chw", SMALL, 400, "format=npy"),
        ("invert?depth=8&dtype=float16", SMALL, 400, "integers"),
        ("", SMALL, 400, "no step"),
    ],
    ids=range(8),
)
def test_a_wrong_request_is_refused_with_the_way_out(fovea, target, body, status, words):
    reply = batch(fovea, target, body)
    assert reply.status == status
    assert words in reply.json()["detail"]


def test_a_batch_can_be_a_job_and_a_retry_finds_it(fovea):
    files, path = [*SMALL, BROKEN], f"/v1/batch/{SQUARE}?format=npy&errors=skip"

    def submit(boundary):
        body, headers = form(files, boundary)
        return fovea.request("POST", path, body, headers | ASYNC | {"Idempotency-Key": "batch"})

    job = submit("one").headers["Location"]
    assert submit("another").headers["Location"] == job
    result, plain = result_of(fovea, job), fovea.request("POST", path, *form(files))
    assert (result.body, report_of(result)) == (plain.body, {"items": 5, "failed": [4]})
    assert fovea.request("POST", path, SMALL[0], ASYNC).status == 415
    for pack in PACKERS.values():
        archive = pack([(f"{i}.jpg", file) for i, file in enumerate(files)])
        job = fovea.request("POST", path, archive, ASYNC).headers["Location"]
        assert result_of(fovea, job).body == plain.body


def test_a_deadline_or_a_cancel_stops_every_item(start_scripted):
    daemon = start_scripted("--timeout", "300ms")
    body, headers = form(SMALL)
    job = daemon.request("POST", f"/v1/batch/{HOLD}", body, headers | ASYNC).headers["Location"]
    wait_for_holds(daemon, 1)
    assert daemon.request("DELETE", job).json()["state"] == "canceled"
    wait_for_jobs(daemon, 0)
    assert batch(daemon, f"{HOLD}?errors=skip", SMALL).status == 504


def test_64_clients_each_get_the_reply_that_they_get_alone(start_daemon, mixed):
    daemon = start_daemon("--lanes", 2)
    targets = ["resize:width=24?format=jpeg", "gaussian/invert", "resize:short=9?dtype=float16"]
    files = [*mixed[:4], *(photo(16 + i % 7, 16 + i, i, ("JPEG", "PNG")[i % 2]) for i in range(60))]
    requests = [(targets[i % 3 if i > 3 else 0], file) for i, file in enumerate(files)]
    with ThreadPoolExecutor(64) as clients:
        together = list(clients.map(lambda request: alone(daemon, *request).body, requests))
    assert together == [alone(daemon, *request).body for request in requests]


def test_an_array_tells_its_items_warning_and_scale(fovea):
    warning = report_of(batch(fovea, f"{SQUARE}?format=npy", [SMALL[0], SMALL[1][:-2]]))["warning"]
    assert warning.startswith("In item 1: The JPEG file has no end marker")
    heights = np.float32([[-40, 0], [15, 470]])
    files = [npy_bytes(heights), npy_bytes(heights.T), npy_bytes(heights * 2)]
    reply = batch(fovea, "convert?format=npy&depth=8", files[:2])
    restored = array_of(reply) * report_of(reply)["scale"] + report_of(reply)["offset"]
    np.testing.assert_allclose(restored, [heights, heights.T], atol=1)
    assert batch(fovea, "convert?format=npy&depth=8", files).json()["parameter"] == "depth"
