/* Small text routines, chiefly for users' bytes on their way into a log or a reply. */
#pragma once

#include "core/base.h"

#include <stdio.h>

/* Appends to the string in `text`, as far as `size` allows. */
void fv_append(char *text, size_t size, const char *format, ...) FV_PRINTF(3);

/* Appends as printable ASCII that can stand between double quotes; the rest becomes \xNN. */
void fv_append_escaped(char *text, size_t size, const char *raw);

typedef struct {
    char text[24];
} FvSizeText;

/* "256 MiB" */
FvSizeText fv_size_text(size_t bytes);

/* The index of `name` in a list that ends with NULL, in any case, or -1. */
int fv_find_name(const char *const *names, const char *name);

/* Reads yes, true, on or 1, or their opposites. False for any other text. */
bool fv_parse_switch(const char *text, bool *value);

bool fv_starts_with(const char *text, const char *prefix);

/* Cuts the white space from both ends, in place. */
char *fv_trim(char *text);

/* A text that is written through stdio. It must not move while it is open. */
typedef struct {
    FILE *out;
    char *text;
    size_t size;
} FvMemstream;

/* NULL without memory. */
FILE *fv_memstream_open(FvMemstream *memstream);
/* The text, for the caller to free; NULL unless it is `wanted` and every write has succeeded. */
char *fv_memstream_close(FvMemstream *memstream, bool wanted);

FvBytes fv_bytes_of(const char *text);

/* Whether the text has 1 to `longest` letters, digits and -_.:@ and so is safe anywhere. */
bool fv_is_plain_name(const char *text, size_t longest);
