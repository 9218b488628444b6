/* Text files in the encodings that editors and spreadsheets save. Any thread may call it. */
#pragma once

#include "codec/buffer.h"

/* The text without its byte-order mark. UTF-16 and UTF-32 become UTF-8 in `room`, which the caller
 * frees; other bytes stay as and where they are. */
bool fv_unicode_to_utf8(FvBytes file, FvBuffer *room, FvBytes *text, FvError *error);

/* The first characters in any of those encodings, a byte each, with '?' for all beyond Latin-1. */
FvBytes fv_unicode_head(FvBytes file, uint8_t *room, size_t capacity);
