/* Percent-encoding (RFC 3986, section 2.1). */
#pragma once

#include "core/base.h"

/* Encodes all but slashes and the unreserved characters. False if that does not fit. */
bool fv_percent_encode(char *encoded, size_t size, const char *text);
/* Of the first `length` bytes. A stray % stays. False if they do not fit, or hold a NUL. */
bool fv_percent_decode(char *text, size_t size, const char *encoded, size_t length);
