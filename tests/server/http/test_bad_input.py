"""Each mistake gets its 4xx, with the cause and the way out, and the daemon goes on."""

import struct
import subprocess
import zlib

import numpy as np
import pytest
from support import multipart
from support.service import detail_of, encoded, head, noise, read_reply

PNG = encoded(noise())


@pytest.mark.parametrize(
    ("target", "parameter", "words"),
    [
        ("gausian", None, "gaussian"),
        ("", None, "step"),
        ("gaussian:sigm=2", "sigm", "sigma"),
        ("gaussian:sigma=nan", "sigma", "nan"),
        ("gaussian:sigma=1e99", "sigma", "1e99"),
        ("gaussian?sigma=wide", "sigma", "wide"),
        ("gaussian?sigma", "sigma", "sigma"),
        ("invert?fromat=png", "fromat", "'format'"),
        ("invert?format=bitmap", "format", "png"),
        ("invert?format=png&format=npy", "format", "twice"),
        ("invert?depth=12", "depth", "8, 16 or 32"),
        ("invert?quality=101", "quality", "1 to 100"),
        ("invert?quality=99999999999999999999", "quality", "1 to 100"),
        ("invert?compression=best", "compression", "fast or small"),
        ("invert?page=-1", "page", "from 0"),
        ("invert?profile=maybe", "profile", "1 or 0"),
        ("invert%00/gray", None, "%00"),
        ("invert?" + "&".join(f"k{i}=1" for i in range(65)), None, "64"),
        ("/".join(["invert"] * 33), None, "32"),
    ],
)
def test_a_bad_url(fovea, target, parameter, words):
    reply = fovea.request("POST", f"/v1/run/{target}", PNG)
    assert words in detail_of(reply, 400)
    assert reply.json().get("parameter") == parameter
    assert reply.json()["title"] == "Bad Request"


def test_the_step_at_fault_is_named(fovea):
    assert fovea.refusal(400, "invert/box:radius=-1", PNG)["step"] == "box"


def test_a_clients_bytes_stay_text(fovea):
    reply = fovea.request("POST", "/v1/run/x%FF%22%0Aforged", PNG)
    assert 'x\ufffd"\nforged' in detail_of(reply, 400)
    fovea.wait_for_log(r'path="/v1/run/x\\xff\\x22\\x0aforged"')


def test_an_unknown_path_or_method(fovea):
    assert "/v1/run/" in detail_of(fovea.request("POST", "/gaussian", PNG), 404)
    reply = fovea.get("/v1/run/gaussian")
    assert "--data-binary" in detail_of(reply, 405)
    assert reply.headers["Allow"] == "POST, PUT"


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"", 415),
        (b"<html>Not found</html>\n", 415),
        (PNG[:20], 422),
        (PNG[: len(PNG) // 2], 422),
        (PNG[:100] + bytes(50) + PNG[150:], 422),
    ],
    ids=["empty", "html", "cut in the header", "cut in the data", "damaged"],
)
def test_a_bad_file(fovea, body, status):
    assert fovea.refusal(status, "invert", body)["detail"]
    assert fovea.post("invert", PNG).status == 200


def test_a_small_file_that_claims_a_billion_pixels(fovea):
    header = b"IHDR" + struct.pack(">II", 40000, 25000) + PNG[24:29]
    bomb = PNG[:12] + header + struct.pack(">I", zlib.crc32(header)) + PNG[33:]
    assert "max-pixels" in fovea.refusal(413, "invert", bomb)["detail"]


@pytest.mark.parametrize(
    ("how", "advice"),
    [
        (["-d", "@in.png"], "--data-binary"),
        (["-d", "@in.jpg"], "--data-binary"),
        (["-d", "@in.npy"], "--data-binary"),
        (["--data-binary", "in.png"], "put @ before it"),
        (["-F", "image=in.png"], "put @ before it"),
        (["-F", "file=@in.png"], "-F image=@FILE"),
        (["-X", "POST"], "--data-binary"),
        (["-T", "in.png"], "leave that slash out"),
    ],
)
def test_a_slip_with_curl(fovea, tmp_path, how, advice):
    (tmp_path / "in.png").write_bytes(PNG)
    (tmp_path / "in.jpg").write_bytes(encoded(noise(), "JPEG"))
    np.save(tmp_path / "in.npy", noise())
    command = ["curl", "-s", "--noproxy", "*", *how, f"{fovea.url}/v1/run/invert/"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert advice in done.stdout


def test_a_bad_form(fovea):
    body, headers = multipart({"image": PNG})
    many, _ = multipart({f"p{i}": b"" for i in range(65)})
    cases = [
        (body[:-20], "cut short"),
        (body[: body.rindex(b"\r\n--")] + b"\r\n" + body, "two parts"),
        (body.replace(b'name="image"', b""), "needs a name"),
        (PNG, "lacks the boundary"),
        (many, "64 parts"),
    ]
    for form, words in cases:
        assert words in detail_of(fovea.request("POST", "/v1/run/invert", form, headers), 400)


def test_a_bad_part_is_named(fovea):
    assert fovea.refusal(415, "convolve", PNG, {"kernel": b"\x01\x02"})["parameter"] == "kernel"


def test_a_compressed_body(fovea):
    reply = fovea.request("POST", "/v1/run/invert", PNG, {"Content-Encoding": "gzip"})
    assert "Content-Encoding" in detail_of(reply, 415)


@pytest.mark.parametrize("lines", [[], ["Expect: 100-continue"]])
def test_a_declared_length_past_the_limit_is_refused_before_the_upload(fovea, lines):
    with fovea.socket() as sock:
        sock.sendall(head("/v1/run/invert", 1 << 40, *lines))
        assert "max-body" in detail_of(read_reply(sock), 413)


def test_a_client_that_sends_it_all_still_reads_the_refusal(start_daemon):
    daemon = start_daemon("--max-body", len(PNG))
    large = bytes(20 << 20)
    assert daemon.post("invert", PNG).status == 200
    assert "max-body" in detail_of(daemon.post("invert", PNG + b"\0"), 413)
    assert "max-body" in detail_of(daemon.post("invert", large), 413)
    assert "max-body" in detail_of(daemon.request("POST", "/v1/run/invert", iter([large])), 413)


def test_a_job_larger_than_all_of_memory(start_daemon):
    daemon = start_daemon("--memory", "16MiB")
    assert "'memory'" in daemon.refusal(413, "invert", bytes(5 << 20))["detail"]
    assert "'memory'" in daemon.refusal(413, "resize:width=5000", PNG)["detail"]
    assert daemon.post("invert", PNG).status == 200
