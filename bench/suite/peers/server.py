"""python -m suite.peers.server NAME: aiohttp in front of a peer from roster.py.

It answers the URLs that Fovea does, as far as the benchmarks ask. The first process only deals
connections out to the others in turn, which loads them more evenly than SO_REUSEPORT would."""

import asyncio
import importlib
import itertools
import os
import select
import socket
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, cast

import cv2
import numpy as np
from aiohttp import web

from .roster import PEERS, Peer


class Library(Protocol):
    VERSION: str

    def process(self, file: bytes, step: str, value: int, form: str) -> bytes: ...


def _has_hung_up(request: web.BaseRequest) -> bool:
    if request.transport is None:
        return True
    poller = select.poll()
    poller.register(request.transport.get_extra_info("socket").fileno(), select.POLLRDHUP)
    return bool(poller.poll(0))


def _work(library: Library, request: web.BaseRequest, file: bytes) -> web.Response:
    if _has_hung_up(request):  # or a finished load would hold up the next measurement
        return web.Response(status=499)
    step, _, argument = request.path.removeprefix("/v1/run/").partition(":")
    form = request.query["format"]
    reply = library.process(file, step, int(argument.partition("=")[2]), form)
    return web.Response(body=reply, content_type=f"image/{form}")


async def _serve(library: Library, threads: int, dealer: socket.socket) -> None:
    loop = asyncio.get_running_loop()
    pool = ThreadPoolExecutor(threads)

    async def handle(request: web.BaseRequest) -> web.StreamResponse:
        file = await request.content.read()
        try:
            if threads == 1:
                return _work(library, request, file)
            return await loop.run_in_executor(pool, _work, library, request, file)
        except Exception as error:
            return web.Response(status=500, text=repr(error))

    server = web.Server(handle, access_log=None, read_bufsize=1 << 20)
    dealer.send(library.VERSION.encode())
    while descriptors := (await asyncio.to_thread(socket.recv_fds, dealer, 1, 1))[1]:
        await loop.connect_accepted_socket(server, socket.socket(fileno=descriptors[0]))


def _warm_up(library: Library, formats: tuple[str, ...]) -> None:
    noise = np.random.default_rng(0).integers(256, size=(360, 640, 3), dtype=np.uint8)
    for form in formats:
        file = cv2.imencode(f".{form}", noise)[1].tobytes()
        library.process(file, "gaussian", 3, form)
        library.process(file, *(("median", 4) if form == "png" else ("resize", 64)), form)


def _fork(peer: Peer) -> socket.socket:
    """The library is loaded afterwards, since neither CUDA nor threads survive a fork."""
    ours, theirs = socket.socketpair()
    if os.fork():
        theirs.close()
        return ours
    try:
        ours.close()
        library = cast(Library, importlib.import_module(f".{peer.module}", __package__))
        _warm_up(library, peer.formats)
        asyncio.run(_serve(library, peer.threads, theirs))
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(1)


def main() -> None:
    cv2.setNumThreads(1)
    peer = PEERS[sys.argv[1]]
    workers = [_fork(peer) for _ in range(peer.processes)]
    versions = [worker.recv(100).decode() for worker in workers]
    if not all(versions):
        sys.exit(1)
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    print(f"version {versions[0]}")
    print(f"listening on 127.0.0.1:{listener.getsockname()[1]}", flush=True)
    for worker in itertools.cycle(workers):
        with listener.accept()[0] as connection:
            socket.send_fds(worker, [b"!"], [connection.fileno()])


if __name__ == "__main__":
    main()
