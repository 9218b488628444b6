"""Conditional requests, against the rules of RFC 9110, sections 8.6, 13 and 15.4.5."""

import contextlib

import pytest
from support.jobs import end_of, submit
from support.service import detail_of, encoded, noise, store

OTHER = f'"{"0" * 32}"'


@pytest.fixture
def image(fovea):
    return store(fovea, encoded(noise(41)))


@pytest.fixture(params=["{}", "{}/invert?format=auto", "/playground/main.js"])
def url(request, image):
    return request.param.format(image)


def test_a_304_has_the_headers_of_the_200_and_keeps_the_connection(fovea, url):
    whole = fovea.get(url)
    with contextlib.closing(fovea.connect()) as connection:
        sock = connection.sock
        for method in ("GET", "HEAD", "GET"):
            connection.request(method, url, headers={"If-None-Match": whole.headers["ETag"]})
            reply = connection.getresponse()
            assert (reply.status, reply.read()) == (304, b"")
            for name in ("Content-Length", "ETag", "Cache-Control", "Vary", "Transfer-Encoding"):
                assert reply.headers[name] == whole.headers[name]
        assert connection.sock is sock


def test_the_conditions_of_a_get(fovea, url):
    tag = fovea.get(url).headers["ETag"]
    cases = [
        ({"If-None-Match": f'"a,b", {OTHER},W/{tag}'}, 304),
        ({"If-None-Match": "*"}, 304),
        ({"If-None-Match": OTHER}, 200),
        ({"If-None-Match": f'"x{tag[1:]}, "*"'}, 200),
        ({"If-None-Match": f'{tag[:-2]}{int(tag[-2], 16) ^ 1:x}"'}, 200),
        ({"If-Match": f"{OTHER}, {tag}"}, 200),
        ({"If-Match": "*"}, 200),
        ({"If-Match": OTHER}, 412),
        ({"If-Match": f"W/{tag}"}, 412),
        ({"If-Match": OTHER, "If-None-Match": tag}, 412),
        ({"If-Match": tag, "If-None-Match": tag}, 304),
        ({"If-Match": "*", "If-None-Match": tag}, 304),
        ({"If-None-Match": OTHER, "if-none-match": tag}, 304),
    ]
    for headers, status in cases:
        assert fovea.request("GET", url, None, headers).status == status, headers


def test_a_304_computes_nothing(start_daemon):
    daemon = start_daemon()
    url = f"{store(daemon, encoded(noise()))}/invert"
    headers = {"If-None-Match": daemon.get(url).headers["ETag"], "X-Request-Id": "again"}
    assert daemon.request("GET", url, None, headers).status == 304
    assert "compute_ms" not in daemon.wait_for_log("id=again .*")[0]


def test_a_delete_whose_condition_fails_deletes_nothing(fovea, image):
    tag = fovea.get(image).headers["ETag"]
    for headers in ({"If-Match": OTHER}, {"If-None-Match": tag}, {"If-None-Match": "*"}):
        reply = fovea.request("DELETE", image, None, headers)
        assert "If-Match" in detail_of(reply, 412)
        assert reply.json()["title"] == "Precondition Failed"
    assert fovea.request("DELETE", image, None, {"If-Match": tag}).status == 204
    for method, url in [("DELETE", image), ("GET", image), ("GET", f"{image}/gray")]:
        assert fovea.request(method, url, None, {"If-Match": OTHER}).status == 404


def test_what_has_no_etag_matches_none(fovea):
    job = submit(fovea, "invert")
    end_of(fovea, job)
    for method, url in [("DELETE", job), ("GET", f"{job}/result"), ("GET", "/v1/ops")]:
        assert fovea.request(method, url, None, {"If-Match": OTHER}).status == 412
    assert fovea.request("POST", "/v1/images", encoded(noise()), {"If-Match": "*"}).status == 412
    assert fovea.request("DELETE", job, None, {"If-Match": "*"}).status == 204
