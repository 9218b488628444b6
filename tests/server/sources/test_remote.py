"""HTTP origins and S3 buckets as sources."""

import gzip
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from support.daemon import PATIENCE
from support.servers import make_certificate
from support.service import HOLD, Pending, wait_for_jobs
from support.site import Origin, color_of, dated, is_hit, metric, plain_image

CDN = "/v1/sources/cdn"


@pytest.fixture
def start_cdn(start_site, origin):
    def start(*flags, **options):
        patience = ("--source-timeout", f"{PATIENCE}s")
        return start_site("--source", f"cdn={origin.url}/media", *patience, *flags, **options)

    return start


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_each_request_asks_whether_the_original_has_changed(start_cdn, origin):
    with Origin() as proxy:
        variables = dict.fromkeys(("http_proxy", "ALL_PROXY"), proxy.url)
        daemon = start_cdn(env=variables | {"no_proxy": None, "NO_PROXY": None})
        assert [is_hit(daemon.get(f"{CDN}/red.png")) for _ in range(2)] == [False, True]
        assert not proxy.paths
    origin.files["/media/red.png"] = plain_image((9, 0, 0))
    assert color_of(daemon.get(f"{CDN}/red.png")) == (9, 0, 0)
    assert origin.statuses == [200, 304, 200]

    # A date in the future stands for one within the present second, which proves nothing.
    for age, second_status in [(3600, 304), (-3600, 200)]:
        origin.files[f"/media/{age}"] = dated(plain_image((1, 2, 3)), age)
        assert [is_hit(daemon.get(f"{CDN}/{age}")) for _ in range(2)] == [False, True]
        assert origin.statuses[-2:] == [200, second_status]


def test_source_ttl_spares_the_origin_until_v_changes(start_cdn, origin):
    daemon = start_cdn("--source-ttl", "1h")
    assert color_of(daemon.get(f"{CDN}/red.png?v=1")) == (255, 0, 0)
    origin.files["/media/red.png"] = plain_image((9, 0, 0))
    assert is_hit(daemon.get(f"{CDN}/red.png?v=1"))
    assert len(origin.paths) == 1
    assert color_of(daemon.get(f"{CDN}/red.png?v=2")) == (9, 0, 0)


def test_a_watermark_from_another_source(start_cdn, origin, photos):
    daemon = start_cdn()
    url = "/v1/sources/shop/2026/red.png?steps=add:other=@cdn:logo.png"
    for red, green, hits in [(1, 1, 0), (None, 1, 1), (None, 2, 0), (3, 2, 0), (None, 2, 1)]:
        if red:
            (photos / "2026/red.png").write_bytes(plain_image((last := red, 0, 0)))
        origin.files["/media/logo.png"] = plain_image((0, green, 0))
        reply = daemon.get(url)
        assert (color_of(reply), is_hit(reply)) == ((last, green, 0), hits)


def test_no_path_or_redirect_leads_outside(start_cdn, origin):
    daemon = start_cdn()
    origin.files["/media/a%20b%3Fc%23d%3B.png"] = plain_image((1, 2, 3))
    assert color_of(daemon.get(f"{CDN}/{quote('a b?c#d;.png')}")) == (1, 2, 3)
    for path in ("../other.png", "%2e%2e/other.png", "%252e%252e%252fother.png", "/other.png"):
        assert daemon.get(f"{CDN}/{path}").status == 400

    def redirected(location):
        origin.files["/media/moved"] = lambda handler: handler.reply(302, Location=location)
        return daemon.get(f"{CDN}/moved")

    origin.files["/media/red.png?size=big"] = plain_image((4, 5, 6))
    assert color_of(redirected("red.png")) == (255, 0, 0)
    assert color_of(redirected(f"{origin.url}/media/red.png?size=big")) == (4, 5, 6)
    with Origin() as other:
        for location in (
            *("/other.png", "../other.png", "/media/%2e%2e/other.png", "/media-private/red.png"),
            *("moved", f"{other.url}/media/red.png", f"//{other.url[7:]}/media/red.png"),
            f"{origin.url}@{other.url[7:]}/media/red.png",
        ):
            assert redirected(location).status == 502, location
        assert not other.paths
    assert all(path.startswith("/media/") and "other" not in path for path in origin.paths)


def test_failing_origins(start_cdn, origin):
    with Origin() as gone:
        pass
    daemon = start_cdn("--max-body", "64KiB", "--source", f"gone={gone.url}")
    image = origin.files["/media/red.png"]

    def closing(body, length):
        return lambda handler: handler.reply(200, body, Content_Length=length, Connection="close")

    for answer, status in [
        (None, 404),
        (lambda handler: handler.reply(500, bytes(100_000)), 502),
        (lambda handler: handler.reply(403), 502),
        (lambda handler: handler.reply(304, Content_Length=None), 502),
        (closing(image[:50], len(image)), 502),
        (closing(image, 10**12), 413),
        (closing(image + bytes(200_000), None), 413),
        (b"<html>Please log in</html>", 415),
        (b"", 415),
        (closing(image + bytes(50_000), None), 200),
    ]:
        origin.files["/media/file"] = answer
        assert daemon.get(f"{CDN}/file").status == status
    for answer, cause in {b"<html>Log in</html>": "an HTML page", b"": "an empty file"}.items():
        origin.files["/media/file"] = answer
        assert cause in daemon.get(f"{CDN}/file").json()["detail"]
    assert daemon.get("/v1/sources/gone/red.png").status == 502
    assert metric(daemon, "source_failures_total") == 5
    wait_until(lambda: metric(daemon, "memory_host_booked_bytes") == 0)


def test_an_https_origin_needs_a_trusted_certificate_for_its_name(start_site, origin, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    make_certificate(certificate, key)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    origin.socket = context.wrap_socket(origin.socket, server_side=True)
    hosts = {"cdn": "localhost", "misnamed": "127.0.0.1"}
    sources = [
        f"--source={name}=https://{hosts[name]}:{origin.server_port}/media" for name in hosts
    ]
    trusting = start_site(*sources, "--source-ca-file", certificate)
    for is_again in (False, True):
        reply = trusting.get(f"{CDN}/red.png")
        assert (color_of(reply), is_hit(reply)) == ((255, 0, 0), is_again)
    for reply in (
        trusting.get("/v1/sources/misnamed/red.png"),
        start_site(*sources).get(f"{CDN}/red.png"),
    ):
        assert reply.status == 502
        assert "source-ca-file" in reply.json()["detail"]
    assert origin.statuses == [200, 304]


def test_an_original_that_was_stored_with_a_content_encoding(start_cdn, origin):
    def ask(encoding, body):
        origin.files["/media/file"] = lambda to: to.reply(200, body, Content_Encoding=encoding)
        return daemon.get(f"{CDN}/file")

    daemon = start_cdn("--max-body", "64KiB")
    assert color_of(ask("gzip", gzip.compress(plain_image((1, 2, 3))))) == (1, 2, 3)
    assert color_of(ask("UTF-8", plain_image((4, 5, 6)))) == (4, 5, 6)
    assert ask("gzip", gzip.compress(plain_image((1, 2, 3)) + bytes(100_000))).status == 413


def test_an_origin_that_is_too_slow(start_cdn, origin):
    origin.held.add("/media/red.png")
    reply = start_cdn("--source-timeout", "0.1s").get(f"{CDN}/red.png")
    assert reply.status == 504
    assert "source-timeout" in reply.json()["detail"]


def test_a_slow_origin_holds_up_nobody_else(start_cdn, origin):
    daemon = start_cdn("--max-queue", "2", "--lanes", "1", "--source", f"fast={origin.url}/fast")
    image = origin.files["/fast/red.png"] = origin.files["/media/red.png"]
    stored = daemon.request("POST", "/v1/images", image).json()["id"]
    origin.held |= {f"/media/{i}" for i in range(66)}
    with ThreadPoolExecutor(66) as pool:
        try:
            waiting = []
            for i in range(66):  # its 64 threads and max-queue
                waiting.append(pool.submit(daemon.get, f"{CDN}/{i}"))
                wait_until(lambda: metric(daemon, "jobs_in_flight") == len(waiting))
            assert daemon.get(f"{CDN}/red.png").status == 503
            for path in ("/v1/sources/fast/red.png", "/v1/sources/shop/2026/red.png", "/readyz"):
                assert daemon.get(path).status == 200
            assert daemon.get(f"/v1/images/{stored}/invert").status == 200
            assert daemon.post("invert", image).status == 200
        finally:
            origin.gate.set()
        assert {reply.result().status for reply in waiting} == {404}


def test_a_full_queue_withholds_no_cached_result(start_scripted, gate, origin, tmp_path):
    limits = ("--lanes", 1, "--max-queue", 0, "--cache-dir", tmp_path / "cache")
    daemon = start_scripted("--source", f"cdn={origin.url}/media", *limits)
    assert not is_hit(daemon.get(f"{CDN}/red.png"))
    held = Pending(daemon, HOLD, origin.files["/media/red.png"])
    wait_for_jobs(daemon, 1)
    assert is_hit(daemon.get(f"{CDN}/red.png"))
    assert daemon.get(f"{CDN}/red.png?steps=invert").status == 503
    gate.touch()
    assert held.reply().status == 200


def test_a_crowd_makes_one_fetch_and_one_job(start_cdn, origin):
    daemon = start_cdn()
    origin.held |= {"/media/red.png", "/media/missing"}
    first = daemon.connect()
    first.request("GET", f"{CDN}/red.png")
    wait_until(lambda: origin.paths)
    with ThreadPoolExecutor(24) as pool:
        try:
            crowd = [pool.submit(daemon.get, f"{CDN}/red.png") for _ in range(20)]
            unlucky = [pool.submit(daemon.get, f"{CDN}/missing") for _ in range(4)]
            wait_until(lambda: metric(daemon, "requests_in_flight") == 26)
            first.close()  # the others still want its job
            wait_until(lambda: len(origin.paths) == 2)
        finally:
            origin.gate.set()
        assert {color_of(reply.result()) for reply in crowd} == {(255, 0, 0)}
        assert {reply.result().status for reply in unlucky} == {404}
    assert origin.paths == ["/media/red.png", "/media/missing"]
    assert crowd[0].result().headers["Cache-Status"] == "Fovea; fwd=miss; collapsed"
    assert metric(daemon, "job_seconds_count") == 1


def test_a_fetch_ends_when_nobody_waits(start_cdn, origin):
    daemon = start_cdn()
    origin.held.add("/media/red.png")
    connection = daemon.connect()
    connection.request("GET", f"{CDN}/red.png")
    wait_until(lambda: origin.paths)
    connection.close()
    daemon.wait_for_log("status=499")
    assert metric(daemon, "jobs_in_flight") == 0


def test_a_bucket(start_site, shared_bucket, tmp_path):
    def upload(color):
        (tmp_path / "upload").write_bytes(plain_image(color))
        shared_bucket.put(f"{shared_bucket.url}/site/{name}", f"@{tmp_path / 'upload'}")

    def start(key_file):
        return start_site(
            *("--source", "s3=s3://fovea/site", "--s3-key-file", key_file),
            *("--source", "typo=s3://fovae"),
            *("--s3-endpoint", shared_bucket.url.removesuffix("/fovea")),
        )

    name = quote("summer sale/hat (1)+é.png")
    daemon = start(shared_bucket.key_file)
    for color in [(1, 2, 3), (4, 5, 6)]:
        upload(color)
        for is_again in (False, True):
            reply = daemon.get(f"/v1/sources/s3/{name}")
            assert (color_of(reply), is_hit(reply)) == (color, is_again)
    assert metric(daemon, "source_fetches_total") == 2
    assert daemon.get("/v1/sources/s3/missing.png").status == 404
    assert daemon.get("/v1/sources/typo/missing.png").status == 502

    (tmp_path / "wrong").write_text(f"{shared_bucket.ACCESS_KEY}:wrong")
    reply = start(tmp_path / "wrong").get(f"/v1/sources/s3/{name}")
    assert reply.status == 502
    assert "s3-key-file" in reply.json()["detail"]
