"""With a list of skips, as in CI, any other skip fails the run."""

import os
import subprocess
import sys

import pytest
from support import ROOT

WAYS_TO_SKIP = {
    "call": "def test_it(): pytest.skip('no tool')",
    "mark": "@pytest.mark.skipif(True, reason='no tool')\ndef test_it(): pass",
    "fixture": "@pytest.fixture\ndef tool(): pytest.skip('no tool')\ndef test_it(tool): pass",
    "module": "pytest.importorskip('absent', reason='no tool')",
}


@pytest.mark.parametrize(
    ("listed", "status", "summary"),
    [
        ("# Why.\ntest_ no tool\n", 0, "4 skipped"),
        ("test_ no\nother_ no tool\n", 1, "1 failed, 3 errors"),
        (None, 0, "4 skipped"),
    ],
)
def test_a_skip_passes_only_with_its_test_and_its_message_listed(tmp_path, listed, status, summary):
    for way, text in WAYS_TO_SKIP.items():
        (tmp_path / f"test_{way}.py").write_text(f"import pytest\n{text}\n")
    (tmp_path / "list").write_text(listed or "")
    env = {
        "FOVEA_TEST_SKIPS": "list" if listed else "",
        "PYTHONPATH": str(ROOT / "tests/support"),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    command = [sys.executable, "-m", "pytest", "-p", "skips", "--continue-on-collection-errors"]
    done = subprocess.run(
        command, cwd=tmp_path, env=os.environ | env, capture_output=True, text=True, check=False
    )
    assert done.returncode == status, done.stdout + done.stderr
    assert f" {summary} in " in done.stdout
    assert ("does not list: no tool" in done.stdout) == bool(status)
