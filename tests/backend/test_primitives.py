"""Each CUDA primitive agrees with the CPU on the shim, and the checker notices a wrong one."""

import re
from pathlib import Path

import pytest
from support import BUILD
from support.programs import run_program

PRIMITIVES = re.findall(r'\{"(\w+)", check_', Path(__file__).with_name("main.c").read_text())

REPORTS = {
    "border": "dst is wrong",
    "unwritten": "dst is wrong: 1 of",
    "overrun": "outside the view of dst",
    "input": "into the input src",
    "unsteady": "differs between two runs",
    "truncation": "a level off, which is too many",
    "greedy": r"took \d+ bytes of scratch, and its back end states",
    "leak": "did not free 1 bytes of scratch",
    "lost": "the device is lost",
    "abort": "in the module: it aborted",
}


def check(module, primitives, env=None):
    return run_program(
        "check-primitives", BUILD / module, "--quick", "--filter", primitives, env=env
    )


@pytest.mark.parametrize("primitive", PRIMITIVES)
def test_the_kernels_agree_with_the_cpu(primitive):
    result = check("fovea-cuda-shim.so", primitive)
    assert result.returncode == 0, result.stdout


def test_the_checker_passes_a_sound_module():
    result = check("faulty-backend.so", "box,moments")
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("fault", REPORTS)
def test_the_checker_reports_a_planted_fault_and_goes_on(fault):
    result = check("faulty-backend.so", "box,moments", {"FOVEA_FAULT": fault})
    assert result.returncode == 1
    assert re.search(f"{REPORTS[fault]}.*ok +moments", result.stdout, re.DOTALL), result.stdout


def test_a_misspelled_primitive_is_no_success():
    result = check("faulty-backend.so", "rank,bocks")
    assert result.returncode == 2
    assert "is none of: map compiled_map extend" in result.stdout
