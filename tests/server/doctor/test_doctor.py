"""fovead doctor, on machines that are described in a folder."""

import json
import shutil

import pytest
from support import BUILD
from support.service import run_fovead, state_of

CARD = {"sys/bus/pci/devices/1/vendor": "0x10de\n", "sys/bus/pci/devices/1/class": "0x030200\n"}
BRIDGE = CARD | {"sys/bus/pci/devices/1/class": "0x060400\n"}
KERNEL = CARD | {"proc/driver/nvidia/version": "NVRM version"}
NODES = KERNEL | {"dev/nvidiactl": "", "dev/nvidia-uvm": ""}
WHOLE = NODES | {"libcuda.so.1": BUILD / "fake-driver.so"}
SCRIPTED = ["--backend", "cuda", "--cuda-module", BUILD / "scripted-backend.so"]


def examine(*flags, env=None):
    done = run_fovead("doctor", *flags, "--json", env=env)
    report = json.loads(done.stdout)
    assert done.returncode == (0 if report["ok"] else 1), done.stderr
    return report, {check["name"]: check for check in report["checks"]}


@pytest.mark.parametrize(
    ("files", "env", "diagnosis", "words"),
    [
        ({}, {}, "no-card", "backend to cpu"),
        (BRIDGE, {}, "no-card", "backend to cpu"),
        (CARD, {}, "no-driver", "reboot"),
        (KERNEL | {".dockerenv": ""}, {}, "container", "--gpus all"),
        (KERNEL | {"dev/nvidiactl": ""}, {}, "device-nodes", "nvidia-modprobe"),
        # A folder, since no permission would stop root.
        (KERNEL | {"dev/nvidiactl/file": ""}, {}, "device-nodes", "group"),
        (NODES, {}, "no-libcuda", "libcuda1"),
        (WHOLE, {"FAKE_VERSION": 11040}, "old-driver", "CUDA 11.4"),
        (WHOLE, {"FAKE_INIT_RESULT": 803}, "driver", "Reboot"),
        (WHOLE, {"FAKE_INIT_RESULT": 100}, "driver", "CUDA_VISIBLE_DEVICES"),
        (WHOLE, {"FAKE_CAPABILITY": 61}, "old-card", "6.1"),
        (WHOLE, {}, "cuda-module", "absent.so"),
    ],
)
def test_each_diagnosis_has_its_fix(tmp_path, files, env, diagnosis, words):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            (tmp_path / name).write_text(content)
        else:
            shutil.copy(content, tmp_path / name)
    machine = {
        "FOVEA_DOCTOR_ROOT": tmp_path,
        "FOVEA_CUDA_MODULE": "absent.so",
        "LD_LIBRARY_PATH": None,
    }
    for backend, status, chosen in [("auto", "warning", "cpu"), ("cuda", "failed", None)]:
        report, checks = examine("--backend", backend, env=machine | env)
        faults = {
            name: check["status"] for name, check in checks.items() if check["status"] != "ok"
        }
        assert (faults, report["backend"]) == ({diagnosis: status}, chosen)
        assert words in f"{checks[diagnosis]['detail']} {checks[diagnosis]['fix']}"


def test_it_agrees_with_the_daemon_on_this_machine(fovea):
    report, checks = examine()
    assert report["backend"] == state_of(fovea)["backend"]
    assert checks["job"]["status"] == "ok"
    assert ("bus" in checks) == (report["backend"] == "cuda")
    assert f"would serve, on the {report['backend']} back end" in run_fovead("doctor").stdout


def test_a_module_is_held_against_the_cpu():
    report, checks = examine(*SCRIPTED)
    assert (report["ok"], checks["job"]["status"]) == (True, "ok")
    report, checks = examine(*SCRIPTED, env={"SCRIPTED_WRONG": 1})
    assert (report["ok"], checks["job"]["status"]) == (False, "failed")


def test_the_most_gpus_are_each_examined():
    report, _ = examine(*SCRIPTED, "--gpu", ",".join("0" * 16))
    assert [check["status"] for check in report["checks"] if check["name"] == "job"] == ["ok"] * 16


@pytest.mark.parametrize(
    ("flags", "name"),
    [
        (["--lanes", "many"], "settings"),
        (["--token-file", "absent"], "access"),
        (["--signing-key-file", "/dev/null"], "access"),
        (["--listen", "0.0.0.0:0"], "listen"),
        (["--state-dir", "/dev/null/state"], "store"),
    ],
)
def test_what_stops_the_daemon_fails_the_doctor(flags, name):
    report, checks = examine("--backend", "cpu", *flags)
    assert (report["ok"], checks[name]["status"]) == (False, "failed")
    assert run_fovead(*flags).returncode == 2


def test_it_reads_the_state_folder_and_leaves_it_as_it_is(tmp_path):
    flags = ["--backend", "cpu", "--state-dir", tmp_path]
    assert examine(*flags)[0]["ok"]
    assert not list(tmp_path.iterdir())
    (tmp_path / "signing-key").write_text("short")
    assert examine(*flags)[1]["store"]["status"] == "failed"


def test_a_running_daemon_is_no_fault(start_daemon, tmp_path):
    daemon = start_daemon("--state-dir", tmp_path)
    report, checks = examine(
        "--backend", "cpu", "--state-dir", tmp_path, "--listen", daemon.address
    )
    assert report["ok"]
    assert checks["listen"]["status"] == checks["store"]["status"] == "warning"
