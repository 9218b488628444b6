"""/v1/sources on a folder: steps, presets, defaults, and what stays out of reach."""

import io
import json
import os
import subprocess
from urllib.parse import quote

import numpy as np
import pytest
from PIL import Image, ImageCms
from support import BUILD
from support.daemon import environment
from support.heif import heic
from support.site import color_of, is_hit, opened, plain_image

SHOP = "/v1/sources/shop"
RED = f"{SHOP}/2026/red.png"


def test_nothing_is_served_by_default(fovea):
    reply = fovea.get(RED)
    assert reply.status == 404
    assert "no source 'shop'" in reply.json()["detail"]


def test_steps_and_presets(start_site, photos):
    daemon = start_site(
        *("--preset", "thumb=resize:width=8,height=4,fit=fill?format=webp&quality=100"),
        *("--preset", "negative=invert"),
    )
    pixels = np.random.default_rng(1).integers(0, 256, (12, 16, 3), np.uint8)
    name = "summer sale/50% off? é+#.png"
    (photos / name).parent.mkdir()
    Image.fromarray(pixels).save(photos / name)

    def get(query):
        return opened(daemon.get(f"{SHOP}/{quote(name)}?{query}"))

    assert np.array_equal(get("v=7"), pixels)
    assert np.array_equal(get("preset=negative"), 255 - pixels)
    crop = "crop:x=1,y=2,width=3,height=4"
    assert np.array_equal(get(f"steps=invert/{crop}"), 255 - pixels[2:6, 1:4])
    assert np.array_equal(get(f"preset=negative&steps={crop}"), 255 - pixels[2:6, 1:4])
    assert (get("preset=thumb").format, get("preset=thumb").size) == ("WEBP", (8, 4))
    assert get("preset=thumb&format=png").format == "PNG"
    for query, cause in [
        ("preset=thum", "no preset 'thum'"),
        ("steps=invert&steps=invert", "twice"),
        ("steps=invrt", "invert"),
    ]:
        reply = daemon.get(f"{RED}?{query}")
        assert reply.status == 400
        assert cause in reply.json()["detail"]


def test_the_format_is_the_originals_where_browsers_show_it(start_site, photos):
    daemon = start_site()
    opaque, clear = (200, 100, 0), (200, 100, 0, 128)
    for kind, color, expected in [
        ("JPEG", opaque, "JPEG"),
        ("PNG", opaque, "PNG"),
        ("WEBP", clear, "WEBP"),
        ("TIFF", opaque, "JPEG"),
        ("TIFF", clear, "PNG"),
        ("BMP", opaque, "PNG"),
    ]:
        (photos / "any").write_bytes(plain_image(color, kind))
        for query in ("", "?format=auto"):
            reply = daemon.get(f"{SHOP}/any{query}")
            assert opened(reply).format == expected, (kind, query)
            assert reply.headers["Content-Type"] == Image.MIME[expected]


def test_a_photo_stays_a_jpeg_for_a_browser_without_webp(start_site, photos):
    daemon = start_site()
    (photos / "hat.jpg").write_bytes(plain_image((200, 100, 0), "JPEG"))
    safari = "image/png,image/svg+xml,image/*;q=0.8,video/*;q=0.8,*/*;q=0.5"
    for target, accept, expected in [
        ("hat.jpg?format=auto", safari, "JPEG"),
        ("hat.jpg?format=auto", "image/png", "PNG"),
        ("hat.jpg?format=png", safari, "PNG"),
        ("2026/red.png?format=auto", safari, "PNG"),
    ]:
        reply = daemon.request("GET", f"{SHOP}/{target}", headers={"Accept": accept})
        assert opened(reply).format == expected, (target, accept)
    assert "steps=resize:width=" in daemon.get(f"{SHOP}/hat.jpg?width=8").json()["detail"]


def test_colors_become_srgb_and_the_location_goes(start_site, photos):
    daemon = start_site()
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    (photos / "swapped.png").write_bytes(plain_image((255, 0, 0), icc_profile=swapped))
    assert np.allclose(color_of(daemon.get(f"{SHOP}/swapped.png")), (0, 0, 255), atol=2)
    assert color_of(daemon.get(f"{SHOP}/swapped.png?icc=keep")) == (255, 0, 0)

    tags = Image.Exif()
    tags.get_ifd(0x8825)[0x12] = "Somewhere private"
    for kind in ("JPEG", "PNG", "WEBP"):
        file = plain_image((1, 2, 3), kind, exif=tags.tobytes())
        assert b"Somewhere private" in file
        (photos / "located").write_bytes(file)
        for query in ("", "?format=tiff", "?format=json", "?metadata=copyright"):
            reply = daemon.get(f"{SHOP}/located{query}")
            assert reply.status == 200
            assert b"Somewhere" not in reply.body + bytes(reply.headers)


def test_only_images_within_the_folder_are_served(start_site, photos, tmp_path):
    daemon = start_site("--max-body", "4KiB")
    image = plain_image((0, 255, 0))
    outside = tmp_path / "outside.png"
    outside.write_bytes(image)
    (photos / "absolute.png").symlink_to(outside)
    (photos / "relative.png").symlink_to("../outside.png")
    (photos / "up").symlink_to("..")
    (photos / "loop").symlink_to("loop")
    (photos / "2026/inside.png").symlink_to("../2026/red.png")
    (photos / ".draft.png").write_bytes(image)
    (photos / "prices.csv").write_text("secret\n1.5\n2.5\n")
    (photos / "empty.png").touch()
    (photos / "large.png").write_bytes(image + bytes(5000))
    os.mkfifo(photos / "pipe")
    (photos / "2026/whole.png").symlink_to(photos / "2026/red.png")
    (tmp_path / "photos-private").mkdir()
    (tmp_path / "photos-private/own.png").write_bytes(image)
    for name in ("inside.png", "whole.png"):
        assert color_of(daemon.get(f"{SHOP}/2026/{name}")) == (255, 0, 0)
    statuses = {
        400: [
            *("../outside.png", "%2e%2e/outside.png", "..%2Foutside.png", "2026/../../outside.png"),
            *("..%5Coutside.png", str(outside), "2026/red.png%00", "2026/", "", "a" * 2000),
        ],
        404: [
            *("absolute.png", "relative.png", "up/outside.png", "loop", ".draft.png", "pipe"),
            *("2026", "2026/red.png/more", "missing.png", "%252e%252e/outside.png", "a" * 300),
            "up/photos-private/own.png",
        ],
        413: ["large.png"],
        415: ["prices.csv?format=csv", "empty.png"],
    }
    for status, paths in statuses.items():
        for path in paths:
            reply = daemon.get(f"{SHOP}/{path}")
            assert reply.status == status, (path, reply)
            assert b"secret" not in reply.body
    for name in ("@shop:..:outside.png", "@shop:relative.png", "@other:outside.png", "@shop"):
        assert daemon.get(f"{RED}?steps=add:other={name}").status in {400, 404}


def test_a_changed_original_gives_a_new_result(start_site, photos):
    daemon = start_site()
    file = photos / "hat.bmp"
    tags = set()
    for level in range(4):
        file.write_bytes(plain_image((level, 0, 0), "BMP"))
        os.utime(file, (1e9, 1e9))  # the same size, date and inode each time
        first, second = daemon.get(f"{SHOP}/hat.bmp"), daemon.get(f"{SHOP}/hat.bmp")
        assert color_of(first) == color_of(second) == (level, 0, 0)
        assert (is_hit(first), is_hit(second)) == (False, True)
        tags |= {first.headers["ETag"], second.headers["ETag"]}
    assert len(tags) == 4
    file.unlink()
    assert daemon.get(f"{SHOP}/hat.bmp").status == 404

    assert color_of(daemon.get(RED)) == (255, 0, 0)
    photos.rename(photos.with_name("before"))
    assert daemon.get(RED).status == 502
    (photos / "2026").mkdir(parents=True)
    (photos / "2026/red.png").write_bytes(plain_image((200, 0, 0)))
    assert color_of(daemon.get(RED)) == (200, 0, 0)


def test_a_second_image_from_a_source_or_the_store(start_site, photos):
    daemon = start_site()
    (photos / "brand").mkdir()
    for green in (10, 20):
        (photos / "brand/logo.png").write_bytes(plain_image((0, green, 0)))
        for is_again in (False, True):
            reply = daemon.get(f"{RED}?steps=add:other=@shop:brand:logo.png")
            assert (color_of(reply), is_hit(reply)) == ((255, green, 0), is_again)

    quoted = quote('"@shop/brand/logo.png"')
    assert color_of(daemon.get(f"{RED}?steps=add:other={quoted}")) == (255, 20, 0)

    stored = daemon.request("POST", "/v1/images", plain_image((0, 0, 30))).json()["id"]
    for is_again in (False, True):
        reply = daemon.get(f"{RED}?steps=add:other={stored}")
        assert (color_of(reply), is_hit(reply)) == ((255, 0, 30), is_again)
    assert daemon.request("DELETE", f"/v1/images/{stored}").status == 204
    assert daemon.get(f"{RED}?steps=add:other={stored}").status == 404


def test_the_settings_file_repeats_keys(start_daemon, photos, tmp_path):
    config = tmp_path / "fovea.conf"
    config.write_text(
        f"source = a={photos.as_uri()}\nsource = b={photos.as_uri()}/2026/\n"
        "preset = dot=crop:x=0,y=0,width=2,height=1  # for lists\n"
    )
    daemon = start_daemon("--config", config, "--result-cache", "0")
    for path in ("a/2026/red.png", "b/red.png", "b/red.png"):
        reply = daemon.get(f"/v1/sources/{path}?preset=dot")
        assert Image.open(io.BytesIO(reply.body)).size == (2, 1)
        assert not is_hit(reply)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--source", "file:///srv"], "NAME=URL"),
        (["--source", "a=/srv/photos"], "must be file:///"),
        (["--source", "a=file:///no/such/folder"], "No such file"),
        (["--source", "a=file:///", "--source", "a=file:///"], "Two sources"),
        (["--source", "a=http://me:hunter2@127.0.0.1/"], "The source 'a'|a password"),
        (["--preset", "thumb=resize:widht=3"], "In the preset 'thumb'"),
        (["--public-preset", "thumb"], "is no preset"),
    ],
)
def test_bad_settings_stop_the_start(flags, cause, tmp_path):
    env = environment({"FOVEA_STATE_DIR": tmp_path, "FOVEA_BACKEND": "cpu"})
    run = {"env": env, "capture_output": True, "text": True, "timeout": 60}
    started = subprocess.run([BUILD / "fovead", *flags], check=False, **run)
    assert started.returncode != 0
    assert any(words in started.stderr for words in cause.split("|")), started.stderr
    assert "hunter2" not in started.stderr
    if "--preset" in flags:
        doctor = subprocess.run([BUILD / "fovead", "doctor", "--json", *flags], check=False, **run)
        checks = {check["name"]: check for check in json.loads(doctor.stdout)["checks"]}
        assert checks["sources"]["status"] == "failed"


def test_a_format_whose_library_is_missing_is_refused_with_its_name(start_daemon, tmp_path):
    names = {"libheif.so.1": heic(np.zeros((16, 16, 3), "u1")), "librsvg-2.so.2": b"<svg></svg>"}
    (hidden := tmp_path / "libraries").mkdir()
    for name, file in names.items():
        (hidden / name).touch()
        (tmp_path / name).write_bytes(file)
    daemon = start_daemon("--source", f"shop={tmp_path.as_uri()}", env={"LD_LIBRARY_PATH": hidden})
    for name in names:
        reply = daemon.get(f"/v1/sources/shop/{name}")
        assert reply.status == 415 and f"needs {name}" in reply.json()["detail"]
