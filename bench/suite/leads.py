"""Fovea's lead over the fastest peer, worked out from the rows of the table `servers`."""

import math

from .peers.roster import PEERS
from .tables import Row
from .targets import TARGETS


def _lead(ours: Row, peers: list[Row]) -> Row:
    quickest = min(peers, key=lambda peer: peer["p50"])
    lead = {"latency": quickest["p50"] / ours["p50"], "latency_peer": quickest["server"]}
    busiest = max(peers, key=lambda peer: peer["rate"] or 0)
    if ours["rate"] and busiest["rate"]:
        lead |= {"throughput": ours["rate"] / busiest["rate"], "throughput_peer": busiest["server"]}
    return lead


def rows(servers: list[Row]) -> list[Row]:
    """The CPU back end is held against the peers that use no GPU."""
    found = []
    for ours in (row for row in servers if row["server"] not in PEERS):
        backend = ours["server"].removeprefix("Fovea, ")
        rivals = {name for name, peer in PEERS.items() if backend != "CPU" or not peer.uses_gpu}
        peers = [row for row in servers if row["key"] == ours["key"] and row["server"] in rivals]
        if peers:
            named = {"key": ours["key"], "name": ours["name"], "server": backend}
            libvips = [peer for peer in peers if peer["server"] == "libvips"]
            over_libvips = _lead(ours, libvips) if libvips else {}
            found.append(named | _lead(ours, peers) | {"libvips": over_libvips})
    return found


def scores(leads: list[Row]) -> dict[str, float]:
    found: dict[str, float] = {}
    for row in leads:
        for kind in sorted({"latency", "throughput"} & set(row)):
            target = f"cpu/{kind}" if row["server"] == "CPU" else f"{kind}/{row['key']}"
            found[target] = min(row[kind], found.get(target, math.inf))
            if (target := f"{target}/libvips") in TARGETS and kind in row["libvips"]:
                found[target] = min(row["libvips"][kind], found.get(target, math.inf))
    return found
