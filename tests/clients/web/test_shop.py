"""What a shop's developer does in the playground."""

import io

import pytest
from PIL import Image
from playwright.sync_api import expect
from support.files import saved
from support.service import encoded, noise

PHOTO = noise(0, 60, 400)


@pytest.fixture
def playground(visit, fovea):
    playground = visit(fovea)
    playground.open(encoded(PHOTO))
    return playground


def test_a_logo_is_found_by_that_word_and_added_from_a_file(playground):
    playground["#add"].click()
    for word, name in [("thumbnails", "resize"), ("blur", "gaussian"), ("logo", "composite")]:
        playground["#search"].fill(word)
        expect(playground["#choices strong"].first).to_have_text(name)
    playground.page.keyboard.press("Escape")
    playground.run("composite:x=3/pad:left=1")
    expect(playground.card(0).get_by_role("alert")).to_have_text("Add an image as the overlay.")
    with playground.page.expect_file_chooser() as chooser:
        playground.button("Add image…").click()
    logo = noise(1, 8, 8)
    chooser.value.set_files({"name": "logo.png", "mimeType": "image/png", "buffer": encoded(logo)})
    playground.wait_for_result()

    picker = playground.page.get_by_label("Pick the background")
    playground["#step1-background"].fill("teal")
    expect(picker).to_have_value("#008080")
    picker.fill("#ff8800")
    expect(playground["#step1-background"]).to_have_value("0xff8800")
    playground.settle()
    shown = playground.shown()
    assert (shown[:8, 4:12] == logo).all()
    assert (shown[:, 0] == (255, 136, 0)).all()
    assert 'background="0xff8800"' in playground.copy("Python")


def test_the_wipe_lines_up_after_a_crop_and_the_bytes_are_the_download_s(playground):
    playground.run("invert/crop:x=250,y=10,width=100,height=40")
    shown, part = playground.shown("Compare"), PHOTO[10:50, 250:350]
    assert (shown[:, :45] == part[:, :45]).all()
    assert (shown[:, 55:] == 255 - part[:, 55:]).all()

    playground["#format"].select_option("WebP")
    playground["#max_bytes"].fill("1500")
    playground.settle()
    file = playground.download()[1]
    assert len(file) <= 1500
    expect(playground["#bytes"]).to_have_text(f"{len(file):,} bytes as WebP")
    playground["#format"].select_option("GIF")
    playground.settle()
    expect(playground["#bytes"]).to_have_text(f"{len(playground.download()[1]):,} bytes as GIF")


def test_a_long_name_cuts_off_neither_size_nor_bytes(playground):
    playground.open(encoded(PHOTO), f"{'a long name ' * 9}.png")
    playground.run("resize:width=200")
    caption = playground["#caption"].bounding_box()
    for box in (playground["#sizes"].bounding_box(), playground["#bytes"].bounding_box()):
        assert 0 < box["width"] <= caption["x"] + caption["width"] - box["x"]


@pytest.mark.parametrize(
    ("steps", "widths"), [("resize:width=50/flip", [50, 100, 150]), ("flip", [320, 400])]
)
def test_the_copied_srcset_loads_from_a_source(visit, start_daemon, tmp_path, steps, widths):
    name = 'a "b" & c,.png'
    (tmp_path / name).write_bytes(encoded(PHOTO))
    daemon = start_daemon("--source", f"shop=file://{tmp_path}")
    playground = visit(daemon, f"#steps={steps}")
    playground.open(encoded(PHOTO), name)
    playground["#share"].click()
    playground.page.get_by_role("radio", name="srcset").check()
    playground["#original"].fill(f"shop/{name}")
    markup = playground["#snippet"].text_content()

    page = playground.context.new_page()
    page.set_content(markup)
    assert page.locator("img").evaluate("img => img.decode().then(() => img.naturalWidth)") > 0
    urls = page.locator("img").get_attribute("srcset").split()[::2]
    files = [daemon.get(url.removeprefix(daemon.url)).body for url in urls]
    assert [Image.open(io.BytesIO(file)).width for file in files] == widths
    assert page.locator("img").get_attribute("width") == str(50 if "resize" in steps else 400)


def test_an_animation_stays_one_until_a_page_is_chosen(playground):
    first, *rest = (Image.new("RGB", (16, 12), color) for color in ("red", "lime", "blue"))
    playground.open(saved(first, "GIF", save_all=True, append_images=rest), "avatar.gif")
    playground.run("resize:width=8/stats/flip")
    file = playground.download()[1]
    assert Image.open(io.BytesIO(file)).n_frames == 3
    expect(playground["#bytes"]).to_have_text(f"{len(file):,} bytes as WebP")
    assert "page=" not in playground.copy("srcset")
    playground["#page"].fill("2")
    playground.settle()
    still = Image.open(io.BytesIO(playground.download()[1]))
    assert still.n_frames == 1 and still.getpixel((0, 0))[2] > 250


def test_avifs_quality_keeps_its_scale(playground):
    playground["#format"].select_option("AVIF")
    expect(playground["#quality"]).to_have_attribute("placeholder", "65")
    playground["#quality"].fill("50")
    playground.settle()
    assert "format=avif&amp;quality=50" in playground.copy("srcset")
