"""Flags, variables and the file; where the daemon listens; which back end it takes."""

import re
import socket

import pytest
from support import ROOT, Client
from support.service import encoded, noise, run_fovead, state_of

NO_MEMORY = {"FOVEA_MEMORY": None, "FOVEA_BACKEND": "cpu"}


def memory_limit(daemon):
    return state_of(daemon)["memory"]["host_limit"]


def test_a_flag_overrides_a_variable_and_that_the_file(start_daemon, tmp_path):
    file = tmp_path / "fovea.conf"
    file.write_text("memory = 100MiB\nlanes = 5\nmax-steps = 1\n")
    variables = {"FOVEA_CONFIG": file, "FOVEA_MEMORY": "200MiB", "FOVEA_LANES": 6}
    daemon = start_daemon("--lanes=7", env=variables)
    assert (memory_limit(daemon), state_of(daemon)["lanes"]) == (200 << 20, 7)
    daemon.refusal(400, "invert/invert", encoded(noise()))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff# Notepad\r\nlanes = 2\r\nmemory = 512 MiB\r\n",
        "lanes=2\rmemory=0.5G",
        '[fovea]\n  lanes = 2\n  memory = "512MiB"  # half\n',
        "MEMORY: '512m' ; half\n\n\n",
        "memory\t=\t536870912 # half\nallow_anonymous = Off\ntimeout = 2 min\n",
        "# " + "long " * 2000 + "\nmax-pixels = 128 million\nmemory = 536.870912MB\n",
        "\u00a0 memory\u00a0=\u00a0512MiB\u00a0 \u00a0\n",
    ],
    ids=["notepad", "old mac", "indented", "colon", "tabs", "long comment", "pasted"],
)
def test_files_as_people_save_them(start_daemon, tmp_path, text):
    file = tmp_path / "fovea.conf"
    file.write_bytes(text.encode())
    assert memory_limit(start_daemon("--config", file, env=NO_MEMORY)) == 512 << 20


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("max-qeue = 8", "Did you mean 'max-queue'?"),
        ("max-queue = -1", "from 0 to 65536"),
        ("max-queue = 1.5", "whole number"),
        ("max-queue =", "whole number"),
        ("max-body = 1,5GB", "512MiB"),
        ("timeout = nan", "90s"),
        ("backend = opencl", "auto, cuda, cpu"),
        ("allow-anonymous = perhaps", "yes or no"),
        ("max-queue 8", "name = value"),
        ("config = other.conf", "another"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, words):
    file = tmp_path / "fovea.conf"
    file.write_text(f"# settings\r\nlanes = 2\r\n{line}\r\nbad too\r\n")
    done = run_fovead("--config", file)
    assert done.returncode == 2
    assert f"{file}:3: " in done.stderr
    assert words in done.stderr


def test_a_file_that_cannot_be_read(tmp_path):
    file = tmp_path / "fovea.conf"
    assert "No such file" in run_fovead("--config", file).stderr
    assert "Is a directory" in run_fovead("--config", tmp_path).stderr
    file.write_text("lanes = 2\n", "utf-16")
    assert "UTF-16" in run_fovead("--config", file).stderr


@pytest.mark.parametrize(
    ("flags", "env", "words"),
    [
        (["--lisen", "x"], {}, "Did you mean 'listen'?"),
        (["--lanes"], {}, "needs a value"),
        (["serve"], {}, "--help"),
        ([], {"FOVEA_MAX_BODY": "big"}, "FOVEA_MAX_BODY: max-body must be"),
        (["--listen", "127.0.0.1:70000"], {}, "HOST:PORT"),
        (["--listen", "http://127.0.0.1:0"], {}, "HOST:PORT"),
        (["--listen", "unix:/" + "x" * 200], {}, "107 bytes"),
        (["--listen", "0.0.0.0:0"], {}, "--allow-anonymous"),
        (["--listen", "[::]:0"], {}, "--allow-anonymous"),
        (["--backend", "cuda", "--cuda-module", "absent.so"], {}, "absent.so"),
    ],
)
def test_a_start_that_is_refused(flags, env, words):
    done = run_fovead(*flags, env=env)
    assert done.returncode in (1, 2)
    assert words in done.stderr


def test_auto_says_why_it_took_the_cpu(start_daemon):
    daemon = start_daemon("--backend", "auto", "--cuda-module", "absent.so")
    daemon.wait_for_log("not using a GPU: .*absent.so")
    assert state_of(daemon)["backend"] == "cpu"
    assert "absent.so" in state_of(daemon)["reason"]


def test_a_taken_port_is_reported(fovea):
    assert "already in use" in run_fovead("--listen", fovea.address).stderr


def test_ipv6(start_daemon):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("no IPv6 here")
    assert start_daemon("--listen", "[::1]:0").get("/healthz").status == 200


def test_a_unix_socket_beside_a_port(start_daemon, tmp_path_factory):
    path = tmp_path_factory.mktemp("s") / "s"
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(path))
    daemon = start_daemon("--listen", "localhost:0", "--listen", f"unix:{path}")
    for client in (daemon, Client(f"unix:{path}", daemon.timeout)):
        assert client.post("invert", encoded(noise())).status == 200
    assert "already in use" in run_fovead("--listen", f"unix:{path}").stderr
    daemon.stop()
    assert not path.exists()


def test_version():
    assert re.fullmatch(r"fovead \d+\.\d+\.\d+\n", run_fovead("--version").stdout)


def test_the_sample_file_and_the_manual_agree_with_help(start_daemon, tmp_path):
    listed = run_fovead("--help").stdout
    names = set(re.findall(r"^  --([a-z0-9-]+) ", listed, re.M)) - {"config"}
    defaults = dict(re.findall(r"^  --([a-z0-9-]+) .* \((\S+)\)$", listed, re.M))
    sample = dict(
        re.findall(r"^#([a-z0-9-]+) = (.*)$", (ROOT / "config/fovea.conf").read_text(), re.M)
    )
    manual = (ROOT / "docs/settings.md").read_text()
    assert set(sample) == names
    assert {name: sample[name] for name in defaults} == defaults
    assert {name for name in names if not re.search(rf"^\|[^|]*`{name}`", manual, re.M)} == set()
    assert start_daemon("--config", ROOT / "config/fovea.conf").get("/readyz").status == 200
