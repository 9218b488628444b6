"""The ways to send a picture to /v1/run, and what comes back."""

import concurrent.futures
import json
import re
import subprocess

import numpy as np
import pytest
from scipy import ndimage
from support import multipart
from support.service import encoded, head, noise, pixels_of, read_reply, state_of, wait_until

PICTURE = noise()
PNG = encoded(PICTURE)


def blurred(pixels):
    return ndimage.uniform_filter(pixels / 255, (3, 3, 0), mode="reflect")


@pytest.mark.parametrize("method", ["POST", "PUT"])
@pytest.mark.parametrize("media_type", ["image/jpeg", "text/plain", "multipart/form-data", ""])
def test_the_bytes_decide_the_format(fovea, method, media_type):
    reply = fovea.request(method, "/v1/run/invert", PNG, {"Content-Type": media_type})
    assert reply.headers["Content-Type"] == "image/png"
    assert np.array_equal(pixels_of(reply), 255 - PICTURE)


def test_a_chunked_upload_equals_a_plain_one(fovea):
    picture = noise(1, 900, 1000)
    file = encoded(picture)
    chunks = (file[at : at + 70001] for at in range(0, len(file), 70001))
    assert np.array_equal(pixels_of(fovea.request("POST", "/v1/run/convert", chunks)), picture)


@pytest.mark.parametrize(
    "how",
    [
        ["--data-binary", "@in.png"],
        ["-T", "in.png"],
        ["-F", "image=@in.png"],
        ["-F", "note=hello", "-F", "image=<in.png"],
        ["-F", "image=@in.png", "-H", "Transfer-Encoding: chunked"],
        ["--data-binary", "@in.png", "--http1.0"],
    ],
)
def test_curl_uploads(fovea, tmp_path, how):
    (tmp_path / "in.png").write_bytes(PNG)
    command = ["curl", "-sf", "--noproxy", "*", *how, f"{fovea.url}/v1/run/convert"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    assert done.stdout == fovea.post("convert", PNG).body


@pytest.mark.parametrize(
    ("content_type", "disposition", "line_end"),
    [
        ("multipart/form-data; boundary=XX; charset=utf-8", 'form-data; name="image"', "\r\n"),
        ('Multipart/Form-Data;boundary="XX"', "form-data;name=image", "\r\n"),
        ("multipart/form-data; boundary=XX", 'form-data; filename="a;name=b"; name=image', "\r\n"),
        ("multipart/form-data", 'form-data; name="image"', "\r\n"),
        ("multipart/form-data; boundary=XX", 'form-data; name="image"', "\n"),
    ],
)
def test_forms_as_clients_write_them(fovea, content_type, disposition, line_end):
    before = line_end.join(["--XX", f"content-disposition: {disposition}", "", ""])
    after = line_end.join(["", "--XX--", "", ""])
    body = before.encode() + PNG + after.encode()
    reply = fovea.request("POST", "/v1/run/convert", body, {"Content-Type": content_type})
    assert np.array_equal(pixels_of(reply), PICTURE)


@pytest.mark.parametrize(("steps", "part"), [("convolve", "kernel"), ("convolve:kernel=k", "k")])
def test_a_parameter_names_a_part(fovea, steps, part):
    result = fovea.array(steps, PNG, {part: np.full((3, 3), 1 / 9, np.float32)})
    np.testing.assert_allclose(result, blurred(PICTURE), atol=1e-5)


@pytest.mark.parametrize(
    "target",
    [
        "box:radius=1?format=npy",
        "box?radius=1&format=npy",
        "convert%2Fbox%3Aradius%3D1%2Cborder=reflect?format=npy",
        "box:radius=+1/?format=NPY&",
    ],
)
def test_spellings_of_one_request(fovea, target):
    reply = fovea.request("POST", f"/v1/run/{target}", PNG)
    assert reply.body == fovea.post("box:radius=1", PNG, format="npy").body


def test_the_path_is_decoded_once(fovea):
    assert fovea.request("POST", "/v1/run/invert%252Finvert", PNG).status == 400


def test_expect_is_answered_before_the_body(fovea):
    with fovea.socket() as sock:
        sock.sendall(head("/v1/run/convert", len(PNG), "Expect: 100-continue"))
        assert sock.recv(1000).startswith(b"HTTP/1.1 100")
        sock.sendall(PNG)
        assert np.array_equal(pixels_of(read_reply(sock)), PICTURE)


def test_a_connection_outlasts_refusals(fovea):
    with fovea.socket() as sock:
        for steps, status in [("invert", 200), ("nonsense", 400), ("invert", 200)]:
            sock.sendall(head(f"/v1/run/{steps}", len(PNG)) + PNG)
            assert read_reply(sock).status == status


def test_a_measurement_is_answered_as_json(fovea):
    reply = fovea.post("invert/stats", PNG)
    assert reply.headers["Content-Type"] == "application/json"
    found = reply.json()
    assert (found["width"], found["height"], found["channels"]) == (32, 24, 3)
    assert [step["op"] for step in found["steps"]] == ["invert", "stats"]
    np.testing.assert_allclose(found["mean"], 1 - PICTURE.mean((0, 1)) / 255, atol=1e-6)


def test_a_signal_lists_its_values(fovea):
    assert fovea.findings("convert", np.float32([0.1, -2, np.nan]))["values"] == [0.1, -2, None]


def test_scalar_findings_come_beside_a_picture(fovea):
    dots = np.zeros((9, 9), np.uint8)
    dots[1::3, 1::3] = 255
    reply = fovea.post("label", encoded(dots), format="png")
    assert json.loads(reply.headers["Fovea-Report"])["count"] == 9


@pytest.mark.parametrize("steps", ["invert", "nonsense"])
def test_every_reply_has_the_service_headers(fovea, steps):
    headers = fovea.post(steps, PNG).headers
    stages = re.findall(r"(\w+);dur=[\d.]+", headers["Server-Timing"])
    assert stages == ["queue", "decode", "compute", "encode"]
    assert headers["Fovea-Backend"] == state_of(fovea)["backend"]
    fovea.wait_for_log(f"id={headers['X-Request-Id']} .*/v1/run/{steps}")


def test_profile_times_each_step(fovea):
    timing = fovea.post("invert/box", PNG, profile=1).headers["Server-Timing"]
    assert re.findall(r'step\d;desc="(\w+)";dur=', timing) == ["invert", "box"]


@pytest.mark.parametrize(("given", "kept"), [("job-7", True), ('a "b"', False), ("x" * 65, False)])
def test_a_plain_request_id_is_kept(fovea, given, kept):
    reply = fovea.request("GET", "/healthz", headers={"X-Request-Id": given})
    assert (reply.headers["X-Request-Id"] == given) == kept


def test_64_clients_get_the_replies_that_they_get_alone(fovea):
    pictures = [noise(seed, 20 + seed, 200 - 2 * seed) for seed in range(64)]
    steps = ["box:radius=1", "gaussian:sigma=2/invert", "median", "gray/threshold/label", "fft"]

    def ask(client):
        body, headers = encoded(pictures[client]), {}
        if client % 3 == 0:
            body, headers = multipart({"image": body})
        reply = fovea.request("POST", f"/v1/run/{steps[client % 5]}?format=png", body, headers)
        assert reply.status == 200, reply
        return reply

    alone = [ask(client) for client in range(64)]
    for client in range(0, 64, 5):
        assert np.abs(pixels_of(alone[client]) - 255 * blurred(pictures[client])).max() < 0.51
    with concurrent.futures.ThreadPoolExecutor(64) as pool:
        together = list(pool.map(ask, list(range(64)) * 4))
    assert [reply.body for reply in together] == [reply.body for reply in alone] * 4


def test_memory_levels_off_over_many_sizes(start_daemon):
    daemon = start_daemon()
    wait_until(lambda: state_of(daemon)["warm"])

    def reserved_after(seeds):
        for seed in seeds:
            daemon.array("gaussian", noise(seed, 1 + seed * 37 % 150, 1 + seed * 53 % 200))
        wait_until(lambda: state_of(daemon)["memory"]["host_booked"] == 0)
        memory = state_of(daemon)["memory"]
        return memory["host_reserved"], memory["gpu_reserved"], memory["host_used"]

    assert reserved_after(range(100)) == reserved_after(range(100, 400))


def test_ops_describes_each_parameter(fovea):
    ops = {op["name"]: op for op in fovea.get("/v1/ops").json()["ops"]}
    params = {param["name"]: param for param in ops["box"]["params"]}
    radius, border = params["radius"], params["border"]
    assert (ops["box"]["family"], radius["type"], radius["default"]) == ("linear", "integer", 1)
    assert (border["default"], border["choices"][1]) == ("reflect", "nearest")
    assert all(op["summary"] and op["examples"] for op in ops.values())


@pytest.mark.parametrize("path", ["/healthz", "/readyz", "/v1/device/", "/"])
def test_probes_answer_get_and_head(fovea, path):
    assert fovea.get(path).json()
    reply = fovea.request("HEAD", path)
    assert (reply.status, reply.body) == (200, b"")
