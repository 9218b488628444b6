"""Stored images: keeping them, running steps on them, and signed URLs."""

import concurrent.futures
import hashlib
import io
import json
import resource
import signal
import sqlite3
import time

import numpy as np
import pytest
from PIL import Image, ImageCms
from support import multipart, npy_bytes
from support.jobs import ASYNC, result_of, submit
from support.service import (
    detail_of,
    encoded,
    metrics_of,
    noise,
    pixels_of,
    run_fovead,
    store,
    wait_until,
)

pytestmark = pytest.mark.every_store

PICTURE = noise()
PNG = encoded(PICTURE)


def sign(client, url, **more):
    return client.request("POST", "/v1/sign", json.dumps({"url": url, **more}))


def saved(image, file_format, **options):
    file = io.BytesIO()
    image.save(file, file_format, **options)
    return file.getvalue()


def test_an_image_is_stored_fetched_and_deleted(start_daemon):
    daemon = start_daemon()
    reply = daemon.request("POST", "/v1/images", PNG)
    receipt, url = reply.json(), reply.headers["Location"]
    assert (reply.status, url) == (201, f"/v1/images/{hashlib.sha256(PNG).hexdigest()[:32]}")
    assert url.endswith(receipt["id"])
    assert [receipt[key] for key in ("width", "height", "channels", "format")] == [32, 24, 3, "png"]
    assert receipt["expires"] == pytest.approx(time.time() + 86400, abs=60)
    assert (
        daemon.request("POST", "/v1/images", *multipart({"image": PNG})).headers["Location"] == url
    )

    fetched = daemon.get(url)
    assert (fetched.body, fetched.headers["Content-Type"]) == (PNG, "image/png")
    assert np.array_equal(pixels_of(daemon.get(f"{url}/invert")), 255 - PICTURE)
    assert "convert" in detail_of(daemon.get(f"{url}?format=jpeg"), 400)

    assert daemon.request("DELETE", url).status == 204
    for method, path in [("GET", url), ("GET", f"{url}/invert"), ("DELETE", url)]:
        assert "no stored image" in detail_of(daemon.request(method, path), 404)
    wait_until(lambda: metrics_of(daemon)["store_bytes"] == 0)


@pytest.mark.parametrize("name", ["x", "..%2F..%2Fstore.db", "A" * 32, "a" * 33])
def test_only_ids_name_images(fovea, name):
    assert "not an id" in detail_of(fovea.get(f"/v1/images/{name}"), 404)


@pytest.mark.parametrize(("body", "status"), [(PNG[:-200], 422), (b"text", 415)], ids=repr)
def test_what_does_not_open_is_not_stored(fovea, body, status):
    assert fovea.request("POST", "/v1/images", body).status == status


def samples():
    photo = Image.fromarray(noise(3, 96, 128))
    turned = Image.Exif()
    turned[0x0112] = 6
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return {
        "turned jpeg": saved(photo, "JPEG", exif=turned, icc_profile=profile, dpi=(300, 300)),
        "cmyk jpeg": saved(photo.convert("CMYK"), "JPEG"),
        "png with alpha": saved(photo.convert("RGBA"), "PNG", icc_profile=profile, dpi=(72, 72)),
        "palette png": saved(photo.convert("P"), "PNG", transparency=3),
        "tiff": saved(photo, "TIFF", icc_profile=profile, dpi=(600, 600)),
        "webp": saved(photo, "WEBP", icc_profile=profile),
        "floats": npy_bytes(np.float32(noise(4, 400, 300)) - 9),
    }


@pytest.mark.parametrize("name", samples())
def test_a_cached_image_gives_the_bytes_of_an_upload(fovea, name):
    file = samples()[name]
    url = store(fovea, file)
    hits = metrics_of(fovea)["image_cache_hits_total"]
    for target in ("gaussian", "resize:width=12", "convert?format=jpeg", "box?format=npy", "stats"):
        uploaded = fovea.request("POST", f"/v1/run/{target}", file)
        assert uploaded.status == 200
        assert [fovea.get(f"{url}/{target}").body for _ in range(2)] == [uploaded.body] * 2
    assert metrics_of(fovea)["image_cache_hits_total"] - hits >= 8


def test_each_page_is_cached_on_its_own(fovea):
    pages = [Image.fromarray(noise(seed)) for seed in range(2)]
    url = store(fovea, saved(pages[0], "TIFF", save_all=True, append_images=pages[1:]))
    for page in (0, 1, 0, 1):
        assert np.array_equal(pixels_of(fovea.get(f"{url}/convert?page={page}")), noise(page))
    assert "page=" in detail_of(fovea.get(f"{url}/convert"), 422)


def test_the_cache_keeps_to_its_budget_under_load(start_daemon):
    daemon = start_daemon("--image-cache", 3 * PICTURE.size)
    urls = [store(daemon, encoded(noise(seed))) for seed in range(8)]

    def is_right(seed):
        return np.array_equal(pixels_of(daemon.get(f"{urls[seed]}/invert")), 255 - noise(seed))

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert all(pool.map(is_right, np.random.default_rng(0).integers(0, 8, 200)))
    assert metrics_of(daemon)["image_cache_bytes"] == 3 * PICTURE.size


def test_a_parameter_can_name_a_stored_image(fovea):
    kernel = store(fovea, npy_bytes(np.float32([[2]]))).rpartition("/")[2]
    np.testing.assert_allclose(fovea.array(f"convolve:kernel={kernel}", PNG), PICTURE / 127.5, 1e-6)
    fovea.refusal(404, f"convolve:kernel={'0' * 32}", PNG)


def test_the_receipt_warns_of_an_irregular_file(fovea):
    assert "warning" not in fovea.request("POST", "/v1/images", PNG).json()
    assert "IEND" in fovea.request("POST", "/v1/images", PNG[:-12]).json()["warning"]


def test_etags(fovea):
    url = store(fovea, encoded(noise(11)))
    targets = ["", "/invert", "/gray", "/invert?depth=16", "/invert?format=auto"]
    tags = [fovea.get(url + target).headers["ETag"] for target in targets]
    tags.append(
        fovea.request("GET", url + targets[-1], None, {"Accept": "image/jpeg"}).headers["ETag"]
    )
    assert len(set(tags)) == len(tags)

    def status(target, tag):
        return fovea.request("GET", url + target, None, {"If-None-Match": tag}).status

    assert status("", tags[0]) == status("/invert", f'"other", W/{tags[1]}') == 304
    assert status("/gray", tags[1]) == 200
    fovea.request("DELETE", url)
    assert status("/invert", tags[1]) == 404


def test_a_token_sees_only_its_own_and_its_name_outlasts_it(start_daemon, tmp_path):
    tokens = tmp_path / "tokens"
    tokens.write_text("first name=alice\nsecond name=alice\nother\n")
    daemon = start_daemon("--token-file", tokens)
    first, second, other = map(daemon.with_token, ("first", "second", "other"))
    url = store(first, PNG)
    assert first.get(f"{url}/invert").status == second.get(url).status == 200
    assert other.get(url).status == other.get(f"{url}/invert").status == 404
    other.refusal(404, f"convolve:kernel={url[-32:]}", PNG)
    assert other.request("DELETE", store(other, PNG)).status == 204
    assert first.get(url).body == PNG


def test_a_signed_url_stands_in_for_the_token(start_daemon, tmp_path):
    tokens = tmp_path / "tokens"
    tokens.write_text("owner\nother\n")
    flags = ["--token-file", tokens, "--state-dir", tmp_path]
    daemon = start_daemon(*flags)
    owner = daemon.with_token("owner")
    image = store(owner, PNG)
    url = sign(owner, f"{image}/invert?depth=8").json()["url"]
    whole = sign(owner, daemon.url + image, expires_in=1).json()["url"].removeprefix(daemon.url)

    assert np.array_equal(pixels_of(daemon.get(url)), 255 - PICTURE)
    assert sign(daemon, image).status == daemon.get(image).status == 401
    assert daemon.get(sign(daemon.with_token("other"), image).json()["url"]).status == 404
    changes = [
        ("invert", "gray"),
        ("depth=8", "depth=16"),
        ("expires=", "expires=1"),
        ("&ex", "%26ex"),
    ]
    for changed in [*(url.replace(*change) for change in changes), url[:-1], url + "&page=0"]:
        assert "signature" in detail_of(daemon.get(changed), 403)
    assert daemon.request("DELETE", sign(owner, image).json()["url"]).status == 403
    wait_until(lambda: b"expired" in daemon.get(whole).body)

    daemon.stop()
    daemon = start_daemon(*flags)
    assert daemon.get(url).status == 200
    tokens.write_text("other\n")
    daemon.process.send_signal(signal.SIGHUP)
    daemon.wait_for_log("reloaded")
    assert daemon.get(url).status == 403
    assert url[-32:] not in daemon.log_tail()


def test_a_signed_url_keeps_its_images_alive(start_daemon):
    daemon = start_daemon("--image-ttl", "3s")
    kernel = store(daemon, npy_bytes(np.float32([[1]])))
    url = sign(daemon, f"{store(daemon, PNG)}/convolve:kernel={kernel[-32:]}", expires_in=9999)
    sign(daemon, kernel, expires_in=1)
    expires = daemon.request("POST", "/v1/images", PNG).json()["expires"]
    assert 0 < expires - url.json()["expires"] < 5
    unsigned = store(daemon, encoded(noise(1)))
    wait_until(lambda: daemon.get(unsigned).status == 404)
    assert np.array_equal(pixels_of(daemon.get(url.json()["url"])), PICTURE)
    for gone in (unsigned, f"{kernel}/convolve:kernel={unsigned[-32:]}"):
        assert unsigned[-32:] in sign(daemon, gone).json()["warning"]
    assert "warning" not in url.json()


def test_a_client_has_only_its_share_of_the_store(start_daemon, tmp_path):
    (tmp_path / "tokens").write_text("alice\nbob\n")
    flags = ["--token-file", tmp_path / "tokens", "--state-dir", tmp_path]
    files = [npy_bytes(noise(seed)) for seed in range(3)]
    daemon = start_daemon(*flags)
    first = store(daemon.with_token("alice"), files[0])
    daemon.stop()
    daemon = start_daemon(*flags, "--store-share", 2 * (len(files[0]) + 4096))
    alice, bob = daemon.with_token("alice"), daemon.with_token("bob")

    job = submit(alice, "convert?format=npy", files[1])  # the floats are four times the size
    assert "store-share" in detail_of(result_of(alice, job), 507)
    assert alice.request("DELETE", job).status == 204
    store(alice, files[1])
    for path, headers in [("/v1/images", {}), ("/v1/run/invert", ASYNC)]:
        assert "store-share" in detail_of(alice.request("POST", path, files[2], headers), 507)
    assert store(alice, files[0]) == first
    store(bob, files[2])
    alice.request("DELETE", first)
    store(alice, files[2])


def test_a_signed_url_works_in_a_foreign_page(fovea):
    url = store(fovea, PNG)
    in_an_img = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}
    assert fovea.request("GET", url, None, in_an_img).status == 403
    reply = fovea.request("GET", sign(fovea, url, expires_in=60).json()["url"], None, in_an_img)
    assert reply.body == PNG
    assert 0 < int(reply.headers["Cache-Control"].rpartition("=")[2]) <= 60


@pytest.mark.parametrize(
    "wish",
    [
        "",
        "[]",
        '{"url": "/v1/run/gray"}',
        '{"url": "/v1/images/a b"}',
        '{"url": "/v1/images/a", "expires_in": 0}',
        '{"url": "/v1/images/a", "expires_in": 1e99}',
        '{"url": "/v1/images/a", "ttl": 5}',
    ],
)
def test_what_cannot_be_signed(fovea, wish):
    assert detail_of(fovea.request("POST", "/v1/sign", wish), 400)


@pytest.mark.local_store
def test_images_expire_and_leave_no_file(start_daemon, tmp_path):
    daemon = start_daemon("--state-dir", tmp_path, "--image-ttl", "3s")
    url = store(daemon, PNG)
    assert len(list((tmp_path / "blobs").iterdir())) == 1
    wait_until(lambda: daemon.get(url).status == 404)
    wait_until(lambda: metrics_of(daemon)["store_bytes"] == 0)
    assert not list((tmp_path / "blobs").iterdir())


def test_the_store_has_a_size_limit_that_outlasts_a_restart(start_daemon, tmp_path):
    flags = ["--state-dir", tmp_path, "--store-size", "10KiB"]
    daemon = start_daemon(*flags)
    url = store(daemon, PNG)
    daemon.stop()
    daemon = start_daemon(*flags)
    other = encoded(noise(1))
    assert "store-size" in detail_of(daemon.request("POST", "/v1/images", other), 507)
    assert store(daemon, PNG) == url
    daemon.request("DELETE", url)
    store(daemon, other)


@pytest.mark.parametrize("room", [1000, 5000], ids=["for the file", "for the database"])
@pytest.mark.local_store
def test_a_full_disk_harms_nothing(start_daemon, tmp_path, room):
    daemon = start_daemon("--state-dir", tmp_path)
    url, other = store(daemon, PNG), encoded(noise(1))
    limits = resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (room, limits[1]))
    assert "disk is full" in detail_of(daemon.request("POST", "/v1/images", other), 507)
    assert daemon.get(f"{url}/invert").status == 200
    assert len(list((tmp_path / "blobs").iterdir())) == 1
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, limits)
    assert daemon.get(store(daemon, other)).body == other


@pytest.mark.local_store
def test_a_store_from_a_newer_version_is_refused(tmp_path):
    database = sqlite3.connect(tmp_path / "store.db")
    database.execute("PRAGMA user_version = 99")
    database.close()
    assert "format 99, from a newer Fovea" in run_fovead("--state-dir", tmp_path).stderr


@pytest.mark.local_store
def test_files_whose_database_is_missing_are_left_alone(start_daemon, tmp_path):
    daemon = start_daemon("--state-dir", tmp_path)
    url = store(daemon, PNG)
    daemon.stop()
    (tmp_path / "store.db").rename(tmp_path / "aside")
    for _ in range(2):
        assert "no store.db" in run_fovead("--state-dir", tmp_path).stderr
    (tmp_path / "aside").rename(tmp_path / "store.db")
    assert start_daemon("--state-dir", tmp_path).get(url).body == PNG


@pytest.mark.local_store
def test_an_upload_mends_an_image_whose_file_was_lost(start_daemon, tmp_path):
    daemon = start_daemon("--state-dir", tmp_path)
    store(daemon, PNG)
    for harm in (lambda file: file.unlink(), lambda file: file.write_bytes(b"cut")):
        harm(next((tmp_path / "blobs").iterdir()))
        assert daemon.get(store(daemon, PNG)).body == PNG


@pytest.mark.local_store
def test_two_daemons_never_share_a_store(start_daemon, tmp_path):
    by_default = {"FOVEA_STATE_DIR": None, "XDG_STATE_HOME": tmp_path}
    store(start_daemon(env=by_default), PNG)
    assert "Another daemon" in run_fovead("--state-dir", tmp_path / "fovea").stderr
    second = start_daemon(env=by_default)
    assert second.post("invert", PNG).status == 200
    assert "own state-dir" in detail_of(second.request("POST", "/v1/images", PNG), 503)


@pytest.mark.parametrize(
    ("rest", "words"),
    [
        ("/gausian", "gaussian"),
        ("/flip/box%3Aradius%3D-1", "radius must be"),
        ("/box?radius=x", "radius must be"),
        ("/box?format=bmp", "format must be"),
        ("?format=png", "needs a step"),
        ("0/box", "not an id"),
    ],
)
def test_a_url_that_could_never_work_is_not_signed(fovea, rest, words):
    image = "/v1/images/" + "0" * 32
    assert words in detail_of(sign(fovea, image + rest), 400)
    assert sign(fovea, f"{image}/box%3Aborder%3Dwrap?radius=%32&profile").status == 200
