"""The result cache, and the headers for other caches."""

import numpy as np
from PIL import Image
from support.site import color_of, is_hit, metric, opened, plain_image

RED = "/v1/sources/shop/2026/red.png"


def test_headers(start_site):
    daemon = start_site()
    first = daemon.get(f"{RED}?v=1")
    assert first.headers["Cache-Control"] == "public, max-age=3600"
    assert "Vary" not in first.headers
    again = daemon.request("GET", f"{RED}?v=2", headers={"If-None-Match": first.headers["ETag"]})
    assert (again.status, again.body, is_hit(again)) == (304, b"", True)
    for name in ("ETag", "Cache-Control"):
        assert again.headers[name] == first.headers[name]
    assert int(daemon.request("HEAD", RED).headers["Content-Length"]) == len(first.body)

    tags = set()
    for accept, kind in [("image/webp,*/*", "WEBP"), ("*/*", "PNG"), ("image/jpeg", "JPEG")] * 2:
        reply = daemon.request("GET", f"{RED}?format=auto", headers={"Accept": accept})
        assert (opened(reply).format, reply.headers["Vary"]) == (kind, "Accept")
        assert is_hit(reply) == (reply.headers["ETag"] in tags)
        tags.add(reply.headers["ETag"])
    assert len(tags) == 3


def test_it_survives_a_restart_and_still_sees_changes(start_site, photos, tmp_path):
    (photos / "hat.png").write_bytes(plain_image((1, 1, 1)))
    daemon = start_site()
    before = daemon.get(RED)
    assert color_of(daemon.get("/v1/sources/shop/hat.png")) == (1, 1, 1)
    daemon.stop()
    assert (tmp_path / "cache/results.db").stat().st_mode & 0o077 == 0

    (photos / "hat.png").write_bytes(plain_image((2, 2, 2)))
    daemon = start_site()
    after = daemon.get(RED)
    assert is_hit(after)
    assert (after.body, after.headers["ETag"]) == (before.body, before.headers["ETag"])
    assert metric(daemon, "source_fetches_total") == 0
    assert color_of(daemon.get("/v1/sources/shop/hat.png")) == (2, 2, 2)


def test_it_is_bounded_and_the_oldest_go_first(start_site, photos, tmp_path):
    noise = np.random.default_rng(2).integers(0, 256, (64, 128, 3), np.uint8)
    Image.fromarray(noise).save(photos / "noise.png")

    def get(x):
        reply = daemon.get(f"/v1/sources/shop/noise.png?steps=crop:x={x},y=0,width=64,height=64")
        assert np.array_equal(opened(reply), noise[:, x : x + 64])
        return reply

    daemon = start_site("--result-cache", "256KiB")
    assert sum(len(get(x).body) for x in range(64)) > 700_000
    daemon.stop()
    assert (
        sum(file.stat().st_size for file in (tmp_path / "cache").glob("results.db*")) <= 256 << 10
    )
    daemon = start_site("--result-cache", "256KiB")
    assert [is_hit(get(x)) for x in (63, 55, 0)] == [True, True, False]


def test_a_damaged_or_unusable_file_costs_only_hits(start_site, tmp_path):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/results.db").write_bytes(b"not a database" * 1000)
    for is_again in (False, True):
        daemon = start_site()
        assert is_hit(daemon.get(RED)) == is_again
        daemon.stop()

    daemon = start_site("--cache-dir", tmp_path / "cache/results.db/below")
    daemon.wait_for_log("only in memory")
    assert [is_hit(daemon.get(RED)) for _ in range(2)] == [False, True]
