"""A bucket that throttles, drops connections or stalls, played by a small server."""

import http.server
import json
import socket
import struct
import threading

import pytest
from support import PATIENCE
from support.jobs import PNG
from support.servers import skip_unless_built_with
from support.service import Pending, detail_of, run_fovead, store, wait_for_jobs, wait_until


class Handler(http.server.BaseHTTPRequestHandler):
    """Each PUT and GET takes the next of the server's `faults`: a status, "reset", "half" for half
    of the file and a hang-up, or "stall" until the server's `resumed` is set."""

    def do_PUT(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.answer(b""):
            self.server.files[self.path] = body

    def do_GET(self):
        self.answer(self.server.files[self.path])

    def answer(self, body):
        fault = self.server.faults.pop(0) if self.server.faults else None
        if fault == "reset":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
            return False
        if fault == "stall":
            self.server.resumed.wait(PATIENCE)
        self.send_response(fault if isinstance(fault, int) else 200)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault == "half" else body)
        return fault is None

    def log_message(self, *arguments):
        pass


@pytest.fixture
def bucket():
    skip_unless_built_with("libcurl")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.faults, server.resumed = {}, [], threading.Event()
        server.handle_error = lambda *_: None  # a daemon that has given up has closed its end
        server.settings = {
            "FOVEA_BLOBS": f"http://127.0.0.1:{server.server_port}/fovea",
            "AWS_ACCESS_KEY_ID": "a",
            "AWS_SECRET_ACCESS_KEY": "b",
            "no_proxy": "*",
        }
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.resumed.set()
        server.shutdown()


def test_throttling_and_broken_connections_are_retried(join, bucket):
    daemon = join(**bucket.settings)
    bucket.faults += [429, "reset", 503]
    url = store(daemon, PNG)
    bucket.faults += ["half", 429, "reset"]
    assert daemon.get(url).body == PNG
    assert bucket.faults == []


def test_retries_end_and_a_refusal_has_none(join, bucket):
    daemon = join(**bucket.settings)
    bucket.faults += [429] * 4 + [403] * 2
    assert "answers 429" in detail_of(daemon.request("POST", "/v1/images", PNG), 503)
    assert "answers 403" in detail_of(daemon.request("POST", "/v1/images", PNG), 503)
    assert bucket.faults == [403]


def test_jobs_that_wait_for_the_bucket_hold_no_host_thread_and_can_be_stopped(join, bucket):
    daemon = join("--threads", 1, **bucket.settings)
    pipeline = json.dumps({"image": store(daemon, PNG)[-32:], "steps": "invert"}).encode()
    bucket.faults += ["stall"] * 6
    waiting = [Pending(daemon, "", pipeline) for _ in range(6)]
    wait_until(lambda: not bucket.faults)
    assert daemon.post("invert", PNG).status == 200
    waiting.pop().hang_up()
    wait_for_jobs(daemon, 5)
    bucket.resumed.set()
    assert {job.reply().body for job in waiting} == {daemon.post("invert", PNG).body}


def test_a_bucket_of_the_same_name_on_another_host_is_refused(join, broker, bucket):
    url = store(join(**bucket.settings), PNG)
    moved = bucket.settings["FOVEA_BLOBS"].replace("127.0.0.1", "localhost")
    elsewhere = bucket.settings | {"FOVEA_BLOBS": moved}
    refusal = run_fovead("--broker", broker.url, env=elsewhere)
    assert refusal.returncode == 2
    assert f"files at 127.0.0.1:{bucket.server_port}" in refusal.stderr
    broker.ask("HDEL", "fovea:totals", "host")  # as advised, and as the first release left a store
    assert join(**elsewhere).get(url).body == PNG
