"""The same steps on many sources, in as few requests as the daemon's limits allow."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote

from ._bound import BoundChain, query_of
from ._errors import BadInput, Error, refusal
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
        stacks: list[_Stack] = []
        refusals: list[Error] = []
        for indexes, reply in self._replies(options, refusals if failed is not None else None):
            left_out = set(reply.findings["failed"])
            kept = [index for i, index in enumerate(indexes) if i not in left_out]
            stacks.append(_Stack(kept, reply._logged().array(), (reply.scale, reply.offset)))
        if not stacks:
            raise refusals[0] if refusals else ValueError("An empty batch gives no array.")
        stacks = _alike(stacks, may_skip=failed is not None)
        if failed is not None:
            failed += sorted(set(range(len(self._source))).difference(*(s.indexes for s in stacks)))
        return stacks[0].array if len(stacks) == 1 else np.concatenate([s.array for s in stacks])

    def run(self, **options: Any) -> list[Any]:
        """Gives a Result for each item. With `errors="skip"`, one that fails gives its Error."""
        outcomes: list[Result | Error] = []
        for indexes, reply in self._replies({"errors": "fail", **options, "bundle": "multipart"}):
            for part in unbundled(reply).values():
                is_problem = part.format == "problem+json"
                outcomes.append(_counted_from(indexes[0], _error_of(part)) if is_problem else part)
        return outcomes

    def findings(self, **options: Any) -> list[Any]:
        """Gives what the last step measured on each item."""
        outcomes = self.run(**{**options, "format": "json"})
        return [each if isinstance(each, Error) else each.findings for each in outcomes]

    def _replies(
        self, options: Mapping[str, Any], refusals: list[Error] | None = None
    ) -> Iterator[tuple[range, Result]]:
        """Each with its items' indexes. `refusals` takes those of requests with only bad items."""
        steps, parts = self._steps_and_parts(options)
        target = f"/v1/batch/{quote(steps, safe='/:,=')}{query_of(options)}"
        indexes = range(0)
        for items in self._groups(options):
            indexes = range(indexes.stop, indexes.stop + len(items))
            try:
                reply = self._client._transport.request("POST", target, *form(parts, items))
            except Error as error:
                if refusals is None or error.item is None:
                    raise _counted_from(indexes[0], error) from None
                refusals.append(_counted_from(indexes[0], error))
            else:
                yield indexes, reply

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


class _Stack(NamedTuple):
    """The array from one request."""

    indexes: list[int]
    array: NDArray[Any]
    scaling: tuple[float | None, float | None]

    @property
    def form(self) -> str:
        return f"{self.array.shape[1:]} of {self.array.dtype}"


def _alike(stacks: list[_Stack], may_skip: bool) -> list[_Stack]:
    """Holds the requests to the rules that the daemon has for the items of each."""
    ((usual, _),) = Counter(stack.form for stack in stacks for _ in stack.indexes).most_common(1)
    kept = [stack for stack in stacks if stack.form == usual]
    for stack in stacks:
        if stack.form != usual and not may_skip:
            cause = f"Its result is {stack.form}, and others' is {usual}, so they make no one array"
        elif stack.form == usual and stack.scaling != kept[0].scaling:
            cause = "It needs another scale than those before it. Leave depth out for floats"
        else:
            continue
        error = BadInput(f"In item {stack.indexes[0]}: {cause}.", 422)
        error.item = stack.indexes[0]
        raise error
    return kept


def _error_of(problem: Result) -> Error:
    return refusal(json.loads(problem.content)["status"], "", problem.content)


def _counted_from(first: int, error: Error) -> Error:
    """The daemon counts the items of each request from 0."""
    if error.item is not None:
        error.detail = error.detail.replace(f"item {error.item}", f"item {first + error.item}", 1)
        error.args = (error.detail,)
        error.item += first
    return error
