/* Numbers to and from decimal text, many times faster than printf and strtod, and whatever the
 * locale. Any thread may call it. */
#pragma once

#include "core/base.h"

enum { FV_FLOAT_CHARS = 15, FV_DOUBLE_CHARS = 24 }; /* the most that each prints */

/* Each returns the end of what it wrote, and adds no zero byte. The text is the shortest that reads
 * back as the same number, and is valid JSON unless it is nan, inf or -inf. */
char *fv_print_float(char *to, float value);
char *fv_print_double(char *to, double value);
char *fv_print_integer(char *to, int64_t value);

/* True if all of `text` is a number such as -1.5e3, with `point` as its decimal mark, that lies
 * within a float's range. It is rounded to a double and then to a float, as NumPy does. */
bool fv_parse_float(FvBytes text, char point, float *value);

/* Reads such a number, with a point, from the start of the text, as strtod would. Returns where it
 * ends, or NULL where there is none. */
const uint8_t *fv_scan_double(const uint8_t *at, const uint8_t *end, double *value);
