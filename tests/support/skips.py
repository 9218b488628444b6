"""A pytest plugin that fails each skip which is not listed in the file $FOVEA_TEST_SKIPS."""

import os
import re
from pathlib import Path

import pytest

LIST = os.environ.get("FOVEA_TEST_SKIPS")


def is_listed(test, message):
    """A line has two patterns: for the start of the test's id, and for the whole message."""
    lines = Path(LIST).read_text().splitlines()
    entries = (line.split(maxsplit=1) for line in lines if line.strip() and line[0] != "#")
    return any(re.match(tests, test) and re.fullmatch(said, message) for tests, said in entries)


def judged(report):
    if LIST and report.skipped and not hasattr(report, "wasxfail"):
        message = report.longrepr[2].removeprefix("Skipped: ")
        if not is_listed(report.nodeid, message):
            report.outcome = "failed"
            report.longrepr = f"A skip that {LIST} does not list: {message}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return judged((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return judged((yield))
