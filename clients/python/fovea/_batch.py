"""The same steps on many sources, in as few requests as the daemon's limits allow."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from ._bound import BoundChain, query_of
from ._errors import Error, refusal
from ._inputs import Body, Source, form, settled
from ._result import Result, unbundled

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._client import Client

_MOST_ITEMS = 1024
_MOST_BYTES = 64 << 20


def items_of(sources: Iterable[Source]) -> tuple[Any, ...]:
    if isinstance(sources, str | bytes | bytearray | os.PathLike):
        raise TypeError("A batch takes a list of sources, or an array. For one source, use image.")
    return tuple(map(settled, sources))


class Batch(BoundChain):
    """Steps on each of many sources, which are its items. Each operation is a method.

    `array`, `run` and `findings` send it, and their keywords are the API's query. An item that
    fails raises an Error whose `item` is its index.
    """

    def __init__(self, client: Client, sources: Iterable[Source]) -> None:
        super().__init__(client, items_of(sources))

    def array(self, failed: list[int] | None = None, **options: Any) -> NDArray[Any]:
        """Gives one array with an axis for the items, as `layout` and `dtype` say.

        Given a list as `failed`, it leaves out the items that fail, and adds their indexes to it.
        """
        import numpy as np

        options |= {"format": "npy", "errors": "fail" if failed is None else "skip"}
        arrays = []
        for first, reply in self._replies(options):
            arrays.append(reply._logged().array())
            if failed is not None:
                failed += [first + index for index in reply.findings["failed"]]
        if not arrays:
            raise ValueError("An empty batch gives no array.")
        return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)

    def run(self, **options: Any) -> list[Any]:
        """Gives a Result for each item. With `errors="skip"`, one that fails gives its Error."""
        outcomes: list[Result | Error] = []
        for first, reply in self._replies({"errors": "fail", **options, "bundle": "multipart"}):
            for part in unbundled(reply).values():
                is_problem = part.format == "problem+json"
                outcomes.append(_counted_from(first, _error_of(part)) if is_problem else part)
        return outcomes

    def findings(self, **options: Any) -> list[Any]:
        """Gives what the last step measured on each item."""
        outcomes = self.run(**{**options, "format": "json"})
        return [each if isinstance(each, Error) else each.findings for each in outcomes]

    def _replies(self, options: Mapping[str, Any]) -> Iterator[tuple[int, Result]]:
        """Each with the index of its first item."""
        steps, parts = self._steps_and_parts(options)
        target = f"/v1/batch/{quote(steps, safe='/:,=')}{query_of(options)}"
        first = 0
        for items in self._groups(options):
            try:
                reply = self._client._transport.request("POST", target, *form(parts, items))
            except Error as error:
                raise _counted_from(first, error) from None
            yield first, reply
            first += len(items)

    def _groups(self, options: Mapping[str, Any]) -> Iterator[list[tuple[str, Body]]]:
        """Files are read here, since a process may not have so many open at once."""
        group: list[tuple[str, Body]] = []
        total = 0
        for source in self._source:
            pieces = [
                memoryview(piece.read_bytes()) if isinstance(piece, Path) else piece
                for piece in self._client._part(source, options)
            ]
            size = sum(piece.nbytes for piece in pieces)
            if len(group) == _MOST_ITEMS or (group and total + size > _MOST_BYTES):
                yield group
                group, total = [], 0
            is_path = isinstance(source, str | os.PathLike)
            name = os.fsencode(Path(source).name).decode(errors="replace") if is_path else ""
            group.append((name, [*pieces]))
            total += size
        if group:
            yield group


def _error_of(problem: Result) -> Error:
    return refusal(json.loads(problem.content)["status"], "", problem.content)


def _counted_from(first: int, error: Error) -> Error:
    """The daemon counts the items of each request from 0."""
    if error.item is not None:
        error.detail = error.detail.replace(f"item {error.item}", f"item {first + error.item}", 1)
        error.args = (error.detail,)
        error.item += first
    return error
