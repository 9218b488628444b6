#!/usr/bin/env python3
"""Time what helper processes add to a request: the same requests, in turn, to a daemon with them
and to one without. Prints medians as Markdown, and fails if any two replies differ. Then times
how soon a helper is stopped, for which the target is 100 ms.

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
from dataclasses import dataclass
from typing import Any

import numpy as np
import psutil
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
    ("JPEG, to WebP", "JPEG", {}, "invert?format=webp&compression=small"),
    ("JPEG (no helper)", "JPEG", {}, "invert?format=jpeg"),
]
WARM_UPS, LEAST_ROUNDS = 3, 7
# libwebp works on this image's alpha for seconds, and reports no progress meanwhile.
SLOW_WEBP = "/v1/run/resize:width=4000?format=webp&compression=small"


@dataclass
class Daemon:
    process: subprocess.Popen[bytes]
    address: str

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection(self.address, timeout=120)

    def helpers(self) -> list[Any]:
        return list(psutil.Process(self.process.pid).children())


def saved(pixels: Any, kind: str, **options: Any) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, **options)
    return file.getvalue()


def noise_with_alpha() -> bytes:
    return saved(np.random.default_rng(0).integers(0, 256, (1000, 1000, 4), np.uint8), "PNG")


def image_file(size: tuple[int, int], kind: str, options: dict[str, Any]) -> bytes:
    """Smooth colors with a little noise."""
    random = np.random.default_rng(0)
    coarse = Image.fromarray(random.integers(0, 240, (9, 16, 3), dtype=np.uint8))
    smooth = np.asarray(coarse.resize(size, Image.Resampling.BILINEAR))
    return saved(smooth + random.integers(0, 8, smooth.shape, dtype=np.uint8), kind, **options)


@contextlib.contextmanager
def daemon(program: str, *flags: str) -> Iterator[Daemon]:
    with tempfile.TemporaryDirectory() as state, open(f"{state}/log", "w+") as log:
        command = [program, "--listen=127.0.0.1:0", f"--state-dir={state}", *flags]
        with subprocess.Popen(command, stderr=log) as process, open(log.name) as reader:
            try:
                text = ""
                while "warm after" not in (text := text + reader.read()):
                    if process.poll() is not None:
                        raise RuntimeError(text + reader.read())
                    time.sleep(0.05)
                yield Daemon(process, re.findall(r"listening on http://(\S+)", text)[0])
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


def print_overhead(program: str, seconds: float, *flags: str) -> None:
    print("| Request | Size | Without (ms) | With (ms) | Added (ms) | Added |")
    print("|---|---|--:|--:|--:|--:|")
    with daemon(program, "--sandbox=no", *flags) as plain, daemon(program, *flags) as confined:
        for name, kind, options, path in CASES:
            for label, size in SIZES.items():
                body = image_file(size, kind, options)
                before, after = medians([plain.connect(), confined.connect()], path, body, seconds)
                print(
                    f"| {name} | {label} | {before:.2f} | {after:.2f} | {after - before:.2f} "
                    f"| {after / before - 1:.0%} |",
                    flush=True,
                )


def has_ended(helper: Any) -> bool:
    try:
        return bool(helper.status() == psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return True


def milliseconds_to_stop(program: str, event: str, *flags: str) -> float:
    """From the event until the helper has ended and its memory is free."""
    timeout = 5 if event == "deadline" else 60
    body = noise_with_alpha()
    with daemon(program, f"--timeout={timeout}s", "--drain-timeout=0s", *flags) as served:
        connection = served.connect()
        headers = {"Prefer": "respond-async"} if event == "DELETE" else {}
        connection.request("POST", f"{SLOW_WEBP}&compression=small", body, headers)
        deadline = time.monotonic() + timeout
        while not (large := [h for h in served.helpers() if h.memory_info().rss > 200 << 20]):
            if time.monotonic() > deadline:
                raise RuntimeError("no helper began to encode")
            time.sleep(0.02)
        start = deadline if event == "deadline" else time.monotonic()
        if event == "hang-up":
            connection.close()
        elif event == "DELETE":
            served.connect().request("DELETE", connection.getresponse().headers["Location"])
        elif event == "SIGTERM":
            served.process.terminate()
        while not has_ended(large[0]):
            if time.monotonic() > start + 10:
                raise RuntimeError("the helper finished before the event, or was not stopped")
            time.sleep(0.001)
        return (time.monotonic() - start) * 1e3


def main(program: str, seconds: str = "1", *flags: str) -> None:
    print_overhead(program, float(seconds), *flags)
    print("\n| A 16 MP lossy WebP with alpha, stopped by | Slowest of 3 (ms) |\n|---|--:|")
    for event in ("deadline", "hang-up", "DELETE", "SIGTERM"):
        slowest = max(milliseconds_to_stop(program, event, *flags) for _ in range(3))
        print(f"| {event} | {slowest:.0f} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
