/* Turns the bytes of a text file into UTF-8, with iconv. Any thread may call it. */
#pragma once

#include "codec/buffer.h"

typedef struct {
    const char *encoding; /* as its byte order mark says; NULL for UTF-8 and 8-bit text */
    FvBytes bytes;        /* after that mark */
} FvEncodedText;

FvEncodedText fv_encoded_text(FvBytes file);

/* Takes as much from the start of a text with an `encoding` as fits in `capacity` bytes of UTF-8.
 * Returns how many it wrote. */
size_t fv_decode_text(FvEncodedText *text, uint8_t *to, size_t capacity, FvError *error);

/* The whole text, in `room` if it had to be converted. The caller frees that. */
bool fv_text_to_utf8(FvBytes file, FvBuffer *room, FvBytes *text, FvError *error);

/* Refuses UTF-16 and UTF-32 that have no byte order mark. */
bool fv_check_not_unmarked(FvBytes file, FvError *error);
