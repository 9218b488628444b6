"""The shim runs sound kernels right, and catches each bug in planted/kernels.cu."""

import re

import pytest
from support.programs import run_program

SOUND = ["barrier", "votes", "shuffles", "atomics", "intrinsics", "dynamic-shared"]

# In a sanitized build, the sanitizer may speak first.
REPORTS = {
    "missing-barrier": "95 wrong results",
    "stale-shared": "96 wrong results",
    "unwritten-global": "192 wrong results",
    "missing-wait": "192 wrong results",
    "divergent-barrier": r"barrier divergence: at \S+kernels.cu:\d+",
    "missing-lane": "deadlock",
    "misaligned-vector": r"kernels.cu:\d+: misaligned",
    "static-overrun": "index 95 is outside its array",
    "dynamic-overrun": "past its 383 bytes of dynamic shared memory|use-after-poison",
    "global-overrun": "outside an allocation of 768 bytes|heap-buffer-overflow",
    "no-opt-in": "more shared memory than it opted for",
    "tall-grid": "over 65535 along y",
}


@pytest.mark.parametrize("case", SOUND)
def test_a_sound_kernel_gives_its_worked_values(case):
    result = run_program("check-shim", case)
    assert result.returncode == 0, result.stdout


def test_many_host_threads_can_launch_at_once():
    result = run_program("check-shim", *SOUND * 8)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("case", REPORTS)
def test_a_planted_bug_is_caught(case):
    result = run_program("check-shim", case)
    assert result.returncode != 0
    assert re.search(REPORTS[case], result.stdout), result.stdout


@pytest.mark.parametrize(
    ("model", "case", "fits"),
    [
        ("T4", "70-kib", False),
        ("L4", "70-kib", True),
        ("L4", "100-kib", False),
        ("H100", "100-kib", True),
    ],
)
def test_a_block_gets_the_shared_memory_of_the_model(model, case, fits):
    result = run_program("check-shim", case, env={"FOVEA_SHIM_MODEL": model})
    assert (result.returncode == 0) == fits, result.stdout
    assert ("that much shared memory" in result.stdout) != fits
