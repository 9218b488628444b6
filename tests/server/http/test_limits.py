"""Connections and upload memory go to callers with a token, and to bytes that arrive."""

import contextlib
import resource

import numpy as np
import pytest
from support import npy_bytes
from support.service import (
    HOLD,
    Pending,
    detail_of,
    encoded,
    head,
    noise,
    read_reply,
    state_of,
    wait_for_holds,
    wait_until,
)

TINY = encoded(noise(0, 4, 4))
TOKEN = "a-token-that-is-long-enough"
BEARER = f"Authorization: Bearer {TOKEN}"
# Each takes three of the four MiB that `--memory 16MiB` leaves for uploads.
LARGE = noise(1, 1024, 1024)
UPLOAD = npy_bytes(LARGE)


@pytest.fixture
def connect():
    """connect(daemon, first_bytes) gives a socket that stays open for the rest of the test."""
    hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard_limit, hard_limit))
    with contextlib.ExitStack() as stack:

        def open_socket(daemon, first_bytes=b""):
            sock = stack.enter_context(daemon.socket())
            sock.sendall(first_bytes)
            return sock

        yield open_socket


@pytest.fixture
def guarded(start_scripted, tmp_path):
    (tmp_path / "tokens").write_text(TOKEN)
    return start_scripted(
        "--token-file", tmp_path / "tokens", "--max-connections", 2, "--client-timeout", "1h"
    )


def ask(sock, path, *lines):
    sock.sendall(head(path, 0, *lines, method="GET"))
    return read_reply(sock)


def is_closed(sock):
    try:
        return sock.recv(1) == b""
    except ConnectionResetError:
        return True


def test_a_thousand_idle_connections_block_nobody(fovea, connect):
    idle = [connect(fovea) for _ in range(1000)]
    assert fovea.post("invert", TINY).status == 200
    assert ask(idle[0], "/healthz").status == 200


@pytest.mark.parametrize(
    ("announcement", "status"),
    [
        (head("/v1/run/invert", 100), 401),
        (head("/v1/run/invert", 100, "Authorization: Bearer wrong"), 401),
        (head("/nowhere", 100), 404),
        (head("/healthz", 100, method="GET"), 400),
        (head("/v1/run/invert", 100, "Origin: null", method="OPTIONS"), 400),
        (b"GET /readyz HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n", 400),
    ],
    ids=["no token", "wrong token", "no route", "probe", "preflight", "chunked"],
)
def test_a_body_without_a_token_is_not_waited_for(guarded, connect, announcement, status):
    for sock in [connect(guarded, announcement) for _ in range(3)]:
        assert read_reply(sock).status == status
        assert is_closed(sock)
    assert guarded.with_token(TOKEN).post("invert", TINY).status == 200


@pytest.mark.parametrize(
    "first_bytes",
    [b"", b"POST /v1/run/invert HTTP/1.1\r\nX-Slow: ", head("/v1/ops", 0, method="GET")],
    ids=["silent", "in the headers", "kept alive"],
)
def test_callers_without_a_token_evict_only_each_other(guarded, connect, first_bytes):
    known = connect(guarded)
    assert ask(known, "/v1/device", BEARER).status == 200
    flood = [connect(guarded, first_bytes) for _ in range(300)]
    assert guarded.get("/healthz").status == guarded.get("/readyz").status == 200
    assert guarded.with_token(TOKEN).post("invert", TINY).status == 200
    assert ask(known, "/v1/device", BEARER).status == 200

    def has_evicted_the_oldest():
        connect(guarded)
        flood[0].setblocking(False)
        with contextlib.suppress(BlockingIOError):
            return is_closed(flood[0]) or flood[0].recv(9999) == b""

    wait_until(has_evicted_the_oldest)


def test_idle_connections_give_way_busy_ones_do_not_and_probes_answer(guarded, connect, gate):
    client = guarded.with_token(TOKEN)
    first = Pending(client, HOLD, TINY)
    wait_for_holds(guarded, 1)
    idle = connect(guarded)
    assert ask(idle, "/v1/device", BEARER).status == 200
    guarded.wait_for_log("/v1/device")
    second = Pending(client, HOLD, TINY)
    assert is_closed(idle)
    wait_for_holds(guarded, 2)
    refusal = client.post("invert", TINY)
    assert "max-connections" in detail_of(refusal, 503) and refusal.headers["Retry-After"]
    assert guarded.get("/healthz").status == guarded.get("/readyz").status == 200
    gate.touch()
    assert first.reply().status == second.reply().status == 200


def test_a_stalled_upload_gives_way_and_one_that_keeps_its_rate_does_not(start_daemon, connect):
    daemon = start_daemon("--max-connections", 2, "--client-timeout", "1h", "--min-rate", 1)
    announcement = head("/v1/run/invert", len(TINY), "Expect: 100-continue")
    steady, stalled = connect(daemon, announcement), connect(daemon, announcement)
    assert b" 100 " in steady.recv(99)
    steady.sendall(TINY[:-1])
    assert b" 100 " in stalled.recv(99)
    wait_until(lambda: daemon.post("invert", TINY).status == 200)
    assert is_closed(stalled)
    steady.sendall(TINY[-1:])
    assert read_reply(steady).status == 200


def booked(daemon):
    return state_of(daemon)["memory"]["host_booked"]


def test_headers_get_no_memory(start_daemon, connect):
    daemon = start_daemon("--memory", "2GiB")
    for _ in range(3):
        sock = connect(daemon, head("/v1/run/invert", 256 << 20, "Expect: 100-continue"))
        assert b" 100 " in sock.recv(99)
    assert booked(daemon) == 0
    assert daemon.post("invert", TINY).status == 200


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_trickle_loses_its_room_and_still_arrives_whole(start_daemon, connect, is_chunked):
    daemon = start_daemon("--memory", "16MiB")
    small = LARGE[:400]
    body = npy_bytes(small)
    start, end = head("/v1/run/stats", len(body)), b""
    if is_chunked:
        start = start.replace(b"Content-Length: %d" % len(body), b"Transfer-Encoding: chunked")
        start, end = start + b"%x\r\n" % len(body), b"\r\n0\r\n\r\n"
    slow = connect(daemon, start + body[:2])
    wait_until(lambda: booked(daemon) > 0)
    assert daemon.post("stats", UPLOAD).status == 200
    wait_until(lambda: booked(daemon) == 2)
    slow.sendall(body[2:] + end)
    np.testing.assert_allclose(read_reply(slow).json()["mean"], small.mean((0, 1)) / 255, 1e-5)
    wait_until(lambda: booked(daemon) == 0)


def test_bytes_that_have_arrived_keep_their_memory(start_daemon, connect):
    daemon = start_daemon("--memory", "16MiB")
    first = connect(daemon, head("/v1/run/stats", len(UPLOAD)) + UPLOAD[:-1])
    wait_until(lambda: booked(daemon) > 0)  # or the next upload might get the room
    assert daemon.post("stats", UPLOAD).status == 503
    refused = connect(daemon, head("/v1/run/stats", len(UPLOAD), "Expect: 100-continue"))
    assert "uploads" in detail_of(read_reply(refused), 503)
    first.sendall(UPLOAD[-1:])
    assert read_reply(first).status == 200
    assert daemon.post("stats", UPLOAD).status == 200
