"""The steps' cards: their controls, the keyboard, and errors."""

import numpy as np
import pytest
from playwright.sync_api import expect
from support.service import encoded, noise

PICTURE = noise()
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def playground(visit, fovea):
    playground = visit(fovea)
    playground.open(encoded(PICTURE))
    return playground


def test_every_operation_is_offered_with_a_control_for_each_parameter(visit, fovea):
    ops = fovea.get("/v1/ops").json()["ops"]
    playground = visit(fovea)
    playground["#add"].click()
    expect(playground["#choices strong"]).to_have_text([op["name"] for op in ops])
    playground.page.keyboard.press("Escape")
    playground.enter_steps("/".join(op["name"] for op in ops))
    controls = playground[".field > label"].evaluate_all(
        "labels => labels.map(label => [label.textContent, label.control.type])"
    )
    types = {"real": "number", "integer": "number", "flag": "checkbox", "list": "text"}
    types["text"] = "text"
    params = [param for op in ops for param in op["params"]]
    assert controls == [[p["name"], types.get(p["type"], "select-one")] for p in params]

    # Both ends of every slider are values that the daemon takes.
    ends = playground["#steps [type=range]"].evaluate_all(
        """sliders => sliders.map(slider => [0, slider.max].map(position => {
          slider.value = position;
          slider.dispatchEvent(new Event("input"));
          return slider.nextElementSibling.valueAsNumber;
        }))"""
    )
    numbers = [param for param in params if types.get(param["type"]) == "number"]
    for param, (low, high) in zip(numbers, ends, strict=True):
        assert param["min"] <= low < high <= param["max"], param


def test_steps_are_added_tuned_moved_and_removed_by_keyboard(playground):
    keyboard, text = playground.page.keyboard, playground["#text"]

    def press(*keys):
        for key in keys:
            keyboard.press(key)

    for words in ("invert", "mean square window"):
        playground["#add"].press("Enter")
        keyboard.type(words)
        press("Enter")
    expect(text).to_have_value("invert/box:radius=3")
    press("ArrowRight", "ArrowRight", "ArrowLeft")
    expect(text).to_have_value("invert/box:radius=4")
    press("Shift+Tab", "Shift+Tab", "Enter")
    expect(text).to_have_value("box:radius=4/invert")
    press("Space")
    expect(text).to_have_value("invert")
    playground.settle()
    assert np.array_equal(playground.shown(), 255 - PICTURE)
    playground.button("Remove invert").press("Enter")
    expect(playground["#add"]).to_be_focused()
    expect(text).to_have_value("")


def test_choices_flags_lists_and_files_reach_the_daemon(playground):
    playground.run("convolve")
    card = playground.card(0)
    card.get_by_label("values").fill("0, 0, 4")
    card.get_by_label("normalize").check()
    card.get_by_label("border").select_option("wrap")
    playground.wait_for_result()
    assert np.array_equal(playground.shown(), np.roll(PICTURE, 1, axis=1))

    playground.run("max")
    playground.choose(encoded(noise(1)), "other.png", card.locator("[type=file]"))
    expect(card.get_by_label("other").locator(":checked")).to_have_text("other.png")
    playground.wait_for_result()
    assert np.array_equal(playground.shown(), np.maximum(PICTURE, noise(1)))


@pytest.mark.parametrize(
    ("steps", "index", "parameter", "words"),
    [
        ("invert/gausian/flip", 1, None, "Did you mean gaussian?"),
        ("gaussian/gaussian:sigma=-1/gaussian", 1, "sigma", "from 0 to 500"),
        ("crop:x=20/crop:x=20", 1, "x", "12"),
        (f"invert/flip:axis={MARKUP}", 1, "axis", MARKUP),
    ],
)
def test_an_error_stands_beside_its_step_until_it_is_mended(
    playground, steps, index, parameter, words
):
    playground.run(steps)
    place = f"[data-name={parameter}] + .problem" if parameter else ".problem"
    expect(playground.card(index).locator(place)).to_contain_text(words)
    expect(playground["main .problem:visible"]).to_have_count(1)
    expect(playground["#share"]).to_be_disabled()
    playground.run("invert")
    expect(playground["main .problem:visible"]).to_have_count(0)
    expect(playground["#share"]).to_be_enabled()


def test_a_file_name_stays_text_and_a_bad_file_leaves_the_picture(playground):
    playground.open(encoded(PICTURE), f"{MARKUP}.png")
    playground.choose(b"%PDF-1.7 and so on", f"{MARKUP}.pdf")
    expect(playground["#trouble"]).to_contain_text(f"{MARKUP}.pdf: ")
    expect(playground["img[src=x]"]).to_have_count(0)
    assert np.array_equal(playground.shown(), PICTURE)


def test_a_daemon_that_has_gone_is_named(visit, start_daemon):
    daemon = start_daemon()
    playground = visit(daemon)
    playground.open(encoded(PICTURE))
    daemon.stop()
    playground.run("invert")
    expect(playground["#trouble"]).to_contain_text(f"{daemon.address} does not answer")


def test_a_rate_limit_is_waited_out(visit, start_daemon):
    daemon = start_daemon("--rate", 2)
    playground = visit(daemon, "#steps=invert")
    playground.open(encoded(PICTURE))
    assert np.array_equal(playground.shown(), 255 - PICTURE)
