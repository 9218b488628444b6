"""A site's originals, and an origin on loopback that serves them as a test says."""

import email.utils
import hashlib
import hmac
import http.server
import io
import threading
import time

import numpy as np
from PIL import Image

KEY = "a key that only these tests use"


def plain_image(color, kind="PNG", size=(16, 12), **options):
    file = io.BytesIO()
    Image.new("RGBA" if len(color) == 4 else "RGB", size, color).save(file, kind, **options)
    return file.getvalue()


def opened(reply):
    assert reply.status == 200, reply
    return Image.open(io.BytesIO(reply.body))


def color_of(reply):
    return tuple(np.asarray(opened(reply).convert("RGB"))[0, 0].tolist())


def is_hit(reply):
    assert reply.status in {200, 304}, reply
    return "hit" in reply.headers["Cache-Status"].split("; ")


def signed(target, key=KEY):
    """As docs/site.md has it."""
    digest = hmac.new(key.encode(), target.encode(), hashlib.sha256).hexdigest()
    return f"{target}{'&' if '?' in target else '?'}signature={digest}"


def metric(daemon, name):
    lines = daemon.get("/metrics").body.decode().splitlines()
    return next(float(line.split()[1]) for line in lines if line.startswith(f"fovea_{name} "))


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def reply(self, status, body=b"", **headers):
        self.server.statuses.append(status)
        self.send_response(status)
        for name, value in ({"Content_Length": len(body)} | headers).items():
            if value is not None:
                self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        self.server.paths.append(self.path)
        answer = self.server.files.get(self.path)
        if self.path in self.server.held:
            self.server.gate.wait()
        if callable(answer):
            answer(self)
        elif answer is None:
            self.reply(404, b"No such file")
        elif self.headers["If-None-Match"] == (tag := f'"{hashlib.sha1(answer).hexdigest()}"'):
            self.reply(304, ETag=tag, Content_Length=None)
        else:
            self.reply(200, answer, ETag=tag)


def dated(body, age):
    """An answer with no ETag, which was last modified so many seconds ago."""
    date = email.utils.formatdate(time.time() - age, usegmt=True)

    def answer(handler):
        if handler.headers["If-Modified-Since"] == date:
            handler.reply(304, Content_Length=None)
        else:
            handler.reply(200, body, Last_Modified=date)

    return answer


class Origin(http.server.ThreadingHTTPServer):
    """`files` maps a path to bytes, or to a function of the handler. Paths in `held` wait for
    `gate`."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.paths, self.statuses, self.held = {}, [], [], set()
        self.gate = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *_):
        """The daemon hangs up on what is too slow or too large."""

    def __exit__(self, *_):
        self.gate.set()
        self.shutdown()
        self.server_close()
