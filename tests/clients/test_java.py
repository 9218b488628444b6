"""The Java client. Checks.java holds the checks."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.clients import QUICK_JVM, execute
from support.daemon import environment
from support.service import HOLD, wait_for_holds, wait_for_jobs, wait_until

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


def test_a_file_that_vanishes_before_a_retry_is_named(start_relay, java_classes, here):
    relay = start_relay((503, {"Retry-After": "2"}))
    command = "java", *QUICK_JVM, "-cp", java_classes, "Drive", "invert", 60, "in.png", "out.png"
    with ThreadPoolExecutor() as threads:
        ended = threads.submit(execute, *command, url=relay.url, status=1)
        wait_until(lambda: relay.posts)
        (here / "in.png").unlink()
    assert "Cannot read in.png" in ended.result().stderr
