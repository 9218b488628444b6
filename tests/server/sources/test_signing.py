"""Who may use a source, and who may keep its replies."""

import hmac
import json
import time

import pytest
from support.site import KEY, color_of, plain_image, signed

RED = "/v1/sources/shop/2026/red.png"
TOKEN = "a-token-of-some-length"


@pytest.fixture
def guarded(start_site, tmp_path):
    (tmp_path / "tokens").write_text(TOKEN)
    (tmp_path / "key").write_text(f"{KEY}\n")
    return start_site(
        *("--token-file", tmp_path / "tokens", "--signing-key-file", tmp_path / "key"),
        *("--preset", "open=invert", "--preset", "closed=invert", "--public-preset", "open"),
        *("--max-age", "2d"),
    )


def test_tokens_and_public_presets(guarded):
    client = guarded.with_token(TOKEN)
    for query in ("", "preset=closed", "preset=open&quality=9", "preset=open&steps=invert"):
        assert client.get(f"{RED}?{query}").headers["Cache-Control"] == "private, max-age=172800"
        assert guarded.get(f"{RED}?{query}").status == 401  # though it is cached by now
    assert guarded.get(f"{RED}?preset=open&preset=closed").status == 400
    assert client.get(f"{RED}?v=signature=1").status == 200  # a value, not a signature
    assert guarded.get("/v1/sources/none/x").status == 401
    for asker in (guarded, client):
        reply = asker.get(f"{RED}?preset=open&format=png&v=3")
        assert color_of(reply) == (0, 255, 255)
        assert reply.headers["Cache-Control"] == "public, max-age=172800"


def test_a_public_preset_of_findings_does_not_give_the_image(start_site, tmp_path):
    (tmp_path / "tokens").write_text(TOKEN)
    presets = {
        "hash": "placeholder",
        "table": "placeholder?format=csv",
        "size": "convert?format=json",
        "both": "invert/placeholder?format=webp",
    }
    daemon = start_site(
        *("--token-file", tmp_path / "tokens", "--public-preset", ",".join(presets)),
        *(f"--preset={name}={text}" for name, text in presets.items()),
    )
    for name in ("hash", "table", "size"):
        url = f"{RED}?preset={name}"
        assert daemon.get(url).status == 200
        assert daemon.get(f"{url}&format=json").json()["width"] == 16
        reply = daemon.with_token(TOKEN).get(f"{url}&format=png")
        assert color_of(reply) == (255, 0, 0)
        assert reply.headers["Cache-Control"].startswith("private")
        for method in ("GET", "HEAD"):
            for more in ("format=png", "format=npy", "format=auto"):
                refused = daemon.request(method, f"{url}&{more}", None, {"Accept": "image/png"})
                assert refused.status == 401, (name, more)
    assert color_of(daemon.get(f"{RED}?preset=both&format=png")) == (0, 255, 255)


def test_only_the_sources_route_reads_a_source(guarded):
    client = guarded.with_token(TOKEN)
    image = plain_image((0, 9, 0))
    stored = client.request("POST", "/v1/images", image).json()["id"]
    step = "add:other=@shop:2026:red.png"
    assert color_of(client.get(f"{RED}?steps={step}")) == (255, 0, 0)
    assert client.request("POST", f"/v1/run/{step}", image).status == 400
    assert client.get(f"/v1/images/{stored}/{step}").status == 400
    tag = client.get(RED).headers["ETag"]
    for method in ("GET", "HEAD"):
        assert client.request(method, RED, None, {"If-None-Match": tag}).status == 304
        assert guarded.request(method, RED, None, {"If-None-Match": tag}).status == 401


@pytest.mark.parametrize("is_on_the_network", [False, True])
def test_without_tokens_any_page_may_show_a_source(start_site, photos, is_on_the_network):
    daemon = start_site("--imgproxy-prefix", "/img", *["--allow-anonymous"] * is_on_the_network)
    stored = daemon.request("POST", "/v1/images", plain_image((0, 9, 0))).json()["id"]
    with_stored = f"{RED}?steps=composite:overlay={stored}"
    assert color_of(daemon.get(with_stored)) == (0, 9, 0)
    for headers, is_answered in [
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, True),
        ({"Origin": "https://shop.example"}, True),
        ({"Host": "img.shop.example"}, is_on_the_network),
    ]:
        for url in (RED, f"/img/_/plain/{photos.as_uri()}/2026/red.png"):
            for method in ("GET", "HEAD"):
                reply = daemon.request(method, url, None, headers)
                assert reply.status == (200 if is_answered else 403), (url, headers)
                assert "Access-Control-Allow-Origin" not in reply.headers
        assert daemon.request("GET", with_stored, None, headers).status == (
            404 if is_answered else 403
        )
        assert daemon.request("GET", f"/v1/images/{stored}", None, headers).status == 403


def test_a_strange_page_cannot_read_a_private_daemons_pixels_off_an_images_size(start_site, photos):
    daemon = start_site("--imgproxy-prefix", "/img", "--cors-origin", "https://shop.example")
    published = start_site("--imgproxy-prefix", "/img", "--allowed-host", "img.example")
    imgproxy = f"/img/_/%s/plain/{photos.as_uri()}/2026/red.png"

    def status(asked, url, site="cross-site", page="https://other.example/"):
        headers = {"Sec-Fetch-Site": site, "Sec-Fetch-Dest": "image", "Referer": page}
        return asked.request("GET", url, None, headers).status

    for url in (f"{RED}?steps=resize:width=8/unsharp&format=auto", imgproxy % "w:8/mb:9"):
        assert status(daemon, url) == 200
    for url in (
        f"{RED}?steps=pad:left=1/trim",
        f"{RED}?format=jpeg&max_bytes=999",
        imgproxy % "t:9",
    ):
        assert status(daemon, url, page="https://shop.example/hats") == 200
        assert status(daemon, url, "same-site") == status(published, url) == 200
        assert status(daemon, url) == 403  # though it is cached by now


def test_imgproxys_key_guards_the_originals_without_tokens(start_site, tmp_path):
    (tmp_path / "key").write_text(KEY)
    daemon = start_site(
        *("--imgproxy-prefix", "/", "--imgproxy-key", "00ff", "--imgproxy-salt", "01"),
        *("--signing-key-file", tmp_path / "key", "--public-preset", "open,hash"),
        *("--preset", "open=invert", "--preset", "closed=invert", "--preset", "hash=placeholder"),
    )
    assert color_of(daemon.get(signed(RED))) == (255, 0, 0)
    assert color_of(daemon.get(f"{RED}?preset=open")) == (0, 255, 255)
    for query in ("", "preset=closed", "preset=open&steps=invert", "preset=hash&format=png"):
        assert daemon.get(f"{RED}?{query}").status == 403
    assert daemon.request("POST", "/v1/sign", json.dumps({"url": RED})).status == 403


def test_a_page_signs_by_itself(guarded, photos):
    for target in (RED, f"{RED}?steps=invert/invert&format=png"):
        reply = guarded.get(signed(target))
        assert color_of(reply) == (255, 0, 0)
        assert reply.headers["Cache-Control"] == "public, max-age=172800"

    url = signed(f"{RED}?expires={int(time.time()) + 600}&steps=invert")
    kind, rule, age = guarded.get(url).headers["Cache-Control"].split(", ")
    assert (kind, rule) == ("public", "must-revalidate")
    assert 400 < int(age.removeprefix("max-age=")) <= 600

    for wrong in (
        url.replace("invert", "invert/invert"),
        url.replace("expires=1", "expires=2"),
        url.replace("red", "Red"),
        url + "&steps=invert",
        url[:-32],
        signed(RED, "another key of enough length"),
        signed(f"{RED}?expires={int(time.time()) - 5}"),
        signed(f"{RED}?expires=0"),
        signed(f"{RED}?expires=tomorrow"),
    ):
        assert guarded.get(wrong).status == 403, wrong

    # As nginx passes it on where proxy_pass has a path.
    (photos / "a (1),b.png").write_bytes(plain_image((1, 2, 3)))
    url = signed("/v1/sources/shop/a%20%281%29%2Cb.png")
    assert color_of(guarded.get(url.replace("%281%29%2C", "(1),"))) == (1, 2, 3)


def test_the_key_gives_no_access_to_stored_images(guarded):
    client = guarded.with_token(TOKEN)
    stored = client.request("POST", "/v1/images", plain_image((0, 9, 0))).json()["id"]
    target = f"{RED}?steps=add:other={stored}"
    assert color_of(client.get(target)) == (255, 9, 0)
    assert guarded.get(signed(target)).status == 404
    assert guarded.get(signed(f"/v1/images/{stored}?expires=9999999999")).status == 403


def test_a_stored_images_signature_is_as_it_was_before_there_were_sources(guarded):
    """Pages hold such URLs for up to a year."""

    def chained(*texts):
        digest = bytes(32)
        for text in texts:
            digest = hmac.digest(digest, text.encode(), "sha256")
        return digest[:16].hex()

    stored = guarded.with_token(TOKEN).request("POST", "/v1/images", plain_image((1, 2, 3))).json()
    target = f"/v1/images/{stored['id']}/invert?expires=4102444800"
    signature = chained(KEY, target, chained("", TOKEN))
    assert color_of(guarded.get(f"{target}&signature={signature}")) == (254, 253, 252)


def test_the_daemon_signs_too(guarded):
    def sign(url):
        return guarded.with_token(TOKEN).request("POST", "/v1/sign", json.dumps({"url": url}))

    made = sign(f"{RED}?preset=closed").json()
    assert made["url"] == signed(f"{RED}?preset=closed&expires={made['expires']}")
    assert color_of(guarded.get(made["url"])) == (0, 255, 255)
    assert sign(f"{RED}?preset=none").status == 400
    assert sign("/v1/sources/none/red.png").status == 404
