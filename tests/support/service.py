"""For tests of the service itself: small pictures, requests left in flight, a scripted back end."""

import http.client
import io
import subprocess
import tempfile
import time

import numpy as np
from PIL import Image

from .client import Reply
from .daemon import BUILD, PATIENCE, environment

# Steps at which tests/server/scripted_backend.c misbehaves.
HOLD = "box:radius=101"
LOSE_DEVICE = "box:radius=102"
RUN_OUT_OF_MEMORY = "box:radius=103"
CRASH = "box:radius=104"
WRITE_ASTRAY = "box:radius=105"


def noise(seed=0, height=24, width=32):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), dtype=np.uint8)


def encoded(pixels, file_format="PNG"):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, file_format)
    return file.getvalue()


def pixels_of(reply):
    assert reply.status == 200, reply
    return np.asarray(Image.open(io.BytesIO(reply.body)))


def detail_of(reply, status):
    assert reply.status == status, reply
    assert reply.headers["Content-Type"] == "application/problem+json"
    return reply.json()["detail"]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE / 4
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return result


def run_fovead(*flags, env=None):
    """Runs the program to its end."""
    command = [BUILD / "fovead", *map(str, flags)]
    with tempfile.TemporaryDirectory(prefix="fovea-state-") as state_dir:
        env = environment({"FOVEA_STATE_DIR": state_dir} | (env or {}))
        return subprocess.run(
            command, env=env, capture_output=True, text=True, timeout=PATIENCE, check=False
        )


def read_reply(sock):
    response = http.client.HTTPResponse(sock)
    response.begin()
    return Reply(response.status, response.headers, response.read())


def head(path, length, *lines, method="POST"):
    """A request up to its body."""
    first = [f"{method} {path} HTTP/1.1", "Host: localhost", f"Content-Length: {length}"]
    return "\r\n".join([*first, *lines, "", ""]).encode()


class Pending:
    """A request that has been sent, and whose reply has not been read."""

    def __init__(self, client, steps, body):
        self.sock = client.socket()
        lines = [f"{name}: {value}" for name, value in client.headers.items()]
        self.sock.sendall(head(f"/v1/run/{steps}", len(body), *lines) + body)

    def reply(self):
        with self.sock:
            return read_reply(self.sock)

    def hang_up(self):
        self.sock.close()


def state_of(daemon):
    return daemon.get("/v1/device").json()


def wait_for_jobs(daemon, count):
    wait_until(lambda: state_of(daemon)["jobs"] == count)


def wait_for_holds(daemon, count):
    """Until that many jobs have come to the step HOLD."""
    wait_until(lambda: daemon.lines.count("scripted: holding") >= count)


def metrics_of(daemon):
    lines = daemon.get("/metrics").body.decode().splitlines()
    samples = (line.removeprefix("fovea_").rsplit(" ", 1) for line in lines if line[0] != "#")
    return {name: float(value) for name, value in samples}


def store(client, file):
    """The URL of the stored image."""
    reply = client.request("POST", "/v1/images", file)
    assert reply.status == 201, reply
    return reply.headers["Location"]
