"""What one run of the benchmarks is asked to do, and where its programs are."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).resolve().parents[1]
CORES = len(os.sched_getaffinity(0))


class Failure(Exception):
    """One measurement could not be made. The others go on."""


@dataclass(frozen=True)
class Options:
    build: Path
    backend: str  # cuda or cpu
    photos: Path | None
    quick: bool
    peers: bool
    only: str  # a pattern for the names of rows
    scratch: Path

    @property
    def on_gpu(self) -> bool:
        return self.backend == "cuda"

    def program(self, name: str) -> str:
        """From the build folder, else from PATH. The bare name fails when it is started."""
        return shutil.which(name, path=self.build) or shutil.which(name) or name
