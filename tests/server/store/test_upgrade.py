"""A state folder of store format 1, written out here as the first release left it."""

import contextlib
import json
import sqlite3

import pytest
from support.jobs import result_of, submit
from support.service import pixels_of

PICTURE = b"P5 2 1 255\n\x0a\x14"
ALICE = "552e6ab95fa50ab0a291f8783f2592cc"  # the owner of the token "alice"
IMAGE = "db4b1fab24ebbe4849d932c8cb3bf3f7"
KEYED_JOB = "c34fa79978650f38daf34332c10376b6"  # from the Idempotency-Key "order 17"
CRASHED_JOB, DONE_JOB = "1" * 32, "2" * 32
QUEUED, RUNNING, DONE = range(3)
FAR_OFF = 1 << 33

SCHEMA = """
CREATE TABLE items (kind INTEGER NOT NULL, owner TEXT NOT NULL, id TEXT NOT NULL,
  state INTEGER NOT NULL, about TEXT NOT NULL, blob TEXT NOT NULL, size INTEGER NOT NULL,
  expires INTEGER NOT NULL, crashes INTEGER NOT NULL, turn INTEGER NOT NULL,
  PRIMARY KEY (kind, owner, id));
CREATE INDEX by_blob ON items (blob);
CREATE INDEX by_expiry ON items (expires);
CREATE INDEX queue ON items (crashes DESC, turn) WHERE state = 0;
CREATE INDEX queue_by_owner ON items (owner, turn) WHERE state = 0;
PRAGMA user_version = 1;
"""
SHAPE = {"width": 2, "height": 1, "channels": 1, "pages": 1}
ABOUT_IMAGE = SHAPE | {"format": "pnm", "media_type": "image/x-portable-anymap"}
TICKET = {
    "steps": "invert",
    "query": {"format": "npy"},
    "accept": None,
    "content_type": None,
    "request_id": "81388e0e6afcefa3",
    "fingerprint": "3a1f42e13dc9463b78c598831c3c8edc",
}
OUTCOME = {"media_type": "image/png", "report": "{}", "times": [0.001] * 4}


@pytest.fixture
def old_folder(tmp_path):
    folder = tmp_path / "state"
    (folder / "blobs").mkdir(parents=True)
    items = [
        (0, IMAGE, DONE, ABOUT_IMAGE, PICTURE),
        (1, KEYED_JOB, QUEUED, TICKET, PICTURE),
        (1, CRASHED_JOB, RUNNING, TICKET | {"query": {}}, PICTURE),
        (1, DONE_JOB, DONE, TICKET | OUTCOME, b"a result"),
    ]
    with contextlib.closing(sqlite3.connect(folder / "store.db")) as database, database:
        database.executescript(SCHEMA)
        for turn, (kind, name, state, about, content) in enumerate(items):
            blob, expires = f"{turn:032x}", FAR_OFF if state == DONE else 0
            (folder / "blobs" / blob).write_bytes(content)
            row = (kind, ALICE, name, state, json.dumps(about), blob, len(content), expires, turn)
            database.execute("INSERT INTO items VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0, ?)", row)
    return folder


def test_its_images_results_and_unfinished_jobs_are_all_there(start_daemon, old_folder, tmp_path):
    tokens = tmp_path / "tokens"
    tokens.write_text("alice\n")
    alice = start_daemon("--state-dir", old_folder, "--token-file", tokens).with_token("alice")
    assert alice.get(f"/v1/images/{IMAGE}").body == PICTURE
    assert alice.get(f"/v1/jobs/{DONE_JOB}/result").body == b"a result"
    assert pixels_of(result_of(alice, f"/v1/jobs/{CRASHED_JOB}")).tolist() == [[245, 235]]
    retried = submit(alice, "invert?format=npy", PICTURE, {"Idempotency-Key": "order 17"})
    assert retried == f"/v1/jobs/{KEYED_JOB}"
    assert result_of(alice, retried).headers["Content-Type"] == "application/x-npy"
