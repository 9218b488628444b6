"""The daemon's problem documents as exceptions."""

import json
from typing import Any


class Error(Exception):
    """A request failed. The message is the daemon's `detail`: the cause and the way out."""

    def __init__(
        self, detail: str, status: int = 0, step: str | None = None, parameter: str | None = None
    ) -> None:
        super().__init__(detail)
        self.detail = detail
        self.status = status
        self.step = step
        self.parameter = parameter
        self.item: int | None = None  # of a batch, from 0


class Unreachable(Error, ConnectionError):
    """There was no whole reply. `status` is 0."""


class BadRequest(Error, ValueError):
    """An unknown operation or parameter, or a bad value (400)."""


class Denied(Error):
    """The token is missing or not valid (401, 403)."""


class NotFound(Error):
    """There is no such stored image or job, or it has expired (404)."""


class BadInput(Error, ValueError):
    """A file is too large, damaged, or of no use to a step (413, 415, 422)."""


class Busy(Error):
    """The daemon still asked for a retry when the client's patience ended (429, 503)."""


class TimedOut(Error, TimeoutError):
    """The job passed its deadline (504), or the client its `timeout`."""


_KINDS: dict[int, type[Error]] = {
    400: BadRequest,
    401: Denied,
    403: Denied,
    404: NotFound,
    413: BadInput,
    415: BadInput,
    422: BadInput,
    429: Busy,
    503: Busy,
    504: TimedOut,
}


def refusal(status: int, reason: str, body: bytes) -> Error:
    kind = _KINDS.get(status, Error)
    try:
        problem: Any = json.loads(body)
        error = kind(problem["detail"], status, problem.get("step"), problem.get("parameter"))
        error.item = problem.get("item")
        return error
    except (ValueError, KeyError, TypeError):  # as from a proxy
        return kind(f"The server answered {status} {reason}.", status)
