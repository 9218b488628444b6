"""Each CUDA primitive agrees with the CPU on the shim, and the checker notices a wrong one."""

import itertools
import re
from pathlib import Path

import pytest
from support import BUILD, ROOT
from support.programs import run_program

PRIMITIVES = re.findall(r'\{"(\w+)", check_', Path(__file__).with_name("main.c").read_text())

# All run within a T4's limits, which are the tightest. These choose a route by the GPU's shared
# memory, in these files, and so run on the larger models too.
ADAPTIVE = {
    "separable": "separable.cu",
    "nlmeans": "nlmeans.cu",
    "hough": "points.cu",
    "rank": "sorted_tile.cu",
    "rfft": "ladder.cu",
    "irfft": "ladder.cu",
    "fourier_filter": "passes.cu",
    "dft": "plan.cu",
}
ADAPTIVE_IN_VOLUMES = "columns.cu"  # tests/gpu/test_shared_memory.py has it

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


@pytest.mark.parametrize(
    ("model", "primitive"),
    [("T4", name) for name in PRIMITIVES] + list(itertools.product(["L4", "H100"], ADAPTIVE)),
)
def test_the_kernels_agree_with_the_cpu(model, primitive):
    result = check("fovea-cuda-shim.so", primitive, {"FOVEA_SHIM_MODEL": model})
    assert result.returncode == 0, result.stdout


def test_every_kernel_that_asks_for_the_limit_runs_on_each_model():
    asking = [f for f in (ROOT / "gpu").rglob("*.cu*") if "shared_memory_limit" in f.read_text()]
    assert {f.name for f in asking} == {"launch.cuh", ADAPTIVE_IN_VOLUMES, *ADAPTIVE.values()}


@pytest.mark.parametrize(
    ("error", "is_lost"), [("911,sticky", True), ("999,sticky", True), ("999", False)]
)
def test_the_gpu_is_lost_only_if_its_context_fails_a_probe(error, is_lost):
    result = check("fovea-cuda-shim.so", "moments", {"FOVEA_SHIM_ERROR": error})
    assert result.returncode == 1
    assert ("once the daemon has restarted" in result.stdout) == is_lost, result.stdout
    assert ("CUDA failed while starting a kernel" in result.stdout) != is_lost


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
