#!/usr/bin/env python3
"""Measure sources against their targets, and print Markdown: a request against the same upload, a
cache hit against nginx sending that file, and memory over many different URLs.

It needs wrk, and nginx in PATH, in /usr/sbin or as $NGINX. nginx is also the HTTP origin and the
bucket. Both servers log each request.

Usage: sources.py FOVEAD [--quick] [SETTING...]
"""

import contextlib
import http.client
import itertools
import os
import random
import re
import select
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SAMPLE = Path(__file__).resolve().parents[1] / "scripts/sample.jpg"
CORES = len(os.sched_getaffinity(0))
THREADS = max(CORES // 4, 1)  # of wrk
NGINX_CONFIG = """
daemon off; pid nginx.pid; error_log stderr; worker_processes {workers}; user {user};
events {{ worker_connections 1024; }}
http {{
    access_log access.log; sendfile on; tcp_nopush on; keepalive_requests 100000000;
    client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t;
    scgi_temp_path t;
    server {{ listen 127.0.0.1:{port} reuseport; root .; }}
}}
"""
# Each run of wrk, and each of its threads, asks for crops that no other does.
DIFFERENT_URLS = """
local threads, count = 0, 0
function setup(thread) thread:set("id", threads); threads = threads + 1 end
function init(args) first = tonumber(args[1]) end
function request()
  count = count + 1
  return wrk.format("GET", string.format(
    "/v1/sources/folder/small.jpg?steps=crop:x=%d,y=%d,width=16,height=16/add:value=%de-7",
    count % 200, count / 200 % 150, (first + id) * 100 + count / 30000))
end
"""


@dataclass
class Effort:
    rounds: int
    seconds: int
    urls: int


@dataclass
class Server:
    address: str
    pid: int

    def __post_init__(self) -> None:
        self.connection = http.client.HTTPConnection(self.address, timeout=120)

    def ask(self, path: str, body: bytes | None = None) -> bytes:
        self.connection.request("POST" if body else "GET", path, body)
        reply = self.connection.getresponse()
        content = reply.read()
        if reply.status != 200:
            raise RuntimeError(f"{path}: {content!r}")
        return content

    def wait_for_first_byte(self, path: str) -> float:
        self.connection.putrequest("GET", path)
        start = time.perf_counter()
        self.connection.endheaders()
        select.select([self.connection.sock], [], [])
        seconds = time.perf_counter() - start
        self.connection.getresponse().read()
        return seconds

    def metric(self, name: str) -> float:
        self.connection.close()
        return float(re.findall(rf"\nfovea_{name} (\S+)", self.ask("/metrics").decode())[0])


@contextlib.contextmanager
def serving(command: list[str], port: int, log: Path) -> Iterator[Server]:
    with log.open("w") as file, subprocess.Popen(command, stderr=file) as process:
        try:
            while process.poll() is None:
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.02)
            else:
                raise RuntimeError(log.read_text())
            yield Server(f"127.0.0.1:{port}", process.pid)
        finally:
            process.terminate()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def wrk(seconds: int, *arguments: str) -> float:
    command = ["wrk", f"-t{THREADS}", f"-c{min(8 * CORES, 64)}", f"-d{seconds}s", *arguments]
    output = subprocess.check_output(command, text=True)
    if "Non-2xx" in output:
        raise RuntimeError(output)
    return float(re.findall(r"Requests/sec: +(\S+)", output)[0])


def resized(fovea: Server, width: int, height: int) -> bytes:
    steps = f"resize:width={width},height={height},fit=fill?format=jpeg&quality=92"
    return fovea.ask(f"/v1/run/{steps}", SAMPLE.read_bytes())


def print_requests(fovea: Server, nginx: Server, photos: Path, effort: Effort) -> None:
    """Each request has a file of its own, which no cache has seen, and they come in any order."""
    print("| JPEG to 640 pixels (ms) | Upload | Folder | HTTP | S3 | nginx's first byte |")
    print("|---|--:|--:|--:|--:|--:|")
    steps = "resize:width=640"
    run = f"/v1/run/{steps}?format=jpeg&icc=srgb"

    def seconds_for(way: str, name: str, file: bytes, expected: bytes) -> float:
        if way == "nginx":
            return nginx.wait_for_first_byte(f"/photos/{name}")
        path = f"/v1/sources/{way}/{name}?steps={steps}"
        start = time.perf_counter()
        reply = fovea.ask(run, file) if way == "upload" else fovea.ask(path)
        seconds = time.perf_counter() - start
        if reply != expected:
            raise RuntimeError(f"the reply differs for {name}")
        return seconds

    for width, height in [(1920, 1080), (4032, 3024)]:
        file = resized(fovea, width, height)
        times: dict[str, list[float]] = {w: [] for w in ("upload", "folder", "http", "s3", "nginx")}
        requests = []
        for way, i in itertools.product(times, range(effort.rounds)):
            name = f"{width}-{way}-{i}.jpg"
            comment = b"\xff\xfe" + (len(name) + 2).to_bytes(2, "big") + name.encode()
            requests.append((way, name, own := file[:2] + comment + file[2:]))
            (photos / name).write_bytes(own)
        random.Random(0).shuffle(requests)
        time.sleep(0.05)  # the daemon would wait for files that are this new
        expected = fovea.ask(run, file)
        for way, name, own in requests:
            times[way].append(seconds_for(way, name, own, expected) * 1e3)
        upload, *sources, first_byte = map(statistics.median, times.values())
        cells = " | ".join(f"{source:.2f}, {source / upload - 1:+.0%}" for source in sources)
        title = f"{width}×{height}, {len(file) // 1000} kB"
        print(f"| {title} | {upload:.2f} | {cells} | {first_byte:.2f} |", flush=True)


def print_hits(fovea: Server, nginx: Server, photos: Path, effort: Effort) -> None:
    print("\n| Cached result | nginx (/s) | Fovea (/s) | Share |\n|---|--:|--:|--:|")
    for width in (160, 1280):
        path = f"/v1/sources/folder/1920-folder-0.jpg?steps=resize:width={width}"
        size = (photos / "result.jpg").write_bytes(fovea.ask(path))
        theirs = wrk(effort.seconds, f"http://{nginx.address}/photos/result.jpg")
        ours = wrk(effort.seconds, f"http://{fovea.address}{path}")
        print(
            f"| {size // 1000} kB | {theirs:,.0f} | {ours:,.0f} | {ours / theirs:.0%} |", flush=True
        )


def print_memory(fovea: Server, photos: Path, effort: Effort) -> None:
    (photos / "small.jpg").write_bytes(resized(fovea, 240, 180))
    script = photos.with_name("urls.lua")
    script.write_text(DIFFERENT_URLS)
    print("\n| Different URLs | Resident (MiB) | Result cache on disk (MiB) |\n|--:|--:|--:|")
    before = fovea.metric("result_cache_misses_total")
    count, shown, first = 0.0, 0.0, 0
    while count < effort.urls:
        wrk(1, "-s", str(script), f"http://{fovea.address}", "--", str(first := first + THREADS))
        count = fovea.metric("result_cache_misses_total") - before
        if count - shown >= effort.urls / 10 or count >= effort.urls:
            status = Path(f"/proc/{fovea.pid}/status").read_text()
            resident = int(re.findall(r"VmRSS:\s+(\d+)", status)[0]) / 1024
            disk = fovea.metric("result_cache_disk_bytes") / 2**20
            print(f"| {(shown := count):,.0f} | {resident:.0f} | {disk:.0f} |", flush=True)


def main(program: str, *flags: str) -> None:
    effort = Effort(3, 1, 100) if "--quick" in flags else Effort(60, 2, 100_000)
    program_of_nginx = os.environ.get("NGINX") or shutil.which("nginx") or "/usr/sbin/nginx"
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as stack:
        folder, port = Path(name), free_port()
        (photos := folder / "photos").mkdir()
        config = NGINX_CONFIG.format(workers=max(CORES // 2, 1), port=port, user=folder.owner())
        (folder / "nginx.conf").write_text(config)
        command = [program_of_nginx, "-e", "stderr", "-p", name, "-c", "nginx.conf"]
        nginx = stack.enter_context(serving(command, port, folder / "nginx.log"))
        port = free_port()
        (folder / "keys").write_text("nginx:checks-no-signature")
        command = [
            *(program, f"--listen=127.0.0.1:{port}", f"--state-dir={name}/state"),
            *(f"--source=folder={photos.as_uri()}", f"--source=http=http://{nginx.address}/photos"),
            *("--source=s3=s3://photos", f"--s3-endpoint=http://{nginx.address}"),
            f"--s3-key-file={name}/keys",
            *(f"--cache-dir={name}/cache", "--result-cache=64MiB"),
            *(flag for flag in flags if flag != "--quick"),
        ]
        fovea = stack.enter_context(serving(command, port, folder / "fovea.log"))
        while not fovea.metric("warm"):
            time.sleep(0.1)
        print_requests(fovea, nginx, photos, effort)
        print_hits(fovea, nginx, photos, effort)
        print_memory(fovea, photos, effort)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
