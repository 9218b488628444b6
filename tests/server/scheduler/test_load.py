"""Queues, deadlines, hang-ups, slow clients, faults and the drain."""

import contextlib
import select
import signal
import time

import numpy as np
import pytest
from support.service import (
    HOLD,
    LOSE_DEVICE,
    RUN_OUT_OF_MEMORY,
    Pending,
    detail_of,
    encoded,
    head,
    noise,
    pixels_of,
    read_reply,
    state_of,
    wait_for_holds,
    wait_for_jobs,
    wait_until,
)

TINY = encoded(noise(0, 4, 4))
LONG = encoded(noise(1, 200, 200))  # too much work for the urgent lane


def wait_for_free_memory(daemon):
    def is_free():
        memory = state_of(daemon)["memory"]
        return memory["host_booked"] == memory["host_used"] == 0

    wait_until(is_free)


def has_ended(sock):
    return bool(select.select([sock], [], [], 0)[0])


def test_a_full_queue_refuses_and_recovers(start_scripted, gate):
    daemon = start_scripted("--lanes", 1, "--max-queue", 2)
    accepted = [Pending(daemon, HOLD, TINY) for _ in range(3)]
    wait_for_jobs(daemon, 3)
    for body in (TINY, bytes(8 << 20)):
        reply = daemon.post("invert", body)
        assert "queue is full" in detail_of(reply, 503)
        assert reply.headers["Retry-After"] == "1"
    assert daemon.get("/healthz").status == daemon.get("/readyz").status == 200
    gate.touch()
    assert [pending.reply().status for pending in accepted] == [200] * 3
    assert daemon.post("invert", TINY).status == 200


def test_a_short_job_passes_long_ones(start_scripted, gate):
    daemon = start_scripted("--lanes", 3)
    long_ones = [Pending(daemon, HOLD, LONG) for _ in range(5)]
    wait_for_holds(daemon, 2)
    assert daemon.post("invert", TINY).status == 200
    assert daemon.lines.count("scripted: holding") == 2
    gate.touch()
    assert all(pending.reply().status == 200 for pending in long_ones)


@pytest.mark.parametrize("neighbors", [0, 2])
def test_a_job_on_its_connections_thread_holds_up_no_other(start_scripted, gate, neighbors):
    """A lone request's job runs there, unless the thread has other connections."""
    daemon = start_scripted("--lanes", 2)

    def is_served(sock):
        sock.sendall(head("/v1/run/invert", len(TINY)) + TINY)
        return read_reply(sock).status == 200

    with contextlib.ExitStack() as stack:
        before = [stack.enter_context(daemon.socket()) for _ in range(neighbors)]
        assert all(map(is_served, before))
        held = Pending(daemon, HOLD, TINY)
        wait_for_holds(daemon, 1)
        after = [stack.enter_context(daemon.socket()) for _ in range(4)]
        assert all(map(is_served, before + after))
        gate.touch()
        assert held.reply().status == 200


def test_jobs_wait_for_memory_and_then_run(start_scripted, gate):
    daemon = start_scripted("--lanes", 8, "--memory", "32MiB")
    flat = encoded(np.zeros((560, 560, 3), np.uint8))
    jobs = [Pending(daemon, f"invert/{HOLD}", flat) for _ in range(6)]
    wait_for_jobs(daemon, 6)
    wait_for_holds(daemon, 1)
    time.sleep(0.2)
    assert daemon.lines.count("scripted: holding") < 4
    assert state_of(daemon)["memory"]["host_used"] <= 32 << 20
    gate.touch()
    assert all(pixels_of(job.reply()).min() == 255 for job in jobs)


def test_the_deadline_stops_running_and_waiting_jobs(start_scripted):
    daemon = start_scripted("--lanes", 1, "--timeout", "300ms")
    for pending in [Pending(daemon, HOLD, TINY) for _ in range(3)]:
        assert "deadline" in detail_of(pending.reply(), 504)
    wait_for_free_memory(daemon)


def test_a_hang_up_stops_the_job_and_frees_its_memory(start_scripted):
    daemon = start_scripted("--lanes", 1)
    running = Pending(daemon, HOLD, LONG)
    wait_for_holds(daemon, 1)
    waiting = Pending(daemon, HOLD, LONG)
    wait_for_jobs(daemon, 2)
    waiting.hang_up()
    wait_for_jobs(daemon, 1)
    running.hang_up()
    wait_for_jobs(daemon, 0)
    wait_for_free_memory(daemon)
    daemon.wait_for_log("status=499")


def test_hang_ups_at_any_moment_leave_nothing_behind(start_daemon):
    daemon = start_daemon("--backend", "cpu")
    request = head("/v1/run/gaussian", len(LONG)) + LONG
    for cut in [*range(0, 90, 7), *range(90, len(request), 9973), *[len(request)] * 30]:
        with daemon.socket() as sock:
            sock.sendall(request[:cut])
    assert daemon.post("invert", TINY).status == 200
    wait_for_free_memory(daemon)


def test_running_out_of_memory_fails_one_job(start_scripted):
    daemon = start_scripted()
    assert "memory" in daemon.refusal(503, RUN_OUT_OF_MEMORY, TINY)["detail"]
    assert daemon.post("invert", TINY).status == daemon.get("/readyz").status == 200


def test_a_lost_device_fails_readiness_and_ends_the_process(start_scripted, gate):
    daemon = start_scripted("--lanes", 2)
    daemon.expected_status = 1
    held = Pending(daemon, HOLD, LONG)
    wait_for_holds(daemon, 1)
    with daemon.socket() as probe:
        daemon.refusal(503, LOSE_DEVICE, TINY)
        probe.sendall(head("/readyz", 0, method="GET"))
        assert "GPU" in detail_of(read_reply(probe), 503)
    gate.touch()
    assert held.reply().status == 503
    assert daemon.wait() == 1


def test_a_drain_finishes_what_was_accepted(start_scripted, gate):
    daemon = start_scripted("--lanes", 1)
    accepted = [Pending(daemon, HOLD, TINY) for _ in range(3)]
    with daemon.socket() as probe, daemon.socket() as late, daemon.socket() as uploading:
        uploading.sendall(head("/v1/run/invert", len(TINY), "Expect: 100-continue"))
        uploading.recv(1000)
        wait_for_jobs(daemon, 3)
        daemon.terminate()
        daemon.wait_for_log("draining")
        with pytest.raises(ConnectionRefusedError):
            daemon.socket()
        probe.sendall(head("/readyz", 0, method="GET"))
        late.sendall(head("/v1/run/invert", len(TINY)) + TINY)
        for sock in (probe, late):
            assert "shutting down" in detail_of(read_reply(sock), 503)
        gate.touch()
        assert [pending.reply().status for pending in accepted] == [200] * 3
        uploading.sendall(TINY)
        assert read_reply(uploading).status == 200
    assert daemon.wait() == 0


@pytest.mark.parametrize(("timeout", "second_signal"), [("100ms", False), ("1h", True)])
def test_a_drain_can_be_cut_short(start_scripted, timeout, second_signal):
    daemon = start_scripted("--drain-timeout", timeout)
    stuck = Pending(daemon, HOLD, TINY)
    wait_for_holds(daemon, 1)
    daemon.terminate()
    if second_signal:
        daemon.wait_for_log("draining")
        daemon.process.send_signal(signal.SIGINT)
    assert "shutting down" in detail_of(stuck.reply(), 503)
    assert daemon.wait() == 0


def test_slow_clients_are_dropped_but_not_those_whose_job_is_slow(start_scripted, gate):
    daemon = start_scripted("--client-timeout", "1s")
    patient = Pending(daemon, HOLD, TINY)
    with daemon.socket() as silent, daemon.socket() as headers, daemon.socket() as body:
        headers.sendall(b"GET /healthz HTTP/1.1\r\nX-Slow: ")
        body.sendall(head("/v1/run/invert", 1 << 20))

        def trickle():
            for sock in (headers, body):
                with contextlib.suppress(ConnectionError):
                    sock.send(b"x")
            return all(map(has_ended, (silent, headers, body)))

        wait_until(trickle)
    gate.touch()
    assert patient.reply().status == 200


def test_a_client_that_does_not_read_loses_its_reply(start_daemon):
    daemon = start_daemon("--client-timeout", "1s", "--backend", "cpu")
    deaf = Pending(daemon, "resize:width=1500?format=npy", TINY)
    daemon.wait_for_log("status=499")
    wait_for_free_memory(daemon)
    deaf.hang_up()
