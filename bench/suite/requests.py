"""The section `requests`: a file in and a file out, over HTTP on the loopback interface."""

import re
import statistics
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from . import leads, load, pictures, png_sizes
from .load import CLIENTS, Load, Request
from .options import CORES, Failure, Options
from .peers.roster import PEERS
from .pictures import Array
from .references import check, ssim
from .report import Report
from .request_rows import HD_JPEG, ROWS, THUMBNAIL, RequestRow, write_uploads
from .servers import Fovea, Server, start_peer

STAGES = ("queue", "decode", "compute", "encode")


@dataclass
class Result:
    server: Server
    p50: float
    cpu_ms: float
    reply_bytes: int
    ssim: float | None
    stages: dict[str, float]
    loaded: Load | None = None

    @property
    def rate(self) -> float:
        return self.loaded.rate if self.loaded else 0

    @property
    def is_peer(self) -> bool:
        return self.server.name in PEERS

    @property
    def uses_gpu(self) -> bool:
        if isinstance(self.server, Fovea):
            return self.server.backend != "cpu"
        return PEERS[self.server.name].uses_gpu


class Requests:
    def __init__(self, options: Options, report: Report, servers: list[Server]) -> None:
        self.options, self.report, self.servers = options, report, servers
        self.results: dict[RequestRow, list[Result]] = {}

    @contextmanager
    def attempt(self, what: str, server: Server) -> Iterator[None]:
        with self.report.attempt(f"{what}, {server.name}"):
            yield
        with self.report.attempt(server.name):
            server.revive()

    def measure(self, row: RequestRow) -> None:
        reference = row.reference(pictures.decode(row.upload(self.options).read_bytes()))
        results = self.results[row] = []
        for server in self.servers:
            if server.name not in PEERS or row.is_served_by(server.name):
                with self.attempt(row.name, server):
                    results.append(self._alone(row, server, reference))

        results.sort(key=lambda result: result.cpu_ms if result.is_peer else -1)
        for result in results:
            if not self._is_outrun(result, results):
                with self.attempt(f"{row.name}, loaded", result.server):
                    result.loaded = self._loaded(row, result)
            self.report.row(
                "servers",
                key=row.key,
                name=row.name,
                server=result.server.name,
                p50=result.p50,
                cpu_ms=result.cpu_ms,
                rate=result.loaded and result.loaded.rate,
                p99=result.loaded and result.loaded.p99,
                kilobytes=result.reply_bytes / 1e3,
                ssim=result.ssim,
            )

    def _alone(self, row: RequestRow, server: Server, reference: Array) -> Result:
        request = row.request(self.options)
        with server.client() as client:
            first = client.send(request.path, request.upload.read_bytes())
            image = pictures.decode(first.body)
            check(image, reference, row.tolerance)
            cpu_before = server.cpu_seconds()
            seconds, least = (0.25, 1) if self.options.quick else (2, 7)
            replies = load.series(client, request, seconds, least)
        cpu_ms = (server.cpu_seconds() - cpu_before) * 1e3 / len(replies)
        stages = {
            stage: statistics.median(reply.stages[stage] for reply in replies)
            for stage in STAGES
            if stage in first.stages
        }
        similarity = ssim(image, reference) if row.reply == "avif" else None
        return Result(server, load.median_ms(replies), cpu_ms, len(first.body), similarity, stages)

    def _is_outrun(self, result: Result, results: list[Result]) -> bool:
        """A peer is not loaded if all the cores could not bring it level with another peer. A
        quick run takes it that the one which needs the least CPU time is the fastest. libvips
        always is, since some targets name it."""
        rivals = [r for r in results if r.is_peer and (result.uses_gpu or not r.uses_gpu)]
        best = max((rival.rate for rival in rivals), default=0)
        cannot_win = best > 0 if self.options.quick else best * result.cpu_ms / 1e3 > CORES
        return result.is_peer and cannot_win and result.server.name != "libvips"

    def _loaded(self, row: RequestRow, result: Result) -> Load:
        request, server = row.request(self.options), result.server
        if result.uses_gpu and (result.cpu_ms < 200 or not self.options.quick):
            load.apply(self.options, server, request, 0.1)  # its pools grow
        return load.apply(self.options, server, request, 0.6 if self.options.quick else 5)

    def ours(self) -> Iterator[tuple[RequestRow, Result]]:
        for row, results in self.results.items():
            yield from ((row, result) for result in results if not result.is_peer)

    def report_leads(self) -> None:
        rows = leads.rows(self.report.tables.get("servers", []))
        for target, lead in leads.scores(rows).items():
            self.report.score(target, lead)
        for row in rows:
            self.report.row("leads", **row)

    def report_stages(self) -> None:
        for row, ours in self.ours():
            backend, rest = "CUDA" if ours.uses_gpu else "CPU", ours.p50 - sum(ours.stages.values())
            self.report.row("stages", name=row.name, server=backend, rest=rest, **ours.stages)

    def measure_floor(self, floor: Server, row: RequestRow, ours: Result) -> None:
        request = Request(f"/{ours.reply_bytes}", row.upload(self.options))
        with floor.client() as client:
            p50 = load.median_ms(load.series(client, request, 0.05 if self.options.quick else 1))
        rate = load.apply(self.options, floor, request, 0.2 if self.options.quick else 2).rate
        ratios = {"latency": ours.p50 / p50, "throughput": rate / ours.rate}
        self.report.row("floors", name=row.name, p50=p50, rate=rate, **ratios)

    def measure_tail(self, row: RequestRow, ours: Result) -> None:
        pause_ms = CLIENTS / (0.7 * ours.rate) * 1e3 - ours.p50
        seconds = 1 if self.options.quick else 5
        found = load.apply(self.options, ours.server, row.request(self.options), seconds, pause_ms)
        ratio = found.p99 / found.p50
        self.report.score("tail", ratio)
        self.report.row(
            "tails", name=row.name, rate=found.rate, p50=found.p50, p99=found.p99, ratio=ratio
        )

    def measure_crowded(self, fovea: Fovea) -> None:
        steps = "deconvolve:method=lucy,iterations=100,model=disk,radius=8"
        steps = "deblur" if "deblur" in fovea.operations() else steps
        deblur = Request(f"/v1/run/{steps}?format=jpeg", HD_JPEG.upload(self.options))
        thumbnail, seconds = THUMBNAIL.request(self.options), 0.7 if self.options.quick else 3
        with fovea.client() as client:
            one_deblur = client.send(deblur.path, deblur.upload.read_bytes())
            alone = load.median_ms(load.series(client, thumbnail, seconds / 3))
            with load.running(self.options, fovea, deblur, 120, clients=16) as wrk:
                time.sleep(0.3)
                replies = load.series(client, thumbnail, seconds)
                if not wrk.running:
                    raise wrk.failure("wrk ended")
        p50 = load.median_ms(replies)
        self.report.score("crowded", p50 / alone)
        self.report.row(
            "crowded",
            name=f"16 clients of `{steps.partition(',')[0]}`, {one_deblur.ms:.0f} ms each alone",
            alone=alone,
            p50=p50,
            most=max(reply.ms for reply in replies),
            ratio=p50 / alone,
        )


def wanted_rows(options: Options) -> list[RequestRow]:
    return [row for row in ROWS if re.search(options.only, row.key)]


def _start(options: Options, report: Report, stack: ExitStack) -> list[Server]:
    servers: list[Server] = [Fovea(options, options.backend)]
    stack.callback(servers[0].stop)
    if options.peers and wanted_rows(options):
        if options.on_gpu:
            servers.append(Fovea(options, "cpu"))
        usable = [name for name, peer in PEERS.items() if options.on_gpu or not peer.uses_gpu]
        rows = wanted_rows(options)
        servers += (start_peer(name) for name in usable if any(r.is_served_by(name) for r in rows))
    for server in servers[1:]:
        stack.callback(server.stop)
    write_uploads(options, [*wanted_rows(options), HD_JPEG, THUMBNAIL])

    ready, deadline = [], time.monotonic() + 45
    for server in servers:
        with report.attempt(server.name):
            server.wait_until_ready(max(deadline - time.monotonic(), 1))
            ready.append(server)
            if server.name in PEERS and (found := re.search("version (.*)", server.child.log())):
                report.about[server.name] = found[1]
    return ready


def run(options: Options, report: Report) -> None:
    with ExitStack() as stack:
        servers = _start(options, report, stack)
        if not servers or not isinstance(fovea := servers[0], Fovea):
            raise Failure("there is no daemon to measure")
        with report.attempt("/v1/device"):
            report.about["warm"] = fovea.wait_until_warm(5 if options.quick else 60)
            report.about["device"] = fovea.device()["name"]

        bench = Requests(options, report, servers)
        for row in wanted_rows(options):
            with report.attempt(row.name):
                bench.measure(row)
        bench.report_leads()
        bench.report_stages()

        with report.attempt("The floor"):
            floor = Server("floor", [options.program("bench-floor")])
            stack.callback(floor.stop)
            floor.wait_until_ready(5)
            for row, ours in bench.ours():
                if ours.server is fovea and ours.rate:
                    bench.measure_floor(floor, row, ours)

        for row, ours in bench.ours():
            is_wanted = not options.quick or row.key.startswith(("hd", "small"))
            if ours.server is fovea and ours.rate and is_wanted:
                with bench.attempt(f"{row.name}, 70% load", fovea):
                    bench.measure_tail(row, ours)
        if re.search(options.only, "crowded"):
            with bench.attempt("Thumbnail beside deblurs", fovea):
                bench.measure_crowded(fovea)
        if re.search(options.only, "sizes"):
            with bench.attempt("PNG sizes", fovea):
                png_sizes.run(options, report, fovea)
