"""The playground from end to end: sliders, deblurring, measuring, and long jobs."""

import io
import json
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from scipy import ndimage
from skimage import data
from skimage.metrics import peak_signal_noise_ratio
from support.playground import TOKEN
from support.service import HOLD, encoded, noise, state_of, wait_for_holds, wait_until

PHOTO = data.coffee()[::4, ::4]


def blurred(sigma):
    return ndimage.gaussian_filter(PHOTO.astype(float), (sigma, sigma, 0))


def wait_for_no_jobs(playground, daemon):
    # The browser's events come in only while it is being waited for.
    wait_until(lambda: playground.page.wait_for_timeout(10) or state_of(daemon)["jobs"] == 0)


def test_the_result_follows_a_slider_after_one_upload(visit, fovea):
    playground = visit(fovea, "#steps=gaussian")
    playground.open(encoded(PHOTO))
    box = playground.page.get_by_role("slider", name="sigma", exact=True).bounding_box()
    mouse, y = playground.page.mouse, box["y"] + box["height"] / 2
    mouse.move(box["x"] + 10, y)
    mouse.down()
    mouse.move(box["x"] + box["width"] * 0.3, y, steps=8)
    mouse.up()
    playground.settle()

    sigma = playground.page.get_by_role("spinbutton", name="sigma", exact=True).input_value()
    assert float(sigma) > 2
    assert np.abs(playground.shown() - blurred(float(sigma))).max() <= 1
    assert playground.paths("POST").count("/v1/images") == 1
    runs = [path for path in playground.paths("GET") if "/gaussian:sigma=" in path]
    assert len(runs) > 1
    assert re.fullmatch(rf"/v1/images/\w{{32}}/gaussian:sigma={sigma}\?format=png.*", runs[-1])


def test_moving_on_stops_the_work_of_the_last_request(visit, start_scripted):
    daemon = start_scripted()
    playground = visit(daemon)
    playground.open(encoded(PHOTO))
    playground.enter_steps(HOLD)
    wait_for_holds(daemon, 1)
    playground.page.get_by_role("spinbutton", name="radius", exact=True).fill("2")
    playground.settle()
    wait_for_no_jobs(playground, daemon)
    daemon.wait_for_log(f"{HOLD}.* status=499")
    expected = ndimage.uniform_filter(PHOTO.astype(float), (5, 5, 1))
    assert np.abs(playground.shown() - expected).max() <= 1


def test_a_token_is_asked_for_and_a_signed_url_needs_none(visit, browser, start_guarded):
    daemon = start_guarded()
    playground = visit(daemon, "#steps=resize:width=30")
    playground.give_token("a-wrong-one")
    expect(playground["#token-problem"]).to_contain_text("not one of this daemon's")
    playground.give_token(TOKEN)
    playground.open(encoded(PHOTO))
    signed, link, curl = (playground.copy(form) for form in ("Signed URL", "Link", "curl"))
    assert "$FOVEA_TOKEN" in curl
    assert TOKEN not in signed + link + curl + playground.page.url

    with browser.new_context() as strangers:
        page = strangers.new_page()
        page.set_content(f'<img src="{signed}"><img src="{signed.replace("h=30", "h=31")}">')
        widths = page.locator("img").evaluate_all("all => all.map(img => img.naturalWidth)")
    assert widths == [30, 0]

    playground.page.reload()
    expect(playground["#sizes"]).to_have_text("150 × 100 → 30 × 20")


def test_deblur_restores_the_sample_and_shows_its_blur(visit, fovea):
    playground = visit(fovea, viewport={"width": 1300, "height": 760})
    playground.button("Undo a camera shake").click()
    expect(playground["#verdict"]).to_have_text(
        re.compile(r"Shake undone. Confidence (1|0\.[5-9])")
    )
    expect(playground["#text"]).to_have_value("deblur")

    def likeness(picture):
        """To the sharp photo, at the best shift."""
        sharp, middle = data.astronaut(), picture[100:300, 100:300]
        shifts = ((y, x) for y in range(105, 126) for x in range(105, 126))
        return max(
            peak_signal_noise_ratio(sharp[y : y + 200, x : x + 200], middle) for y, x in shifts
        )

    assert likeness(playground.shown()) > likeness(playground.shown("Before")) + 3
    expect(playground["#psf"]).to_be_visible()
    psf = playground.canvas("#psf")[..., 0]
    expect(playground["#findings"]).to_contain_text(f"psf_size{len(psf)}")
    assert psf.max() == 255
    assert 0.02 < np.mean(psf > 25) < 0.3  # a thin path


def test_deblur_says_why_it_leaves_a_sharp_photo_alone(visit, fovea):
    sharp = data.astronaut()[:200, 120:320]
    playground = visit(fovea, "#steps=deblur")
    playground.open(encoded(sharp))
    expect(playground["#verdict"]).to_have_text(
        re.compile(r"Left alone. No .+ Confidence 0\.[0-4]")
    )
    assert np.array_equal(playground.shown(), sharp)


def test_a_forced_gentle_route_has_a_verdict_without_a_confidence(visit, fovea):
    playground = visit(fovea, "#steps=deblur:force=gentle")
    playground.open(encoded(data.astronaut()[:200, 120:320]))
    expect(playground["#verdict"]).to_have_text("Gently sharpened.")


def test_a_measurement_is_listed_and_downloads_as_json(visit, fovea):
    mask = np.zeros((40, 60), np.uint8)
    mask[2:5, 3:10] = mask[20:30, 30:42] = 255
    playground = visit(fovea, "#steps=threshold/label/regions")
    playground.open(encoded(mask), "mask.png")
    expect(playground["#findings td:nth-child(2)"]).to_have_text(["21", "120"])
    name, file = playground.download()
    assert name == "mask-fovea.json"
    assert [region["area"] for region in json.loads(file)["regions"]] == [21, 120]


@pytest.mark.parametrize(("sample", "text"), [("coffee", "600 × 400"), ("coins", "regions24")])
def test_the_other_samples_run(visit, fovea, sample, text):
    playground = visit(fovea)
    playground[f"#samples button:has([src*={sample}])"].click()
    playground.wait_for_result()
    expect(playground["main"]).to_contain_text(text)


def test_a_long_run_shows_progress_and_can_be_canceled(visit, start_scripted, gate):
    daemon = start_scripted()
    playground = visit(daemon, patient=False)
    picture = noise()
    playground.open(encoded(picture))
    playground.enter_steps(f"median/{HOLD}")
    expect(playground["#progress-text"]).to_have_text(re.compile(r"Working [1-9]\d%"))
    playground.button("Cancel").click()
    wait_for_no_jobs(playground, daemon)
    expect(playground["#download"]).to_be_disabled()

    playground["#text"].press("Enter")
    expect(playground["#progress"]).to_be_visible()
    gate.touch()
    playground.wait_for_result()
    expect(playground["#progress"]).to_be_hidden()
    median = ndimage.median_filter(picture, (3, 3, 1)).astype(float)
    assert np.abs(playground.shown() - ndimage.uniform_filter(median, (203, 203, 1))).max() <= 1
    assert playground.paths("POST").count("/v1/images") == 1
    job = next(path for path in playground.paths("GET") if path.endswith("/result"))
    wait_until(lambda: daemon.get(job).status == 404)


def test_a_picture_that_has_expired_is_stored_again(visit, fovea):
    picture = noise(seed=8)
    playground = visit(fovea)
    playground.open(encoded(picture))
    stored = next(path for path in playground.paths("GET") if path.startswith("/v1/images/"))
    assert fovea.request("DELETE", stored.partition("/convert")[0]).status == 204
    playground.run("invert")
    assert np.array_equal(playground.shown(), 255 - picture)


def test_a_page_of_a_tiff_is_chosen_and_saved_in_another_format(visit, fovea):
    pages, file = [Image.fromarray(noise(seed)) for seed in range(2)], io.BytesIO()
    pages[0].save(file, "TIFF", save_all=True, append_images=pages[1:])
    playground = visit(fovea, "#steps=flip")
    playground.open(file.getvalue(), "scan.tif")
    playground["#page"].fill("1")
    playground["#format"].select_option("NPY")
    playground.settle()
    assert np.array_equal(playground.shown("Before"), noise(1))
    name, saved = playground.download()
    assert name == "scan-fovea.npy"
    np.testing.assert_allclose(np.load(io.BytesIO(saved)), noise(1)[:, ::-1] / 255, atol=1e-6)


def test_a_table_needs_its_column_and_is_saved_as_csv(visit, fovea):
    playground = visit(fovea, "#steps=multiply:value=2&format=csv")
    playground.open(encoded(PHOTO))
    playground.choose(b"time,level\n0,5\n1,7\n2,4\n", "log.csv")
    expect(playground["#trouble"]).to_contain_text("'level'")
    expect(playground["#canvas"]).to_be_hidden()
    playground["#column"].fill("level")
    playground.wait_for_result()
    expect(playground["#wipe"]).to_be_hidden()
    assert np.loadtxt(io.BytesIO(playground.download()[1])).tolist() == [10, 14, 8]


def test_the_options_about_values_reach_the_daemon_and_the_link(visit, fovea):
    playground = visit(fovea, "#steps=stats&samples=raw")
    playground.open(encoded(np.uint8([[[10, 51], [30, 51]]]))[:-12])
    findings = playground["#findings"]
    expect(findings).to_contain_text("warning")
    assert json.loads(playground.download()[1])["mean"][0] == 20

    playground.run("invert")
    playground.page.get_by_label("Samples").select_option("0 to 1")
    playground.page.get_by_label("Alpha").select_option("no")
    playground["#icc"].select_option("to sRGB")
    playground["#format"].select_option("NPY")
    playground.settle()
    assert np.allclose(np.load(io.BytesIO(playground.download()[1]))[..., 1], 0.8)
    expect(findings).to_contain_text("the first channel")
    assert {"icc=srgb", "has_alpha=false"} < set(playground.copy("Link").split("&"))


def test_one_bit_is_offered_for_the_formats_that_have_it(visit, fovea):
    playground = visit(fovea, "#steps=invert&format=tiff&depth=1")
    playground.open(encoded(np.uint8([[10, 200]])))
    assert np.asarray(Image.open(io.BytesIO(playground.download()[1]))).tolist() == [[True, False]]
    playground["#format"].select_option("JPEG")
    playground.settle()
    expect(playground["#depth"]).to_be_hidden()
    assert "depth" not in playground.copy("Link")
