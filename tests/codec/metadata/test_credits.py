"""metadata=copyright, with files that Pillow writes and reads."""

import io
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import ExifTags, Image
from PIL.PngImagePlugin import PngInfo
from support.files import opened

IMAGE = Image.fromarray(np.full((16, 16, 3), 90, np.uint8))
RIGHTS, CREATOR = "© 2026 Müller & <Söhne>", "山田 花子; Ann Lee"
ARTIST, COPYRIGHT, GPS = ExifTags.Base.Artist, ExifTags.Base.Copyright, ExifTags.IFD.GPSInfo
FORMATS = ["jpeg", "png", "webp", "tiff"]


def packet(properties, attributes=""):
    return f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
      <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
      <rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" {attributes}
        xmlns:exif="http://ns.adobe.com/exif/1.0/" exif:GPSLatitude="secret">{properties}
      </rdf:Description></rdf:RDF></x:xmpmeta>""".encode()


XMP = packet("""
  <xmpMM:Pantry><dc:rights>secret</dc:rights></xmpMM:Pantry>
  <dc:creator><rdf:Seq>
    <rdf:li>山田 花子</rdf:li> <rdf:li>Ann Lee</rdf:li></rdf:Seq></dc:creator>
  <dc:rights><rdf:Alt><rdf:li xml:lang="x-default">&#169; 2026 M&#xFC;ller &amp; &lt;Söhne></rdf:li>
    <rdf:li xml:lang="de">secret</rdf:li></rdf:Alt></dc:rights>""")


def exif(rights=None, creator=None):
    block = Image.Exif()
    block[ExifTags.Base.Model] = "secret"
    block.get_ifd(GPS)[ExifTags.GPS.GPSMapDatum] = "secret"
    block[COPYRIGHT], block[ARTIST] = rights or RIGHTS.encode(), creator or CREATOR.encode()
    return block.tobytes()


def saved(kind, **options):
    file = io.BytesIO()
    IMAGE.save(file, kind, **options)
    return file.getvalue()


def png_with(texts, compressed=False):
    info = PngInfo()
    for key, text in texts.items():
        info.add_text(key, text, zip=compressed)
    return saved("png", pnginfo=info)


TEXTS = {"Copyright": RIGHTS, "Author": CREATOR, "Comment": "secret"}
FILES = {
    **{f"{kind} exif": saved(kind, exif=exif()) for kind in FORMATS[:3]},
    # Pillow writes only ASCII there.
    "tiff tags": saved("tiff", tiffinfo={COPYRIGHT: "r" * len(RIGHTS.encode()), ARTIST: "c" * 22})
    .replace(b"r" * len(RIGHTS.encode()), RIGHTS.encode())
    .replace(b"c" * 22, CREATOR.encode()),
    **{f"{kind} xmp": saved(kind, xmp=XMP) for kind in ("jpeg", "webp")},
    "latin-1": saved("jpeg", exif=exif(RIGHTS.encode("latin-1"))),
    "xmp over exif": saved("jpeg", xmp=XMP, exif=exif(b"secret", b"secret")),
    "tiff xmp": saved("tiff", tiffinfo={700: XMP}),
    "png xmp": png_with({"XML:com.adobe.xmp": XMP.decode()}, compressed=True),
    "png text": png_with(TEXTS),
    "png compressed text": png_with(TEXTS, compressed=True),
    "xmp attribute": saved(
        "jpeg",
        xmp=packet("", f"dc:creator='{CREATOR}' dc:rights=\"© 2026 Müller &amp; &lt;Söhne>\""),
    ),
}


def credits_in(file):
    """By XMP, once the format's older way is seen to agree."""
    image = opened(file)
    image.load()
    root = ElementTree.fromstring(image.info["xmp"])
    found = tuple(root.findtext(f".//{{*}}{name}//{{*}}li") for name in ("rights", "creator"))
    if image.format == "PNG":
        assert (image.text.get("Copyright"), image.text.get("Author")) == found
    else:
        tags = [image.getexif().get(tag) for tag in (COPYRIGHT, ARTIST)]
        assert tuple(tag and tag.encode("latin-1").decode() for tag in tags) == found
    assert not image.getexif().get_ifd(GPS)
    return found


@pytest.mark.parametrize("name", FILES)
def test_credits_go_into_every_format_on_request_and_nothing_else_does(fovea, name):
    for kind in FORMATS:
        kept = fovea.post("resize:width=8", FILES[name], format=kind, metadata="copyright").body
        assert credits_in(kept) == (RIGHTS, CREATOR)
        plain = fovea.post("resize:width=8", FILES[name], format=kind)
        assert plain.status == 200
        assert b"secret" not in kept + plain.body
        assert b"Ann Lee" not in plain.body


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ({"Author": "Al"}, (None, "Al")),
        ({"Copyright": "a\x01b\ufffe"}, ("a b ", None)),
        ({"Copyright": "&" * 5000, "Author": "é" * 5000}, ("&" * 1016, "é" * 508)),
    ],
)
def test_odd_credits_still_make_a_sound_file(fovea, texts, expected):
    for kind in FORMATS:
        reply = fovea.post("convert", png_with(texts), format=kind, metadata="copyright")
        assert credits_in(reply.body) == expected


def test_a_file_without_credits_gets_none(fovea):
    for kind in FORMATS:
        asked = fovea.post("convert", saved(kind), format=kind, metadata="copyright")
        assert (asked.status, asked.body) == (
            200,
            fovea.post("convert", saved(kind), format=kind).body,
        )


def test_credits_that_are_cut_anywhere_are_no_error(fovea):
    for whole, key in ((XMP, "xmp"), (exif(), "exif")):
        for size in range(7, len(whole), 5):
            file = saved("jpeg", **{key: whole[:size]})
            assert fovea.post("convert", file, metadata="copyright").status == 200


@pytest.mark.parametrize("block", [{"xmp": XMP}, {"exif": exif()}], ids=["xmp", "exif"])
def test_credits_stay_through_avif(fovea, block):
    reply = fovea.post("convert", saved("avif", **block), format="avif", metadata="copyright")
    if reply.status == 415:
        pytest.skip("built without libavif")
    assert "山田 花子".encode() in opened(reply.body).info["xmp"]
    assert b"secret" not in reply.body
    again = fovea.post("convert", reply.body, format="jpeg", metadata="copyright")
    assert credits_in(again.body) == (RIGHTS, CREATOR)


@pytest.mark.parametrize("kind", ["gif", "webp"])
@pytest.mark.parametrize("count", [1, 2])
def test_credits_stay_through_an_animation(fovea, kind, count):
    more = [IMAGE.point(lambda level: level + 99)] * (count - 1)
    file = saved("webp", save_all=True, append_images=more, duration=100, xmp=XMP)
    reply = fovea.post("convert", file, format=kind, metadata="copyright")
    assert opened(reply.body).n_frames == count
    again = fovea.post("convert", reply.body, format="jpeg", page=0, metadata="copyright")
    assert credits_in(again.body) == (RIGHTS, CREATOR)
