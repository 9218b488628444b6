"""For tests of asynchronous jobs."""

import contextlib
import json
import os
import signal

from .service import encoded, noise

PNG = encoded(noise())
ASYNC = {"Prefer": "respond-async"}


def submit(client, target, body=PNG, headers=None):
    reply = client.request("POST", f"/v1/run/{target}", body, ASYNC | (headers or {}))
    assert reply.status == 202, reply
    assert reply.headers["Location"] == f"/v1/jobs/{reply.json()['id']}"
    return reply.headers["Location"]


def state_of(client, job):
    return client.get(job).json()["state"]


def end_of(client, job):
    return client.get(f"{job}?wait={client.timeout - 1}").json()


def result_of(client, job):
    end_of(client, job)
    return client.get(f"{job}/result")


def kill(daemon):
    daemon.expected_status = -signal.SIGKILL
    os.kill(daemon.pid, signal.SIGKILL)
    daemon.wait()


@contextlib.contextmanager
def events_of(daemon, job):
    with contextlib.closing(daemon.connect()) as connection:
        connection.request("GET", f"{job}/events")
        with connection.getresponse() as stream:
            assert stream.headers["Content-Type"] == "text/event-stream"
            yield (json.loads(line.removeprefix(b"data: ")) for line in stream if line.strip())
