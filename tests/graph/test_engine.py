"""The graph engine gives the same bits on the shim as on the CPU, whatever the strategy."""

import re
from pathlib import Path

import pytest
from support import BUILD
from support.programs import run_program

CASES = re.findall(r'\{"(\w+)", ', Path(__file__).with_name("cases.c").read_text())
SHIM = BUILD / "fovea-cuda-shim.so"


def check(module, *arguments):
    result = run_program("check-graphs", module, *arguments)
    assert (result.returncode, result.stdout.split()) == (0, ["ok", arguments[-1]]), result.stdout


@pytest.mark.parametrize("case", CASES)
def test_the_kernels_agree_with_the_cpu(case):
    check(SHIM, "--quick", case)


def test_threads_of_the_cpu_leave_the_same_bits_each_time():
    check("cpu", "pairs")


@pytest.mark.parametrize("module", ["cpu", SHIM], ids=["cpu", "shim"])
def test_a_grid_of_pixels_acts_as_the_list_of_its_edges(module):
    check(module, "grid")


@pytest.mark.parametrize("module", ["cpu", SHIM], ids=["cpu", "shim"])
def test_a_deadline_stops_a_search_between_its_rounds(module):
    check(module, "deadline")


def test_a_misspelled_case_is_no_success():
    assert run_program("check-graphs", "cpu", "--quick", "road").returncode == 1
