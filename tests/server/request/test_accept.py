"""format=auto, against the rules of RFC 9110, section 12.5.1."""

import numpy as np
import pytest
from support import npy_bytes
from support.service import encoded, head, noise, pixels_of, read_reply, store

FILES = {name.lower(): encoded(noise(), name) for name in ("PNG", "JPEG", "WEBP", "BMP")}
FILES["npy"] = npy_bytes(np.float32(noise() / 255))
AXIOS = "application/json, text/plain, */*"
CHROME = "image/avif,image/webp,image/apng,image/svg+xml,image/*,*/*;q=0.8"


def ask(fovea, steps, source, accept):
    join = "&" if "?" in steps else "?"
    headers = {} if accept is None else {"Accept": accept}
    reply = fovea.request("POST", f"/v1/run/{steps}{join}format=auto", FILES[source], headers)
    assert reply.status == 200, reply
    assert "Accept" in reply.headers.get_all("Vary")
    return reply


def subtype(reply):
    return reply.headers.get_content_subtype().removeprefix("x-")


@pytest.mark.parametrize(
    ("source", "accept", "expected"),
    [
        ("jpeg", "*/*", "jpeg"),
        ("jpeg", None, "jpeg"),
        ("jpeg", "image/*", "jpeg"),
        ("jpeg", AXIOS, "jpeg"),
        ("jpeg", CHROME, "webp"),
        ("jpeg", "image/avif,image/png,*/*", "avif"),
        ("jpeg", "image/avif,image/webp;q=0.9", "avif"),
        ("jpeg", "image/webp,*/*", "webp"),
        ("jpeg", "image/avif;q=0.9,image/webp", "webp"),
        ("png", "*/*", "png"),
        ("webp", "*/*", "webp"),
        ("bmp", "*/*", "png"),
        ("npy", AXIOS, "npy"),
        ("png", "application/json", "json"),
        ("png", "application/json, */*;q=0.9", "json"),
        ("png", "image/png;q=0.5, application/json;q=0.4", "png"),
        ("jpeg", "image/png;q=0.5, */*", "jpeg"),
        ("jpeg", "image/tiff, */*", "tiff"),
        # q=0 excludes, and the closest range decides wherever it stands.
        ("png", "image/png;q=0, application/json", "json"),
        ("jpeg", "*/*, image/jpeg;q=0", "png"),
        ("jpeg", "image/webp;q=0, */*", "jpeg"),
        ("png", "image/png;q=0", "webp"),
        ("png", "image/*;q=0, */*", "npy"),
        ("png", "image/*;q=0, image/jpeg;q=0.001", "jpeg"),
        # Case, blanks, empty members, other parameters and quoted strings.
        ("png", "IMAGE/TIFF ; Q=0.9 ,, image/webp\t;\tQ=0.1", "tiff"),
        ("png", "image/tiff;seq=0, image/png;q=0.5", "tiff"),
        ("png", r'text/x;a="\", image/webp;", image/tiff;b=";q=0"', "tiff"),
        ("png", "image/webp2, x-image/jpeg, application/json-seq", "png"),
        ("jpeg", "text/html", "jpeg"),
        ("png", ';,"', "png"),
    ],
)
def test_the_format(fovea, source, accept, expected):
    assert subtype(ask(fovea, "convert", source, accept)) == expected


@pytest.mark.parametrize(
    ("steps", "expected"),
    [("stats", "json"), ("convert?depth=16", "png"), ("convert?page=all", "tiff")],
)
def test_a_wildcard_keeps_jpeg_only_where_it_can_hold_the_result(fovea, steps, expected):
    assert subtype(ask(fovea, steps, "jpeg", AXIOS)) == expected


@pytest.mark.parametrize(
    ("steps", "source", "expected"),
    [
        ("resize:width=2,height=16383,fit=fill", "jpeg", "webp"),
        ("resize:width=2,height=16384,fit=fill", "jpeg", "jpeg"),
        ("resize:width=16384,height=2,fit=fill", "png", "png"),
        ("convert?depth=16", "jpeg", "png"),
    ],
)
def test_a_browser_gets_webp_where_that_can_hold_the_result(fovea, steps, source, expected):
    assert subtype(ask(fovea, steps, source, CHROME)) == expected


def test_a_wildcard_keeps_the_alpha_that_a_step_adds(fovea):
    assert pixels_of(ask(fovea, "merge:alpha=image", "jpeg", "*/*")).shape[2] == 4


def test_several_lines_are_one_list(fovea):
    lines = "Accept: */*;q=0.1", "Accept: image/png;q=0.2", "accept: image/tiff"
    with fovea.socket() as sock:
        sock.sendall(head("/v1/run/gray?format=auto", len(FILES["png"]), *lines) + FILES["png"])
        assert subtype(read_reply(sock)) == "tiff"


def test_each_choice_has_its_own_etag(fovea):
    url = f"{store(fovea, FILES['jpeg'])}/gray?format=auto"
    first = fovea.request("GET", url, None, {"Accept": "*/*"})
    headers = {"Accept": "*/*, image/jpeg;q=0", "If-None-Match": first.headers["ETag"]}
    second = fovea.request("GET", url, None, headers)
    assert (subtype(first), second.status, subtype(second)) == ("jpeg", 200, "png")


@pytest.mark.parametrize(
    ("accept", "expected"),
    [
        ("*/*", "form-data"),
        ("application/zip, */*", "zip"),
        ("application/zip;q=0.5, */*", "form-data"),
        ("application/zip;q=0", "form-data"),
        ("multipart/*;q=0", "zip"),
    ],
)
def test_the_bundle(fovea, accept, expected):
    reply = fovea.pipeline({"outputs": {"a.png": "gray"}}, FILES["png"], None, {"Accept": accept})
    assert subtype(reply) == expected
