"""What one daemon of a fleet has accepted, any other answers for."""

import concurrent.futures
import json

import numpy as np
from support.jobs import ASYNC, PNG, end_of, events_of, result_of, state_of, submit
from support.service import (
    HOLD,
    detail_of,
    encoded,
    metrics_of,
    noise,
    pixels_of,
    store,
    wait_for_holds,
    wait_until,
)


def test_an_image_is_everywhere_until_it_is_deleted_anywhere(join):
    first, second = join(), join()
    picture = noise(0, 700, 1100)  # several pieces, and more than is copied into memory
    url = store(first, encoded(picture))
    assert second.get(url).body == encoded(picture)
    assert np.array_equal(pixels_of(second.get(f"{url}/invert")), 255 - picture)
    assert first.request("DELETE", url).status == 204
    assert second.get(url).status == second.get(f"{url}/invert").status == 404


def test_steps_on_an_image_fetch_it_once(join, broker):
    daemon = join()
    url = store(daemon, PNG)
    for steps in ("invert", "gray", "invert"):
        assert daemon.get(f"{url}/{steps}").status == 200
    assert "cmdstat_lindex:calls=1," in broker.ask("INFO", "commandstats")


def test_a_job_is_followed_and_canceled_from_another_daemon(join):
    worker = join()
    job = submit(worker, f"gaussian/{HOLD}")
    wait_for_holds(worker, 1)
    other = join()
    with events_of(other, job) as events:
        assert next(event for event in events if event["progress"] >= 0.5)["state"] == "running"
        assert other.request("DELETE", job).json()["state"] == "canceled"
        assert list(events)[-1]["state"] == "canceled"
    wait_until(lambda: metrics_of(worker)["jobs_in_flight"] == 0)
    assert state_of(worker, job) == "canceled"


def test_a_daemon_takes_only_what_it_has_room_for(join, gate):
    first = join()
    jobs = [submit(first, HOLD) for _ in range(3)]
    wait_for_holds(first, 1)
    second = join()
    wait_for_holds(second, 1)
    assert [state_of(first, job) for job in jobs] == ["running", "running", "queued"]
    for daemon in (first, second):
        wait_until(lambda daemon=daemon: metrics_of(daemon)["stored_jobs_running"] == 2)
        assert metrics_of(daemon)["stored_jobs_queued"] == 1
    gate.touch()
    assert [end_of(second, job)["state"] for job in jobs] == ["done"] * 3


def test_a_result_names_the_back_end_that_ran_it(join):
    worker = join(FOVEA_BACKEND="cpu")
    job = submit(worker, "invert")
    end_of(worker, job)
    other = join()
    assert other.get(job).headers["Fovea-Backend"] != "cpu"
    assert other.get(f"{job}/result").headers["Fovea-Backend"] == "cpu"


def test_retries_at_several_daemons_make_one_job(join, broker):
    daemons, key = [join(), join()], {"Idempotency-Key": "order 17"}
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        (job,) = set(pool.map(lambda daemon: submit(daemon, "invert", PNG, key), daemons * 4))
    assert result_of(daemons[0], job).status == 200
    assert sum(metrics_of(daemon)["job_seconds_count"] for daemon in daemons) == 1
    assert len(broker.keys("blob:*")) == 1
    reply = daemons[1].request("POST", "/v1/run/gray", PNG, ASYNC | key)
    assert "another request" in detail_of(reply, 422)


def test_owners_and_signatures_hold_at_every_daemon(join, tmp_path):
    tokens = tmp_path / "tokens"
    tokens.write_text("alice\nbob\n")
    first, second = join("--token-file", tokens), join("--token-file", tokens)
    alice = first.with_token("alice")
    image, job = store(alice, PNG), submit(alice, "invert")
    for url in (image, job):
        assert second.with_token("alice").get(url).status == 200
        assert second.with_token("bob").get(url).status == 404
    signed = alice.request("POST", "/v1/sign", json.dumps({"url": image})).json()["url"]
    assert second.get(signed).body == PNG

    key = tmp_path / "key"
    key.write_text("a key of its own, and long enough")
    assert join("--token-file", tokens, "--signing-key-file", key).get(signed).status == 403


def test_databases_keep_fleets_apart(join, broker):
    url = store(join(), PNG)
    assert join(FOVEA_BROKER=broker.unused_url()).get(url).status == 404


def test_what_has_expired_leaves_nothing_in_the_broker(join, broker):
    daemon = join("--job-ttl", "1s", "--image-ttl", "1s")
    store(daemon, PNG)
    submit(daemon, "invert")
    submit(daemon, "invert", b"no picture")
    for job in [submit(daemon, HOLD), submit(daemon, HOLD)]:
        daemon.request("DELETE", job)
    wait_until(lambda: broker.keys() == {"fovea:totals", "fovea:served"})
    assert broker.ask("HMGET", "fovea:totals", "bytes", "queued", "running") == ["0"] * 3


def test_an_upload_mends_an_image_whose_file_was_lost(join, broker):
    daemon = join()
    url = store(daemon, PNG)
    broker.ask("DEL", *broker.keys("blob:*"))
    assert daemon.get(url).status == 404
    assert daemon.get(store(daemon, PNG)).body == PNG


def test_a_full_broker_refuses_more_and_can_be_emptied(join, broker):
    daemon = join()
    url, job = store(daemon, PNG), submit(daemon, HOLD)
    broker.ask("CONFIG", "SET", "maxmemory", 1)
    assert "maxmemory" in detail_of(daemon.request("POST", "/v1/run/gray", PNG, ASYNC), 503)
    assert daemon.get(url).body == PNG
    assert daemon.request("DELETE", job).json()["state"] == "canceled"
    assert daemon.request("DELETE", url).status == 204
    assert not broker.keys("blob:*")


def test_a_daemon_that_has_asked_about_a_job_is_told_of_its_end(join, broker, gate):
    worker = join()
    job = submit(worker, HOLD)
    wait_for_holds(worker, 1)
    watcher, _bystander = join(), join()
    assert state_of(watcher, job) == "running"
    gate.touch()
    assert end_of(watcher, job)["state"] == "done"
    assert "cmdstat_publish:calls=2," in broker.ask("INFO", "commandstats")
