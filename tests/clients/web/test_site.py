"""Sources behind a real nginx, and the recipe of docs/site.md in a browser."""

import io
import re
import shlex
from urllib.parse import quote

import numpy as np
import pytest
from PIL import Image
from support import ROOT, servers
from support.heif import heic
from support.playground import TOKEN
from support.site import KEY, color_of, metric, opened, plain_image, signed

RECIPE = (ROOT / "docs/site.md").read_text().split("\n## Phone photos on a page\n")[1]
COMMAND = re.search(r"^scripts/run .*", RECIPE, re.MULTILINE)[0]
PAGE = re.search(r"```html\n(.*?)```", RECIPE, re.DOTALL)[1]
RED, BLUE = (200, 30, 30), (30, 30, 200)


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "photos").mkdir()
    return tmp_path / "photos"


@pytest.fixture
def start_site(start_daemon, photos, tmp_path):
    flags = shlex.split(COMMAND.replace("file:///srv/photos", photos.as_uri()))[1:]
    return lambda *more: start_daemon(*flags, "--cache-dir", tmp_path / "cache", *more)


@pytest.fixture
def site(start_site, tmp_path):
    """nginx with the shipped file, and the daemon behind it."""
    daemon = start_site()
    (tmp_path / "www").mkdir()
    (tmp_path / "www/index.html").write_text(f"<!doctype html>{PAGE}")
    config = (ROOT / "config/nginx.conf").read_text().replace("127.0.0.1:8420", daemon.address)
    config = config.replace("/var/cache/fovea-nginx", "nginx-cache").replace("/srv/www", "www")
    with servers.Nginx(tmp_path, config) as nginx:
        yield nginx.client, daemon


def test_the_readme_has_the_recipes_line():
    assert COMMAND in (ROOT / "README.md").read_text().partition("\n## ")[0]


def test_phone_photos_on_a_page(site, photos, browser):
    front, daemon = site
    # As a phone that is held upright stores it: on its side, so that the left half is the top.
    sideways = np.full((1000, 1200, 3), BLUE, np.uint8)
    sideways[:, :600] = RED
    (photos / "IMG_0001.HEIC").write_bytes(heic(sideways, 6, quality=80, chroma=420))

    def visit(window, accept=None):
        context = browser.new_context(viewport={"width": window, "height": 600})
        page = context.new_page()
        if accept:
            page.route("**/images/**", lambda route: route.continue_(headers={"Accept": accept}))
        with page.expect_response(re.compile("/images/")) as expected:
            page.goto(front.url)
        reply = expected.value
        size = Image.open(io.BytesIO(reply.body())).size
        page.locator("img").evaluate("image => image.decode()")
        shown = np.asarray(Image.open(io.BytesIO(page.locator("img").screenshot())).convert("RGB"))
        assert np.allclose(shown[[20, -20], 100], [RED, BLUE], atol=8)
        found = reply.headers["content-type"], size, reply.headers["x-cache"]
        context.close()
        return found

    assert visit(400) == ("image/avif", (480, 576), "MISS")
    assert visit(900) == ("image/avif", (960, 1152), "MISS")
    assert visit(400, "image/webp,image/png,*/*;q=0.5") == ("image/webp", (480, 576), "MISS")
    assert visit(400) == ("image/avif", (480, 576), "HIT")
    assert metric(daemon, "job_seconds_count") == 3


def test_visitors_get_only_the_listed_widths(site, photos):
    front, _ = site
    name = "a b+c%20é?steps=invert&x#.jpg"
    (photos / name).write_bytes(plain_image(RED, "JPEG", (600, 30)))
    url = f"/images/480/{quote(name)}"
    foreign = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image", "Accept": "*/*"}
    reply = front.request("GET", f"{url}?steps=invert&quality=1", headers=foreign)
    assert (opened(reply).format, opened(reply).size) == ("JPEG", (480, 24))
    assert np.allclose(color_of(reply), RED, atol=3)
    for path in (url.replace("480", "481"), "/metrics", "/images/480/../../metrics", "/v1/ops"):
        assert front.get(path).status == 404

    first = front.get(f"{url}?v=1")
    again = front.request("GET", f"{url}?v=1", headers={"If-None-Match": first.headers["ETag"]})
    assert (again.status, again.headers["X-Cache"]) == (304, "HIT")
    (photos / name).write_bytes(plain_image(BLUE, "JPEG"))
    assert np.allclose(color_of(front.get(f"{url}?v=2")), BLUE, atol=3)


def test_a_shared_cache_keeps_only_what_needs_no_token(start_site, photos, tmp_path):
    (photos / "a (1).png").write_bytes(plain_image(RED))
    (tmp_path / "tokens").write_text(TOKEN)
    (tmp_path / "key").write_text(KEY)
    daemon = start_site("--token-file", tmp_path / "tokens", "--signing-key-file", tmp_path / "key")
    config = f"""
        proxy_cache_path nginx-cache keys_zone=all:1m;
        server {{
            listen 8080;
            location /v1/sources/ {{
                proxy_pass {daemon.url}/v1/sources/;
                proxy_cache all;
                add_header X-Cache $upstream_cache_status;
            }}
        }}"""
    target = f"/v1/sources/photos/{quote('a (1).png')}"
    with servers.Nginx(tmp_path, config) as nginx:
        front = nginx.client
        assert color_of(front.with_token(TOKEN).get(target)) == RED
        assert front.get(target).status == 401
        assert [front.get(signed(target)).headers["X-Cache"] for _ in "12"] == ["MISS", "HIT"]
