"""imgproxy's URLs, made and signed by the library pyimgproxy. Sizes are worked out from imgproxy's
manual, and pixels by NumPy, SciPy and Pillow."""

import base64
import hmac
import io
import itertools
import subprocess
import time
from urllib.parse import quote

import numpy as np
import pytest
from PIL import Image, ImageCms
from pyimgproxy import ImgProxy
from scipy import ndimage
from support.daemon import BUILD, Daemon, environment
from support.service import noise
from support.site import color_of, is_hit, opened, plain_image

KEY, SALT = "736563726574", "68656c6c6f"
SECRETS = "--imgproxy-key", f"00ff,{KEY}", "--imgproxy-salt", f"01,{SALT}"
WIDE = noise(0, 80, 120)  # 120 across
ROWS, COLUMNS = np.mgrid[:603, :805]
SMOOTH = np.dstack([COLUMNS * 0.3, ROWS * 0.4, 128 + 100 * np.sin(COLUMNS / 19 + ROWS / 23)])
MARK = noise(1, 6, 10)
ODD_NAME = "été 100% #1+@.png"


def fill_folder(folder):
    def save(name, pixels, **options):
        Image.fromarray(np.uint8(pixels)).save(folder / name, **options)

    save("wide.png", WIDE)
    save(ODD_NAME, WIDE)
    save("mark.png", MARK)
    save("deep.png", WIDE[..., 0])
    save("smooth.jpg", SMOOTH, quality=95, subsampling=0)
    save("clear.png", np.pad(np.dstack([WIDE, np.full((80, 120), 255)]), [(3, 5), (7, 2), (0, 0)]))
    save("margin.png", np.pad(WIDE // 2, [(3, 5), (7, 2), (0, 0)], constant_values=255))
    spot = np.full((60, 200, 3), 128)
    spot[15:45, 160:190] = noise(2, 30, 30)
    save("spot.png", spot)
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x8298: "Ada's own", 0x0110: "Camera X1"})
    save("turned.jpg", WIDE, exif=exif)
    save("turned.avif", WIDE, exif=exif, speed=10)  # Pillow writes the turn as irot
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    red, green = profile.index(b"rXYZ"), profile.index(b"gXYZ")
    profile[red], profile[green] = profile[green], profile[red]
    (folder / "swapped.png").write_bytes(plain_image((255, 0, 0), icc_profile=bytes(profile)))
    (folder / "half.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" width="20" height="10">'
        '<rect width="20" height="10" fill="white"/><rect width="10" height="10"/></svg>'
    )
    frames = [Image.new("RGB", (16, 12), color) for color in ("red", "blue")]
    frames[0].save(folder / "two.gif", save_all=True, append_images=frames[1:], duration=50)
    frames[0].save(folder / "two.tiff", save_all=True, append_images=frames[1:])


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """With tokens on, so that only the signature lets a request in."""
    home = tmp_path_factory.mktemp("imgproxy")
    (home / "photos").mkdir()
    fill_folder(home / "photos")
    (home / "tokens").write_text("a-token-for-these-tests\n")
    daemon = Daemon(
        *("--source", f"local={(home / 'photos').as_uri()}", "--cache-dir", home / "cache"),
        *("--token-file", home / "tokens", "--imgproxy-prefix", "/img/", *SECRETS),
        *("--imgproxy-watermark", "local/mark.png", "--preset", "own=invert?format=webp"),
        *("--imgproxy-preset", "thumb=rs:fill:30:30/q:50", "--imgproxy-preset", "big=pr:thumb/z:2"),
    )
    yield daemon
    daemon.stop()


def url_of(options="", source="wide.png", prefix="/img"):
    image = ImgProxy(prefix, KEY, SALT).image(source if ":" in source else f"local:///{source}")
    for option in filter(None, options.split("/")):
        image = image.add_option(*option.split(":"))
    return image.url


def signed(path):
    digest = hmac.digest(bytes.fromhex(KEY), bytes.fromhex(SALT) + path.encode(), "sha256")
    return f"/img/{base64.urlsafe_b64encode(digest).decode().rstrip('=')}{path}"


@pytest.fixture
def get(site):
    return lambda *words, headers=None: site.request("GET", url_of(*words), None, headers)


@pytest.fixture
def pixels(get):
    return lambda *words: np.asarray(opened(get(*words))).astype(int)


SIZES = {
    "": (120, 80),
    "w:60": (60, 40),
    "h:20": (30, 20),
    "rs:fit:60:60": (60, 40),
    "rs:fit:500:500": (120, 80),
    "rs:fit:240:240:1": (240, 160),
    "rs:fit:200:100:0:1": (200, 100),
    "rs:fill:60:60": (60, 60),
    "rs:fill:100:200": (100, 80),
    "rs:fill:100:200:1": (100, 200),
    "rs:fill-down:100:200": (40, 80),
    "rs:fill-down:50:20": (50, 20),
    "rs:force:30:70": (30, 70),
    "rs:force:30:0": (30, 80),
    "rs:force:240:40": (120, 20),
    "rs:auto:60:20": (60, 20),
    "rs:auto:30:60": (30, 20),
    "s::40/rt:fill": (60, 40),
    "w:30/dpr:2": (60, 40),
    "w:90/dpr:2": (120, 80),
    "w:90/dpr:2/el:1": (180, 120),
    "rs:fill:60:60/dpr:2": (80, 80),
    "w:240/dpr:0.5": (120, 80),
    "w:30/dpr:2/pd:5": (80, 60),
    "w:60/dpr:4/pd:5": (140, 100),
    "w:30/z:2/pd:5": (70, 50),
    "z:0.5:0.25": (60, 20),
    "z:2": (120, 80),
    "mw:240": (240, 160),
    "w:30/mh:40": (30, 40),
    "s:60:60/exar:1": (60, 60),
    "s:400:400/exar:1": (120, 120),
    "s:300:100/exar:1": (240, 80),
    "c:50:0": (50, 80),
    "c:0.5:0.25": (60, 20),
    "c:500:500": (120, 80),
    "w:30/c:60:60": (30, 30),
    "rot:90/w:40": (40, 60),
    "pd:1:2:3:4": (126, 84),
    "pd:1:2": (124, 82),
    "pd:::3": (120, 83),
    "w:1/h:1": (1, 1),
    "w:100/w:60": (60, 40),
    "pr:thumb": (30, 30),
    "pr:big/h:20": (60, 40),
}


def test_sizes(get):
    assert {options: opened(get(options)).size for options in SIZES} == SIZES


def test_crops_and_gravities(pixels):
    windows = {
        "c:40:20": (40, 30),
        "c:40:20:nowe:5:7": (5, 7),
        "c:40:20:soea:5:7": (75, 53),
        "c:40:20:ce:-10:0.25": (30, 50),
        "c:40:20:no:500:0": (80, 0),
        "c:40:20:fp:0.25:1": (10, 60),
        "c:40:20/g:ea": (80, 30),
        "g:ea/c:40:20:we": (0, 30),
        "rs:fill:40:20/c:120:20:so/g:we:9:0": (9, 60),
    }
    for options, (x, y) in windows.items():
        assert np.array_equal(pixels(options), WIDE[y : y + 20, x : x + 40]), options


@pytest.mark.parametrize("angle", [0, 90, 180, -90])
def test_a_crop_is_of_the_turned_image_even_if_its_decoder_shrinks_it(pixels, angle):
    for across, down in itertools.product([0, 1], repeat=2):
        turn = f"fl:{across}:{down}/rot:{angle}"
        wide, smooth = (
            np.rot90(image, -angle // 90)[:: 1 - 2 * down, :: 1 - 2 * across]
            for image in (WIDE, SMOOTH)
        )
        assert np.array_equal(pixels(f"c:30:20:nowe:3:4/{turn}"), wide[4:24, 3:33])
        part = Image.fromarray(np.uint8(smooth[21:421, 10:510]))
        expected = np.asarray(part.resize((50, 40), Image.LANCZOS))[:, 20:]
        got = pixels(f"rs:fill:30:40/g:ea/c:500:400:nowe:10:21/f:png/{turn}", "smooth.jpg")
        assert np.abs(got - expected).mean() < 1


def test_the_librarys_own_calls(site):
    image = ImgProxy("/img", KEY, SALT).image("local:///wide.png")
    image = image.padding(2, 2, 2, 2).background(red=1, green=2, blue=3).enlarge(True)
    got = np.asarray(opened(site.get(image.resize("fill", 200, 100).gravity("no").url)))
    expected = np.asarray(Image.fromarray(WIDE).resize((200, 133), Image.LANCZOS))[:100]
    assert np.abs(got[2:-2, 2:-2].astype(int) - expected).mean() < 1
    assert got[0, 0].tolist() == [1, 2, 3]


def test_smart_gravity_finds_the_detail(pixels):
    for options in ("rs:fill:60:60/g:sm", "c:60:60:sm", "c:60:60:sm/rot:90"):
        assert (pixels(options, "spot.png") != 128).any(axis=2).sum() == 900


def test_filters_follow_the_resize(pixels):
    small = pixels("w:60").astype(float)
    soft = ndimage.gaussian_filter(small, (2, 2, 0), mode="nearest")
    assert np.abs(pixels("bl:2/w:60") - soft).max() < 0.6
    assert np.abs(pixels("sh:2/w:60") - np.clip(2 * small - soft, 0, 255)).max() < 0.6
    filled = np.pad(small, [(0, 2), (0, 3), (0, 0)], "symmetric")
    means = filled.reshape(6, 7, 9, 7, 3).mean(axis=(1, 3)).repeat(7, 0).repeat(7, 1)
    assert np.abs(pixels("pix:7/w:60") - means[:40, :60]).max() < 0.6


def test_canvas_and_background(pixels):
    got = pixels("pd:1:2:3:4/s:130:90/ex:1:soea:2:0")
    assert np.array_equal(got[11:91, 12:132, :3], WIDE)
    assert got.shape == (94, 136, 4) and (got[..., 3] > 0).sum() == 120 * 80
    assert pixels("pd:16/f:jpg")[0, 0].tolist() == [255, 255, 255]
    assert pixels("pd:1/bg:f80", "deep.png")[0, 0].tolist() == [255, 136, 0]
    got = pixels("bg:102030/pd:1", "clear.png")
    assert got[0, 0].tolist() == got[1, 1].tolist() == [16, 32, 48]
    assert np.array_equal(got[4:84, 8:128], WIDE)


def test_trim_comes_first(pixels):
    assert np.array_equal(pixels("t:10", "margin.png"), WIDE // 2)
    assert pixels("w:60/t:10:FFFFFF", "margin.png").shape == (40, 60, 3)
    assert pixels("t:10:000", "margin.png").shape == (88, 129, 3)
    assert pixels("t:10::1:0", "margin.png").shape == (80, 125, 3)
    assert pixels("t:10::0:1", "margin.png").shape == (82, 120, 3)
    assert np.array_equal(pixels("t:0:FF00FF", "clear.png")[..., :3], WIDE)


def test_watermarks(pixels):
    expected = WIDE.astype(float)
    expected[71:77, 108:118] = (expected[71:77, 108:118] + MARK) / 2
    assert np.abs(pixels("wm:0.5:soea:2:3") - expected).max() <= 0.51
    assert np.array_equal(pixels("wm:1:nowe:2:3/w:30/dpr:2")[6:12, 4:14], MARK)
    assert np.array_equal(pixels("wm:1:nowe/pd:20")[:6, :10, :3], MARK)
    changed = (pixels("wm:1:nowe:0:0:0.5") != WIDE).any(axis=2)
    assert changed[:36, :60].all() and changed.sum() == 36 * 60
    covered = np.tile(np.pad(np.ones((6, 10), bool), [(0, 2), (0, 5)]), (10, 8))
    changed = (pixels("wm:1:re:5:2") != WIDE).any(axis=2)
    assert np.array_equal(changed, np.roll(covered, (37, 55), (0, 1)))


def test_formats_and_qualities(site, get):
    def tables(quality):
        file = io.BytesIO()
        Image.fromarray(WIDE).save(file, "JPEG", quality=quality)
        return Image.open(file).quantization

    assert opened(get()).format == "PNG"
    assert opened(site.get(signed("/f:png/plain/local:///wide.png@webp"))).format == "WEBP"
    qualities = {"": 80, "q:50": 50, "fq:webp:9:jpg:40:jxl:1": 40, "fq:jpeg:40/q:60": 60, "q:0": 80}
    for options, quality in qualities.items():
        assert opened(get(options, "turned.jpg")).quantization == tables(quality), options
    assert len(get("f:jpg/mb:3000").body) <= 3000 < len(get("f:jpg").body)
    assert opened(get("f:jpg/mb:10")).size == opened(get("mb:10")).size
    auto = get("f:auto", "turned.jpg", headers={"Accept": "image/webp"})
    assert opened(auto).format == "WEBP" and "Accept" in auto.headers["Vary"]
    own = opened(get("pr:own/w:8", "swapped.png"))
    assert (own.format, own.size) == ("WEBP", (8, 6))


def test_frames_and_pages(get):
    animated = opened(get("w:8/t:1/g:sm", "two.gif"))
    assert (animated.format, animated.size, animated.n_frames) == ("GIF", (8, 6), 2)
    assert color_of(get("f:png", "two.gif")) == color_of(get("f:png", "two.tiff")) == (255, 0, 0)
    assert opened(get("f:webp", "two.tiff")).n_frames == 1


def test_a_drawing_is_drawn_at_the_size_asked_for(pixels):
    got = pixels("rot:90/rs:fill:100:160/g:so", "half.svg")[..., :3]
    assert got.shape == (160, 100, 3) and (got[:60] == 0).all() and (got[60:] == 255).all()


def test_a_drawing_is_a_sharp_watermark(start_site, photos):
    (photos / "mark.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" width="4" height="3">'
        '<rect width="2" height="3"/></svg>'
    )
    daemon = start_site("--imgproxy-prefix", "/", "--imgproxy-watermark", "shop/mark.svg")
    reply = daemon.get(f"/_/w:80/el:1/wm:1:ce:0:0:1/plain/{photos.as_uri()}/2026/red.png")
    red = np.asarray(opened(reply))[..., 0]
    assert red.shape == (60, 80) and (red[:, :40] == 0).all() and (red[:, 40:] == 255).all()


def test_orientation_metadata_and_color(get):
    sizes = [opened(get(options, "turned.jpg")).size for options in ("", "ar:0", "ar:1/rot:90")]
    assert sizes == [(80, 120), (120, 80), (120, 80)]
    assert opened(get("ar:0/f:png", "turned.avif")).size == (80, 120)
    for options, is_kept in {"": True, "kcr:0": False, "kcr:0/sm:0": True}.items():
        body = get(options, "turned.jpg").body
        assert (b"Ada" in body) == is_kept and b"Camera" not in body
    assert color_of(get("", "swapped.png")) == (0, 255, 0)
    kept = get("scp:0", "swapped.png")
    assert color_of(kept) == (255, 0, 0) and opened(kept).info["icc_profile"]


def test_only_a_signature_lets_a_request_in(site):
    good = url_of("w:60")
    assert site.get(good).headers["Cache-Control"].startswith("public")
    signature = good.split("/")[2]
    for bad in ("_", "", signature[:-1], signature + "A", signature.swapcase()):
        assert site.get(good.replace(signature, bad)).status == 403
    assert site.get(good.replace("w:60", "w:61")).status == 403
    for proxied in (good.replace(":///", ":/"), good.replace("w:60", "w%3A60"), good + "?x=1"):
        assert opened(site.get(proxied)).size == (60, 40)
    assert site.get(good.replace("/img/", "/imgs/")).status == 404


def test_expiry_and_the_cache(get):
    assert get(f"exp:{int(time.time()) - 5}").status == 404
    first = get(f"w:17/bl:1/exp:{int(time.time()) + 100}")
    assert 0 < int(first.headers["Cache-Control"].split("=")[1].split(",")[0]) <= 100
    assert not is_hit(first) and is_hit(get("blur:1/width:17/fn:other"))
    assert not is_hit(get("w:17/bl:1/kcr:0"))
    assert get("w:17/bl:1/cb:2").body == first.body
    assert get("w:17/bl:1", headers={"If-None-Match": first.headers["ETag"]}).status == 304


def test_file_names_stay_text(site, get):
    def disposition(*words):
        return get(*words).headers["Content-Disposition"]

    assert disposition("f:jpg") == 'inline; filename="wide.jpg"'
    assert disposition("fn:a%20hat/att:1") == 'attachment; filename="a hat.png"'
    name = base64.urlsafe_b64encode('é"\r\nX: y'.encode()).decode().rstrip("=")
    assert disposition(f"fn:{name}:1") == (
        "inline; filename=\"_____X: y.png\"; filename*=UTF-8''%C3%A9%22%0D%0AX%3A%20y.png"
    )
    encoded = base64.urlsafe_b64encode(f"local:///{ODD_NAME}".encode()).decode()
    for source in (f"plain/local:///{quote(ODD_NAME)}@gif", f"{encoded[:9]}/{encoded[9:]}.gif"):
        assert opened(site.get(signed(f"/{source}"))).format == "GIF"


def test_what_it_lacks_or_cannot_read_is_refused_by_name(site, get):
    bad = "raw:1 skp:png msr:99 brightness:5 wmt:eA rt:cover w:-1 w:1.5 w:1:2 dpr:0 dpr:nan el:yes"
    bad += " g:obj:face g:fp:2:0 g:re ex:1:sm wm:1:sm rot:45 bg:red bg:1:2 q:101 fq:jpg pr:absent"
    for option in bad.split():
        reply = get(option)
        assert (reply.status, reply.json()["parameter"]) == (400, option.split(":")[0])
    assert "'ico'" in get("f:ico").json()["detail"]
    for path in ("/w:1/enc/abcd", "/w:1", "/w:1/plain/", "/w:1/!!!", "/plain/local:///a%2500%00"):
        assert site.get(signed(path)).status == 400, path
    for huge in ("pd:1000000000", "s:1000000000:1000000000:1", "s:999999:999999:0:1/wm:1:re"):
        assert get(huge).status == 413, huge
    assert opened(get("rs:fill:9:9/mw:1000000000/pix:1000000000")).size == (9, 9)
    assert get("", "absent.png").status == 404
    assert get("", "../tokens").status == 400


def test_other_urls_must_lie_under_a_source(start_site, origin, photos):
    source = "--source", f"cdn={origin.url}/media/"
    daemon = start_site(*source, "--imgproxy-prefix", "/", "--imgproxy-preset", "default=w:8")
    origin.files["/media/a%20b.png"] = origin.files["/media2/red.png"] = plain_image((0, 0, 255))
    for url in (f"{origin.url}/media/a%2520b.png", f"{photos.as_uri()}/2026/red.png"):
        assert opened(daemon.get(f"/insecure/plain/{url}")).size == (8, 6)
    statuses = {
        f"{origin.url}/media2/red.png": 404,
        f"{origin.url}/media/../media2/red.png": 400,
        f"{origin.url}/media/%2e%2e/media2/red.png": 400,
        f"{origin.url}/media/red.png?id=2 HTTP/1.1\r\nHost: other": 400,
        f"{origin.url}/media/..?id=2": 400,
        f"{origin.url}/media?/red.png": 404,
        origin.url.replace("//", "//user@") + "/media/red.png": 404,
        "local:///2026/red.png": 404,
    }
    got = {url: daemon.get(f"/_/plain/{quote(url, safe='')}").status for url in statuses}
    assert got == statuses and origin.paths == ["/media/a%20b.png"]
    assert "imgproxy-watermark" in daemon.get("/_/wm:1/plain/x").json()["detail"]
    assert (daemon.get("/healthz").status, daemon.get("/v1/no/such").status) == (200, 404)


def test_an_origin_gets_the_query_and_the_log_no_signature(start_site, origin):
    daemon = start_site(
        *("--source", f"cdn={origin.url}/media/", "--source-ttl", "1h", "--log-level", "info"),
        *("--imgproxy-prefix", "/img", *SECRETS),
    )
    colors = {"": (1, 1, 1), "?id=2": (2, 2, 2), "?X-Amz-Signature=c0ffee&a=%2F+/..": (3, 3, 3)}
    for query, color in colors.items():
        origin.files[f"/media/hat.png{query}"] = plain_image(color)
    for is_again in (False, True):
        for query, color in colors.items():
            reply = daemon.get(url_of("w:8", f"{origin.url}/media/hat.png{query}#top?"))
            assert (color_of(reply), is_hit(reply)) == (color, is_again)
    assert origin.paths == [f"/media/hat.png{query}" for query in colors]

    url = url_of("w:8", f"{origin.url}/media/last.png?X-Amz-Signature=c0ffee")
    assert daemon.request("POST", url).status == 405
    assert daemon.get(url).status == 404
    daemon.wait_for_log('path="/img/-/last.png"')
    daemon.wait_for_log('path="/img/-/" status=405')
    assert url.split("/")[2] not in daemon.log_tail() and "c0ffee" not in daemon.log_tail()


def test_the_query_of_an_s3_url_is_the_objects_version(start_site, origin, tmp_path):
    (tmp_path / "keys").write_text("access:secret")
    daemon = start_site(
        *("--source", "bucket=s3://media", "--s3-endpoint", origin.url),
        *("--s3-key-file", tmp_path / "keys", "--imgproxy-prefix", "/img", *SECRETS),
    )
    origin.files["/media/red.png?versionId=a.b%2B%26c"] = plain_image((1, 2, 3))
    assert color_of(daemon.get(url_of("w:8", "s3://media/red.png"))) == (255, 0, 0)
    assert color_of(daemon.get(url_of("w:8", "s3://media/red.png?a.b+&c"))) == (1, 2, 3)


def test_a_base_url_and_a_short_signature(start_site, photos):
    daemon = start_site(
        *("--imgproxy-prefix", "/img", *SECRETS, "--imgproxy-signature-size", "8"),
        *("--imgproxy-base-url", f"{photos.as_uri()}/"),
    )
    digest = hmac.digest(b"secret", b"hello/plain/2026/red.png", "sha256")
    signature = base64.urlsafe_b64encode(digest[:8]).decode().rstrip("=")
    assert color_of(daemon.get(f"/img/{signature}/plain/2026/red.png")) == (255, 0, 0)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--token-file tokens", "needs imgproxy-key"),
        ("--imgproxy-key 00", "one imgproxy-salt"),
        ("--imgproxy-key hunter2 --imgproxy-salt 00", "hexadecimal"),
        ("--imgproxy-prefix /v1", "does not use"),
        ("--imgproxy-preset a=w:1/pr:a", "names itself"),
        ("--imgproxy-preset a=w:1/sharp", "'sharp' is not an option"),
        ("--imgproxy-watermark absent/logo.png", "a source's name"),
    ],
)
def test_bad_settings_stop_the_start(flags, cause, tmp_path):
    (tmp_path / "tokens").write_text("a-token-for-these-tests\n")
    env = {"FOVEA_STATE_DIR": tmp_path, "FOVEA_BACKEND": "cpu", "FOVEA_IMGPROXY_PREFIX": "/img"}
    run = {"cwd": tmp_path, "env": environment(env), "capture_output": True, "text": True}
    started = subprocess.run([BUILD / "fovead", *flags.split()], check=False, timeout=60, **run)
    assert started.returncode != 0 and cause in started.stderr and "hunter2" not in started.stderr


def test_any_mix_of_options_gives_the_same_image_in_any_order(get):
    choices = [
        "rt:fill rt:fill-down rt:force rt:auto",
        "w:1 w:37 w:150",
        "h:1 h:23 h:140",
        "el:1 mw:50 z:0.3:1.7",
        "dpr:0.4 dpr:2.5",
        "g:sm g:soea:3:0.2 g:fp:1:0",
        "c:1:1:sm c:0.7:33:we c:61:0:sm",
        "rot:90 rot:270 fl:1:1",
        "t:40:fff:1 t:0",
        "bl:1.5 sh:1 pix:9",
        "ex:1:fp:0:1 exar:1:no",
        "pd:3:0 bg:123",
        "wm:0.5:re:0.1:3:0.3 wm:1:soea:-500:0:2",
    ]
    sources = ["wide.png", "deep.png", "clear.png", "smooth.jpg", "turned.jpg", "swapped.png"]
    random = np.random.default_rng(0)
    for source in sources * 10:
        options = [random.choice(row.split()) for row in choices if random.random() < 0.5]
        options.append("f:png")
        reply = get("/".join(options), source)
        assert reply.status == 200, (options, source, reply)
        assert get("/".join(options[::-1]), source).body == reply.body
