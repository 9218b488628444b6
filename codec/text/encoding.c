#include "codec/text/encoding.h"

#include "codec/bytes.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>

FvEncodedText fv_encoded_text(FvBytes file)
{
    static const struct {
        const char *mark;
        size_t size;
        const char *encoding;
    } marks[] = {{"\xef\xbb\xbf", 3, NULL},
                 {"\xff\xfe\0\0", 4, "UTF-32LE"},
                 {"\0\0\xfe\xff", 4, "UTF-32BE"},
                 {"\xff\xfe", 2, "UTF-16LE"},
                 {"\xfe\xff", 2, "UTF-16BE"}};
    for (int i = 0; i < FV_COUNT(marks); i++)
        if (fv_bytes_match(file, 0, marks[i].mark, marks[i].size))
            return (FvEncodedText){marks[i].encoding,
                                   {file.data + marks[i].size, file.size - marks[i].size}};
    return (FvEncodedText){NULL, file};
}

/* Goes on until the text ends or `space` does. False where it cannot. */
static bool convert(FvEncodedText *text, const char *encoding, uint8_t *to, size_t *space)
{
    iconv_t converter = iconv_open(encoding, text->encoding);
    if ((intptr_t)converter == -1)
        return false;
    char *in = (char *)text->bytes.data, *out = (char *)to;
    bool is_valid =
        iconv(converter, &in, &text->bytes.size, &out, space) != SIZE_MAX || errno == E2BIG;
    text->bytes.data = (const uint8_t *)in;
    iconv_close(converter);
    return is_valid;
}

size_t fv_decode_text(FvEncodedText *text, uint8_t *to, size_t capacity, FvError *error)
{
    size_t space = capacity;
    if (!convert(text, "UTF-8", to, &space))
        fv_fail(error, FV_UNUSABLE,
                "The text cannot be read as %s, %zu bytes before its end. Save it as UTF-8.",
                text->encoding, text->bytes.size);
    return capacity - space;
}

bool fv_text_to_utf8(FvBytes file, FvBuffer *room, FvBytes *text, FvError *error)
{
    FvEncodedText encoded = fv_encoded_text(file);
    *text = encoded.bytes;
    if (!encoded.encoding || !text->size)
        return fv_check_not_unmarked(file, error);
    if (!fv_buffer_reserve(room, text->size + text->size / 2, error))
        return false;
    room->size = fv_decode_text(&encoded, room->data, room->capacity, error);
    *text = (FvBytes){room->data, room->size};
    return encoded.bytes.size == 0;
}

/* Every other byte of such a text is zero, and most of the rest can be printed. */
bool fv_check_not_unmarked(FvBytes file, FvError *error)
{
    size_t pairs = FV_MIN(file.size, 256) / 2, letters = 0, zeros = 0;
    for (size_t i = 0; i < pairs; i++) {
        uint8_t a = file.data[2 * i], b = file.data[2 * i + 1];
        letters += (!a || !b) && (isprint(a | b) || isspace(a | b));
        zeros += !a && !b;
    }
    if (zeros > letters + 1 || 4 * (letters + zeros) <= 3 * pairs || !letters)
        return true;
    return fv_fail(error, FV_UNSUPPORTED,
                   "This seems to be %s text without a byte order mark. Save it as UTF-8, or with "
                   "the mark.",
                   2 * zeros > letters ? "UTF-32" : "UTF-16");
}
