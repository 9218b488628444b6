import re
import subprocess

import pytest
from support import ROOT
from support.daemon import environment

# Lines that build, test or start daemons of their own.
NO_REQUESTS = ("cmake ", "fovead ", "scripts/", "bench/", "build/bench", "FOVEA_TEST")


@pytest.fixture
def run_commands(fovea, tmp_path):
    """Runs a page's shell blocks in tmp_path, or those under one heading. Gives what they print."""

    def run(page, heading=None):
        text = (ROOT / "docs" / page).read_text()
        if heading:
            text = text.split(f"\n## {heading}\n")[1].split("\n## ")[0]
        lines = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)).splitlines()
        script = "\n".join(line for line in lines if not line.startswith(NO_REQUESTS))
        strict = 'curl() { command curl --silent --show-error --fail --noproxy "*" "$@"; }\n'
        script = strict + script.replace("localhost:8420", fovea.address)
        env = environment({"FOVEA_URL": fovea.url})
        command = ["bash", "-e", "-o", "pipefail", "-c", script]
        return subprocess.check_output(command, cwd=tmp_path, env=env, text=True)

    return run
