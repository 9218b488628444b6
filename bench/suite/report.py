"""One section's results. Each row is printed and saved at once, in case the run is cut short."""

import json
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from . import tables
from .options import Failure
from .targets import TARGETS


class Report:
    def __init__(self, path: Path, about: Mapping[str, Any]) -> None:
        self.about = dict(about)
        self.tables: dict[str, list[tables.Row]] = {}
        self.scores: dict[str, float] = {}
        self.problems: list[str] = []
        self._path = path
        self._open_table = ""

    def row(self, table: str, **values: Any) -> None:
        if table != self._open_table:
            title = "" if table in self.tables else f"### {tables.LAYOUTS[table][0]}\n\n"
            print(f"\n{title}{tables.header(table)}")
            self._open_table = table
        self.tables.setdefault(table, []).append(values)
        print(tables.line(table, values), flush=True)
        self.save()

    def score(self, target: str, value: float) -> None:
        """Of several values for one target, the worst counts."""
        worst = min if TARGETS[target].is_floor else max
        self.scores[target] = worst(value, self.scores.get(target, value))

    def problem(self, text: str) -> None:
        if text not in self.problems:
            self.problems.append(text)
            row = self._open_table and f"| **Failed:** {text.replace('|', '/')} |"
            print(row or f"\n**Failed:** {text}", flush=True)
            self.save()

    @contextmanager
    def attempt(self, what: str) -> Iterator[None]:
        """Whatever goes wrong inside is reported under this name, and the run goes on."""
        try:
            yield
        except Failure as failure:
            self.problem(f"{what}: {failure}")
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            self.problem(f"{what}: {error!r} at {Path(place.filename).name}:{place.lineno}")

    def save(self) -> None:
        parts = {name: getattr(self, name) for name in ("about", "tables", "scores", "problems")}
        self._path.write_text(json.dumps(parts, indent=1, ensure_ascii=False) + "\n", "utf-8")
