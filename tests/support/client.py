"""A small client for the daemon. Each request has its own connection, so threads may share one."""

import email.parser
import http.client
import io
import json
import socket
from dataclasses import dataclass
from urllib.parse import quote, urlencode

import numpy as np

BOUNDARY = "fovea-test-7d1c52a9e3b04f68"


def with_unique_keys(members):
    result = dict(members)
    assert len(result) == len(members), [key for key, _ in members]
    return result


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        return json.loads(self.body, object_pairs_hook=with_unique_keys)

    def parts(self):
        """Of a multipart reply, by name, each as a reply of its own."""
        assert self.status == 200, self
        head = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
        form = email.parser.BytesParser().parsebytes(head + self.body)
        assert not form.defects
        return {
            part.get_param("name", header="Content-Disposition"): Reply(
                200, part, part.get_payload(decode=True)
            )
            for part in form.get_payload()
        }

    def __repr__(self):
        return f"Reply({self.status}, {self.body[:600]!r})"


class WithAlpha(np.ndarray):
    """An array whose last channel, of two or four, is sent as alpha."""


def declaring_alpha(query, *files):
    arrays = [file for file in files if isinstance(file, WithAlpha) and file.ndim == 3]
    return {"has_alpha": "true"} | query if any(a.shape[2] in {2, 4} for a in arrays) else query


def npy_bytes(value):
    """An array as an NPY file; bytes stay as they are."""
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    file = io.BytesIO()
    np.save(file, value)
    return file.getvalue()


def multipart(parts):
    """The body and the headers of a form with these files."""
    pieces = []
    for name, value in parts.items():
        head = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n'
        pieces += [head.encode(), npy_bytes(value), b"\r\n"]
    pieces.append(f"--{BOUNDARY}--\r\n".encode())
    return b"".join(pieces), {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}


class Client:
    def __init__(self, address, timeout, headers=None):
        """`address` is HOST:PORT or unix:PATH. `headers` go with every request."""
        self.headers = headers or {}
        self.address = address
        self.timeout = timeout
        self.url = f"http://{address}"

    def with_token(self, token):
        return Client(self.address, self.timeout, {"Authorization": f"Bearer {token}"})

    def socket(self):
        if self.address.startswith("unix:"):
            sock = socket.socket(socket.AF_UNIX)
            sock.settimeout(self.timeout)
            sock.connect(self.address.removeprefix("unix:"))
            return sock
        host, _, port = self.address.rpartition(":")
        sock = socket.create_connection((host.strip("[]"), int(port)), self.timeout)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return sock

    def connect(self):
        connection = http.client.HTTPConnection("localhost")
        connection.sock = self.socket()
        return connection

    def request(self, method, path, body=None, headers=None):
        connection = self.connect()
        try:
            connection.request(method, path, body, self.headers | (headers or {}))
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def get(self, path):
        return self.request("GET", path)

    def post(self, steps, body, parts=None, **query):
        path = "/v1/run/" + quote(steps, safe="/:,=%+")
        query = declaring_alpha(query, body, *(parts or {}).values())
        if query:
            path += "?" + urlencode(query)
        if parts is None:
            return self.request("POST", path, npy_bytes(body))
        return self.request("POST", path, *multipart({"image": body, **parts}))

    def pipeline(self, document, image, parts=None, headers=None, **query):
        """`document` is the pipeline's bytes, or what is to be written as JSON."""
        text = document if isinstance(document, bytes) else json.dumps(document).encode()
        body, form = multipart({"pipeline": text, "image": image, **(parts or {})})
        return self.request("POST", f"/v1/run?{urlencode(query)}", body, form | (headers or {}))

    def array(self, steps, body, parts=None, **query):
        reply = self.post(steps, body, parts, format="npy", **query)
        assert reply.status == 200, reply
        return np.load(io.BytesIO(reply.body))

    def findings(self, steps, body, parts=None, **query):
        reply = self.post(steps, body, parts, format="json", **query)
        assert reply.status == 200, reply
        return reply.json()

    def refusal(self, status, steps, body, parts=None, **query):
        reply = self.post(steps, body, parts, **query)
        assert reply.status == status, reply
        assert reply.headers["Content-Type"] == "application/problem+json"
        problem = reply.json()
        assert problem["status"] == status
        return problem
