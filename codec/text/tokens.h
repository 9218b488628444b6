/* Reading the text in a file's header. Each function moves `text` past white space, and then past
 * what it takes. */
#pragma once

#include "core/base.h"

/* What old programs put after a text. */
enum { FV_DOS_END_OF_FILE = 0x1a };

/* Arguments for "%.*s" that quote no more of a field than a message has room for. */
#define FV_QUOTED(field) \
    (int)FV_MIN((field).size, 40), (field).data ? (const char *)(field).data : ""

void fv_text_skip_space(FvBytes *text);

/* False where something else comes next. */
bool fv_text_take(FvBytes *text, const char *word);

/* Decimal digits. A number too large to mean anything stops growing, near INT64_MAX. */
bool fv_text_take_count(FvBytes *text, int64_t *count);
