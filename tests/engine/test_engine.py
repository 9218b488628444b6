"""The graph engine gives the same bits on the shim as on the CPU, whatever the strategy."""

import re
from pathlib import Path

import pytest
from support import BUILD
from support.programs import run_program

CASES = re.findall(r'\{"(\w+)", ', Path(__file__).with_name("cases.c").read_text())


@pytest.mark.parametrize("case", CASES)
def test_the_kernels_agree_with_the_cpu(case):
    result = run_program("check-graphs", BUILD / "fovea-cuda-shim.so", "--quick", case)
    assert (result.returncode, result.stdout.split()) == (0, ["ok", case]), result.stdout


@pytest.mark.parametrize("case", ["sparse", "pairs"])
def test_threads_of_the_cpu_leave_the_same_bits_each_time(case):
    result = run_program("check-graphs", "cpu", case)
    assert (result.returncode, result.stdout.split()) == (0, ["ok", case]), result.stdout


def test_a_misspelled_case_is_no_success():
    assert run_program("check-graphs", "cpu", "--quick", "road").returncode == 1
