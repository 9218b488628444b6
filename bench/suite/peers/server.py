"""python -m suite.peers.server NAME: aiohttp in front of the library in NAME_server.py.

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


class Library(Protocol):
    VERSION: str
    PROCESSES: int
    THREADS: int  # in each process; with 1, the work is done in the event loop
    FORMATS: tuple[str, ...]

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


async def _serve(library: Library, dealer: socket.socket) -> None:
    loop = asyncio.get_running_loop()
    pool = ThreadPoolExecutor(library.THREADS)

    async def handle(request: web.BaseRequest) -> web.StreamResponse:
        file = await request.content.read()
        try:
            if library.THREADS == 1:
                return _work(library, request, file)
            return await loop.run_in_executor(pool, _work, library, request, file)
        except Exception as error:
            return web.Response(status=500, text=repr(error))

    server = web.Server(handle, access_log=None, read_bufsize=1 << 20)
    dealer.send(b"!")
    while descriptors := (await asyncio.to_thread(socket.recv_fds, dealer, 1, 1))[1]:
        await loop.connect_accepted_socket(server, socket.socket(fileno=descriptors[0]))


def _warm_up(library: Library) -> None:
    noise = np.random.default_rng(0).integers(256, size=(360, 640, 3), dtype=np.uint8)
    for form in library.FORMATS:
        file = cv2.imencode(f".{form}", noise)[1].tobytes()
        library.process(file, "gaussian", 3, form)
        library.process(file, *(("median", 4) if form == "png" else ("resize", 64)), form)


def _fork(library: Library) -> socket.socket:
    ours, theirs = socket.socketpair()
    if os.fork():
        theirs.close()
        return ours
    try:
        ours.close()
        _warm_up(library)
        asyncio.run(_serve(library, theirs))
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(1)


def main() -> None:
    cv2.setNumThreads(1)
    library = cast(Library, importlib.import_module(f"{__package__}.{sys.argv[1]}_server"))
    workers = [_fork(library) for _ in range(library.PROCESSES)]
    if not all(worker.recv(1) for worker in workers):
        sys.exit(1)
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    print(f"version {library.VERSION}")
    print(f"listening on 127.0.0.1:{listener.getsockname()[1]}", flush=True)
    for worker in itertools.cycle(workers):
        with listener.accept()[0] as connection:
            socket.send_fds(worker, [b"!"], [connection.fileno()])


if __name__ == "__main__":
    main()
