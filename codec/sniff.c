/* Tells what a file is from its bytes, also where it is nothing that we read. */
#include "codec/bytes.h"
#include "codec/format.h"
#include "codec/text/encoding.h"
#include "codec/text/tokens.h"

#include <ctype.h>

#define READABLE \
    "PNG, JPEG, TIFF, WebP, AVIF, HEIC, SVG, GIF, BMP, PNM, WAV, FLAC, NPY, CSV or JSON"

static const char camera_raw[] = "a camera raw file";

typedef struct {
    size_t offset;
    const char *bytes;
    size_t size;
} Mark;

/* clang-format off */
#define MARK(offset, literal) {offset, literal, sizeof(literal) - 1}
/* clang-format on */

static bool has(FvBytes file, Mark mark)
{
    return fv_bytes_match(file, mark.offset, mark.bytes, mark.size);
}

/* A header in CSV may begin with "P1" too, but no whole number follows it. */
static bool may_be_pnm_size(FvBytes text)
{
    fv_text_skip_space(&text);
    size_t digits = 0;
    while (digits < text.size && isdigit(text.data[digits]))
        digits++;
    return digits == text.size || isspace(text.data[digits]) || text.data[digits] == '#';
}

static bool is_pnm(FvBytes file)
{
    file = fv_encoded_text(file).bytes;
    return file.size > 2 && file.data[0] == 'P' && file.data[1] &&
           strchr("123456fF", file.data[1]) && (isspace(file.data[2]) || file.data[2] == '#') &&
           may_be_pnm_size(fv_bytes_from(file, 2));
}

/* "BM" alone begins too many texts, so the size of the second header must be plausible too. */
static bool is_bmp(FvBytes file)
{
    return FV_HAS_MARK(file, 0, "BM") && FV_HAS_MARK(file, 15, "\0\0\0");
}

static bool mentions(FvBytes file, size_t within, const char *text)
{
    return memmem(file.data, FV_MIN(file.size, within), text, strlen(text)) != NULL;
}

/* HEIC, AVIF and videos share a container, whose first box lists the brands that it follows. */
static bool has_brand(FvBytes file, const char *brand)
{
    return FV_HAS_MARK(file, 4, "ftyp") && mentions(file, FV_MIN(fv_be32(file.data), 256), brand);
}

static bool is_text(FvBytes file)
{
    for (size_t i = 0; i < FV_MIN(file.size, 512); i++)
        if (file.data[i] < ' ' && !isspace(file.data[i]) && file.data[i] != FV_DOS_END_OF_FILE)
            return false;
    return true;
}

const char *fv_name_foreign_format(FvBytes file)
{
    static const struct {
        Mark mark;
        const char *name;
    } signatures[] = {
        {MARK(128, "DICM"), "a DICOM file"},
        {MARK(12, "CgBI"), "an iOS app's CgBI file, Apple's altered PNG"},
        {MARK(0, "IIRO"), camera_raw}, /* Olympus */
        {MARK(0, "IIRS"), camera_raw},
        {MARK(0, "MMOR"), camera_raw},
        {MARK(0, "IIU\0"), camera_raw}, /* Panasonic */
        {MARK(0, "FUJIFILMCCD-RAW"), camera_raw},
        {MARK(6, "HEAPCCDR"), camera_raw}, /* Canon's CRW */
        {MARK(0, "FOVb"), camera_raw},     /* Sigma */
        {MARK(0, "\0MRM"), camera_raw},    /* Minolta */
        {MARK(0, "II\xbc\1"), "a JPEG XR file"},
        {MARK(0, "\x8aMNG"), "an MNG file"},
        {MARK(0, "gimp xcf"), "a GIMP XCF file"},
        {MARK(0, "DDS |\0"), "a DDS texture"},
        {MARK(0, "icns"), "a macOS icon"},
        {MARK(0, "AT&TFORM"), "a DjVu file"},
        {MARK(0, "\x89HDF"), "an HDF5 file"},
        {MARK(0, "MATLAB 5.0"), "a MAT file"},
        {MARK(0, "ZISRAWFILE"), "a Zeiss CZI file"},
        {MARK(0, "\xda\xce\xbe\x0a"), "a Nikon ND2 file"},
        {MARK(344, "n+1\0"), "a NIfTI file"},
        {MARK(8, "AIFF"), "an AIFF file"},
        {MARK(8, "AIFC"), "an AIFF file"},
        {MARK(0, "OggS\0"), "an Ogg file"},
        {MARK(0, "ID3\3"), "an MP3 file"},
        {MARK(0, "ID3\4"), "an MP3 file"},
        {MARK(0, "\xff\xfb"), "an MP3 file"},
        {MARK(8, "M4A "), "an M4A file"},
        {MARK(8, "AVI LIST"), "a video"},
        {MARK(0, "\xc5\xd0\xd3\xc6"), "a PostScript file"},
        {MARK(0, "%PDF"), "a PDF file"},
        {MARK(0, "%!PS"), "a PostScript file"},
        {MARK(0, "\xff\x0a"), "a JPEG XL file"},
        {MARK(4, "JXL "), "a JPEG XL file"},
        {MARK(4, "jP  "), "a JPEG 2000 file"},
        {MARK(0, "\xff\x4f\xff\x51"), "a JPEG 2000 file"},
        {MARK(0, "8BPS"), "a Photoshop PSD file"},
        {MARK(0, "v/1\x01"), "an OpenEXR file"},
        {MARK(0, "#?RADIANCE"), "a Radiance HDR file"},
        {MARK(0, "P7\n"), "a PAM file"},
        {MARK(0, "qoif"), "a QOI file"},
        {MARK(0, "SIMPLE  ="), "a FITS file"},
        {MARK(0, "\0\0\1\0"), "a Windows icon"},
        {MARK(0, "\x1a\x45\xdf\xa3"), "a video"},
        {MARK(0, "PK\3\4"), "a ZIP or NPZ archive"},
        {MARK(0, "\x1f\x8b"), "a gzip archive"},
    };
    if (FV_HAS_MARK(file, 0, "BA") && is_bmp(fv_bytes_from(file, 14)))
        return "an OS/2 BMP array";
    if (FV_HAS_MARK(file, 4, "ftyp") && !FV_HAS_MARK(file, 8, "M4A "))
        return has_brand(file, "crx ") ? camera_raw : "a video";
    for (int i = 0; i < FV_COUNT(signatures); i++)
        if (has(file, signatures[i].mark))
            return signatures[i].name;
    if (!is_text(file))
        return NULL;
    return mentions(file, 1024, "<html") || mentions(file, 1024, "<HTML") ? "an HTML page" : NULL;
}

/* A license or a list of entities may come before the root. */
static bool is_svg(FvBytes text)
{
    if (!fv_text_take(&(FvBytes){text.data, text.size}, "<"))
        return false;
    const uint8_t *root = memmem(text.data, FV_MIN(text.size, 64 * FV_KIB), "<svg", 4);
    size_t before = root ? (size_t)(root - text.data) : 0;
    return root && !mentions(text, before, "<html") && !mentions(text, before, "<HTML");
}

/* What people send when they mean to send a file. */
static const char *explain_mistake(FvBytes file)
{
    if (FV_HAS_MARK(file, 0, "--") && mentions(file, 512, "form-data"))
        return "The body is a form, but its Content-Type is not multipart/form-data with the "
               "boundary.";
    if (!is_text(file))
        return NULL;
    if (FV_HAS_MARK(file, 0, "data:") || FV_HAS_MARK(file, 0, "iVBORw0K") ||
        FV_HAS_MARK(file, 0, "/9j/"))
        return "The body is an image in base64. Decode it, and send the file's own bytes.";
    if (FV_HAS_MARK(file, 0, "http://") || FV_HAS_MARK(file, 0, "https://"))
        return "The body is a URL, and the daemon fetches none. Send the file itself.";
    return NULL;
}

/* A title in CSV may begin with a bracket too, as in "[mV]". */
static bool is_json(FvBytes text)
{
    if (fv_text_take(&text, "{"))
        return fv_text_take(&text, "\"") || fv_text_take(&text, "}");
    if (!fv_text_take(&text, "["))
        return false;
    bool is_word = fv_text_take(&text, "null") || fv_text_take(&text, "NaN") ||
                   fv_text_take(&text, "Infinity");
    return is_word || text.size == 0 || !isalpha(text.data[0]);
}

/* Any other text may be CSV, whose reader refuses it if it holds no numbers. */
static FvFormat sniff_text(FvBytes file)
{
    uint8_t room[4096];
    FvEncodedText text = fv_encoded_text(file);
    FvBytes head = text.bytes;
    if (text.encoding)
        head = (FvBytes){room, fv_decode_text(&text, room, sizeof room, &(FvError){0})};
    if (head.size > 0 && is_svg(head))
        return FV_FORMAT_SVG;
    if (head.size == 0 || !is_text(head) || fv_name_foreign_format(head) || explain_mistake(head))
        return FV_FORMAT_DEFAULT;
    return is_json(head) ? FV_FORMAT_JSON : FV_FORMAT_CSV;
}

/* Some taggers put MP3's tag before FLAC too. Its size has seven bits in each byte. */
static FvBytes after_id3_tag(FvBytes file)
{
    if (file.size < 10 || !FV_HAS_MARK(file, 0, "ID3"))
        return file;
    size_t size = 0;
    for (int i = 6; i < 10; i++)
        size = size << 7 | (file.data[i] & 0x7f);
    return fv_bytes_from(file, 10 + size);
}

FvFormat fv_sniff(FvBytes file)
{
    static const struct {
        Mark mark;
        FvFormat format;
    } signatures[] = {
        {MARK(0, "\x89PNG"), FV_FORMAT_PNG},   {MARK(0, "\xff\xd8\xff"), FV_FORMAT_JPEG},
        {MARK(0, "II*\0"), FV_FORMAT_TIFF},    {MARK(0, "MM\0*"), FV_FORMAT_TIFF},
        {MARK(0, "II+\0"), FV_FORMAT_TIFF},    {MARK(0, "MM\0+"), FV_FORMAT_TIFF},
        {MARK(0, "\x93NUMPY"), FV_FORMAT_NPY}, {MARK(0, "GIF8"), FV_FORMAT_GIF},
    };
    if (FV_HAS_MARK(file, 0, "\x89PNG") && FV_HAS_MARK(file, 12, "CgBI"))
        return FV_FORMAT_DEFAULT;
    for (int i = 0; i < FV_COUNT(signatures); i++)
        if (has(file, signatures[i].mark))
            return signatures[i].format;
    if (FV_HAS_MARK(file, 0, "RIFF") && FV_HAS_MARK(file, 8, "WEBP"))
        return FV_FORMAT_WEBP;
    if (FV_HAS_MARK(file, 8, "WAVE") && !is_text(file))
        return FV_FORMAT_WAV;
    if (FV_HAS_MARK(after_id3_tag(file), 0, "fLaC"))
        return FV_FORMAT_FLAC;
    if (has_brand(file, "avif") || has_brand(file, "avis"))
        return FV_FORMAT_AVIF;
    if (has_brand(file, "hei") || has_brand(file, "mif1"))
        return FV_FORMAT_HEIC;
    if (is_bmp(file))
        return FV_FORMAT_BMP;
    return is_pnm(file) ? FV_FORMAT_PNM : sniff_text(file);
}

bool fv_refuse_camera_raw(FvError *error)
{
    return fv_fail(error, FV_UNSUPPORTED,
                   "This is a camera raw file, such as DNG, NEF or CR2, which the daemon does not "
                   "read. Develop it, and send it as TIFF, PNG or JPEG.");
}

void fv_refuse_unknown(FvBytes file, FvError *error)
{
    if (file.size == 0) {
        fv_fail(error, FV_UNSUPPORTED,
                "The file is empty. Check that it exists and is whole. With curl, send it as "
                "--data-binary @photo.jpg.");
        return;
    }
    const char *name = fv_name_foreign_format(file);
    if (!name && !fv_check_not_unmarked(file, error))
        return;
    const char *mistake = explain_mistake(file);
    if (name == camera_raw)
        fv_refuse_camera_raw(error);
    else if (name)
        fv_fail(error, FV_UNSUPPORTED,
                "This is %s, which the daemon does not read. Send a " READABLE " file.", name);
    else if (mistake)
        fv_fail(error, FV_UNSUPPORTED, "%s", mistake);
    else if (is_text(file))
        fv_fail(error, FV_UNSUPPORTED,
                "The body is text without numbers, not a " READABLE
                " file. If it is a file's name, put @ before it: curl --data-binary @photo.jpg. If "
                "it is CSV, take any units off its numbers, and do not send it with curl -d, "
                "which joins its lines.");
    else
        fv_fail(error, FV_UNSUPPORTED,
                "The file is in no format that the daemon knows. Send a " READABLE " file.");
}

/* `curl -d` drops line ends and zeros. No binary image of any size is without them all. */
static bool is_mangled(FvBytes file)
{
    static const Mark remains[] = {
        MARK(0, "\x89PNG"), MARK(0, "\xff\xd8\xff"), MARK(0, "II"),   MARK(0, "MM"),
        MARK(0, "RIFF"),    MARK(0, "\x93NUMPY"),    MARK(0, "GIF8"), MARK(0, "BM"),
        MARK(0, "P5"),      MARK(0, "P6"),
    };
    if (FV_HAS_MARK(file, 0, "\x89PNG\x1a"))
        return true;
    bool was_image = false;
    for (int i = 0; i < FV_COUNT(remains); i++)
        was_image |= has(file, remains[i]);
    return was_image && file.size >= 16 && !memchr(file.data, 0, file.size) &&
           !memchr(file.data, '\n', file.size) && !memchr(file.data, '\r', file.size);
}

void fv_explain_mangling(FvBytes file, FvError *error)
{
    if (!is_mangled(file))
        return;
    *error = (FvError){0};
    fv_fail(error, FV_UNSUPPORTED,
            "The file has lost its line ends and zero bytes, as happens with curl -d. Send it with "
            "curl --data-binary instead.");
}
