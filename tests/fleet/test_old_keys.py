"""A broker's keys in store format 1, written out here as the first release left them."""

import json

from support.jobs import result_of
from support.service import detail_of, pixels_of, store

FILE = "P5 2 1 255\nAK"
ALICE = "552e6ab95fa50ab0a291f8783f2592cc"  # the owner of the token "alice"
IMAGE, QUEUED_JOB, DONE_JOB = (digit * 32 for digit in "123")
REQUEST = {"steps": "invert", "query": {}, "accept": None, "content_type": None, "request_id": "r"}


def write_item(broker, kind, name, about, **fields):
    key = f"fovea:item:{kind}:{ALICE}:{name}"
    fields |= {"kind": kind, "owner": ALICE, "id": name, "about": json.dumps(about)}
    fields |= {"blob": name, "size": len(FILE), "crashes": 0}
    broker.ask("HSET", key, *(word for field in fields.items() for word in field))
    broker.ask("RPUSH", f"fovea:blob:{name}", FILE)
    return key


def test_its_images_results_and_queued_jobs_are_all_there(join, broker, tmp_path):
    for kind, name in [(0, IMAGE), (1, DONE_JOB)]:
        key = write_item(broker, kind, name, {"media_type": "image/png"}, state=2, expires=1 << 33)
        broker.ask("ZADD", "fovea:expiry", 1 << 33, key)
    key = write_item(
        broker, 1, QUEUED_JOB, REQUEST, state=0, expires=0, entry="1-0", watchers="old"
    )
    broker.ask("XGROUP", "CREATE", f"fovea:queue:{ALICE}", "daemons", 0, "MKSTREAM")
    broker.ask("XADD", f"fovea:queue:{ALICE}", "1-0", "item", key)
    broker.ask("ZADD", "fovea:turns", 0, ALICE)
    broker.ask("HSET", "fovea:waiting", ALICE, 1)
    total = 3 * (len(FILE) + 4096)
    broker.ask("HSET", "fovea:totals", "format", 1, "place", "broker", "bytes", total, "queued", 1)

    (tmp_path / "tokens").write_text("alice\n")
    alice = join("--token-file", tmp_path / "tokens", "--store-share", total + 4000).with_token(
        "alice"
    )
    assert "store-share" in detail_of(alice.request("POST", "/v1/images", FILE.encode()), 507)
    inverted = [[255 - ord("A"), 255 - ord("K")]]
    assert pixels_of(alice.get(f"/v1/images/{IMAGE}/invert")).tolist() == inverted
    assert pixels_of(result_of(alice, f"/v1/jobs/{QUEUED_JOB}")).tolist() == inverted
    assert alice.get(f"/v1/jobs/{DONE_JOB}/result").body == FILE.encode()
    for url in (f"/v1/images/{IMAGE}", f"/v1/jobs/{QUEUED_JOB}", f"/v1/jobs/{DONE_JOB}"):
        assert alice.request("DELETE", url).status == 204
    assert broker.ask("HGET", "fovea:totals", "bytes") == "0"
    assert alice.get(store(alice, FILE.encode())).body == FILE.encode()
