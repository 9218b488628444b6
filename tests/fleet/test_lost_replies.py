"""The broker has made a change, and the connection breaks before the daemon hears of it."""

import contextlib
import select
import socket
import socketserver
import threading

import numpy as np
import pytest
from support.jobs import ASYNC, PNG, result_of
from support.service import metrics_of, noise, pixels_of, wait_until


class Link(socketserver.BaseRequestHandler):
    def handle(self):
        daemon, line = self.request, self.server
        with contextlib.suppress(OSError), socket.create_connection(line.broker) as broker:
            is_doomed = False
            while data := (source := select.select([daemon, broker], [], [])[0][0]).recv(1 << 16):
                if source is daemon:
                    is_doomed = line.verb in data and not line.has_broken.is_set()
                elif is_doomed and b'"item"' in data:
                    line.has_broken.set()
                    return
                (broker if source is daemon else daemon).sendall(data)


class FaultyLine(socketserver.ThreadingTCPServer):
    """Leads to the broker, and hangs up on the first item that this verb of store.lua gives."""

    daemon_threads = True

    def __init__(self, broker, verb):
        super().__init__(("127.0.0.1", 0), Link)
        self.broker, self.verb = ("127.0.0.1", broker.port), f"\r\n{verb}\r\n".encode()
        self.url = f"redis://127.0.0.1:{self.server_address[1]}"
        self.has_broken = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def server_close(self):
        self.shutdown()
        super().server_close()


@pytest.mark.parametrize("verb", ["add", "claim", "finish"])
def test_the_job_is_made_once_and_ends_once(join, broker, verb):
    def ask(path, body=None, status=200):
        headers = ASYNC | {"Idempotency-Key": "order 17"} if body else {}
        reply = daemon.request("POST" if body else "GET", path, body, headers)
        assert reply.status in (status, 503)
        return reply.status == status and reply

    with FaultyLine(broker, verb) as line:
        daemon = join("--broker", line.url, "--claim-timeout", "2s")
        job = wait_until(lambda: ask("/v1/run/invert", PNG, 202)).headers["Location"]
        wait_until(line.has_broken.is_set)
        daemon.wait_for_log("the broker is away")
        if verb == "finish":
            daemon.wait_for_log("dropping the outcome")
        wait_until(lambda: ask(job))
        assert np.array_equal(pixels_of(result_of(daemon, job)), 255 - noise())
        assert metrics_of(daemon)["job_seconds_count"] == 1
        assert len(broker.keys("item:*")) == len(broker.keys("blob:*")) == 1
        assert broker.ask("HMGET", "fovea:totals", "queued", "running") == ["0", "0"]
        daemon.stop()  # while its line is still there
