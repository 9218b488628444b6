#include "codec/npy/header.h"

#include "codec/bytes.h"
#include "codec/text/tokens.h"

#include <stdio.h>
#include <stdlib.h>

static bool take_string(FvBytes *text, char *string, size_t capacity)
{
    int quote = fv_text_take(text, "'") ? '\'' : fv_text_take(text, "\"") ? '"' : 0;
    const uint8_t *end = quote && text->size ? memchr(text->data, quote, text->size) : NULL;
    if (!end || (size_t)(end - text->data) >= capacity)
        return false;
    size_t length = (size_t)(end - text->data);
    memcpy(string, text->data, length);
    string[length] = 0;
    *text = fv_bytes_from(*text, length + 1);
    return true;
}

static bool take_flag(FvBytes *text, bool *flag)
{
    *flag = fv_text_take(text, "True");
    return *flag || fv_text_take(text, "False");
}

static bool take_shape(FvBytes *text, FvNpyHeader *header)
{
    if (!fv_text_take(text, "("))
        return false;
    header->axis_count = 0;
    for (int64_t length; fv_text_take_count(text, &length); header->axis_count++) {
        if (header->axis_count < FV_NPY_MAX_AXES)
            header->lengths[header->axis_count] = length;
        fv_text_take(text, "L"); /* Python 2's long integers */
        fv_text_take(text, ",");
    }
    return fv_text_take(text, ")");
}

bool fv_npy_parse_header(FvBytes text, FvNpyHeader *header)
{
    *header = (FvNpyHeader){.axis_count = -1};
    if (!fv_text_take(&text, "{"))
        return false;
    while (!fv_text_take(&text, "}")) {
        char key[16];
        if (!take_string(&text, key, sizeof key) || !fv_text_take(&text, ":"))
            return false;
        bool understood = false;
        if (strcmp(key, "descr") == 0) {
            if (fv_text_take(&text, "["))
                return true; /* the caller refuses records, so the rest does not matter */
            understood = take_string(&text, header->dtype, sizeof header->dtype);
        } else if (strcmp(key, "fortran_order") == 0) {
            understood = take_flag(&text, &header->fortran_order);
        } else if (strcmp(key, "shape") == 0) {
            understood = take_shape(&text, header);
        }
        if (!understood)
            return false;
        fv_text_take(&text, ",");
    }
    return header->dtype[0] && header->axis_count >= 0;
}

bool fv_npy_parse_dtype(const char *dtype, FvNumberFormat *format)
{
    static const char kinds[] = "ubifc"; /* in the order of FvNumberKind */
    bool swapped = *dtype == (FV_HOST_IS_BIG_ENDIAN ? '<' : '>');
    if (*dtype && strchr("<>|=", *dtype))
        dtype++;
    const char *kind = *dtype ? strchr(kinds, *dtype) : NULL;
    if (!kind)
        return false;
    char *end;
    long bytes = strtol(dtype + 1, &end, 10);
    *format = (FvNumberFormat){(FvNumberKind)(kind - kinds), (int)FV_CLAMP(bytes, 0, 99), swapped};
    return !*end && fv_numbers_are_known(*format);
}

void fv_npy_write_header(uint8_t *file, const char *dtype, const char *shape)
{
    enum { PREAMBLE_BYTES = 10, ROOM = FV_NPY_HEADER_BYTES - PREAMBLE_BYTES };
    static const uint8_t preamble[PREAMBLE_BYTES] = {0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, ROOM, 0};
    char *text = mempcpy(file, preamble, sizeof preamble);
    int length = snprintf(text, ROOM, "{'descr': '%c%s', 'fortran_order': False, 'shape': (%s), }",
                          FV_HOST_IS_BIG_ENDIAN ? '>' : '<', dtype, shape);
    memset(text + length, ' ', ROOM - (size_t)length);
    text[ROOM - 1] = '\n';
}
