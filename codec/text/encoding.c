#include "codec/text/encoding.h"

#include "codec/bytes.h"
#include "codec/text/tokens.h"

#include <iconv.h>

typedef struct {
    const char *name; /* NULL where a unit is a byte */
    size_t unit, mark_size;
    bool big_endian;
} Encoding;

static Encoding encoding_of(FvBytes file)
{
    static const Encoding wide[] = {{"UTF-32LE", 4, 4, false},
                                    {"UTF-32BE", 4, 4, true},
                                    {"UTF-16LE", 2, 2, false},
                                    {"UTF-16BE", 2, 2, true}};
    for (int i = 0; i < FV_COUNT(wide); i++) {
        Encoding e = wide[i];
        uint64_t first = fv_number_at(file, 0, e.unit, e.big_endian);
        uint64_t second = fv_number_at(file, e.unit, e.unit, e.big_endian);
        if (first == 0xfeff)
            return e;
        /* Without a mark, the zeros in two Latin characters tell. */
        if (first && second && (first | second) <= UINT8_MAX)
            return (Encoding){e.name, e.unit, 0, e.big_endian};
    }
    return (Encoding){NULL, 1, FV_HAS_MARK(file, 0, FV_BYTE_ORDER_MARK) ? 3 : 0, false};
}

bool fv_unicode_to_utf8(FvBytes file, FvBuffer *room, FvBytes *text, FvError *error)
{
    Encoding encoding = encoding_of(file);
    *text = fv_bytes_from(file, encoding.mark_size);
    if (!encoding.name || text->size == 0)
        return true;
    if (!fv_buffer_reserve(room, text->size + text->size / 2, error))
        return false;
    iconv_t converter = iconv_open("UTF-8", encoding.name);
    if ((intptr_t)converter == -1)
        return fv_fail(error, FV_UNSUPPORTED,
                       "This machine cannot read %s. Save the file as UTF-8.", encoding.name);
    char *from = (char *)text->data, *to = (char *)room->data;
    size_t unread = text->size, spare = room->capacity;
    iconv(converter, &from, &unread, &to, &spare);
    iconv_close(converter);
    room->size = room->capacity - spare;
    *text = (FvBytes){room->data, room->size};
    return unread == 0 ||
           fv_fail(error, FV_UNUSABLE, "The text is not valid %s at byte %zu. Save it as UTF-8.",
                   encoding.name, file.size - unread);
}

FvBytes fv_unicode_head(FvBytes file, uint8_t *room, size_t capacity)
{
    Encoding e = encoding_of(file);
    size_t count = FV_MIN((file.size - e.mark_size) / e.unit, capacity);
    for (size_t i = 0; i < count; i++) {
        uint64_t unit = fv_number_at(file, e.mark_size + i * e.unit, e.unit, e.big_endian);
        room[i] = unit > UINT8_MAX ? '?' : (uint8_t)unit;
    }
    return (FvBytes){room, count};
}
