"""Several GPUs in one daemon: two of the shim's, or a real one that is listed twice."""

import concurrent.futures
import os

import numpy as np
import pytest
from scipy import ndimage as ndi
from support import BUILD
from support.service import (
    HOLD,
    LOSE_DEVICE,
    Pending,
    detail_of,
    encoded,
    noise,
    pixels_of,
    run_fovead,
    state_of,
    store,
    wait_for_holds,
    wait_for_jobs,
)

IS_REAL = os.environ.get("FOVEA_TEST_BACKEND") == "cuda"
MODULE = BUILD / ("fovea-cuda.so" if IS_REAL else "fovea-cuda-shim.so")
CARDS = "0,0" if IS_REAL else "0,1"
TWO_ON_THE_SHIM = {"FOVEA_SHIM_GPUS": 2}
PNG = encoded(noise())

pytestmark = pytest.mark.skipif(not MODULE.exists(), reason=f"needs {MODULE.name}")


@pytest.fixture
def start_cards(start_scripted):
    env = TWO_ON_THE_SHIM | {"SCRIPTED_BASE": MODULE}
    return lambda *flags: start_scripted("--gpu", CARDS, *flags, **env)


def of_each(daemon, key):
    return [card[key] for card in state_of(daemon)["gpus"]]


def test_each_card_has_its_own_lanes(start_cards, gate):
    daemon = start_cards("--lanes", "1")
    held = [Pending(daemon, HOLD, PNG) for _ in range(4)]
    wait_for_holds(daemon, 2)
    wait_for_jobs(daemon, 4)
    assert state_of(daemon)["lanes"] == 2
    assert min(of_each(daemon, "jobs")) >= 1
    gate.touch()
    assert [request.reply().status for request in held] == [200] * 4


def test_work_goes_to_the_card_with_the_least_ahead_of_it(start_cards, gate):
    daemon = start_cards("--lanes", "4")
    image = store(daemon, PNG)
    assert daemon.get(f"{image}/invert").status == 200
    assert of_each(daemon, "jobs_total") == [2, 0]
    held = [Pending(daemon, f"{HOLD}/median:radius=50", encoded(noise(0, 200, 200)))]
    for count in (1, 2):
        wait_for_holds(daemon, count)
        held.append(Pending(daemon, HOLD, PNG))
    wait_for_holds(daemon, 3)
    assert of_each(daemon, "jobs") == [1, 2]
    for _ in ("decoded", "cached there"):
        assert np.array_equal(pixels_of(daemon.get(f"{image}/invert")), 255 - noise())
    assert of_each(daemon, "jobs_total") == [3, 4]
    for request in held:
        request.hang_up()
    wait_for_jobs(daemon, 0)


def test_each_card_has_its_own_budget(start_cards):
    daemon = start_cards("--gpu-memory", "32MiB")
    large = encoded(np.zeros((1500, 1500), np.uint8))  # takes over half of a card's budget
    held = []
    for count in (1, 2):
        held.append(Pending(daemon, f"{HOLD}/box", large))
        wait_for_holds(daemon, count)
    booked = of_each(daemon, "booked")
    assert booked[0] == booked[1] > 16 << 20
    held.append(Pending(daemon, f"{HOLD}/box", large))
    wait_for_jobs(daemon, 3)
    assert daemon.post("invert", PNG).status == 200
    assert of_each(daemon, "booked") == booked
    assert "gpu-memory" in detail_of(daemon.post("resize:scale=2/box/box", large), 413)
    held.pop(0).hang_up()
    wait_for_holds(daemon, 3)
    for request in held:
        request.hang_up()
    wait_for_jobs(daemon, 0)
    assert of_each(daemon, "booked") == [0, 0]


def test_the_second_card_decodes_runs_and_encodes_as_the_first_does(start_cards):
    daemon = start_cards("--lanes", "2")
    picture = noise(0, 64, 80)
    asks = [
        ("median:radius=9/fft/ifft", PNG),
        ("gaussian:sigma=9/resize:scale=2?format=jpeg", encoded(picture, "JPEG")),
        ("threshold/label?format=npy&profile=true", encoded(picture)),
    ]
    on_first = [daemon.request("POST", f"/v1/run/{target}", body) for target, body in asks]
    held = Pending(daemon, f"{HOLD}/median:radius=50", encoded(noise(0, 200, 200)))
    wait_for_holds(daemon, 1)
    for (target, body), first in zip(asks, on_first, strict=True):
        second = daemon.request("POST", f"/v1/run/{target}", body)
        assert (second.status, second.body) == (200, first.body)
    assert of_each(daemon, "jobs_total") == [len(asks) + 1, len(asks)]
    held.hang_up()
    wait_for_jobs(daemon, 0)


def test_a_lost_card_is_named_and_ends_the_daemon(start_cards, gate):
    daemon = start_cards()
    daemon.expected_status = 1
    held = Pending(daemon, HOLD, PNG)
    wait_for_holds(daemon, 1)
    daemon.refusal(503, LOSE_DEVICE, PNG)
    daemon.wait_for_log(f"lost, on GPU {CARDS[-1]}")
    gate.touch()
    assert held.reply().status == 503
    assert daemon.wait() == 1


def test_both_cards_give_the_right_results_at_once(start_cards):
    daemon = start_cards("--gpu", CARDS.replace(",", ", "))
    pictures = [noise(seed) for seed in range(12)]
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda p: daemon.post("median/fft/ifft", encoded(p)), pictures)
    for picture, reply in zip(pictures, replies, strict=True):
        assert np.array_equal(pixels_of(reply), ndi.median_filter(picture, 3, axes=(0, 1)))
    assert sum(of_each(daemon, "jobs_total")) == 12


def test_all_means_every_card_and_the_cpu_stays_one(start_daemon):
    flags = ["--backend", "cuda", "--cuda-module", MODULE, "--gpu", "all"]
    indices = of_each(start_daemon(*flags, env=TWO_ON_THE_SHIM), "index")
    assert indices == list(range(max(len(indices), 1) if IS_REAL else 2))
    assert state_of(start_daemon("--backend", "cpu", "--gpu", "0,1", "--lanes", "2"))["lanes"] == 2


@pytest.mark.skipif(IS_REAL, reason="what is free on a real card changes")
def test_a_card_that_is_listed_twice_shares_its_memory(start_cards):
    apart, _ = of_each(start_cards("--gpu-memory", "auto"), "limit")
    assert of_each(start_cards("--gpu-memory", "auto", "--gpu", "0,0"), "limit") == [apart // 2] * 2


@pytest.mark.parametrize("command", [[], ["doctor"]])
@pytest.mark.parametrize(("cards", "words"), [("0,200", "GPU 200"), ("0,x", "such as 0,1")])
def test_a_list_that_cannot_be_used_stops_the_start(tmp_path, command, cards, words):
    flags = ["--backend", "auto", "--cuda-module", MODULE, "--state-dir", tmp_path]
    ended = run_fovead(*command, *flags, "--gpu", cards)
    assert ended.returncode != 0
    assert words in ended.stdout + ended.stderr
