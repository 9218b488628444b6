"""The programs that -DFOVEA_TESTS=ON builds."""

import os
import subprocess

from .daemon import BUILD, PATIENCE


def run_program(name, *arguments, env=None):
    """The finished process, with all that it printed in `stdout`."""
    assert (BUILD / name).exists(), f"{BUILD} has no {name}; build with -DFOVEA_TESTS=ON"
    return subprocess.run(
        [BUILD / name, *map(str, arguments)],
        env=os.environ | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=5 * PATIENCE,
        check=False,
    )
