"""Runs one step on a daemon."""

import io
import json
import re
import urllib.error
import urllib.request
from dataclasses import dataclass
from typing import Any

import numpy as np
from suite.options import Failure
from suite.pictures import Array, decode

BOUNDARY = "fovea-bench-5b0e7c41d9a2"
PATIENCE = 300


@dataclass(frozen=True)
class Outcome:
    file: bytes
    findings: dict[str, Any]
    compute_ms: float

    @property
    def image(self) -> Array:
        return decode(self.file)


def _form(file: bytes, psf: Array | None) -> bytes:
    parts = {"image": file}
    if psf is not None:
        npy = io.BytesIO()
        np.save(npy, psf)
        parts["psf"] = npy.getvalue()
    head = '--{}\r\nContent-Disposition: form-data; name="{}"\r\n\r\n'
    pieces = [head.format(BOUNDARY, name).encode() + data + b"\r\n" for name, data in parts.items()]
    return b"".join(pieces) + f"--{BOUNDARY}--\r\n".encode()


def run(address: str, step: str, file: bytes, psf: Array | None = None) -> Outcome:
    request = urllib.request.Request(
        f"http://{address}/v1/run/{step}?format=png",
        _form(file, psf),
        {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"},
    )
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(request, timeout=PATIENCE) as reply:
            compute = re.findall(r"compute;dur=([\d.]+)", reply.headers["Server-Timing"])
            findings = json.loads(reply.headers.get("Fovea-Report", "{}"))
            return Outcome(reply.read(), findings, float(compute[0]))
    except urllib.error.HTTPError as error:
        raise Failure(f"{step}: {error.read().decode(errors='replace')}") from error
    except OSError as error:
        raise Failure(f"no reply from {address}: {error}") from error
