"""The command line of bench/publish.

In the page, what lies between `<!-- NAME -->` and `<!-- end -->` is replaced. NAME is a table's,
or a section's and `.about` for the line that says where and how that section was measured."""

import argparse
import json
import re
import shutil
from pathlib import Path
from typing import Any

from . import chart, leads, tables
from .options import BENCH
from .peers.roster import PEERS

BLOCK = re.compile(r"<!-- ([\w.]+) -->\n.*?<!-- end -->", re.DOTALL)


def _conditions(about: dict[str, Any]) -> str:
    flags = {
        " --quick": about["quick"],
        " --no-peers": "peers" in about,
        f" --only '{about.get('only')}'": "only" in about,
    }
    command = f"bench/run {about['section']}{''.join(flag for flag in flags if flags[flag])}"
    machine = [about.get("device") if about["backend"] == "cuda" else "no GPU", about["cpu"]]
    peers = ", ".join(f"{name} {about[name]}" for name in ("NPP", *PEERS) if name in about)
    return (
        f"Measured by `{command}` ({', '.join(filter(None, machine))}; photos: {about['photos']})"
        f"{f', beside {peers}' if peers else ''}."
        f"{'' if 'seconds' in about else ' The run was cut short.'}"
    )


def _leads(section: Any) -> list[tables.Row]:
    """Worked out anew, since a run that was cut short has not saved them."""
    return leads.rows(section["tables"].get("servers", []))


def blocks(sections: list[Any]) -> dict[str, str]:
    found: dict[str, str] = {}
    scores: dict[str, float] = {}
    for section in sections:
        failures = [f"- Failed: {problem}" for problem in section["problems"]]
        about = section["about"]
        found[f"{about['section']}.about"] = "\n".join([_conditions(about), *failures])
        found |= {name: tables.markdown(name, rows) for name, rows in section["tables"].items()}
        scores |= section["scores"]
        if rows := _leads(section):
            found["leads"] = tables.markdown("leads", rows)
            scores |= leads.scores(rows)
            servers = section["tables"]["servers"]
            for name, is_peer in ("ours", False), ("peers", True):
                chosen = [row for row in servers if (row["server"] in PEERS) == is_peer]
                found[name] = tables.markdown("servers", chosen)
    if scores:
        found["targets"] = tables.markdown("targets", tables.verdicts(scores))
    return found


def fill(page: str, contents: dict[str, str]) -> str:
    def filled(block: re.Match[str]) -> str:
        return f"<!-- {block[1]} -->\n{contents.get(block[1], 'Not measured.')}\n<!-- end -->"

    return BLOCK.sub(filled, page)


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="bench/publish", description="Writes the tables of docs/speed*.md, and docs/speed.svg."
    )
    add = parser.add_argument
    add(
        "files", nargs="*", type=Path, metavar="JSON", help="bench/run's; each replaces its section"
    )
    add(
        "--results", type=Path, default=BENCH / "results", metavar="DIR", help="where they are kept"
    )
    add("--page", type=Path, default=BENCH.parent / "docs/speed.md", metavar="FILE")
    arguments = parser.parse_args()

    arguments.results.mkdir(exist_ok=True)
    for path in arguments.files:
        try:
            section = json.loads(path.read_bytes())["about"]["section"]
            shutil.copyfile(path, arguments.results / f"{section}.json")
        except shutil.SameFileError:
            continue
        except (OSError, ValueError, KeyError, TypeError) as error:
            parser.error(f"{path} is not a result of bench/run: {error!r}")

    sections = [json.loads(path.read_bytes()) for path in sorted(arguments.results.glob("*.json"))]
    page = arguments.page
    for path in page.parent.glob(f"{page.stem}*.md"):
        path.write_text(fill(path.read_text("utf-8"), blocks(sections)), "utf-8")
    for section in sections:
        if rows := _leads(section):
            page.with_suffix(".svg").write_text(chart.svg(rows, section["about"]), "utf-8")
    return 0
