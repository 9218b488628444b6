import json

import pytest
from support.files import opened, saved, scene

FILE = saved(scene(240, 160), "PNG")


@pytest.mark.parametrize("kind", ["jpeg", "webp"])
def test_the_highest_quality_that_fits_is_chosen(fovea, kind):
    def run(**query):
        reply = fovea.post("convert", FILE, format=kind, **query)
        assert reply.status == 200, reply
        return reply.body, json.loads(reply.headers["Fovea-Report"]).get("quality")

    most = len(run(quality=40)[0])
    file, quality = run(max_bytes=most)
    assert 0.9 * most < len(file) <= most
    assert 35 <= quality <= 45
    assert opened(file).size == (240, 160)
    assert run(quality=quality, max_bytes=10**6) == (file, quality)
    assert len(run(quality=quality + 1, max_bytes=10**6)[0]) > most


@pytest.mark.parametrize(("kind", "advice"), [("jpeg", "lowest quality"), ("png", "jpeg or webp")])
def test_a_limit_that_cannot_be_met_is_refused(fovea, kind, advice):
    problem = fovea.refusal(422, "convert", FILE, format=kind, max_bytes=200)
    assert problem["parameter"] == "max_bytes"
    assert advice in problem["detail"]


def test_each_output_has_its_own_limit(fovea):
    outputs = {"a.jpg": {"steps": "convert", "max_bytes": 2500}, "b.jpg": "convert"}
    parts = fovea.pipeline({"max_bytes": 3500, "outputs": outputs}, FILE).parts()
    assert len(parts["a.jpg"].body) <= 2500 < len(parts["b.jpg"].body) <= 3500
