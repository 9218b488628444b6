"""Animations through steps, and GIF as a reply, as Pillow writes and reads them."""

import numpy as np
import pytest
from PIL import Image, ImageSequence
from support import profiles
from support.files import opened, saved, scene

TIMES = [40, 120, 70, 1000]
CHROME = "image/avif,image/webp,image/apng,image/svg+xml,image/*,*/*;q=0.8"
OLD_SAFARI = "image/png,image/svg+xml,image/*;q=0.8,*/*;q=0.5"


def ball(at, background=(0, 0, 255, 255)):
    frame = np.full((20, 31, 4), background, np.uint8)
    frame[3 + at : 8 + at, 5 * at + 1 : 5 * at + 6] = 255, 40 * at, 0, 255
    return frame


FRAMES = [ball(at) for at in range(4)]
CLEAR = (0, 0, 0, 0)


def animation(kind, frames=FRAMES, **options):
    first, *rest = map(Image.fromarray, frames)
    defaults = {"duration": TIMES, "loop": 0, "lossless": True}
    return saved(first, kind, save_all=True, append_images=rest, **defaults | options)


def played(reply):
    """Frames, with what is clear as zeros, and their times."""
    assert reply.status == 200, reply
    frames, times = [], []
    for frame in ImageSequence.Iterator(opened(reply.body)):
        pixels = np.asarray(frame.convert("RGBA"))
        frames.append(pixels * (pixels[..., 3:] > 0))
        times.append(frame.info["duration"])
    return np.array(frames), times


replies = pytest.mark.parametrize("reply", ["gif", "webp"])


@replies
@pytest.mark.parametrize("kind", ["GIF", "WEBP", "PNG"])
def test_each_frame_goes_through_the_steps_and_keeps_its_time(fovea, kind, reply):
    frames, times = played(
        fovea.post("rotate:angle=180", animation(kind), format=reply, quality=100)
    )
    assert np.array_equal(frames, np.array(FRAMES)[:, ::-1, ::-1])
    assert times == TIMES


@replies
@pytest.mark.parametrize("clear", [(0, 1, 2, 3), (0, 2), (1,), (3,)], ids=str)
def test_clear_pixels_leave_no_trail(fovea, reply, clear):
    sent = [ball(at, CLEAR) if at in clear else ball(at) for at in range(4)]
    answer = fovea.post("convert", animation("WEBP", sent), format=reply, quality=100)
    frames, times = played(answer)
    if reply == "gif" and 0 not in clear:  # Pillow drops alpha unless the first frame has it
        frames, sent = frames[..., :3], np.array(sent)[..., :3]
    assert np.array_equal(frames, sent)
    assert times == TIMES


@pytest.mark.parametrize(("repeats", "plays"), [(0, 0), (2, 3), (None, 1)])
def test_gif_counts_repeats_and_webp_plays(fovea, repeats, plays):
    def loop(file, reply):
        return opened(fovea.post("convert", file, format=reply).body).info.get("loop")

    assert loop(animation("GIF", loop=repeats), "gif") == repeats
    assert loop(animation("GIF", loop=repeats), "webp") == plays
    assert loop(animation("WEBP", loop=plays), "gif") == repeats
    assert loop(animation("PNG", loop=plays), "webp") == plays


def test_gifs_hundredths_do_not_drift(fovea):
    file = animation("WEBP", FRAMES * 3, duration=33)
    _, times = played(fovea.post("convert", file, format="gif"))
    assert set(times) == {30, 40}
    assert sum(times) == 400


def test_an_apngs_still_image_is_no_frame(fovea):
    file = animation("PNG", default_image=True, duration=50)
    assert np.array_equal(played(fovea.post("convert", file, format="gif"))[0], FRAMES[1:])


def test_an_avif_sequence(fovea):
    file = animation("AVIF", quality=100, subsampling="4:4:4", speed=10)
    frames, times = played(fovea.post("convert", file, format="webp", quality=100))
    assert np.abs(frames.astype(int) - FRAMES).max() <= 3
    assert times == TIMES


@replies
def test_trim_keeps_what_any_frame_needs(fovea, reply):
    frames, _ = played(fovea.post("trim", animation("GIF"), format=reply, quality=100))
    assert np.array_equal(frames, np.array(FRAMES)[:, 3:11, 1:21])


@replies
def test_what_stays_the_same_is_written_once(fovea, reply):
    photo = np.dstack([scene(120, 90), np.full((90, 120), 255, np.uint8)])
    frames = [photo.copy() for _ in FRAMES]
    for frame, moving in zip(frames, FRAMES, strict=True):
        frame[31:51, 41:72] = moving
    file = animation("PNG", frames)
    whole, first = (fovea.post("convert", file, format=reply, **q) for q in ({}, {"page": 0}))
    assert len(whole.body) < 1.3 * len(first.body)
    assert np.abs(played(whole)[0].astype(int) - frames).mean() < 4


def test_the_copyright_stays_on_request(fovea):
    exif = Image.Exif()
    exif[0x8298] = "A. Maker"
    file = animation("WEBP", exif=exif)
    kept = opened(fovea.post("convert", file, format="webp", metadata="copyright").body)
    assert (kept.n_frames, kept.getexif()[0x8298]) == (4, "A. Maker")
    assert b"Maker" not in fovea.post("convert", file, format="webp").body


def test_a_profile_is_kept_or_applied(fovea):
    file = animation("WEBP", icc_profile=profiles.ADOBE_RGB)
    webp, gif = (fovea.post("convert", file, format=reply).body for reply in ("webp", "gif"))
    assert opened(webp).info["icc_profile"] == profiles.ADOBE_RGB
    assert np.abs(profiles.shown(gif) - profiles.shown(file)).max() <= 1


@pytest.mark.parametrize(
    ("kind", "accept", "expected"),
    [
        ("GIF", CHROME, "WEBP"),
        ("WEBP", OLD_SAFARI, "GIF"),
        ("GIF", "*/*", "GIF"),
        ("WEBP", "*/*", "WEBP"),
        ("PNG", "*/*", "WEBP"),
    ],
)
def test_auto_keeps_it_an_animation(fovea, kind, accept, expected):
    path = "/v1/run/resize:width=16?format=auto"
    reply = opened(fovea.request("POST", path, animation(kind), {"Accept": accept}).body)
    assert (reply.format, reply.n_frames, reply.size) == (expected, 4, (16, 10))


def test_another_reply_needs_page(fovea):
    for query in ({}, {"format": "avif"}, {"format": "json"}):
        assert "format=webp" in fovea.refusal(422, "convert", animation("GIF"), **query)["detail"]
    assert opened(fovea.post("convert", animation("GIF"), format="gif", page=2).body).n_frames == 1


def test_a_sources_animation(start_daemon, tmp_path):
    (tmp_path / "a.gif").write_bytes(animation("GIF"))
    fovea = start_daemon(f"--source=shop={tmp_path.as_uri()}")
    assert played(fovea.get("/v1/sources/shop/a.gif?steps=resize:width=16"))[1] == TIMES
    still = fovea.get("/v1/sources/shop/a.gif?format=png")
    assert np.array_equal(opened(still.body).convert("RGBA"), FRAMES[0])
    assert "first frame" in still.headers["Fovea-Report"]


def test_a_tiffs_pages_are_frames_only_on_request(fovea):
    assert "page" in fovea.refusal(422, "convert", animation("TIFF"), format="gif")["detail"]
    frames, times = played(fovea.post("convert", animation("TIFF"), format="gif", page="all"))
    assert np.array_equal(frames, FRAMES)
    assert times == [100] * 4
    uneven = animation("TIFF", [FRAMES[0], FRAMES[1][:9]])
    assert "one size" in fovea.refusal(422, "convert", uneven, format="gif", page="all")["detail"]


@pytest.mark.parametrize("colors", [1, 2, 255, 256])
def test_gif_keeps_few_colors_exactly(fovea, colors):
    palette = np.random.default_rng(0).integers(0, 256, (colors, 3), np.uint8)
    image = palette[np.arange(600).reshape(20, 30) % colors]
    reply = fovea.post("convert", saved(image, "PNG"), format="gif")
    assert reply.headers["Content-Type"] == "image/gif"
    assert np.array_equal(opened(reply.body).convert("RGB"), image)


def test_gifs_palette_is_at_least_as_good_as_pillows(fovea):
    photo = scene(200, 150)
    ours = opened(fovea.post("convert", saved(photo, "PNG"), format="gif").body)
    theirs = Image.fromarray(photo).quantize(palette=Image.fromarray(photo).quantize())
    for step in (1, 4):  # near by, and from afar
        errors = [
            np.std(
                np.int16(image.convert("RGB").reduce(step)) - Image.fromarray(photo).reduce(step)
            )
            for image in (ours, theirs)
        ]
        assert errors[0] < errors[1]


def test_gifs_pixels_are_clear_under_half_of_alpha(fovea):
    image = scene(90, 70, 4)
    reply = opened(fovea.post("convert", saved(image, "PNG"), format="gif").body)
    assert np.array_equal(np.asarray(reply.convert("RGBA"))[..., 3] == 0, image[..., 3] < 128)
