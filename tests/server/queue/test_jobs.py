"""Asynchronous jobs, and what becomes of them when the daemon dies."""

import concurrent.futures
import contextlib
import http.client
import os
import random
import resource
import signal
import time

import numpy as np
import pytest
from support import BUILD, Client, multipart
from support.jobs import ASYNC, PNG, end_of, events_of, kill, result_of, state_of, submit
from support.service import (
    CRASH,
    HOLD,
    LOSE_DEVICE,
    WRITE_ASTRAY,
    detail_of,
    encoded,
    metrics_of,
    noise,
    pixels_of,
    store,
    wait_for_holds,
    wait_for_jobs,
    wait_until,
)

pytestmark = pytest.mark.every_store

SHORT_CLAIMS = ["--claim-timeout", "2s"]
KILLS = int(os.environ.get("FOVEA_TEST_KILLS", "8"))


@pytest.mark.parametrize(
    ("target", "body", "headers"),
    [
        ("gaussian?sigma=2&format=jpeg", PNG, {}),
        ("gray/threshold/label?format=png", PNG, {}),
        ("stats", PNG, {}),
        ("invert?format=auto", PNG, {"Accept": "image/tiff"}),
        ("convolve", *multipart({"image": PNG, "kernel": np.float32([[0.5, 0.25]])})),
        ("invert", PNG[:-200], {}),
        ("invert", b"", {}),
    ],
    ids=["query", "report", "json", "accept", "form", "damaged", "empty"],
)
def test_the_result_is_the_reply_of_the_plain_request(fovea, target, body, headers):
    plain = fovea.request("POST", f"/v1/run/{target}", body, headers)
    job = submit(fovea, target, body, headers)
    status, result = end_of(fovea, job), fovea.get(f"{job}/result")
    assert (result.status, result.body) == (plain.status, plain.body)
    for name in ("Content-Type", "Fovea-Report"):
        assert result.headers[name] == plain.headers[name]
    if plain.status == 200:
        assert (status["state"], status["progress"], status["error"]) == ("done", 1, None)
    else:
        assert (status["state"], status["error"]) == ("failed", plain.json())


def test_mistakes_in_the_url_are_refused_at_once(fovea):
    assert fovea.request("POST", "/v1/run/nonsense", PNG, ASYNC).status == 400
    assert "no job" in detail_of(fovea.get(f"/v1/jobs/{'0' * 32}?wait=100"), 404)
    assert fovea.get(f"/v1/jobs/{'0' * 32}/events").status == 404
    for query in ("?wiat=5", "/result?format=jpeg"):
        assert "takes no" in detail_of(fovea.get(f"/v1/jobs/{'0' * 32}{query}"), 400)
    for wait in ("soon", "-1", "nan", ""):
        assert "seconds" in detail_of(fovea.get(f"/v1/jobs/{'0' * 32}?wait={wait}"), 400)


def test_a_long_poll_ends_with_its_time_or_with_the_job(start_scripted, gate):
    daemon = start_scripted("--max-watchers", 1)
    job = submit(daemon, HOLD)
    wait_for_holds(daemon, 1)
    began = time.monotonic()
    assert daemon.get(f"{job}?wait=0.3").json()["state"] == "running"
    assert time.monotonic() - began >= 0.3
    assert "running" in detail_of(daemon.get(f"{job}/result"), 409)
    wait_until(lambda: metrics_of(daemon)["watchers"] == 0)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        poll = pool.submit(end_of, daemon, job)
        wait_until(lambda: metrics_of(daemon)["watchers"] == 1)
        assert "max-watchers" in detail_of(daemon.get(f"{job}?wait=5"), 503)
        gate.touch()
        assert poll.result()["state"] == "done"


def test_events_follow_a_job_to_its_end(start_scripted, gate):
    daemon = start_scripted("--lanes", 1)
    first, job = submit(daemon, HOLD), submit(daemon, f"gaussian/{HOLD}")
    with events_of(daemon, job) as events:
        assert next(events)["state"] == "queued"
        daemon.request("DELETE", first)
        assert next(event for event in events if event["progress"] >= 0.5)["state"] == "running"
        gate.touch()
        assert list(events)[-1]["state"] == "done"


def test_watchers_end_with_a_hang_up_and_with_a_drain(start_scripted, gate):
    daemon = start_scripted()
    job = submit(daemon, HOLD)
    with events_of(daemon, job) as events:
        next(events)
    wait_until(lambda: metrics_of(daemon)["watchers"] == 0)
    with events_of(daemon, job) as events:
        next(events)
        daemon.terminate()
        assert all(event["state"] != "done" for event in events)
    gate.touch()
    assert daemon.wait() == 0


def test_delete_cancels_and_then_removes(start_scripted):
    daemon = start_scripted("--lanes", 1)
    running, queued = submit(daemon, HOLD), submit(daemon, HOLD)
    wait_for_holds(daemon, 1)
    for job in (queued, running):
        assert daemon.request("DELETE", job).json()["state"] == "canceled"
    assert result_of(daemon, submit(daemon, "invert")).status == 200
    assert daemon.lines.count("scripted: holding") == 1
    assert "canceled" in detail_of(daemon.get(f"{running}/result"), 409)
    assert daemon.request("DELETE", running).status == 204
    assert daemon.get(running).status == 404


def test_a_retry_with_the_same_key_finds_its_job(start_daemon):
    daemon = start_daemon()
    key = {"Idempotency-Key": "order 17"}
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        jobs = set(pool.map(lambda _: submit(daemon, "invert", PNG, key), range(8)))
    form, headers = multipart({"image": PNG})
    assert jobs == {submit(daemon, "invert", form, headers | key)}
    assert result_of(daemon, jobs.pop()).status == 200
    assert metrics_of(daemon)["job_seconds_count"] == 1
    for steps, body in [("gray", PNG), ("invert", encoded(noise(1)))]:
        reply = daemon.request("POST", f"/v1/run/{steps}", body, ASYNC | key)
        assert "another request" in detail_of(reply, 422)


def test_clients_have_their_own_jobs_limits_and_turns(start_scripted, tmp_path):
    tokens = tmp_path / "tokens"
    tokens.write_text("alice\nbob\n")
    daemon = start_scripted("--token-file", tokens, "--lanes", 1, "--max-jobs", 3)
    alice, bob = daemon.with_token("alice"), daemon.with_token("bob")
    key = {"Idempotency-Key": "1"}
    backlog = [submit(alice, HOLD)]
    wait_for_holds(daemon, 1)
    backlog += [submit(alice, HOLD), submit(alice, HOLD), submit(alice, HOLD, PNG, key)]
    assert "max-jobs" in detail_of(alice.request("POST", "/v1/run/gray", PNG, ASYNC), 503)
    for method, path in [("GET", ""), ("GET", "/result"), ("GET", "/events"), ("DELETE", "")]:
        assert bob.request(method, backlog[0] + path).status == 404
    newcomer = submit(bob, "invert", PNG, key)
    for job in backlog[:2]:
        alice.request("DELETE", job)
    assert result_of(bob, newcomer).status == 200
    assert state_of(alice, backlog[3]) == "queued"
    for job in backlog[2:]:
        alice.request("DELETE", job)


def test_jobs_have_their_own_deadline_and_expire(start_scripted):
    daemon = start_scripted("--job-timeout", "200ms", "--job-ttl", "3s")
    job = submit(daemon, HOLD)
    assert end_of(daemon, job)["error"]["status"] == 504
    wait_until(lambda: daemon.get(job).status == 404)
    wait_until(lambda: metrics_of(daemon)["store_bytes"] == 0)


def test_a_result_that_does_not_fit_fails_its_job(start_daemon):
    daemon = start_daemon("--store-size", "20KiB")
    job = submit(daemon, "resize:width=200?format=npy")
    assert "store-size" in detail_of(result_of(daemon, job), 507)


def test_a_result_takes_the_room_of_its_upload(start_daemon):
    daemon = start_daemon("--store-size", 4096 + 3 * len(PNG) // 2)
    assert result_of(daemon, submit(daemon, "invert")).status == 200


@pytest.mark.local_store
def test_a_result_waits_out_a_full_disk(start_scripted, gate):
    daemon = start_scripted()
    job = submit(daemon, HOLD)
    wait_for_holds(daemon, 1)
    limits = resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (10, limits[1]))
    gate.touch()
    daemon.wait_for_log("cannot end job")
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, limits)
    assert result_of(daemon, job).body == daemon.post(HOLD, PNG).body
    assert end_of(daemon, job)["error"] is None


@pytest.fixture
def make_suspects(start_scripted, store_kind):
    """Gives jobs that have been through enough crashes to be rerun alone: in a fleet, two."""

    def make(count, *flags):
        daemon = start_scripted(*flags)
        jobs = [submit(daemon, HOLD) for _ in range(count)]
        wait_for_holds(daemon, count)
        kill(daemon)
        if store_kind != "local":
            daemon = start_scripted(*flags)
            wait_for_holds(daemon, count)
            kill(daemon)
        return jobs

    return make


def test_a_long_rerun_is_logged_and_fails_readiness(start_scripted, make_suspects, tmp_path, gate):
    (job,) = make_suspects(1, "--state-dir", tmp_path, *SHORT_CLAIMS)
    daemon = start_scripted("--state-dir", tmp_path, "--timeout", "1s", *SHORT_CLAIMS)
    daemon.wait_for_log(f"job {job[-32:]} runs alone")
    wait_until(lambda: daemon.get("/readyz").status == 503)
    assert "rerun alone" in daemon.refusal(503, "invert", PNG)["detail"]
    later = submit(daemon, "invert")
    gate.touch()
    assert result_of(daemon, later).status == daemon.get("/readyz").status == 200


def test_a_drain_leaves_unfinished_jobs_for_the_next_start(start_scripted, tmp_path, gate):
    flags = ["--state-dir", tmp_path, "--drain-timeout", "0"]
    daemon = start_scripted(*flags)
    jobs = [submit(daemon, HOLD), submit(daemon, "invert")]
    for _ in range(3):
        wait_for_holds(daemon, 1)
        daemon.stop()
        daemon = start_scripted(*flags)
    gate.touch()
    assert [end_of(daemon, job)["state"] for job in jobs] == ["done"] * 2


def test_jobs_that_were_running_at_a_crash_are_rerun_alone(
    start_scripted, make_suspects, tmp_path, gate
):
    flags = ["--state-dir", tmp_path, "--lanes", 8, *SHORT_CLAIMS]
    jobs = make_suspects(3, *flags)
    daemon = start_scripted(*flags)
    wait_for_holds(daemon, 1)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        plain = pool.submit(daemon.post, HOLD, PNG)
        wait_for_jobs(daemon, 2)
        time.sleep(0.2)
        assert daemon.lines.count("scripted: holding") == 1
        assert sorted(state_of(daemon, job) for job in jobs) == ["queued", "queued", "running"]
        gate.touch()
        assert plain.result().status == 200
    assert [end_of(daemon, job)["state"] for job in jobs] == ["done"] * 3


@pytest.mark.parametrize(("poison", "status"), [(CRASH, -signal.SIGKILL), (LOSE_DEVICE, 1)])
def test_a_job_is_failed_once_it_has_brought_the_daemon_down_three_times(
    start_scripted, tmp_path, gate, poison, status
):
    flags = ["--state-dir", tmp_path, "--lanes", 1, *SHORT_CLAIMS]
    daemon = start_scripted(*flags)
    jobs = [submit(daemon, steps) for steps in (HOLD, poison, "invert")]
    gate.touch()
    for _ in range(3):
        daemon.expected_status = status
        assert daemon.wait() == status
        daemon = start_scripted(*flags)
    ends = [end_of(daemon, job) for job in jobs]
    assert [end["state"] for end in ends] == ["done", "failed", "done"]
    assert "while this job ran alone" in ends[1]["error"]["detail"]


@pytest.mark.skipif(
    "FOVEA_TEST_POISON" not in os.environ, reason="faults a GPU; set FOVEA_TEST_POISON"
)
@pytest.mark.local_store
def test_a_restart_after_a_real_gpu_fault_finishes_the_jobs(start_scripted, tmp_path, gate):
    flags = ["--state-dir", tmp_path, "--drain-timeout", "0.5s"]
    daemon = start_scripted(*flags, SCRIPTED_BASE=BUILD / "fovea-cuda.so")
    jobs = [submit(daemon, f"{HOLD}/invert") for _ in range(6)]
    wait_for_holds(daemon, 1)
    daemon.expected_status = 1
    assert "GPU failed" in daemon.refusal(503, WRITE_ASTRAY, PNG)["detail"]
    assert daemon.wait() == 1
    gate.touch()
    daemon = start_scripted(*flags, SCRIPTED_BASE=BUILD / "fovea-cuda.so")
    expected = daemon.post(f"{HOLD}/invert", PNG).body
    assert [result_of(daemon, job).body for job in jobs] == [expected] * 6


@pytest.mark.local_store
def test_random_kills_lose_nothing(start_daemon, tmp_path):
    chance, seeds, images, jobs = random.Random(0), iter(range(10**6)), {}, {}

    def keep_sending(client):
        with contextlib.suppress(OSError, http.client.HTTPException):
            for seed in seeds:
                file = encoded(noise(seed))
                images[store(client, file)] = file
                jobs[submit(client, "invert", file)] = seed

    for _ in range(KILLS):
        daemon = start_daemon("--state-dir", tmp_path)
        accepted = len(jobs)
        with concurrent.futures.ThreadPoolExecutor() as pool:
            senders = [pool.submit(keep_sending, Client(daemon.address, 60)) for _ in range(3)]
            wait_until(lambda accepted=accepted: len(jobs) > accepted)
            time.sleep(chance.uniform(0, 0.1))
            kill(daemon)
        for sender in senders:
            sender.result()

    daemon = start_daemon("--state-dir", tmp_path)
    for url, file in images.items():
        assert daemon.get(url).body == file
    for job, seed in jobs.items():
        assert np.array_equal(pixels_of(result_of(daemon, job)), 255 - noise(seed))

    def no_file_is_a_stray():
        with contextlib.suppress(FileNotFoundError):
            sizes = [file.stat().st_size + 4096 for file in (tmp_path / "blobs").iterdir()]
            return sum(sizes) == metrics_of(daemon)["store_bytes"]

    wait_until(no_file_is_a_stray)


@pytest.mark.parametrize("path", ["/v1/run/invert", "/v1/graph/bfs"])
def test_a_bad_form_is_refused_before_it_becomes_a_job(fovea, path):
    body, headers = multipart({"this": PNG, "that": PNG})
    assert "no part named" in detail_of(fovea.request("POST", path, body, headers | ASYNC), 400)
    detail_of(fovea.request("POST", path, body[:60], headers | ASYNC), 400)
