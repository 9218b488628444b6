"""The fovea command."""

import io
import json
import os
import pty
import re
import resource
import signal
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import BUILD, npy_bytes
from support.clients import CLIENTS, COMMAND, PICTURE, execute, names_in, pixels
from support.daemon import environment
from support.files import scene
from support.heif import heic, with_meta_last
from support.service import noise, wait_until

PHOTOS = ["a.png", "b.TIF", "deep/er/c d.png", "é.bmp"]


@pytest.fixture
def command(fovea):
    return lambda *words, url=fovea.url, **options: execute(COMMAND, *words, url=url, **options)


@pytest.fixture
def photos():
    Path("photos/deep/er").mkdir(parents=True)
    for seed, name in enumerate(PHOTOS):
        Image.fromarray(noise(seed)).save(f"photos/{name}")
    Path("photos/notes.txt").write_text("no picture")
    Path("photos/._a.png").write_text("a Mac's leftover")


def test_pipes(command):
    piped = command("run", "invert", "-f", "npy", "--depth=8", input=Path("in.png").read_bytes())
    assert np.array_equal(np.load(io.BytesIO(piped.stdout)), 255 - PICTURE)
    found = json.loads(command("run", "stats", "-", input=piped.stdout).stdout)
    assert found["mean"] == pytest.approx(1 - PICTURE.mean((0, 1)) / 255, abs=1e-5)


def test_a_part_is_sent_again_on_a_retry(command, start_relay):
    relay = start_relay((503, {"Retry-After": "0"}))
    command("run", "subtract", "in.png", "-p", "other=in.png", "-o", "out.png", url=relay.url)
    assert len(relay.posts) == 2 and not pixels("out.png").any()


def test_a_step_can_name_a_file_but_a_number_is_none(command):
    Path("0.5").touch()
    steps = "add:other=in.png/multiply:value=0.5/subtract:other=in.png"
    command("run", steps, "in.png", "-o", "out.jpg", "-q", "100")
    assert not pixels("out.jpg").any()
    assert all(set(table) == {1} for table in Image.open("out.jpg").quantization.values())


def test_verbose_gives_the_findings(command):
    said = command("run", "-v", "gray/threshold", "in.png", "-o", "out.png").stderr
    assert "compute;dur=" in said and '"level"' in said


def test_the_options_about_values(command):
    def array(*words, file):
        return np.load(io.BytesIO(command("run", *words, "-f", "npy", input=file).stdout)).tolist()

    assert array("convert", "--samples", "raw", file=npy_bytes(np.uint16([[7, 9]]))) == [[7, 9]]
    assert array("invert", "--has-alpha", "true", file=npy_bytes([[[1.0, 1.0]]])) == [[[0, 1]]]
    assert array("convert", "--header", "true", file=b"1\n2\n3\n") == [2, 3]
    assert "keep or srgb" in command("run", "gray", "in.png", "--icc", "p3", status=1).stderr


def test_the_daemons_notices_are_passed_on(command):
    Path("endless.png").write_bytes(Path("in.png").read_bytes()[:-12])
    assert "endless.png: warning: " in command("run", "gray", "endless.png", "-o", "a.png").stderr
    assert command("run", "gray", "endless.png", "-o", "a.png", "--quiet").stderr == ""
    Path("two.json").write_text('{"outputs": {"a.png": "gray", "b.png": "threshold/distance"}}')
    said = command("run", "@two.json", "in.png", "-o", "out").stderr
    assert re.fullmatch(r"fovea: in.png, output b.png: .*sample \* [\d.e-]+ \+ 0.\n", said)


@pytest.mark.parametrize("output", ["in.png", "./in.png", "link.png", "part.png", "."])
def test_an_input_is_not_overwritten(command, output):
    os.symlink("in.png", "link.png")
    Image.fromarray(PICTURE).save("part.png")
    done = command("run", "add", "-p", "other=part.png", "in.png", "-o", output, status=2)
    assert "--in-place" in done.stderr
    assert np.array_equal(pixels("in.png"), PICTURE) and np.array_equal(pixels("part.png"), PICTURE)


def test_in_place_keeps_the_link_and_the_mode(command):
    os.symlink("in.png", "link.png")
    os.chmod("in.png", 0o640)
    command("run", "invert", "link.png", "--in-place")
    assert np.array_equal(pixels("in.png"), 255 - PICTURE)
    assert os.path.islink("link.png") and os.stat("in.png").st_mode & 0o777 == 0o640
    command("run", "stats", "in.png", "--in-place", status=2)


def test_a_write_that_fails_leaves_nothing(command, here):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    done = command("run", "invert", "in.png", "-o", "out.png", preexec_fn=limit, status=1)
    assert "Cannot write out.png" in done.stderr
    assert names_in(here) == ["in.png"]


def test_a_signal_in_the_middle_of_a_reply_leaves_nothing(start_relay, here):
    words = [COMMAND, "run", "invert", "in.png", "-o", "out.png"]
    with subprocess.Popen(words, env=environment({"FOVEA_URL": start_relay("stall").url})) as run:
        wait_until(lambda: len(names_in(here)) == 2)
        assert not Path("out.png").exists()
        run.terminate()
    assert run.returncode == -signal.SIGTERM
    assert names_in(here) == ["in.png"]


def test_a_folder_is_mirrored_and_a_bad_file_stops_no_other(command, photos):
    Path("photos/bad\x1b.png").write_bytes(Path("in.png").read_bytes()[:200])
    said = command("run", "invert", "photos/", "-o", "photos/out", status=1).stderr
    results = [*PHOTOS[:3], "é.png"]
    assert names_in(Path("photos/out")) == [".fovea-done", *results]
    for seed, name in enumerate(results):
        assert np.array_equal(pixels(f"photos/out/{name}"), 255 - noise(seed))
    assert re.search(r"photos/bad\?.png: .*PNG.*\n.*4 done .* 1 failed, 1 ignored", said)
    assert "0 done" in command("run", "invert", "photos", "-o", "photos/out", status=1).stderr


def test_a_second_run_does_only_what_is_due(command, photos):
    def done(*words):
        return int(
            re.search(r"(\d+) done in", command("run", *words, "photos", "-o", "out").stderr)[1]
        )

    assert [done("invert"), done("invert")] == [4, 0]
    Path("out/a.png").unlink()
    Image.fromarray(PICTURE).save("photos/b.TIF")
    assert done("invert") == 2
    assert np.array_equal(pixels("out/b.TIF"), 255 - PICTURE)
    assert [done("invert", "--force"), done("gray"), done("invert")] == [4, 4, 4]


def test_in_place_a_second_run_does_not_apply_the_steps_twice(command, photos):
    assert "é.bmp" in command("run", "invert", "photos", "--in-place", status=2).stderr
    Path("photos/é.bmp").unlink()
    for _ in range(2):
        command("run", "invert", "photos", "--in-place")
        assert np.array_equal(pixels("photos/a.png"), 255 - noise(0))


def is_inverted_once(folder="photos"):
    return all(
        np.array_equal(pixels(f"{folder}/{name}"), 255 - noise(seed))
        for seed, name in enumerate(PHOTOS[:3])
    )


@pytest.fixture
def originals(photos):
    Path("photos/é.bmp").unlink()


@pytest.mark.parametrize("moment", ["before", "after"])
@pytest.mark.parametrize("count", [1, 3])
def test_in_place_a_run_that_is_killed_at_a_rename_resumes(command, originals, moment, count):
    words = "run", "invert", "photos", "--in-place", "-j1"
    env = {
        "LD_PRELOAD": BUILD / "kill-at-rename.so",
        "ASAN_OPTIONS": "verify_asan_link_order=0",
        f"KILL_{moment.upper()}": count,
    }
    command(*words, env=env, status=-signal.SIGKILL)
    done = count - (moment == "before")
    assert f"{3 - done} done in" in command(*words).stderr
    assert is_inverted_once()


def test_in_place_the_inputs_may_be_named_otherwise_and_the_pipeline_written_anew(
    command, originals
):
    for inputs in (["photos/deep"], ["photos/b.TIF", "photos/a.png"], ["photos"], ["photos"]):
        Path("steps.json").write_text('["invert"]')
        command("run", "@steps.json", *inputs, "--in-place")
    command("run", "@steps.json", "photos/a.png", "photos/b.TIF", "-o", "photos", "--in-place")
    assert is_inverted_once()


def test_in_place_a_journal_of_the_first_release_still_counts(command, originals):
    def fnv1a(*texts):
        value = 0xCBF29CE484222325
        for byte in "".join(f"{text}\0" for text in texts).encode():
            value = (value ^ byte) * 0x100000001B3 % 2**64
        return value

    def facts(path):
        about = os.stat(path)
        return Path(path).name, "{} {} {}".format(about.st_size, *divmod(about.st_mtime_ns, 10**9))

    Path("steps.json").write_text('["invert"]')
    recipe = "", "pipeline", *facts("steps.json"), ""
    mark = fnv1a(*recipe, *facts(f"photos/{PHOTOS[2]}") * 2)
    Path("photos/.fovea-done").write_text(f"{mark:016x}\n")
    assert "2 done in" in command("run", "@steps.json", "photos", "--in-place").stderr
    assert np.array_equal(pixels(f"photos/{PHOTOS[2]}"), noise(2))


def test_in_place_nothing_is_replaced_that_cannot_be_noted(command, originals):
    Path("photos/.fovea-done").mkdir()
    said = command("run", "invert", "photos", "--in-place", status=1).stderr
    assert "photos/a.png: Cannot write .fovea-done" in said
    assert np.array_equal(pixels("photos/a.png"), noise(0))
    Path("photos/.fovea-done").rmdir()
    Path("photos/.fovea-done").write_text("12ab")  # as a full disk leaves it
    for _ in range(2):
        command("run", "invert", "photos", "--in-place")
    assert is_inverted_once()


def test_in_place_two_runs_at_once_replace_each_file_once(command, originals, start_relay):
    relay = start_relay((503, {"Retry-After": "1"}))
    words = "run", "invert", "photos", "--in-place"
    with subprocess.Popen(
        [COMMAND, *words, "-j1", "--url", relay.url], env=environment(), stderr=subprocess.PIPE
    ) as first:
        wait_until(lambda: relay.posts)
        first.send_signal(signal.SIGSTOP)
        try:
            command(*words)
        finally:
            first.send_signal(signal.SIGCONT)
        assert first.stderr.read().count(b"has changed it") == 3
    assert is_inverted_once()


def test_in_place_a_part_is_not_among_the_replaced(command, originals):
    said = command("run", "add", "-p", "other=photos/a.png", "photos", "--in-place", status=2)
    assert "photos/a.png" in said.stderr and np.array_equal(pixels("photos/a.png"), noise(0))


def test_a_folders_heic_becomes_jpeg_and_its_gif_stays_animated(command):
    Path("site").mkdir()
    Path("site/phone.HEIC").write_bytes(heic(scene(32, 24)))
    first, second = (Image.fromarray(scene(32, 24, seed=seed)) for seed in range(2))
    first.save("site/avatar.gif", save_all=True, append_images=[second])
    command("run", "resize:width=16", "site", "-o", "out")
    with Image.open("out/phone.jpg") as photo, Image.open("out/avatar.gif") as avatar:
        assert (photo.format, photo.size, avatar.n_frames) == ("JPEG", (16, 12), 2)


def test_a_folders_images_keep_their_alpha(command):
    cutout = scene(32, 24, 4)
    file = heic(cutout)
    Path("site").mkdir()
    Path("site/a.heic").write_bytes(file)
    Path("site/b.HIF").write_bytes(with_meta_last(file))
    Path("site/opaque.heic").write_bytes(with_meta_last(heic(cutout[..., :3])))
    Image.fromarray(cutout).save("site/c.avif", quality=100)
    Image.fromarray(cutout).save("site/d.apng")
    Path("site/e.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="7"/>')
    for done in ("6 done in", "6 done before"):
        assert done in command("run", "convert", "site", "-o", "out", "-q", "100").stderr
    for name in ("a.png", "b.png", "c.avif", "d.png"):
        assert np.array_equal(pixels(f"out/{name}")[..., 3], cutout[..., 3]), name
    assert not pixels("out/e.png")[..., 3].any()
    assert pixels("out/opaque.jpg").shape == (24, 32, 3)


def test_a_heic_with_alpha_spares_its_namesakes_result(command):
    Path("in.heic").write_bytes(heic(scene(32, 24, 4)))
    command("run", "convert", "in.heic", "in.png", "-o", "out")
    assert pixels("out/in.heic.png").shape == (24, 32, 4)
    assert np.array_equal(pixels("out/in.png.png"), PICTURE)


@pytest.mark.parametrize("where", [["-o", "out"], ["--in-place"]])
def test_what_a_folder_has_that_is_not_sent_is_named(command, originals, where):
    Path("photos/layers.PSD").write_bytes(b"8BPS\0\1")
    Path("photos/deep/camera.nef").write_bytes(b"MM\0*")
    os.mkfifo("photos/pipe.png")
    said = command("run", "invert", "photos", *where, status=1).stderr
    for name in ("layers.PSD", "deep/camera.nef", "pipe.png", "notes.txt"):
        assert f"photos/{name}" in said
    assert re.search("3 done .* 3 not read, 1 ignored", said)
    assert is_inverted_once("out" if "-o" in where else "photos")


def test_a_synologys_thumbnails_are_left_alone(command, originals):
    thumbnail = Path("photos/@eaDir/a.png/SYNOPHOTO_THUMB_M.png")
    thumbnail.parent.mkdir(parents=True)
    Image.fromarray(PICTURE).save(thumbnail)
    assert "3 done" in command("run", "invert", "photos", "--in-place").stderr
    assert np.array_equal(pixels(thumbnail), PICTURE)


def test_namesakes_keep_their_extensions_and_measurements_are_json(command, photos):
    Image.fromarray(PICTURE).save("photos/a.tif")
    command("run", "stats", "photos/a.png", "photos/a.tif", "photos/b.TIF", "-o", "out")
    assert names_in(Path("out")) == [".fovea-done", "a.png.json", "a.tif.json", "b.json"]
    assert json.loads(Path("out/a.tif.json").read_text())["width"] == PICTURE.shape[1]
    Path("photos/in.png").touch()
    assert "both" in command("run", "gray", "in.png", "photos", "-o", "out", status=2).stderr


def test_a_mistake_in_the_steps_is_told_once_and_ends_the_run(command, photos):
    os.symlink("nowhere", "photos/0.png")
    said = command("run", "gausian", "photos", "-o", "out", "-j1", status=1).stderr
    assert said.count("Did you mean gaussian?") == 1 and "1 left" in said


def test_a_folder_that_cannot_be_read_stops_no_other(fovea, photos):
    Path("photos/lost+found").mkdir(mode=0)
    humbly = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    done = execute(*humbly, COMMAND, "run", "gray", "photos", "-o", "out", url=fovea.url, status=1)
    assert "Cannot read photos/lost+found" in done.stderr and "4 done" in done.stderr


@pytest.mark.parametrize("name", ["absent.png", "photos/a.png"])
def test_a_file_that_the_steps_cannot_name_is_explained(command, photos, name):
    assert "--part" in command("run", f"add:other={name}", "in.png", status=2).stderr


def test_files_go_in_parallel(photos, start_relay):
    relay = start_relay(*["stall"] * 3)
    words = [COMMAND, "run", "gray", "photos", "-o", "out", "-j3", "--url", relay.url]
    with subprocess.Popen(words, env=environment(), stderr=subprocess.PIPE) as run:
        wait_until(lambda: len(relay.posts) == 3)
        run.terminate()
        assert b"4 left for the next run" in run.stderr.read()
    assert names_in(Path("out")) == [".fovea-done"]


def test_small_files_go_in_batches_and_a_bad_one_is_named(command, start_relay):
    Path("many").mkdir()
    for seed in range(40):
        Image.fromarray(noise(seed)).save(f"many/{seed:02}.png")
    Path("many/07.png").write_bytes(Path("many/07.png").read_bytes()[:100])
    relay = start_relay()
    said = command("run", "invert", "many", "-o", "out", "-j1", url=relay.url, status=1).stderr
    assert "many/07.png: The PNG file is truncated" in said
    assert "39 done" in said
    assert len(relay.posts) == 3  # 32, the bad one again, and 8
    for seed in {*range(40)} - {7}:
        assert np.array_equal(pixels(f"out/{seed:02}.png"), 255 - noise(seed))


def test_a_terminal_gets_a_bar_and_no_binary(fovea, photos):
    def shown(*words):
        ours, theirs = pty.openpty()
        env = environment({"FOVEA_URL": fovea.url})
        subprocess.run([COMMAND, *words], env=env, stdout=theirs, stderr=theirs, check=False)
        os.close(theirs)
        with open(ours, "rb", buffering=0) as terminal:
            return terminal.read(4096).decode()

    assert re.search(r"\[[# ]+\] \d/4", shown("run", "gray", "photos", "-o", "out"))
    assert "Name a file with -o" in shown("run", "gray", "in.png")


@pytest.mark.parametrize(
    "words",
    [
        "",
        "rum gray",
        "run",
        "run in.png gray",
        "run gray in.png in.png",
        "run gray photos -o out.png",
        "run gray photos -o photos",
        "run gray photos -o out -j 0",
        "run gray in.png --part psf",
        "run gray in.png --colour",
        "graph bfs:source",
    ],
)
def test_a_mistake_on_the_command_line_is_status_2(command, photos, here, words):
    before = names_in(here)
    assert "fovea" in command(*words.split(), status=2).stderr
    assert names_in(here) == before


def test_a_json_pipeline_gives_a_folder_or_a_zip(command, photos):
    outputs = {"negative.png": "invert", "stats.json": "stats"}
    Path("two.json").write_text(json.dumps({"outputs": outputs}), encoding="utf-8-sig")
    command("run", "@two.json", "in.png", "-o", "one")
    command("run", "@two.json", "in.png", "-o", "one.zip")
    command("run", "@two.json", "photos", "-o", "many")
    assert names_in(Path("one")) == zipfile.ZipFile("one.zip").namelist() == list(outputs)
    assert np.array_equal(pixels("one/negative.png"), 255 - PICTURE)
    assert np.array_equal(pixels("many/deep/er/c d/negative.png"), 255 - noise(2))

    Path("plain.json").write_text('["invert"]')
    command("run", "@plain.json", "in.png", "-o", "out.tif")
    assert np.array_equal(pixels("out.tif"), 255 - PICTURE)
    Path("clash.json").write_text('{"outputs": {"in.png": "invert"}}')
    assert "--in-place" in command("run", "@clash.json", "in.png", "-o", ".", status=1).stderr
    assert np.array_equal(pixels("in.png"), PICTURE)


def test_a_graph(command):
    edges = b"1 2 0.5\n2 3 2\n1 3 4\n"
    assert json.loads(command("graph", "sssp", input=edges).stdout)["values"] == [0, 0.5, 2.5]
    command("graph", "bfs:source=3,directed=false", "-o", "hops.csv", input=edges)
    assert Path("hops.csv").read_text().split() == ["id,value", "1,1", "2,1", "3,0"]


def test_ops_lists_explains_and_finds(command, fovea):
    names = [op["name"] for op in fovea.get("/v1/ops").json()["ops"]]
    assert command("ops", "--names").stdout.decode().split() == names
    assert re.findall(r"^  (\S+)", command("ops").stdout.decode(), re.M) == names
    assert b"border: reflect|nearest|wrap|zero; default reflect" in command("ops", "box").stdout
    assert b"  fft " in command("ops", "Fourier").stdout
    command("ops", "no such words", status=1)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("gr", "graph"),
        ("run gray/gaussi", "gray/gaussian"),
        ("run gaussian:sigma=2,bor", "2,border="),
        ("run resize:width=9/unsha", "9/unsharp"),
        ("run gray --in-", "--in-place"),
    ],
)
def test_completion_in_bash(fovea, typed, offered):
    script = 'source "$0"; COMP_LINE=$1 COMP_POINT=${#1}; _fovea; echo "${COMPREPLY[@]}"'
    path = {"PATH": f"{COMMAND.parent}:{os.environ['PATH']}"}
    words = "bash", "-c", script, CLIENTS / "c/completion/fovea.bash", f"fovea {typed}"
    assert execute(*words, url=fovea.url, env=path).stdout.decode().split() == [offered]


def test_the_manual_has_every_option(command):
    def flags(text):
        return set(re.findall(r"--[a-z-]+", text))

    manual = (CLIENTS / "c/man/fovea.1").read_text().replace(r"\-", "-")
    assert flags(command("--help").stdout.decode()) == flags(manual)


def test_a_quoted_text_names_no_file_and_the_options_for_shops_arrive(command):
    steps = 'resize:width=50/text:text="/../see,in.png"'
    options = ["--dpr", "2", "--metadata", "copyright", "--max-bytes", "1500"]
    command("run", steps, "in.png", "-o", "out.jpg", *options)
    assert pixels("out.jpg").shape[1] == 100
    assert Path("out.jpg").stat().st_size <= 1500
