#include "codec/metadata/credits.h"

#include "codec/bytes.h"
#include "codec/png/chunks.h"
#include "codec/tiff/ifd.h"
#include "codec/webp/chunks.h"
#include "core/utf8.h"

#include <stdlib.h>
#include <tiff.h>
#include <zlib.h>

enum { MAX_INFLATED = 256 << 10, MAX_TEXT_CHUNKS = 8, MAX_ITEMS = 64, MAX_MARKUP = 64 << 10 };

/* ---- Text ---- */

static FvBytes first_of(FvBytes bytes, size_t size)
{
    return (FvBytes){bytes.data, FV_MIN(bytes.size, size)};
}

/* The size of `bytes` where it is not found. */
static size_t find(FvBytes bytes, const char *mark, size_t size)
{
    const uint8_t *found = bytes.size ? memmem(bytes.data, bytes.size, mark, size) : NULL;
    return found ? (size_t)(found - bytes.data) : bytes.size;
}

#define BEFORE(bytes, literal) first_of(bytes, find(bytes, literal, sizeof(literal) - 1))
#define AFTER(bytes, literal) \
    fv_bytes_from(bytes, find(bytes, literal, sizeof(literal) - 1) + sizeof(literal) - 1)

static FvBytes trimmed(FvBytes text)
{
    while (text.size && text.data[0] <= ' ')
        text = fv_bytes_from(text, 1);
    while (text.size && text.data[text.size - 1] <= ' ')
        text.size--;
    return text;
}

/* Takes a character off a text that is valid UTF-8, or else Latin-1. */
static uint32_t take_character(FvBytes *text, bool is_utf8)
{
    uint32_t code = text->data[0];
    size_t size = !is_utf8 || code < 0xc0 ? 1 : code < 0xe0 ? 2 : code < 0xf0 ? 3 : 4;
    code &= size == 1 ? 0xffU : 0x7fU >> size;
    for (size_t i = 1; i < size && i < text->size; i++)
        code = code << 6 | (text->data[i] & 0x3f);
    *text = fv_bytes_from(*text, size);
    return code;
}

/* Takes what follows an ampersand off the text, if that is one of XML's references. */
static uint32_t take_reference(FvBytes *text)
{
    static const char *const names[] = {"amp", "lt", "gt", "quot", "apos"};
    char name[12] = "";
    size_t size = BEFORE(first_of(*text, sizeof name), ";").size;
    if (size == 0 || size == sizeof name || size == text->size)
        return '&';
    memcpy(name, text->data, size);
    uint32_t code =
        *name != '#' ? 0 : strtoul(name + 1 + (name[1] == 'x'), NULL, name[1] == 'x' ? 16 : 10);
    for (int i = 0; i < FV_COUNT(names); i++)
        code = strcmp(name, names[i]) == 0 ? (uint32_t) "&<>\"'"[i] : code;
    *text = fv_bytes_from(*text, code ? size + 1 : 0);
    return code ? code : '&';
}

/* Writes up to four bytes. What XML cannot hold becomes a space. */
static char *put_character(char *to, uint32_t code)
{
    bool is_allowed = (code >= ' ' && code < 0xd800) || (code >= 0xe000 && code < 0xfffe) ||
                      (code >= 0x10000 && code <= 0x10ffff) || code == '\n';
    code = is_allowed ? code : ' ';
    int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *to++ = (char)(more ? 0xff80U >> more | code >> 6 * more : code);
    while (more-- > 0)
        *to++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return to;
}

/* Several names are joined as EXIF joins them. */
static void append(char credit[FV_MAX_CREDIT], FvBytes text, bool is_xml)
{
    char *to = strchr(credit, '\0'), *last = credit + FV_MAX_CREDIT - 8;
    text = trimmed(first_of(text, MAX_MARKUP));
    if (text.size == 0 || to >= last)
        return;
    bool is_utf8 = fv_valid_utf8_size(text) == text.size;
    for (to = stpcpy(to, to > credit ? "; " : ""); text.size && to < last;) {
        uint32_t code = take_character(&text, is_utf8);
        to = put_character(to, is_xml && code == '&' ? take_reference(&text) : code);
    }
    *to = '\0';
}

/* ---- XMP. Its two properties are found by their usual prefixes, as a packet scanner would. ----
 */

/* `rest` follows the property's name. Its value is an attribute, plain text, or a list. */
static void read_property(char credit[FV_MAX_CREDIT], FvBytes rest, int most_items)
{
    rest = first_of(rest, MAX_MARKUP);
    if (*credit || !rest.data)
        return;
    if (FV_HAS_MARK(rest, 0, "=\"") || FV_HAS_MARK(rest, 0, "='")) {
        FvBytes value = fv_bytes_from(rest, 2);
        append(credit, first_of(value, find(value, (const char *)rest.data + 1, 1)), true);
        return;
    }
    FvBytes tag = BEFORE(rest, ">"), content = AFTER(rest, ">");
    if (FV_HAS_MARK(tag, tag.size - 1, "/"))
        return;
    content = BEFORE(content, "</dc:");
    for (int i = 0; i < MAX_ITEMS && content.size && most_items > 0; i++) {
        FvBytes text = trimmed(BEFORE(content, "<"));
        append(credit, text, true);
        most_items -= text.size > 0;
        content = AFTER(content, ">");
    }
}

/* The pantry lists the credits of other files that went into this one. */
static void read_xmp(FvBytes xmp, FvCredits *credits)
{
    const FvBytes own[] = {BEFORE(xmp, "<xmpMM:Pantry"), AFTER(xmp, "</xmpMM:Pantry")};
    for (int i = 0; i < FV_COUNT(own); i++) {
        read_property(credits->copyright, AFTER(own[i], "dc:rights"),
                      1); /* the rest translate it */
        read_property(credits->creator, AFTER(own[i], "dc:creator"), MAX_ITEMS);
    }
}

/* ---- EXIF ---- */

/* A copyright may be the photographer's and the editor's, with a zero after each. */
static void read_tag(char credit[FV_MAX_CREDIT], FvIfd ifd, int tag)
{
    FvBytes rest = *credit ? (FvBytes){0} : fv_ifd_find(ifd, tag).values;
    append(credit, BEFORE(rest, "\0"), false);
    rest = AFTER(rest, "\0");
    if (tag == TIFFTAG_COPYRIGHT)
        append(credit, BEFORE(rest, "\0"), false);
}

static void read_exif(FvBytes exif, FvCredits *credits)
{
    if (FV_HAS_MARK(exif, 0, "Exif\0\0"))
        exif = fv_bytes_from(exif, 6);
    if (exif.size < 8 || (!FV_HAS_MARK(exif, 0, "II") && !FV_HAS_MARK(exif, 0, "MM")))
        return;
    FvIfd ifd = fv_ifd_next(fv_ifd_header(exif));
    read_xmp(fv_ifd_find(ifd, TIFFTAG_XMLPACKET).values, credits);
    read_tag(credits->copyright, ifd, TIFFTAG_COPYRIGHT);
    read_tag(credits->creator, ifd, TIFFTAG_ARTIST);
}

/* ---- Containers ---- */

/* The text of a tEXt, zTXt or iTXt chunk. One that was compressed lies in `room`. */
static FvBytes png_text(FvChunk chunk, uint8_t room[MAX_INFLATED])
{
    FvBytes text = AFTER(chunk, "\0");
    bool is_compressed = fv_chunk_is(chunk, "zTXt");
    text = fv_bytes_from(text, is_compressed);
    if (fv_chunk_is(chunk, "iTXt")) {
        is_compressed = FV_HAS_MARK(text, 0, "\1");
        text = fv_bytes_from(text, 2);
        text = AFTER(text, "\0"); /* the language */
        text = AFTER(text, "\0"); /* the keyword in that language */
    }
    uLongf size = MAX_INFLATED;
    if (is_compressed)
        uncompress(room, &size, text.data, text.size); /* it gives what it could inflate */
    return is_compressed ? (FvBytes){room, size} : text;
}

static void read_png(FvBytes file, FvCredits *credits)
{
    uint8_t *room = calloc(1, MAX_INFLATED);
    FvCredits plain = {0};
    FvBytes rest = fv_bytes_from(file, FV_PNG_SIGNATURE_BYTES), exif = {0};
    int count = 0;
    for (FvChunk chunk; room && count < MAX_TEXT_CHUNKS && fv_chunk_next(&rest, &chunk);) {
        exif = fv_chunk_is(chunk, "eXIf") ? chunk : exif;
        if (!fv_chunk_is(chunk, "tEXt") && !fv_chunk_is(chunk, "zTXt") &&
            !fv_chunk_is(chunk, "iTXt"))
            continue;
        char *credit = FV_HAS_MARK(chunk, 0, "Copyright\0") ? plain.copyright
                       : FV_HAS_MARK(chunk, 0, "Author\0")  ? plain.creator
                                                            : NULL;
        bool is_xmp = FV_HAS_MARK(chunk, 0, "XML:com.adobe.xmp\0");
        count += credit || is_xmp;
        if (credit)
            append(credit, png_text(chunk, room), false);
        else if (is_xmp)
            read_xmp(png_text(chunk, room), credits);
    }
    free(room);
    if (!*credits->copyright)
        memcpy(credits->copyright, plain.copyright, FV_MAX_CREDIT);
    if (!*credits->creator)
        memcpy(credits->creator, plain.creator, FV_MAX_CREDIT);
    read_exif(exif, credits);
}

/* In JPEG and HEIF alike, two zeros precede the block: those of "Exif\0\0", or of an offset. */
static FvBytes scan_for_exif(FvBytes file)
{
    size_t little = find(file, "\0\0II*\0", 6), big = find(file, "\0\0MM\0*", 6);
    return fv_bytes_from(file, FV_MIN(little, big) + 2);
}

static FvBytes scan_for_xmp(FvBytes file)
{
    FvBytes rest = AFTER(file, "<rdf:RDF");
    return BEFORE(rest, "</rdf:RDF>");
}

void fv_credits_read(FvBytes file, FvFormat format, FvCredits *credits)
{
    *credits = (FvCredits){0};
    if (format == FV_FORMAT_PNG) {
        read_png(file, credits);
    } else if (format == FV_FORMAT_TIFF) {
        read_exif(file, credits);
    } else if (format == FV_FORMAT_WEBP) {
        read_xmp(fv_webp_find_chunk(file, "XMP "), credits);
        read_exif(fv_webp_find_chunk(file, "EXIF"), credits);
    } else if (!fv_format_holds_arrays(format) && format != FV_FORMAT_BMP &&
               format != FV_FORMAT_PNM) {
        read_xmp(scan_for_xmp(file), credits);
        read_exif(scan_for_exif(file), credits);
    }
}
