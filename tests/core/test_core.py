"""Runs each TEST of the C files beside this one in a process of its own."""

import re
from pathlib import Path

import pytest
from support.programs import run_program

NAMES = [
    pytest.param(name, id=f"{source.stem}-{name}")
    for source in sorted(Path(__file__).parent.glob("*.c"))
    for name in re.findall(r"^TEST\((\w+)\)", source.read_text(), re.MULTILINE)
]


@pytest.mark.parametrize("name", NAMES)
def test_core(name):
    result = run_program("check-core", name)
    assert result.returncode == 0, result.stdout
