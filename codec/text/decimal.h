/* Numbers to and from decimal text, whatever the locale. Any thread may call it. */
#pragma once

#include "core/base.h"

FV_BEGIN_C

/* The most that each prints. */
enum { FV_FLOAT_CHARS = 15, FV_DOUBLE_CHARS = 24, FV_INTEGER_CHARS = 20 };

/* Each returns the end of what it wrote, and adds no zero byte. The text is the shortest that reads
 * back as the same number, and is valid JSON unless it is nan, inf or -inf. */
char *fv_print_float(char *to, float value);
char *fv_print_double(char *to, double value);
char *fv_print_integer(char *to, int64_t value);

/* Reads a number such as -1.5e3 from the start of the text, to the nearest finite double. Returns
 * where it ends, or NULL where there is none. */
const uint8_t *fv_scan_double(const uint8_t *at, const uint8_t *end, char decimal_mark,
                              double *value);

FV_END_C
