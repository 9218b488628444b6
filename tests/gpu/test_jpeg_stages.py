"""The GPU decodes ordinary files itself, to libjpeg's bits, and takes none that libjpeg refuses.
In a reply, libjpeg's right answer would hide a refusal."""

import itertools
import subprocess
from collections import Counter

import numpy as np
import pytest
from PIL import ImageFile
from support.clients import need
from support.files import damaged_copies, saved, scene
from support.programs import run_program

FORMS = [
    {"subsampling": 2},
    {"subsampling": 1},
    {"subsampling": 0, "quality": 100},
    {"quality": 3},
    {"optimize": True, "quality": 97},
    {"restart_marker_blocks": 1},
    {"restart_marker_rows": 5, "quality": 95},
]
PHOTO = scene(387, 259)
NOISE = np.random.default_rng(0).integers(0, 256, (90, 70, 3), np.uint8)
both_codings = pytest.mark.parametrize(
    "progressive", [False, True], ids=["baseline", "progressive"]
)


@pytest.fixture
def verdicts(module, tmp_path):
    def run(files):
        paths = [tmp_path / str(i) for i in range(len(files))]
        for path, file in zip(paths, files, strict=True):
            path.write_bytes(file)
        done = run_program("check-jpeg", module, *paths)
        assert done.returncode == 0, done.stdout
        return done.stdout.split()

    return run


@pytest.mark.parametrize(
    "picture",
    [PHOTO, PHOTO[..., 0], NOISE, np.where(NOISE > 127, 255, 0).astype(np.uint8)],
    ids=["photo", "gray", "noise", "extremes"],
)
@both_codings
def test_every_usual_form_is_exact(verdicts, picture, progressive, monkeypatch):
    monkeypatch.setattr(ImageFile, "MAXBLOCK", 1 << 20)
    files = [saved(picture, "JPEG", progressive=progressive, **form) for form in FORMS]
    assert verdicts(files) == ["exact"] * len(FORMS)


@both_codings
def test_every_edge_of_a_unit_is_exact(verdicts, progressive):
    sizes = [(8 + i, 1 + 7 * i % 18) for i in range(18)]
    files = [
        saved(NOISE[:h, :w], "JPEG", subsampling=s, progressive=progressive)
        for w, h in sizes
        for s in range(3)
    ]
    assert verdicts(files) == ["exact"] * len(files)


@pytest.mark.parametrize("form", [{}, {"optimize": True}, {"progressive": True}], ids=str)
def test_wide_flat_margins_are_exact(verdicts, form):
    page = np.full((3200, 1200, 3), 255, np.uint8)
    page[40:130, 500:570] = NOISE
    assert verdicts([saved(page, "JPEG", **form)]) == ["exact"]


def rescanned(file, script, folder, *options):
    """Each scan is "components: first-last, the bit above, the lowest bit"."""
    need("jpegtran")
    (folder / "script").write_text(";".join(script))
    command = ["jpegtran", "-scans", folder / "script", *options]
    return subprocess.run(command, input=file, capture_output=True, check=True).stdout


def random_script(random):
    """Bands that are cut anew for each bit, with the components in any turn."""
    shift = random.integers(4)
    groups = [["0 1 2"], ["0", "1 2"], ["0 2", "1"], ["2", "1", "0"]]
    script = [f"{group}: 0-0, 0, {shift}" for group in groups[random.integers(4)]]
    queues = [
        [
            f"{group}: 0-0, {bit + 1}, {bit}"
            for bit in reversed(range(shift))
            for group in groups[random.integers(4)]
        ]
    ]
    for component in range(3):
        shift = random.integers(5)
        queues.append([])
        for bit in reversed(range(shift + 1)):
            cuts = sorted({1, 64, *random.integers(1, 64, random.integers(4))})
            above = (bit + 1) * (bit < shift)
            bands = random.permutation(list(itertools.pairwise(cuts)))
            queues[-1] += [f"{component}: {a}-{b - 1}, {above}, {bit}" for a, b in bands]
    turns = random.permutation([i for i, queue in enumerate(queues) for _ in queue])
    return script + [queues[i].pop(0) for i in turns]


def test_any_scan_script_is_exact(verdicts, tmp_path):
    random = np.random.default_rng(2)
    files = [
        rescanned(
            saved([NOISE, PHOTO[:83, :101]][i % 2], "JPEG", quality=100 - i, subsampling=i % 3),
            random_script(random),
            tmp_path,
            *("-restart", ["0", "1", "1B", "0", "7B"][i % 5]),
        )
        for i in range(30)
    ]
    assert verdicts(files) == ["exact"] * len(files)


def test_scans_that_follow_each_other_on_several_threads_are_exact(verdicts):
    file = saved(np.tile(NOISE, (9, 10, 1)), "JPEG", quality=50, progressive=True)
    assert verdicts([file, damaged_copies(file)["a hole"]]) == ["exact", "refused"]


def test_a_script_that_leaves_bits_out_is_left_to_libjpeg(verdicts, tmp_path):
    script = ["0: 0-0, 0, 0", "0: 1-63, 0, 1"]
    assert verdicts([rescanned(saved(NOISE[..., 0], "JPEG"), script, tmp_path)]) == ["rare"]


def test_a_few_bytes_of_padding_are_no_fault(verdicts):
    file = saved(NOISE, "JPEG")
    assert verdicts([file[:-2] + b"\0\x55" + file[-2:]]) == ["exact"]


def test_rare_forms_are_left_to_libjpeg(verdicts):
    files = [saved(PHOTO, "JPEG", keep_rgb=True, progressive=p) for p in (False, True)]
    assert verdicts(files) == ["rare", "rare"]


def test_damage_is_found(verdicts):
    damaged = damaged_copies(saved(PHOTO, "JPEG", quality=90))
    by_markers = {"cut", "cut near the end", "a stray marker"}
    expected = ["markers" if name in by_markers else "refused" for name in damaged]
    assert verdicts(list(damaged.values())) == expected


@both_codings
def test_no_mutation_passes_that_libjpeg_refuses(verdicts, progressive):
    random = np.random.default_rng(1)
    files = []
    for form in FORMS:
        file = saved(PHOTO[:48, :64], "JPEG", progressive=progressive, **form)
        for at in random.integers(20, len(file) - 2, 40):
            replaced = random.integers(4)
            files.append(file[:at] + random.bytes(random.integers(1, 4)) + file[at + replaced :])
    counts = Counter(verdicts(files))
    assert counts["lenient"] == counts["failed"] == 0
    assert counts["exact"] > 10
    assert counts["refused"] > 10
