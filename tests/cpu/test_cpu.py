"""Holds each primitive of the CPU back end against its definition; the tests are the C files."""

import re
from pathlib import Path

import pytest
from support.programs import run_program

SOURCES = "".join(source.read_text() for source in sorted(Path(__file__).parent.glob("*.c")))


@pytest.mark.parametrize("name", re.findall(r"^TEST\((\w+)\)", SOURCES, re.MULTILINE))
def test_cpu(name):
    result = run_program("check-cpu", name)
    assert result.returncode == 0, result.stdout
