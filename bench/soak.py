#!/usr/bin/env python3
"""Mix good requests with files and callers that try to hold the daemon, and see what they suffer.

Usage: soak.py FOVEAD [SECONDS [SETTING...]]

One client sends good requests, first alone and then beside another that loops over the hostile
cases. Prints Markdown. Exits 1 after a wrong reply or a failed probe. The targets are level memory,
and a p99 in the mix within three times the p99 alone.
"""

import collections
import contextlib
import http.client
import io
import itertools
import multiprocessing
import os
import re
import socket
import struct
import sys
import tempfile
import time
import zlib
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import psutil
from PIL import Image
from sandbox import SLOW_WEBP, daemon, image_file, noise_with_alpha, saved

GOOD, HOSTILE = "the-good-clients-token", "the-hostile-clients-token"
HOSTILE_THREADS, MAX_CONNECTIONS, TIMEOUT_SECONDS, MEMORY_ROWS = 3, 256, 5, 10
NOT_SERVED = {503, 504}  # a hostile request may always be turned away, or run out of time


def call(address: str, token: str, path: str, body: bytes | None = None) -> tuple[int, bytes]:
    """The status is 0 where the connection broke."""
    with contextlib.closing(http.client.HTTPConnection(address, timeout=60)) as connection:
        try:
            headers = {"Authorization": f"Bearer {token}"}
            connection.request("GET" if body is None else "POST", path, body, headers)
            reply = connection.getresponse()
            return reply.status, reply.read()
        except (OSError, http.client.HTTPException):
            return 0, b""


# ---- The hostile client ----


def tiff_of(tags: dict[int, int], arrays: list[tuple[int, int, int, int]], data: bytes) -> bytes:
    """Its data begins at byte 8. An array is (tag, type, count, offset)."""
    entries = sorted([(tag, 4, 1, value) for tag, value in tags.items()] + arrays)
    data += bytes(len(data) % 2)
    directory = struct.pack("<H", len(entries)) + b"".join(
        struct.pack("<HHII", *e) for e in entries
    )
    return b"II*\0" + struct.pack("<I", 8 + len(data)) + data + directory + bytes(4)


def tiff_with_many_tags() -> bytes:
    """One pixel, and 2,000 private tags that point at the same megabyte."""
    tags = {256: 1, 257: 1, 258: 8, 259: 1, 262: 1, 273: 8, 277: 1, 278: 1, 279: 1}
    return tiff_of(tags, [(60000 + i, 7, 2**20, 8) for i in range(2000)], bytes(2**20))


def tiff_with_huge_tiles(count: int = 20000) -> bytes:
    """The same YCbCr tile of 48 MiB for every 16 by 16 pixels."""
    tile = zlib.compress(bytes(48 << 20))
    tags = {256: 16, 257: 16 * count, 258: 8, 259: 8, 262: 6, 277: 3, 322: 2**20, 323: 16}
    arrays = [(324, 4, count, 8), (325, 4, count, 8 + 4 * count), (530, 3, 2, 0x10001)]
    places = struct.pack(f"<{2 * count}I", *[8 + 8 * count] * count, *[len(tile)] * count)
    return tiff_of(tags, arrays, places + tile)


def tiff_with_many_pages(count: int = 4000) -> bytes:
    tags = {256: 8, 257: 8, 258: 8, 259: 1, 262: 1, 273: 8, 277: 1, 278: 8, 279: 64}
    file = bytearray(tiff_of(tags, [], bytes(range(64))))
    directory = file[8 + 64 :]
    for _ in range(count - 1):
        file[-4:] = struct.pack("<I", len(file))
        file += directory
    return bytes(file)


def spiral(side: int) -> bytes:
    """A free way, a pixel wide, from the top left corner to the middle."""
    y, x = np.indices((side, side))
    ring = np.minimum(np.minimum(x, y), side - 1 - np.maximum(x, y))
    return saved(np.uint8(255) * ((ring % 2 == 0) == ((x == ring) & (y == ring + 1))), "PNG")


def announce(address: str, count: int, size: int, token: str | None) -> int:
    """So many callers announce a body, and send none of it for a second."""
    host, _, port = address.rpartition(":")
    lines = ["POST /v1/run/invert HTTP/1.1", "Host: localhost", f"Content-Length: {size}"]
    lines += [f"Authorization: Bearer {token}"] if token else []
    with contextlib.ExitStack() as stack:
        for _ in range(count):
            with contextlib.suppress(OSError):
                caller = stack.enter_context(socket.create_connection((host, int(port)), 5))
                caller.sendall("\r\n".join([*lines, "", ""]).encode())
        time.sleep(1)
    return 200


def harass(address: str, seconds: float) -> dict[str, tuple[dict[int, int], bool]]:
    """How often each case got each status, and whether all of those were right."""

    def post(path: str, body: bytes) -> Callable[[], int]:
        return lambda: call(address, HOSTILE, path, body)[0]

    cases = {
        "2,000 tags of 1 MiB": (post("/v1/run/invert", tiff_with_many_tags()), 413),
        "Huge YCbCr tiles": (post("/v1/run/invert", tiff_with_huge_tiles()), 413),
        "16 MP lossy WebP with alpha": (post(SLOW_WEBP, noise_with_alpha()), 200),
        "4,000 pages": (post("/v1/run/invert?page=all", tiff_with_many_pages()), 200),
        "`path` on a spiral": (post("/v1/run/path:to=500:500", spiral(1001)), 200),
        "Silent callers without a token": (
            lambda: announce(address, MAX_CONNECTIONS, 1000, None),
            200,
        ),
        "Silent uploads of 256 MiB": (lambda: announce(address, 2, 256 << 20, HOSTILE), 200),
    }
    end = time.monotonic() + seconds

    def loop(first: int) -> list[tuple[str, int]]:
        names = itertools.islice(itertools.cycle(cases), 2 * first, None)
        timely = itertools.takewhile(lambda _: time.monotonic() < end, names)
        return [(name, cases[name][0]()) for name in timely]

    with ThreadPoolExecutor(HOSTILE_THREADS) as threads:
        results = list(itertools.chain(*threads.map(loop, range(HOSTILE_THREADS))))
    counts = {name: collections.Counter(s for n, s in results if n == name) for name in cases}
    return {
        name: (dict(counts[name]), set(counts[name]) <= {expected, *NOT_SERVED})
        for name, (_, expected) in cases.items()
    }


# ---- The good client ----


@dataclass
class Request:
    name: str
    path: str
    body: bytes
    reference: Callable[[Image.Image], Any]
    tolerance: float  # of the mean difference, in levels
    first_reply: bytes = b""
    times: dict[str, list[float]] = field(default_factory=lambda: collections.defaultdict(list))
    wrong: int = 0

    def send(self, address: str, phase: str) -> None:
        start = time.perf_counter()
        status, reply = call(address, GOOD, f"/v1/run/{self.path}", self.body)
        self.times[phase].append((time.perf_counter() - start) * 1e3)
        if status == 200 and not self.first_reply:
            ours = np.asarray(Image.open(io.BytesIO(reply)), float)
            theirs = np.asarray(self.reference(Image.open(io.BytesIO(self.body))), float)
            if ours.shape == theirs.shape and abs(ours - theirs).mean() <= self.tolerance:
                self.first_reply = reply
        self.wrong += status != 200 or reply != self.first_reply


def blurred(image: Image.Image, sigma: int = 2) -> Any:
    taps = np.exp(-0.5 * (np.arange(-4 * sigma, 4 * sigma + 1) / sigma) ** 2)
    pixels = np.asarray(image, np.float32)
    for _ in range(2):
        padded = np.pad(pixels, [(4 * sigma,) * 2, (0, 0), (0, 0)], "symmetric")
        rows = (tap * padded[i : i + len(pixels)] for i, tap in enumerate(taps / taps.sum()))
        pixels = np.swapaxes(np.asarray(sum(rows)), 0, 1)
    return pixels


def good_requests() -> list[Request]:
    return [
        Request(
            "hd PNG, blurred", "gaussian:sigma=2", image_file((1920, 1080), "PNG", {}), blurred, 0.3
        ),
        Request(
            "hd JPEG, to a thumbnail",
            "resize:width=320?format=jpeg",
            image_file((1920, 1080), "JPEG", {}),
            lambda image: image.resize((320, 180), Image.Resampling.LANCZOS),
            2,
        ),
        Request(
            "Small TIFF, inverted",
            "invert",
            image_file((320, 240), "TIFF", {"compression": "tiff_lzw"}),
            lambda image: 255 - np.asarray(image),
            0,
        ),
    ]


def send_for(seconds: float, address: str, requests: list[Request], phase: str) -> None:
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        for request in requests:
            request.send(address, phase)


# ---- Watching ----


def memory_of(address: str, pid: int) -> list[float]:
    """In MiB: the daemon's resident memory, its helpers' own, and the GPU's pool."""
    helpers = 0
    for helper in psutil.Process(pid).children():
        with contextlib.suppress(psutil.Error):
            info = helper.memory_info()
            helpers += info.rss - info.shared
    metrics = call(address, GOOD, "/metrics")[1].decode()
    gpu = sum(map(float, re.findall(r"^fovea_memory_gpu_reserved_bytes (\S+)", metrics, re.M)))
    return [size / 2**20 for size in (psutil.Process(pid).memory_info().rss, helpers, gpu)]


def watch(address: str, pid: int, seconds: float) -> int:
    """Prints the range of memory in each stretch, and gives the number of failed probes."""
    print("| Until (s) | Daemon (MiB) | Helpers (MiB) | GPU (MiB) |\n|--:|--:|--:|--:|")
    start, failures = time.monotonic(), 0
    for row in range(1, MEMORY_ROWS + 1):
        samples: list[list[float]] = []
        while not samples or time.monotonic() < start + seconds * row / MEMORY_ROWS:
            failures += sum(call(address, "", p)[0] != 200 for p in ("/healthz", "/readyz"))
            samples.append(memory_of(address, pid))
            time.sleep(0.25)
        ranges = (
            f"{min(column):.0f} to {max(column):.0f}" for column in zip(*samples, strict=True)
        )
        print(f"| {time.monotonic() - start:.0f} | {' | '.join(ranges)} |", flush=True)
    return failures


def report(requests: list[Request], hostile: dict[str, tuple[dict[int, int], bool]]) -> None:
    print("\n| Good request | Sent | Wrong | Alone: p50, p99 (ms) | Mixed: p50, p99 (ms) | Ratio |")
    print("|---|--:|--:|--:|--:|--:|")
    for request in requests:
        alone, mixed = (
            np.percentile(request.times[phase], [50, 99]) for phase in ("alone", "mixed")
        )
        print(
            f"| {request.name} | {sum(map(len, request.times.values()))} | {request.wrong} "
            f"| {alone[0]:.1f}, {alone[1]:.1f} | {mixed[0]:.1f}, {mixed[1]:.1f} "
            f"| {mixed[1] / alone[1]:.1f} |"
        )
    print("\n| Hostile case | Times, by status | As expected |\n|---|---|---|")
    for name, (counts, is_right) in hostile.items():
        statuses = ", ".join(f"{count} × {status}" for status, count in sorted(counts.items()))
        if name.startswith("Silent"):  # they read no reply, and show only in what others get
            print(f"| {name} | {sum(counts.values())} | |")
        else:
            print(f"| {name} | {statuses} | {'yes' if is_right else 'NO'} |")


def main(program: str, duration: str = "300", *flags: str) -> int:
    seconds, requests = float(duration), good_requests()
    with contextlib.ExitStack() as stack:
        tokens = os.path.join(stack.enter_context(tempfile.TemporaryDirectory()), "tokens")
        with open(tokens, "w") as file:
            print(GOOD, HOSTILE, sep="\n", file=file)
        limits = [f"--timeout={TIMEOUT_SECONDS}s", f"--max-connections={MAX_CONNECTIONS}"]
        served = stack.enter_context(daemon(program, f"--token-file={tokens}", *limits, *flags))
        send_for(1, served.address, requests, "warm-up")
        send_for(seconds / 10, served.address, requests, "alone")

        # Processes of their own, so that neither holds the good client's interpreter lock.
        context = multiprocessing.get_context("fork")
        others = stack.enter_context(ProcessPoolExecutor(2, context))
        hostile = others.submit(harass, served.address, seconds)
        probes = others.submit(watch, served.address, served.process.pid, seconds)
        send_for(seconds, served.address, requests, "mixed")
        failed_probes, outcomes = probes.result(), hostile.result()
        at_rest = memory_of(served.address, served.process.pid)
    print(f"| At rest | {' | '.join(f'{size:.0f}' for size in at_rest)} |")
    report(requests, outcomes)
    print(f"\nFailed probes: {failed_probes}. The daemon ended with {served.process.returncode}.")
    wrong = sum(request.wrong for request in requests) + sum(not ok for _, ok in outcomes.values())
    return int(bool(wrong or failed_probes or served.process.returncode))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
