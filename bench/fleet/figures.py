"""The measurements. Each gives rows of a table, and checks every result that it fetches."""

import collections
import io
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from PIL import Image
from scipy import ndimage
from suite.options import CORES, Failure
from suite.pictures import Array, mosaic

from .load import Client, jobs_per_second
from .rig import Setup, physical_cores, rig_for

Rows = Iterator[dict[str, Any]]

MEGABYTE_SIDE = 577  # of an RGB picture
WARM_UP_SECONDS = 0.4


def _noise(side: int, seed: int = 0) -> Array:
    return np.random.default_rng(seed).integers(0, 256, (side, side, 3), dtype=np.uint8)


def _file(pixels: Array, file_format: str = "PNG") -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, file_format)
    return file.getvalue()


def _window(setup: Setup) -> tuple[float, float]:
    start = time.monotonic() + WARM_UP_SECONDS
    return start, start + setup.seconds


def latency(setup: Setup) -> Rows:
    """One job at a time, a PNG of 1 MB in and out. The stores take turns."""
    with rig_for(setup) as rig:
        clients = {"local": Client(rig.daemon(None))}
        for fsync in ("always", "everysec"):
            broker = rig.broker(fsync)
            rig.daemon(broker)
            clients[f"{broker.name()}, {fsync}"] = Client(rig.daemon(broker))
        job = clients["local"].plain("invert", _file(_noise(MEGABYTE_SIDE)))
        rounds = [[client.run(job) for client in clients.values()] for _ in range(45)][5:]
    times = dict(zip(clients, zip(*rounds, strict=True), strict=True))
    for store, seconds in times.items():
        median = statistics.median(seconds)
        yield {
            "store": store,
            "median ms": median * 1e3,
            "p90 ms": statistics.quantiles(seconds, n=10)[-1] * 1e3,
            "added ms": (median - statistics.median(times["local"])) * 1e3,
        }


def scaling(setup: Setup) -> Rows:
    """Workers of one thread, each held to its own core, with a 1080p JPEG to blur."""
    cores, rates = physical_cores()[-4:], []
    photo = _file(mosaic(None, (1920, 1080)), "JPEG")
    for count in (1, len(cores)):
        with rig_for(setup) as rig:
            broker = rig.broker()
            workers = [rig.daemon(broker, "--threads=1", core=core) for core in cores[:count]]
            job = Client(workers[0]).plain("gaussian:sigma=3?format=jpeg", photo)
            rates.append(jobs_per_second(workers, job, _window(setup), clients=3))
        yield {"workers": count, "jobs/s": rates[-1], "times one": rates[-1] / rates[0]}


def memory(setup: Setup) -> Rows:
    """20 jobs of 1 MB a second, kept for 1 s, for 6 s; then none."""
    with rig_for(setup) as rig:
        broker = rig.broker()
        client = Client(rig.daemon(broker, "--job-ttl=1s"))
        job = client.plain("invert", _file(_noise(MEGABYTE_SIDE)))
        sent = 0
        for second in range(1, 11):
            samples = []
            for _ in range(20):
                due = time.monotonic() + 1 / 20
                if second <= 6:
                    client.run(job)
                    sent += len(job.expected)
                time.sleep(max(due - time.monotonic(), 0))
                samples.append(broker.megabytes())
            yield {"second": second, "stored in all, MB": sent / 1e6, "peak MB": max(samples)}


def _ceiling(setup: Setup, side: int, fsync: str) -> dict[str, Any]:
    with rig_for(setup) as rig, ThreadPoolExecutor() as pool:
        broker = rig.broker(fsync)
        flags = ["--threads=2", "--lanes=16", "--job-ttl=5s"]
        daemons = [rig.daemon(broker, *flags) for _ in range(max(CORES // 2, 1))]
        job = Client(daemons[0]).plain("convert?format=tiff", _file(_noise(side), "TIFF"))
        window = _window(setup)

        def cpu_seconds_at(moment: float) -> float:
            time.sleep(max(moment - time.monotonic(), 0))
            return broker.cpu_seconds()

        before, after = (pool.submit(cpu_seconds_at, moment) for moment in window)
        rate = jobs_per_second(daemons, job, window, clients=8)
        busy = (after.result() - before.result()) / setup.seconds
    return {
        "file bytes": len(job.body),
        "appendfsync": fsync,
        "jobs/s": rate,
        "broker busy %": busy * 100,
        "broker ms a job": busy / rate * 1e3,
    }


def ceiling(setup: Setup) -> Rows:
    """Jobs that only copy their picture, from a daemon and 8 clients for every two cores."""
    for side in (8, MEGABYTE_SIDE):
        for fsync in ("always", "everysec"):
            yield _ceiling(setup, side, fsync)


def _is_blurred(result: bytes, picture: Array) -> bool:
    expected = ndimage.gaussian_filter(picture.astype(np.float32), (2, 2, 0))
    return bool(np.abs(np.asarray(Image.open(io.BytesIO(result))) - expected).max() < 0.6)


def mixed(setup: Setup) -> Rows:
    """A CUDA worker and two CPU workers blur 300 pictures, each held against SciPy's."""
    pictures = [_noise(96 + seed % 64, seed) for seed in range(300)]
    with rig_for(setup) as rig:
        broker = rig.broker()
        daemons = [rig.daemon(broker, "--gpu-memory=2GiB", "--lanes=2", backend="cuda")]
        daemons += [rig.daemon(broker, "--threads=2") for _ in range(2)]
        clients = [Client(daemon) for daemon in daemons]
        jobs = [
            clients[i % 3].submit("gaussian:sigma=2", _file(picture))
            for i, picture in enumerate(pictures)
        ]
        results = [clients[(i + 1) % 3].result(job) for i, job in enumerate(jobs)]
    counts = collections.Counter(result.backend for result in results)
    for result, picture in zip(results, pictures, strict=True):
        if not _is_blurred(result.body, picture):
            raise Failure(f"the {result.backend} back end gave a wrong picture")
    if set(counts) != {"cuda", "cpu"}:
        raise Failure(f"only one kind of worker took jobs: {dict(counts)}")
    for backend, count in counts.items():
        yield {"back end": backend, "right results": count}
