"""Chains of steps. An operation's method, signature and documentation come from /v1/ops."""

from __future__ import annotations

import contextlib
import copy
import inspect
import keyword
import numbers
import reprlib
import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Generic, NoReturn, TypeAlias, TypeVar

from ._errors import Error
from ._inputs import settled

Catalog: TypeAlias = Mapping[str, Mapping[str, Any]]
Step: TypeAlias = tuple[str, dict[str, Any]]
Self = TypeVar("Self", bound="Chain")


def text_of(value: Any) -> str:
    """A parameter's value as a URL has it."""
    if hasattr(value, "tolist"):  # NumPy's scalars and arrays
        value = value.tolist()
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str | numbers.Number):
        return str(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes | Mapping):
        return ":".join(map(text_of, value))
    raise TypeError(f"Expected a number, a word or a list of numbers, not {type(value).__name__}.")


def quoted(text: str) -> str:
    """A value within steps, such that it cannot become further parameters or steps."""
    is_plain = text == text.strip() and not set(text) & set('/,"')
    return text if is_plain else '"' + text.replace('"', '""') + '"'


def row_length(value: Any) -> int | None:
    """Of a matrix, which `text_of` lists row by row. None for anything else."""
    rows = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(rows, list | tuple) or not rows or not hasattr(rows[0], "__len__"):
        return None
    if any(not hasattr(row, "__len__") or len(row) != len(rows[0]) for row in rows):
        raise ValueError("The rows of a matrix must be of one length.")
    return None if isinstance(rows[0], str) else len(rows[0])


class Chain:
    """A source and its steps. It never changes: each step gives a new chain."""

    def __init__(self, source: Any, catalog: Callable[[], Catalog]) -> None:
        self._source = settled(source)
        self._catalog = catalog
        self._steps: tuple[Step, ...] = ()

    def step(self: Self, name: str, /, **parameters: Any) -> Self:
        """Adds a step by name, or several as text: `step("gray/gaussian:sigma=2")`.

        A parameter that is None is left out, and a keyword such as `and` is written `and_`.
        """
        given = {
            key.removesuffix("_"): settled(value)
            for key, value in parameters.items()
            if value is not None
        }
        longer = copy.copy(self)
        longer._steps = (*self._steps, (name, given))
        return longer

    def __getattr__(self: Self, name: str) -> Operation[Self]:
        if name.startswith("_"):
            raise AttributeError(name)
        return Operation(self, name.removesuffix("_"))

    def __dir__(self) -> list[str]:
        names = list(super().__dir__())
        with contextlib.suppress(Error):
            names += map(_identifier, self._catalog())
        return names

    def __repr__(self) -> str:
        def shown(value: Any) -> str:
            return reprlib.repr(value) if isinstance(value, numbers.Number | str | list) else "..."

        calls = (
            f".{name}({', '.join(f'{key}={shown(value)}' for key, value in given.items())})"
            for name, given in self._steps
        )
        return f"<fovea.{type(self).__name__}: image({shown(self._source)}){''.join(calls)}>"


class Operation(Generic[Self]):
    # Calling it asks the daemon nothing, so that building a chain never blocks.

    def __init__(self, chain: Self, name: str) -> None:
        self._chain = chain
        self.__name__ = name

    def __call__(self, /, *unnamed: NoReturn, **parameters: Any) -> Self:
        if unnamed:
            raise TypeError(f"{self.__name__} takes its parameters by name. help() lists them.")
        return self._chain.step(self.__name__, **parameters)

    def __repr__(self) -> str:
        return f"{self.__name__}{self.__signature__}"

    @property
    def __signature__(self) -> inspect.Signature:
        return inspect.Signature(
            [
                inspect.Parameter(
                    _identifier(row["name"]),
                    inspect.Parameter.KEYWORD_ONLY,
                    default=inspect.Parameter.empty if row["required"] else row.get("default"),
                )
                for row in self._entry()["params"]
            ]
        )

    @property
    def __doc__(self) -> str:  # type: ignore[override]
        entry = self._entry()
        paragraphs = [textwrap.fill(entry["summary"], 76), *map(_describe, entry["params"])]
        return "\n\n".join(paragraphs)

    def _entry(self) -> Mapping[str, Any]:
        unknown = {"summary": "The daemon has no operation of this name.", "params": []}
        return self._chain._catalog().get(self.__name__, unknown)


def _identifier(name: str) -> str:
    return f"{name}_" if keyword.iskeyword(name) else name


def _describe(row: Mapping[str, Any]) -> str:
    values = ", ".join(map(repr, row.get("choices", []))) or row["type"]
    if "min" in row:
        values += f", {row['min']:.10g} to {row['max']:.10g}"
    if "default" in row:
        values += f"; default {row['default']!r}"
    help_text = textwrap.fill(row["help"], 76, initial_indent="    ", subsequent_indent="    ")
    return f"{_identifier(row['name'])} : {values}\n{help_text}"
