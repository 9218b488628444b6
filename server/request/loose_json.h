/* Reads JSON as people write and save it: with comments and trailing commas, after a byte order
 * mark, or in UTF-16. */
#pragma once

#include "core/error.h"
#include "core/pool.h"
#include "server/common/json.h"

/* The file as plain UTF-8, with comments and trailing commas turned into blanks, so that lines and
 * columns stay where they were. For the caller to free; NULL after a failure. */
char *fv_json_strip_extras(FvBytes file, FvPool *pool, FvError *error);

/* Of such a text. A failure gives the line and the column, and calls the text `what`. */
json_t *fv_json_parse(const char *text, const char *what, FvError *error);
