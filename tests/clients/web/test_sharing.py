"""Copied code runs as it is, and a link brings back the page."""

import ast
import json
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from support import ROOT
from support.playground import TOKEN
from support.service import encoded, noise

PICTURE, OTHER = noise(), noise(1)
AWKWARD_NAME = """it's a "café"; $(1,2).png"""
STEPS = "max/convolve:values=0:0:4,normalize=true,border=wrap/crop:x=2"
UNSEEN_TEXT = 'text:text="1/../""b"",c=é",color=0x00000000'


def run_copied(form, code, folder):
    """Runs it in the folder, and gives what it prints."""
    if form == "Java":
        imports, _, statement = code.partition("\n\n")
        main = f"public static void main(String[] a) throws Exception {{ {statement} }}"
        (folder / "Main.java").write_text(f"{imports}\nclass Main {{ {main} }}")
        sources = ROOT / "clients/java/src/main/java"
        javac = ["javac", "-encoding", "UTF-8", "-sourcepath", sources, "-d", ".", "Main.java"]
        subprocess.run(javac, cwd=folder, check=True, env=os.environ | {"LC_ALL": "C.UTF-8"})
    command = {
        "curl": ["sh", "-c", code],
        "Python": [sys.executable, "-c", code],
        "Java": ["java", "Main"],
    }[form]
    env = {"FOVEA_TOKEN": TOKEN, "PYTHONPATH": ROOT / "clients/python", "LC_ALL": "C.UTF-8"}
    return subprocess.check_output(command, cwd=folder, env=os.environ | env, text=True)


def test_copied_code_makes_the_same_picture(visit, start_guarded, tmp_path):
    (tmp_path / AWKWARD_NAME).write_bytes(encoded(PICTURE))
    (tmp_path / "the other.png").write_bytes(encoded(OTHER))
    playground = visit(start_guarded(), f"#steps={STEPS}/{UNSEEN_TEXT}&format=tiff")
    playground.give_token(TOKEN)
    playground.choose(encoded(PICTURE), AWKWARD_NAME)
    expect(playground.card(0).locator(".problem")).to_be_visible()
    playground.choose(encoded(OTHER), "the other.png", playground.card(0).locator("[type=file]"))
    playground.wait_for_result()

    output = tmp_path / AWKWARD_NAME.replace(".png", "-fovea.tiff")
    for form in ("curl", "Python", "Java"):
        run_copied(form, playground.copy(form), tmp_path)
        with Image.open(output) as picture:
            assert picture.format == "TIFF"
            assert np.array_equal(picture, np.roll(np.maximum(PICTURE, OTHER), 1, 1)[:, 2:]), form
        output.unlink()


@pytest.mark.parametrize(("form", "parse"), [("curl", json.loads), ("Python", ast.literal_eval)])
def test_copied_code_prints_a_measurement(visit, fovea, tmp_path, form, parse):
    dots = np.kron(np.eye(3, dtype=np.uint8), np.uint8([[255, 0], [0, 0]]))
    (tmp_path / "dots.png").write_bytes(encoded(dots))
    playground = visit(fovea, "#steps=or:value=0/label/regions")
    playground.open(encoded(dots), "dots.png")
    assert parse(run_copied(form, playground.copy(form), tmp_path))["count"] == 3


def test_a_link_brings_back_the_picture_the_steps_and_the_format(visit, fovea):
    playground = visit(fovea, "#steps=flip:axis=y/multiply:value=1e%2B0")
    playground.open(encoded(PICTURE))
    playground["#format"].select_option("TIFF")
    playground.settle()
    link = playground.copy("Link")
    expect(playground.page).to_have_url(link)

    other = visit(fovea, link.removeprefix(f"{fovea.url}/"))
    other.wait_for_result()
    assert np.array_equal(other.shown(), PICTURE[::-1])
    expect(other["#format"]).to_have_value("tiff")


def test_a_link_whose_picture_has_gone_keeps_its_steps(visit, fovea):
    playground = visit(fovea, f"#image={'0' * 32}&steps=../../invert")
    expect(playground["#trouble"]).to_contain_text("0" * 32)
    playground.open(encoded(PICTURE))
    assert np.array_equal(playground.shown(), 255 - PICTURE)
