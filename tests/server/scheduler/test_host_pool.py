"""Who gets the host's threads, and what happens when a job never gives one back."""

import itertools
import subprocess

import pytest
from support import BUILD, PATIENCE
from support.daemon import environment
from support.jobs import submit
from support.service import Pending, detail_of, encoded, metrics_of, noise, wait_until

TINY = encoded(noise(0, 1, 1))
LARGE = "resize:width=1500?format=jpeg"


@pytest.fixture
def gates(tmp_path):
    """A job of quality Q < 20 stays in its encoder until gates(Q)."""
    return lambda *qualities: [(tmp_path / str(quality)).touch() for quality in qualities]


@pytest.fixture
def start(start_daemon, tmp_path):
    """With two host threads, beside the one for short jobs."""
    env = {"GATES": tmp_path, "FOVEA_THREADS": 1}
    return lambda *flags: start_daemon("--backend", "cpu", *flags, env=env, program="fovead-gated")


def begun(daemon):
    return [int(line.split()[1]) for line in daemon.lines if line.startswith("gated:")]


def send_in_order(daemon, *clients):
    """Slow jobs of the qualities 1, 2..., of which two are encoding and the others wait."""
    jobs = []
    for quality, client in enumerate(clients, 1):
        jobs.append(Pending(client, f"{LARGE}&quality={quality}", TINY))
        wait_until(lambda: metrics_of(client)["jobs_in_flight"] == len(jobs))  # noqa: B023
        wait_until(lambda: len(begun(daemon)) == min(len(jobs), 2))
    return jobs


@pytest.mark.parametrize("form", ["png", "jpeg", "webp", "tiff", "json"])
def test_a_small_request_passes_slow_encodes(start, gates, form):
    daemon = start()
    slow = send_in_order(daemon, *[daemon] * 4)
    assert daemon.post("invert", TINY, format=form).status == 200
    assert begun(daemon) == [1, 2]
    gates(1, 2, 3, 4)
    assert [job.reply().status for job in slow] == [200] * 4


def test_clients_take_turns(start, gates, tmp_path):
    (tmp_path / "tokens").write_text("alice\nbob\n")
    daemon = start("--token-file", tmp_path / "tokens")
    alice, bob = daemon.with_token("alice"), daemon.with_token("bob")
    jobs = send_in_order(daemon, *[alice] * 7, bob)

    def is_at_rest():
        """A job that is still on a lane cannot be given its turn to encode."""
        metrics = metrics_of(alice)
        return metrics["queue_depth"] == metrics["jobs_in_flight"] - 2 and not metrics["lanes_busy"]

    for count in itertools.count(2):
        wait_until(lambda: len(begun(daemon)) == count and is_at_rest())  # noqa: B023
        if 8 in begun(daemon):
            break
        gates(begun(daemon)[-1])
    assert len(begun(daemon)) <= 5, "bob has waited for alice's backlog"
    gates(*range(1, 9))
    assert [job.reply().status for job in jobs] == [200] * 8


@pytest.mark.parametrize("cause", ["deadline", "hang-up", "cancel"])
def test_a_job_that_does_not_stop_fails_both_probes_until_it_does(start, gates, cause):
    daemon = start("--stuck-timeout", "300ms", "--timeout", "2s" if cause == "deadline" else "1h")
    target = "invert?quality=1"
    job = submit(daemon, target) if cause == "cancel" else Pending(daemon, target, TINY)
    daemon.wait_for_log("gated: 1")
    if cause != "deadline":
        assert daemon.get("/healthz").status == daemon.get("/readyz").status == 200
        daemon.request("DELETE", job) if cause == "cancel" else job.hang_up()
    wait_until(lambda: daemon.get("/healthz").status == 503)
    assert "stuck-timeout" in detail_of(daemon.get("/readyz"), 503)
    gates(1)
    wait_until(lambda: daemon.get("/healthz").status == daemon.get("/readyz").status == 200)
    if cause == "deadline":
        job.hang_up()


def test_a_stuck_job_cannot_hold_up_the_exit(start):
    daemon = start("--stuck-timeout", "1s", "--drain-timeout", "0")
    daemon.expected_status = 1
    job = Pending(daemon, "invert?quality=1", TINY)
    daemon.wait_for_log("gated: 1")
    daemon.stop()
    daemon.wait_for_log("exiting without waiting")
    job.hang_up()


def test_nor_can_a_warm_up_that_hangs(start_scripted):
    daemon = start_scripted("--stuck-timeout", "3s", SCRIPTED_HANG="warm-up")
    daemon.wait_for_log("scripted: hanging")
    daemon.stop()
    daemon.wait_for_log("exiting without waiting")


def test_nor_can_a_start_that_hangs(tmp_path):
    env = {"FOVEA_CUDA_MODULE": BUILD / "scripted-backend.so", "FOVEA_STATE_DIR": tmp_path}
    with subprocess.Popen(
        [BUILD / "fovead", "--backend", "cuda", "--stuck-timeout", "300ms"],
        env=environment(env | {"SCRIPTED_HANG": "open"}),
        stderr=subprocess.PIPE,
    ) as process:
        try:
            assert b"scripted: hanging\n" in process.stderr
            process.terminate()
            assert process.wait(PATIENCE) == 1
        finally:
            process.kill()
