"""Makers of random cases: blurred ones with their truth, and ones that should stay as they are."""

import cv2
import numpy as np
from PIL import Image
from suite.pictures import Array, encode

from .optics import (
    Case,
    bell_psf,
    convolved,
    disk_psf,
    framed,
    hand_path,
    recorded,
    shake_psf,
    to_bytes,
    to_levels,
    to_light,
    tremor_psf,
)
from .scenes import Scenes


def _odd(s: Scenes, least: int, most: int) -> int:
    return int(s.random.integers(least, most + 1)) | 1


def _blurred(s: Scenes, photo: Array, psf: Array) -> Case:
    """Half are blurred as light, as in a camera, and half as levels, as a deconvolution assumes."""
    as_light = s.random.random() < 0.5
    levels = to_levels(convolved(to_light(photo), psf)) if as_light else convolved(photo, psf)
    side = len(psf)
    return Case(f"{side} px", recorded(s.random, framed(levels, side)), framed(photo, side), psf)


def shake(s: Scenes) -> Case:
    photo = s.any_size()
    return _blurred(s, photo, shake_psf(s.random, _odd(s, 11, min(photo.shape[:2]) // 7)))


def tremor(s: Scenes) -> Case:
    photo = to_bytes(s.any_size() * np.float32(s.random.uniform(0.5, 1)))
    return _blurred(s, photo, tremor_psf(s.random, _odd(s, 15, 37)))


def long(s: Scenes) -> Case:
    return _blurred(s, s.large(), shake_psf(s.random, _odd(s, 121, 159)))


def text(s: Scenes) -> Case:
    """In some the paper is so bright that it is clipped."""
    page, psf = s.page(), shake_psf(s.random, _odd(s, 15, 55))
    if s.random.random() < 0.25:
        page = to_bytes(page * np.float32(1.7))
    return _blurred(s, page, psf)


def night(s: Scenes) -> Case:
    light, side = s.night(), _odd(s, 15, 55)
    psf = shake_psf(s.random, side)
    file = recorded(s.random, to_levels(framed(convolved(light, psf), side)))
    return Case(f"{side} px", file, to_bytes(to_levels(framed(light, side))), psf)


def mild(s: Scenes) -> Case:
    return _blurred(s, s.any_size(), shake_psf(s.random, _odd(s, 6, 11)))


def dim(s: Scenes) -> Case:
    """A dark scene whose shake is short, since the photo was reduced."""
    light = (
        s.night() if s.random.random() < 0.6 else to_light(s.lying()) * s.random.uniform(0.05, 1)
    )
    side, zoom = _odd(s, 9, 31), 1 / s.random.uniform(1.3, 2.5)
    blurred, sharp = (
        cv2.resize(to_levels(framed(each, side)), None, None, zoom, zoom, cv2.INTER_AREA)
        for each in (convolved(light, shake_psf(s.random, side)), light)
    )
    return Case(f"{side * zoom:.0f} px", recorded(s.random, blurred), to_bytes(sharp))


def native(s: Scenes) -> Case:
    """At a camera's own resolution, where much is soft before any shake."""
    return _blurred(s, s.crop(s.camera(), 900, 700), shake_psf(s.random, _odd(s, 15, 71)))


def _close_up(s: Scenes) -> Array:
    """A thin slice is in focus, and even that is a little soft."""
    zoom = s.random.uniform(1, 2)
    light = to_light(s.crop(cv2.resize(s.photo(), None, fx=zoom, fy=zoom), 720, 540))
    depth = np.abs(s.field(light.shape, 3) - s.random.uniform(0.3, 0.7)) * s.random.uniform(6, 14)
    total = np.zeros_like(light)
    for layer, radius in enumerate([0.5, 2, 4, 7, 11]):
        share = np.maximum(1 - np.abs(np.minimum(depth, 4) - layer), 0)
        total += share[..., None] * convolved(light, disk_psf(radius))
    return to_levels(total)


def shallow(s: Scenes) -> Case:
    """Most of it was out of focus before the shake."""
    return _blurred(s, to_bytes(_close_up(s)), shake_psf(s.random, _odd(s, 11, 45)))


def phone(s: Scenes) -> Case:
    """Shot in poor light, then denoised, given more contrast, sharpened, reduced and compressed."""
    photo, side = s.any_size(), _odd(s, 11, 45)
    psf = (tremor_psf if side > 15 and s.random.random() < 0.3 else shake_psf)(s.random, side)
    levels = to_levels(framed(convolved(to_light(photo), psf), side))
    grain = np.float32(s.random.uniform(2, 12))
    levels += grain * s.random.standard_normal(levels.shape, np.float32)
    if s.random.random() < 0.7:
        levels = cv2.bilateralFilter(levels, 7, float(grain) * s.random.uniform(2, 8), 2)
    halo = levels - cv2.GaussianBlur(levels, (0, 0), s.random.uniform(0.8, 2.5))
    levels += np.float32(s.random.uniform(0, 1)) * halo
    steps = np.linspace(0, 1, 256)
    curve = to_bytes(255 * (steps - s.random.uniform(0, 0.08) * np.sin(2 * np.pi * steps)))
    zoom = min(s.random.uniform(0.55, 1.4), 1)
    blurred, sharp = (
        cv2.resize(curve[each], None, None, zoom, zoom, cv2.INTER_AREA)
        for each in (to_bytes(levels), framed(photo, side))
    )
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(s.random.integers(55, 93))]
    file = cv2.imencode(".jpg", blurred[..., ::-1], quality)[1].tobytes()
    return Case(f"{side * zoom:.0f} px", file, sharp)


def captioned(s: Scenes) -> Case:
    """Sharp words were stamped on a shaken photo."""
    photo, side = s.lying(), _odd(s, 11, 41)
    pair = to_bytes(convolved(photo, shake_psf(s.random, side))), photo
    stencil = Image.new("RGB", photo.shape[1::-1])
    left, top = map(int, s.random.integers(30, (500, 420)))
    s.write(stencil, (left, top, left + 220, top + 40), int(s.random.integers(14, 30)), 255)
    cover, ink = np.asarray(stencil, np.float32) / 255, int(s.random.choice([10, 230, 255]))
    blurred, sharp = (framed(each * (1 - cover) + ink * cover, side) for each in pair)
    return Case(f"{side} px", recorded(s.random, blurred), to_bytes(sharp))


def lens(s: Scenes) -> Case:
    if s.random.random() < 0.6:
        return _blurred(s, s.any_size(), disk_psf(s.random.uniform(1.5, 7)))
    along = s.random.uniform(0.9, 3.5)
    psf = bell_psf(along, along * s.random.uniform(0.6, 1), s.random.uniform(0, np.pi))
    return _blurred(s, s.any_size(), psf)


def roll(s: Scenes) -> Case:
    """The camera turns about its axis too, so that no one PSF holds."""
    light, side = to_light(s.crop(s.photo(), 560, 480)), _odd(s, 11, 31)
    height, width = light.shape[:2]
    path = hand_path(s.random, side)[20::40]
    turns = np.linspace(-1, 1, len(path)) * s.random.uniform(0.2, 1.5)
    total = np.zeros_like(light)
    for shift, degrees in zip(path, turns, strict=True):
        move = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
        move[:, 2] += shift
        total += cv2.warpAffine(light, move, (width, height), borderMode=cv2.BORDER_REFLECT)
    file = recorded(s.random, to_levels(framed(total / len(path), side)))
    return Case(f"{side} px", file, to_bytes(to_levels(framed(light, side))))


def _layered(front: Array, mask: Array, back: Array, psfs: tuple[Array, Array]) -> Array:
    cover = convolved(mask, psfs[0])[..., None]
    return to_levels(convolved(front * mask, psfs[0]) + (1 - cover) * convolved(back, psfs[1]))


def subject(s: Scenes) -> Case:
    """A subject that moves before a still background, or one that the camera follows."""
    front, back = to_light(s.lying()), to_light(s.lying())
    mask, point = s.subject(front.shape, s.random.uniform(0.15, 0.7)), np.ones((1, 1), np.float32)
    moved = shake_psf(s.random, _odd(s, 11, 41))
    other = point if s.random.random() < 0.6 else shake_psf(s.random, _odd(s, 5, 15))
    file = recorded(s.random, _layered(front, mask, back, (moved, other)))
    return Case("", file, to_bytes(_layered(front, mask, back, (point, point))))


def _as_it_is(s: Scenes, levels: Array) -> Case:
    return Case("", recorded(s.random, levels), None)


def crisp(s: Scenes) -> Case:
    kind = s.random.integers(8)
    if kind < 2:
        return _as_it_is(s, s.page() if kind else to_levels(s.night()))
    photo = s.any_size()
    if kind < 4:
        return _as_it_is(s, photo)
    return Case("", encode(photo[..., 1] if kind == 4 else photo, "png"), None)


def bokeh(s: Scenes) -> Case:
    front, back = to_light(s.lying()), s.night() if s.random.random() < 0.3 else to_light(s.lying())
    mask = s.subject(front.shape, 0.5 * 12 ** -s.random.random())
    psfs = disk_psf(s.random.uniform(0.5, 1)), disk_psf(s.random.uniform(3, 14))
    return _as_it_is(s, _layered(front, mask, back, psfs))


def macro(s: Scenes) -> Case:
    return _as_it_is(s, _close_up(s))


def enlarged(s: Scenes) -> Case:
    zoom = s.random.choice([2, 3, 4, 4, s.random.uniform(1.5, 6)])
    small = s.photo()
    if s.random.random() < 0.5:
        small = cv2.resize(small, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    small = s.crop(small, int(720 / zoom), int(600 / zoom))
    size = int(small.shape[1] * zoom), int(small.shape[0] * zoom)
    filters = Image.Resampling.BICUBIC, Image.Resampling.LANCZOS, Image.Resampling.BILINEAR
    large = np.asarray(Image.fromarray(small).resize(size, filters[s.random.integers(3)]))
    return Case("", encode(large, s.random.choice(["png", "png", "jpeg"])), None)


def screenshot(s: Scenes) -> Case:
    """Sharp labels around a photo, which is shaken in most."""
    ground = int(s.random.choice([255, 240, 30]))
    screen = Image.new("RGB", (1000, 700), (ground,) * 3)
    bottom = int(s.random.integers(80, 700))
    s.write(screen, (10, 10, 190, bottom), int(s.random.integers(11, 18)), 255 - ground)
    photo = s.lying()
    if s.random.random() < 0.75:
        photo = to_bytes(convolved(photo, shake_psf(s.random, _odd(s, 11, 41))))
    screen.paste(Image.fromarray(photo), (210, int(s.random.integers(20, 180))))
    return Case("", encode(np.asarray(screen), "png"), None)


def drawing(s: Scenes) -> Case:
    """Gradients, with shapes that may glow or cast soft shadows."""
    shape = 480, 600
    image = 255 * np.dstack([s.field(shape, int(s.random.integers(2, 6))) for _ in range(3)])
    softness, hard = s.random.uniform(2, 12), s.random.random() < 0.6
    for _ in range(s.random.integers(1, 14)):
        stencil = np.zeros(shape, np.uint8)
        corners = s.random.integers(0, 560, (3, 2))
        if s.random.random() < 0.5:
            radius = int(s.random.integers(10, 120))
            cv2.circle(stencil, corners[0].tolist(), radius, (255,), -1, cv2.LINE_AA)
        else:
            cv2.polylines(stencil, [corners], True, (255,), _odd(s, 1, 14), cv2.LINE_AA)
        mask = stencil.astype(np.float32) / 255
        for layer in [cv2.GaussianBlur(mask, (0, 0), softness), mask][: 1 + hard]:
            image += layer[..., None] * (np.array(s.color(), np.float32) - image)
    return Case("", encode(to_bytes(image), "png"), None)


def artwork(s: Scenes) -> Case:
    """Real wallpapers, illustrations and screenshots."""
    image = s.crop(s.artwork(), *s.random.integers(400, 1400, 2))
    return Case("", encode(image, s.random.choice(["png", "jpeg"])), None)


def cells(s: Scenes) -> Case:
    """Round bodies that fade toward their rims, as under a microscope."""
    shape, size = (480, 560), s.random.uniform(6, 50)
    y, x = np.indices(shape, np.float32)
    image = np.zeros(shape, np.float32)
    for _ in range(min(int(s.random.uniform(200, 1500) / size**1.4) + 1, 40)):
        row, column = s.random.integers(shape)
        tall, wide = (size * s.random.uniform(0.7, 1.3, 2)).tolist()
        inside = 1 - ((y - int(row)) / tall) ** 2 - ((x - int(column)) / wide) ** 2
        image = np.maximum(image, s.random.uniform(0.5, 1) * np.sqrt(np.maximum(inside, 0)))
    image *= 0.7 + 0.3 * s.field(shape, 70)
    image = 20 + 210 * cv2.GaussianBlur(image, (0, 0), s.random.uniform(1, 4))
    return _as_it_is(s, 240 - image if s.random.random() < 0.3 else image)


def pattern(s: Scenes) -> Case:
    """Stripes, rules, grids, shading or mere noise, which fit any PSF."""
    y, x = np.indices(s.random.integers(100, 500, 2).tolist(), np.float32)
    angle = float(s.random.choice([0, np.pi / 2, s.random.uniform(0, np.pi)]))
    period = 4 * 12 ** s.random.random()
    along, across = (
        np.sin((x * np.cos(a) + y * np.sin(a)) * 6.28 / period) for a in (angle, angle + 1.57)
    )
    shapes = [along, along > 0.8, along * across, np.maximum(along, across) > 0.8, (x + y) / 1000]
    shapes += [np.hypot(x - x.mean(), y - y.mean()) ** 2 / 1e5, s.random.random(x.shape), 0 * x]
    shape = np.float32(shapes[s.random.integers(len(shapes))])
    return _as_it_is(s, np.asarray(128 + s.random.uniform(-120, 120) * shape))


def specimen(s: Scenes) -> Case:
    """Textures, scans, and views through a microscope or a telescope."""
    return Case("", encode(s.crop(s.specimen(), *s.random.integers(128, 800, 2)), "png"), None)


def camera(s: Scenes) -> Case:
    photo = s.crop(s.camera(), *s.random.integers(400, 1400, 2))
    return Case("", cv2.imencode(".png", photo[..., ::-1])[1].tobytes(), None)


def zoomed(s: Scenes) -> Case:
    """A phone's digital zoom, of a photo that may be soft or have bokeh already."""
    zoom = s.random.uniform(1.2, 2.5)
    photo = s.crop(s.camera(), *(s.random.integers(400, 900, 2) / zoom).astype(int))
    return _as_it_is(s, cv2.resize(photo, None, None, zoom, zoom, cv2.INTER_CUBIC))


SHAKEN = [shake, tremor, long, text, night, mild, dim, native, shallow, phone, captioned, roll]
OTHERWISE_BLURRED = [lens, subject]
UNSHAKEN = [crisp, bokeh, macro, enlarged, screenshot, drawing, cells, pattern, specimen]
UNSHAKEN += [artwork, camera, zoomed]
