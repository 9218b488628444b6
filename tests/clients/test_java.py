"""The Java client. Checks.java holds the checks."""

import re
import subprocess
from pathlib import Path

import pytest
from support.clients import QUICK_JVM, execute
from support.daemon import environment
from support.service import HOLD, wait_for_holds, wait_for_jobs

SOURCE = Path(__file__).with_name("Checks.java").read_text()


@pytest.mark.parametrize("name", re.findall(r"public static void (\w+)\(\)", SOURCE))
def test_check(fovea, java_classes, name):
    execute("java", *QUICK_JVM, "-cp", java_classes, "Checks", name, url=fovea.url)


def test_a_canceled_future_stops_the_daemons_work(holding, java_classes):
    command = ["java", *QUICK_JVM, "-cp", java_classes, "Checks", "--cancel", HOLD]
    env = environment({"FOVEA_URL": holding.url})
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, bufsize=0) as java:
        wait_for_holds(holding, 1)
        java.stdin.write(b"!")
        wait_for_jobs(holding, 0)
        assert java.poll() is None
    assert java.returncode == 0
