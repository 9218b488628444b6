"""Runs one step on a daemon."""

import io
import json
import re
import urllib.error
import urllib.request
import zipfile
from dataclasses import dataclass
from email.message import Message
from typing import Any

import numpy as np
from suite.options import Failure
from suite.pictures import Array, decode

BOUNDARY = "fovea-bench-5b0e7c41d9a2"
PATIENCE = 300

STAGES = "shock, psf:latent, deconvolve"
STAGES_PIPELINE = {
    "results": {"edges": "shock", "kernel": "psf:latent=edges"},
    "steps": "deconvolve:psf=kernel",
}


@dataclass(frozen=True)
class Outcome:
    file: bytes
    findings: dict[str, Any]
    compute_ms: float

    @property
    def image(self) -> Array:
        return decode(self.file)


def _form(parts: dict[str, bytes]) -> bytes:
    head = '--{}\r\nContent-Disposition: form-data; name="{}"\r\n\r\n'
    pieces = [head.format(BOUNDARY, name).encode() + data + b"\r\n" for name, data in parts.items()]
    return b"".join(pieces) + f"--{BOUNDARY}--\r\n".encode()


def _post(address: str, path: str, parts: dict[str, bytes]) -> tuple[bytes, Message]:
    request = urllib.request.Request(
        f"http://{address}{path}",
        _form(parts),
        {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"},
    )
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(request, timeout=PATIENCE) as reply:
            return reply.read(), reply.headers
    except urllib.error.HTTPError as error:
        raise Failure(f"{path}: {error.read().decode(errors='replace')}") from error
    except OSError as error:
        raise Failure(f"no reply from {address}: {error}") from error


def run(address: str, step: str, file: bytes, psf: Array | None = None) -> Outcome:
    parts = {"image": file}
    if psf is not None:
        npy = io.BytesIO()
        np.save(npy, psf)
        parts["psf"] = npy.getvalue()
    if step == STAGES:
        path, parts["pipeline"] = "/v1/run?format=png", json.dumps(STAGES_PIPELINE).encode()
    else:
        path = f"/v1/run/{step}?format=png"
    body, headers = _post(address, path, parts)
    compute = re.findall(r"compute;dur=([\d.]+)", headers["Server-Timing"])
    return Outcome(body, json.loads(headers.get("Fovea-Report", "{}")), float(compute[0]))


def force(address: str, route: str, file: bytes) -> tuple[Array, dict[str, Any]]:
    """The result of one of deblur's routes, and all its evidence."""
    outputs = {"result.png": f"deblur:force={route}", "report.json": {"from": "result.png"}}
    parts = {"image": file, "pipeline": json.dumps({"outputs": outputs}).encode()}
    with zipfile.ZipFile(io.BytesIO(_post(address, "/v1/run?bundle=zip", parts)[0])) as bundle:
        return decode(bundle.read("result.png")), json.loads(bundle.read("report.json"))["steps"][0]
