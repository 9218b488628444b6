"""HTTP over a pool of connections, with retries. Any thread may use one Transport."""

from __future__ import annotations

import contextlib
import email.utils
import http.client
import os
import random
import socket
import ssl
import threading
import time
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urlsplit

from ._errors import TimedOut, Unreachable, refusal
from ._files import replacing
from ._inputs import Body
from ._result import Result

DEFAULT_URL = "http://127.0.0.1:8420"
_CONNECT_SECONDS = 10
_CHUNK_BYTES = 1 << 20


class Call:
    """Lets another thread hang up on the requests of one call, which stops the daemon's work."""

    def __init__(self) -> None:
        self._canceled = threading.Event()
        self._lock = threading.Lock()
        self._socket: socket.socket | None = None

    def cancel(self) -> None:
        with self._lock, contextlib.suppress(OSError):
            self._canceled.set()
            if self._socket:
                self._socket.shutdown(socket.SHUT_RDWR)

    def sleep(self, seconds: float) -> None:
        if self._canceled.wait(seconds):
            raise Unreachable("The request was canceled.")

    @contextlib.contextmanager
    def using(self, sock: socket.socket) -> Iterator[None]:
        with self._lock:
            self.sleep(0)
            self._socket = sock
        try:
            yield
        finally:
            with self._lock:
                self._socket = None


current_call: ContextVar[Call | None] = ContextVar("call", default=None)


class _Stale(Exception):
    """The daemon had closed this connection while it lay in the pool."""


class _Retry(Exception):
    def __init__(self, seconds: float, error: Exception) -> None:
        self.seconds = seconds
        self.error = error


class Transport:
    def __init__(
        self, url: str | None, token: str | None, patience: float, timeout: float | None
    ) -> None:
        url = (url or os.environ.get("FOVEA_URL", "")).strip() or DEFAULT_URL
        self._socket_path = url.removeprefix("unix:") if url.startswith("unix:") else None
        self.url = url if self._socket_path or "://" in url else f"http://{url}"
        self._address = urlsplit("http://localhost" if self._socket_path else self.url)
        if self._address.scheme not in ("http", "https") or not self._address.hostname:
            raise ValueError(f"{url!r} is not http://HOST:PORT, https://HOST:PORT or unix:PATH.")
        self._tls = ssl.create_default_context() if self._address.scheme == "https" else None
        token = (os.environ.get("FOVEA_TOKEN", "") if token is None else token).strip()
        if not (token.isascii() and token.isprintable()):
            raise ValueError("A token is one line of ASCII.")
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._patience = patience
        self._timeout = timeout
        self._idle: list[http.client.HTTPConnection] = []
        self._pid = os.getpid()
        weakref.finalize(self, _close_all, self._idle)

    def close(self) -> None:
        _close_all(self._idle)

    def request(
        self,
        method: str,
        target: str,
        body: Body | None = None,
        headers: Mapping[str, str] | None = None,
        into: Path | None = None,
    ) -> Result:
        """Raises unless the reply is a success. With `into`, its body goes to that file."""
        call = current_call.get() or Call()
        target = self._address.path.rstrip("/") + target
        waited = 0.0
        while True:
            try:
                with contextlib.ExitStack() as files:
                    pieces = [
                        files.enter_context(piece.open("rb")) if isinstance(piece, Path) else piece
                        for piece in body or []
                    ]
                    with self._connection(call) as connection:
                        response = self._ask(connection, method, target, pieces, headers or {})
                        return self._receive(response, into)
            except _Stale:
                self.close()  # the others are older still
            except _Retry as retry:
                waited += retry.seconds
                if waited > self._patience:
                    raise retry.error from None
                # Spread out, so that those who were refused together do not return together.
                call.sleep(retry.seconds * random.uniform(1, 1.25))

    @contextlib.contextmanager
    def _connection(self, call: Call) -> Iterator[http.client.HTTPConnection]:
        if self._pid != os.getpid():  # after a fork, the pool's sockets are the parent's
            self._pid = os.getpid()
            self.close()
        try:
            connection, reused = self._idle.pop(), True
        except IndexError:
            connection, reused = self._connect(), False
        reusable = False
        try:
            with call.using(connection.sock):
                yield connection
            reusable = True
        except _Retry:
            reusable = True
            raise
        except (ConnectionError, TimeoutError, ssl.SSLError, http.client.HTTPException) as error:
            call.sleep(0)
            if isinstance(error, TimedOut):  # the daemon's own 504
                raise
            if isinstance(error, TimeoutError):
                raise TimedOut(f"{self.url} was silent for {self._timeout} s.") from None
            if reused and isinstance(error, ConnectionError | ssl.SSLEOFError):
                raise _Stale from error
            raise Unreachable(f"The reply from {self.url} broke off: {error}.") from None
        finally:
            if reusable and connection.sock:
                self._idle.append(connection)
            else:
                connection.close()

    def _connect(self) -> http.client.HTTPConnection:
        host = self._address.netloc
        connection = (
            http.client.HTTPSConnection(host, timeout=_CONNECT_SECONDS, context=self._tls)
            if self._tls
            else http.client.HTTPConnection(host, timeout=_CONNECT_SECONDS)
        )
        try:
            if self._socket_path:
                connection.sock = socket.socket(socket.AF_UNIX)
                connection.sock.connect(self._socket_path)
            else:
                connection.connect()
        except OSError as error:
            connection.close()
            raise Unreachable(
                f"Cannot reach {self.url}: {error.strerror or error}. "
                "Start fovead, or set FOVEA_URL to where it runs."
            ) from None
        connection.sock.settimeout(self._timeout)
        return connection

    def _ask(
        self,
        connection: http.client.HTTPConnection,
        method: str,
        target: str,
        pieces: Sequence[memoryview | BinaryIO],
        headers: Mapping[str, str],
    ) -> http.client.HTTPResponse:
        sizes = [
            len(piece) if isinstance(piece, memoryview) else os.fstat(piece.fileno()).st_size
            for piece in pieces
        ]
        connection.putrequest(method, target)
        for name, value in {**self._headers, **headers, "Content-Length": str(sum(sizes))}.items():
            connection.putheader(name, value)
        # The daemon may refuse from the headers and hang up. Its reply is still there to read.
        with contextlib.suppress(ConnectionError):
            connection.endheaders()
            for piece, size in zip(pieces, sizes, strict=True):
                if isinstance(piece, memoryview):
                    connection.sock.sendall(piece)
                elif size:
                    connection.sock.sendfile(piece, count=size)
        return connection.getresponse()

    def _receive(self, response: http.client.HTTPResponse, into: Path | None) -> Result:
        with response:
            if response.status >= 300:
                error = refusal(response.status, response.reason, response.read())
                seconds = _retry_after(response)
                raise error if seconds is None else _Retry(seconds, error)
            if into is None:
                return Result(response.headers, _read(response))
            with replacing(into) as file:
                chunk = memoryview(bytearray(_CHUNK_BYTES))
                while count := response.readinto(chunk):
                    file.write(chunk[:count])
                _check_whole(response)
            return Result(response.headers, into.absolute())


def _read(response: http.client.HTTPResponse) -> bytes | bytearray:
    """An array goes into memory that NumPy can write to, which saves it a copy."""
    if not response.length or not response.headers.get_content_type().endswith("npy"):
        return response.read()
    content = bytearray(response.length)
    response.readinto(content)
    _check_whole(response)
    return content


def _check_whole(response: http.client.HTTPResponse) -> None:
    if response.length:
        raise http.client.HTTPException(f"{response.length} bytes are missing")


def _retry_after(response: http.client.HTTPResponse) -> float | None:
    text = response.headers.get("Retry-After", "").strip()
    if response.status not in (429, 503) or not text:
        return None
    if text.isdecimal():
        return max(float(text), 0.1)
    date = email.utils.parsedate_tz(text)
    return max(email.utils.mktime_tz(date) - time.time(), 1) if date else 1


def _close_all(connections: list[http.client.HTTPConnection]) -> None:
    with contextlib.suppress(IndexError):
        while True:
            connections.pop().close()
