"""The broker's address, its password and TLS; the doctor; libraries that are missing."""

import json
import re
import subprocess
from urllib.parse import quote

import pytest
from support import BUILD, ROOT
from support.jobs import PNG, result_of, submit
from support.servers import Broker, free_port, is_built_with, skip_unless_built_with
from support.service import run_fovead, store

PASSWORD = "hunter2 @:/#%zz"
NO_KEYS = {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}


def doctor(*flags):
    done = run_fovead("doctor", "--json", "--backend", "cpu", *flags)
    assert "hunter2" not in done.stdout + done.stderr
    checks = json.loads(done.stdout)["checks"]
    return done.returncode, {check["name"]: check["status"] for check in checks}


def refusal(*flags, env=None):
    done = run_fovead(*flags, env=env)
    assert done.returncode == 2
    assert "hunter2" not in done.stderr
    return done.stderr


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    user = ["--user", "fovea", "on", ">hunter2", "~fovea:*", "&fovea:*", "+@all", "-@dangerous"]
    with Broker(tmp_path_factory.mktemp("locked"), "--requirepass", PASSWORD, *user) as broker:
        yield broker


@pytest.mark.parametrize(
    "start",
    [
        f"redis://:{quote(PASSWORD, safe='')}@",
        f"redis://:{PASSWORD}@",
        f"valkey://default:{PASSWORD}@",
        "REDIS://fovea:hunter2@",
    ],
    ids=["encoded", "pasted", "default user", "confined user"],
)
def test_a_password_in_the_url_works_and_is_never_shown(start_daemon, locked, start):
    url = f"{start}localhost:{locked.port}/"
    daemon = start_daemon("--broker", url, "--broker-timeout", "60s")
    assert result_of(daemon, submit(daemon, "invert")).status == 200
    shown = b"".join(daemon.get(path).body for path in ("/v1/device", "/metrics"))
    assert "hunter2" not in daemon.log_tail() + shown.decode()
    assert doctor("--broker", url)[1]["broker"] == "ok"


def test_a_password_in_a_file(start_daemon, locked, tmp_path):
    file = tmp_path / "password"
    file.write_bytes(f"\ufeff{PASSWORD}\r\n".encode())
    store(start_daemon("--broker", locked.url, "--broker-password-file", file), PNG)
    file.write_text("\n")
    assert "one line" in refusal("--broker", locked.url, "--broker-password-file", file)


def test_a_wrong_password_stops_the_start(locked):
    assert "wants a password" in refusal("--broker", locked.url)
    wrong = locked.url.replace("//", "//:hunter2!@")
    assert "refuses the password" in refusal("--broker", wrong)
    status, checks = doctor("--broker", wrong)
    assert (status, checks["broker"]) == (1, "failed")


@pytest.mark.parametrize(
    "url",
    [
        "127.0.0.1:1",
        "http://:hunter2@127.0.0.1:1",
        "redis://",
        "redis://:hunter2",
        "redis://127.0.0.1:70000",
        "redis://127.0.0.1:1/first",
        "redis://[::1:1",
        "redis://127.0.0.1:1?password=hunter2",
    ],
)
def test_a_url_that_is_none(url):
    assert "redis://HOST:6379" in refusal("--broker", url)


def test_a_broker_that_cannot_hold_a_store(broker):
    assert "no database" in refusal("--broker", f"{broker.url}/999")
    broker.ask("HSET", "fovea:totals", "format", 99)
    assert "format 99, from a newer Fovea" in refusal("--broker", broker.url)


def test_a_refused_command_is_named_without_its_arguments(tmp_path):
    with Broker(tmp_path, "--rename-command", "EVALSHA", "hidden") as broker:
        assert refusal("--broker", broker.url).endswith("unknown command 'EVALSHA'.\n")


@pytest.mark.parametrize(
    ("blobs", "words"),
    [
        ("s3://pictures", "https://HOST/BUCKET"),
        ("http://127.0.0.1:1/", "https://HOST/BUCKET"),
        ("http://key:hunter2@127.0.0.1:1/pictures", "blobs-key-file"),
        ("http://127.0.0.1:1/pictures", "AWS_ACCESS_KEY_ID"),
    ],
)
def test_a_bucket_that_is_none(shared_broker, blobs, words):
    skip_unless_built_with("libcurl")
    assert words in refusal("--broker", shared_broker.url, "--blobs", blobs, env=NO_KEYS)
    assert "needs the setting broker" in refusal("--blobs", blobs)


def test_the_doctor_warns_of_a_broker_that_would_lose_jobs(broker):
    def warnings(*flags):
        status, checks = doctor("--broker", broker.url, *flags)
        assert status == 0
        return {name for name, verdict in checks.items() if verdict != "ok"}

    assert warnings() == set()
    assert not broker.keys()
    assert warnings("--store-size", "20GiB") == {"broker-memory"}
    broker.ask("CONFIG", "SET", "appendonly", "no", "maxmemory-policy", "allkeys-lru")
    assert warnings() == {"broker-aof", "broker-memory"}
    broker.kill()
    assert warnings() == {"broker"}


def test_the_doctor_sees_eviction_through_the_advised_acl_and_says_when_it_cannot(broker):
    advised = re.search(r"An ACL user needs `(.*?)`", (ROOT / "docs/scaling.md").read_text())[1]
    broker.ask("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
    broker.ask("ACL", "SETUSER", "fovea", "on", ">hunter2", *advised.split())
    url = broker.url.replace("//", "//fovea:hunter2@")
    assert doctor("--broker", url)[1]["broker-memory"] == "warning"
    broker.ask("ACL", "SETUSER", "fovea", "-info")
    assert doctor("--broker", url)[1]["broker-info"] == "warning"


def test_only_a_fleet_needs_its_libraries(start_daemon, shared_broker, tmp_path):
    program = (BUILD / "fovead").read_bytes()
    for name in re.findall(rb"lib(?:hiredis|curl)[\w-]*\.so[.\d]*", program):
        (tmp_path / name.decode()).write_text("This hides the real one.")
    hidden = {"LD_LIBRARY_PATH": tmp_path}
    daemon = start_daemon(env=hidden)
    assert result_of(daemon, submit(daemon, "invert")).status == 200
    assert "broker needs libhiredis" in refusal("--broker", shared_broker.url, env=hidden)


def test_tls_checks_the_brokers_certificate(start_daemon, tmp_path):
    if not is_built_with("hiredis 1.0"):
        assert "hiredis" in refusal("--broker", f"rediss://127.0.0.1:{free_port()}")
        pytest.skip("needs a build with hiredis_ssl, which Debian 12 lacks")
    cert, key, port = tmp_path / "cert.pem", tmp_path / "key.pem", free_port()
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    tls = ["--tls-cert-file", cert, "--tls-key-file", key, "--tls-auth-clients", "no"]
    with Broker(tmp_path, "--tls-port", port, *tls):
        daemon = start_daemon("--broker", f"rediss://127.0.0.1:{port}", "--broker-ca-file", cert)
        assert result_of(daemon, submit(daemon, "resize:width=900?format=npy")).status == 200
        assert "self-signed" in refusal("--broker", f"rediss://127.0.0.1:{port}")
        by_name = ["--broker", f"rediss://localhost:{port}", "--broker-ca-file", cert]
        assert "hostname mismatch" in refusal(*by_name)
