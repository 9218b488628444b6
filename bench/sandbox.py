#!/usr/bin/env python3
"""Time what helper processes add to a request: the same requests, in turn, to a daemon with them
and to one without. Prints medians as Markdown, and fails if any two replies differ.

Usage: sandbox.py FOVEAD [SECONDS_PER_ROW [SETTING...]]
"""

import contextlib
import http.client
import io
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from PIL import Image

SIZES = {"64×64": (64, 64), "640×480": (640, 480), "4k": (3840, 2160)}
# The name, the input's format and options, and the path of the request.
CASES: list[tuple[str, str, dict[str, Any], str]] = [
    ("TIFF", "TIFF", {}, "invert?format=tiff"),
    ("TIFF, to a thumbnail", "TIFF", {}, "resize:width=32?format=png"),
    ("TIFF with LZW", "TIFF", {"compression": "tiff_lzw"}, "invert?format=jpeg"),
    ("WebP", "WEBP", {"method": 0}, "invert?format=jpeg"),
    ("GIF", "GIF", {}, "invert?format=jpeg"),
    ("Progressive JPEG", "JPEG", {"progressive": True}, "invert?format=jpeg"),
    ("JPEG, to WebP", "JPEG", {}, "invert?format=webp"),
    ("JPEG (no helper)", "JPEG", {}, "invert?format=jpeg"),
]
WARM_UPS, LEAST_ROUNDS = 3, 7


def image_file(size: tuple[int, int], kind: str, options: dict[str, Any]) -> bytes:
    """Smooth colors with a little noise."""
    random = np.random.default_rng(0)
    coarse = Image.fromarray(random.integers(0, 240, (9, 16, 3), dtype=np.uint8))
    smooth = np.asarray(coarse.resize(size, Image.Resampling.BILINEAR))
    file = io.BytesIO()
    noisy = smooth + random.integers(0, 8, smooth.shape, dtype=np.uint8)
    Image.fromarray(noisy).save(file, kind, **options)
    return file.getvalue()


@contextlib.contextmanager
def daemon(program: str, *flags: str) -> Iterator[http.client.HTTPConnection]:
    with tempfile.TemporaryDirectory() as state, open(f"{state}/log", "w+") as log:
        command = [program, "--listen=127.0.0.1:0", f"--state-dir={state}", *flags]
        with subprocess.Popen(command, stderr=log) as process, open(log.name) as reader:
            try:
                text = ""
                while "warm after" not in (text := text + reader.read()):
                    if process.poll() is not None:
                        raise RuntimeError(text + reader.read())
                    time.sleep(0.05)
                yield http.client.HTTPConnection(re.findall(r"listening on http://(\S+)", text)[0])
            finally:
                process.terminate()


def timed(connection: http.client.HTTPConnection, path: str, body: bytes) -> tuple[float, bytes]:
    start = time.perf_counter()
    connection.request("POST", f"/v1/run/{path}", body)
    reply = connection.getresponse()
    content = reply.read()
    milliseconds = (time.perf_counter() - start) * 1e3
    if reply.status != 200:
        raise RuntimeError(content)
    return milliseconds, content


def medians(
    connections: list[http.client.HTTPConnection], path: str, body: bytes, seconds: float
) -> list[float]:
    rounds: list[list[float]] = []
    end = time.monotonic() + seconds
    while len(rounds) < WARM_UPS + LEAST_ROUNDS or time.monotonic() < end:
        results = [timed(connection, path, body) for connection in connections]
        if len({content for _, content in results}) > 1:
            raise RuntimeError(f"the replies to {path} differ")
        rounds.append([milliseconds for milliseconds, _ in results])
    return [statistics.median(column) for column in zip(*rounds[WARM_UPS:], strict=True)]


def main(program: str, seconds: str = "1", *flags: str) -> None:
    print("| Request | Size | Without (ms) | With (ms) | Added (ms) | Added |")
    print("|---|---|--:|--:|--:|--:|")
    with daemon(program, "--sandbox=no", *flags) as plain, daemon(program, *flags) as confined:
        for name, kind, options, path in CASES:
            for label, size in SIZES.items():
                body = image_file(size, kind, options)
                before, after = medians([plain, confined], path, body, float(seconds))
                print(
                    f"| {name} | {label} | {before:.2f} | {after:.2f} | {after - before:.2f} "
                    f"| {after / before - 1:.0%} |",
                    flush=True,
                )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
