"""Daemons and the broker die, freeze and come back."""

import concurrent.futures
import contextlib
import json
import os
import signal
import time

import numpy as np
import pytest
from support.jobs import ASYNC, PNG, end_of, kill, result_of, state_of, submit
from support.servers import Broker
from support.service import (
    CRASH,
    HOLD,
    detail_of,
    encoded,
    head,
    metrics_of,
    noise,
    pixels_of,
    read_reply,
    store,
    wait_for_holds,
    wait_until,
)

SHORT_CLAIMS = ["--claim-timeout", "2s"]


@contextlib.contextmanager
def frozen(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def wait_for_broker(*daemons, away=False):
    wait_until(lambda: all(metrics_of(daemon)["broker_away"] == away for daemon in daemons))


def restart(broker, *daemons):
    broker.kill()
    wait_for_broker(*daemons, away=True)
    broker.start()
    wait_for_broker(*daemons)


def flat_picture(number):
    """Each number has its own color, which HOLD's blur leaves as it is."""
    return np.full((6, 8, 3), (number % 256, number // 256, 7), np.uint8)


@pytest.mark.parametrize("program", ["redis-server", "valkey-server"])
def test_a_thousand_jobs_outlast_every_fault(start_scripted, gate, tmp_path, program):
    def join():
        flags = ["--broker", broker.url, "--broker-timeout", "60s", "--claim-timeout", "3s"]
        return start_scripted(*flags, "--lanes", 8, "--log-level", "notice")

    def total(name):
        return int(broker.ask("HGET", "fovea:totals", name) or 0)

    def send(number):
        return submit(daemons[number % 4], f"{HOLD}/invert", encoded(flat_picture(number)))

    with Broker(tmp_path, program=program) as broker:
        daemons = killed, sleeper, killed_later, survivor = [join() for _ in range(4)]
        with concurrent.futures.ThreadPoolExecutor(8) as pool:
            jobs = list(pool.map(send, range(1000)))
        for daemon in daemons:
            wait_for_holds(daemon, 4)
        assert (total("queued"), total("running")) == (984, 16)

        kill(killed)
        with frozen(sleeper.pid):
            restart(broker, killed_later, survivor)
            wait_until(lambda: total("lapsed") >= 8)
            gate.touch()
            wait_until(lambda: total("queued") < 800)
        wait_until(lambda: total("queued") < 600)
        kill(killed_later)
        newcomer = join()
        wait_until(lambda: total("queued") < 400)
        restart(broker, sleeper, survivor, newcomer)

        for number, job in enumerate(jobs):
            result = result_of((sleeper, survivor, newcomer)[number % 3], job)
            assert np.array_equal(pixels_of(result), 255 - flat_picture(number))
        assert (total("queued"), total("running")) == (0, 0)
        assert not broker.keys("queue:*")


def test_a_claim_is_renewed_for_as_long_as_its_job_runs(join, gate):
    worker = join(*SHORT_CLAIMS)
    job = submit(worker, HOLD)
    wait_for_holds(worker, 1)
    other = join(*SHORT_CLAIMS)
    assert other.get(f"{job}?wait=4").json()["state"] == "running"
    gate.touch()
    assert end_of(other, job)["state"] == "done"
    assert "scripted: holding" not in other.lines


def test_a_late_daemon_cannot_end_a_job_that_another_has_taken(join, broker, gate, tmp_path):
    late = join(*SHORT_CLAIMS)
    job = submit(late, HOLD)
    wait_for_holds(late, 1)
    broker.kill()
    gate.touch()
    late.wait_for_log("cannot end job")  # it has its result, and will try again
    with frozen(late.pid):
        broker.start()
        heir = join(*SHORT_CLAIMS, SCRIPTED_GATE=tmp_path / "later")
        wait_for_holds(heir, 1)
    late.wait_for_log("dropping the outcome")
    assert state_of(heir, job) == "running"
    (tmp_path / "later").touch()
    assert result_of(heir, job).status == 200
    assert len(broker.keys("blob:*")) == 1
    assert metrics_of(heir)["claims_lapsed_total"] == 1


def test_a_job_that_kills_three_daemons_is_failed(join):
    daemons = [join(*SHORT_CLAIMS) for _ in range(4)]
    with contextlib.suppress(AssertionError, OSError):  # the victim may be the one that answers
        submit(daemons[0], CRASH, PNG, {"Idempotency-Key": "poison"})
    wait_until(lambda: sum(daemon.process.poll() is not None for daemon in daemons) == 3)
    (survivor,) = (daemon for daemon in daemons if daemon.process.poll() is None)
    for daemon in set(daemons) - {survivor}:
        daemon.expected_status = -signal.SIGKILL
    job = submit(survivor, CRASH, PNG, {"Idempotency-Key": "poison"})
    assert "not tried again" in detail_of(result_of(survivor, job), 500)


def crashes_of(broker, job):
    (key,) = broker.keys(f"item:*:{job[-32:]}")
    return int(broker.ask("HGET", key, "crashes"))


def test_a_dead_daemons_jobs_run_beside_all_other_work(join):
    victim = join(*SHORT_CLAIMS, "--lanes", 4)
    for _ in range(2):
        submit(victim, HOLD)
    wait_for_holds(victim, 2)
    heir = join(*SHORT_CLAIMS, "--lanes", 8, "--drain-timeout", "0")
    submit(heir, HOLD)
    wait_for_holds(heir, 1)
    kill(victim)
    wait_for_holds(heir, 3)
    assert heir.post("invert", PNG).status == 200
    assert result_of(heir, submit(heir, "invert")).status == 200


def test_a_job_that_waits_to_run_alone_stops_no_plain_request_and_takes_no_blame(
    join, broker, gate
):
    first = join(*SHORT_CLAIMS)
    suspect = submit(first, HOLD)
    wait_for_holds(first, 1)
    kill(first)
    second = join(*SHORT_CLAIMS)
    wait_for_holds(second, 1)
    third = join(*SHORT_CLAIMS, "--lanes", 4)
    earlier = submit(third, HOLD)
    wait_for_holds(third, 1)
    kill(second)
    wait_until(lambda: crashes_of(broker, suspect) == 2 and state_of(third, suspect) == "running")
    assert third.post("invert", PNG).status == 200
    assert third.lines.count("scripted: holding") == 1
    kill(third)
    gate.touch()
    last = join(*SHORT_CLAIMS)
    assert [end_of(last, job)["state"] for job in (earlier, suspect)] == ["done"] * 2
    assert [crashes_of(broker, job) for job in (earlier, suspect)] == [1, 2]


def test_a_drain_hands_jobs_over_with_no_strike(join, broker):
    first = join("--drain-timeout", "0", "--claim-timeout", "1h")
    job = submit(first, HOLD)
    wait_for_holds(first, 1)
    second = join("--claim-timeout", "1h")
    first.stop()
    wait_for_holds(second, 1)
    assert crashes_of(broker, job) == 0
    second.request("DELETE", job)


def test_without_the_broker_only_plain_requests_work(join, broker):
    daemon = join()
    url, job = store(daemon, PNG), submit(daemon, "invert")
    signed = daemon.request("POST", "/v1/sign", json.dumps({"url": url})).json()["url"]
    broker.kill()
    latecomer = join()
    wait_for_broker(daemon, latecomer, away=True)
    for each in (daemon, latecomer):
        with each.socket() as sock:  # refused from the headers alone
            sock.sendall(head("/v1/run/invert", 1 << 20, "Prefer: respond-async"))
            assert read_reply(sock).headers["Retry-After"] == "1"
        for path in (url, f"{url}/invert", signed, job, f"{job}/result", f"{job}/events"):
            assert "broker is away" in detail_of(each.get(path), 503)
        assert np.array_equal(pixels_of(each.post("invert", PNG)), 255 - noise())
        assert each.get("/readyz").status == 200
    broker.start()
    wait_for_broker(latecomer)
    assert latecomer.get(signed).body == PNG
    assert result_of(latecomer, job).status == 200


def test_a_silent_broker_is_away_too(join, broker):
    daemon = join("--broker-timeout", "500ms")
    with frozen(broker.process.pid):
        assert "away" in detail_of(daemon.request("POST", "/v1/run/gray", PNG, ASYNC), 503)
        assert daemon.post("invert", PNG).status == 200
    wait_until(lambda: daemon.request("POST", "/v1/run/gray", PNG, ASYNC).status == 202)


def test_a_long_outage_costs_no_claim(join, broker, gate):
    daemon = join("--claim-timeout", "4s")
    job = submit(daemon, HOLD)
    wait_for_holds(daemon, 1)
    with frozen(daemon.pid):  # so that the newcomer is the first to reach the broker again
        broker.kill()
        time.sleep(4.5)
        broker.start()
        newcomer = join("--claim-timeout", "4s")
        wait_until(lambda: metrics_of(newcomer)["store_bytes"])
    assert newcomer.get(f"{job}?wait=3").json()["state"] == "running"
    gate.touch()
    assert end_of(newcomer, job)["state"] == "done"
    assert metrics_of(newcomer)["claims_lapsed_total"] == 0


def test_a_broker_that_lost_its_data_is_a_new_store_with_the_old_signatures(join, broker):
    daemon = join()
    url = store(daemon, PNG)
    signed = daemon.request("POST", "/v1/sign", json.dumps({"url": url})).json()["url"]
    job = submit(daemon, HOLD)
    wait_for_holds(daemon, 1)
    broker.ask("FLUSHALL")
    restart(broker, daemon)
    assert daemon.get(url).status == daemon.get(job).status == 404
    assert result_of(daemon, submit(daemon, "invert")).status == 200
    store(daemon, PNG)
    assert join().get(signed).body == PNG
