"""For tests of batches."""

import io

import numpy as np
from ops.samples import scene
from PIL import Image


def photo(height, width, seed=0, kind="JPEG", mode="RGB", **options):
    pixels = np.uint8(255 * np.dstack([scene(height, width, 3 * seed + c) for c in range(3)]))
    file = io.BytesIO()
    Image.fromarray(pixels).convert(mode).save(file, kind, **options)
    return file.getvalue()


def form(files, boundary="b0undary", **parts):
    """Each file is its bytes, or its name and its bytes."""
    named = [("image", *(f if isinstance(f, tuple) else ("", f))) for f in files]
    body = b""
    for part, name, content in named + [(part, "", content) for part, content in parts.items()]:
        head = f'Content-Disposition: form-data; name="{part}"; filename="{name}"'
        body += f"--{boundary}\r\n{head}\r\n\r\n".encode() + content + b"\r\n"
    content_type = f"multipart/form-data; boundary={boundary}"
    return body + f"--{boundary}--\r\n".encode(), {"Content-Type": content_type}


def batch(client, target, files, **parts):
    body = (files, {}) if isinstance(files, bytes) else form(files, **parts)
    return client.request("POST", f"/v1/batch/{target}", *body)


def alone(client, target, file):
    return client.request("POST", f"/v1/run/{target}", file)


def array_of(reply):
    assert reply.status == 200, reply
    return np.load(io.BytesIO(reply.body))
