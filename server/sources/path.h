/* The path of an original within its source, and its form in a URL. */
#pragma once

#include "core/error.h"

enum { FV_MAX_PATH = 1025 }; /* S3's longest key, and a NUL */

/* Refuses a path that could lead outside a source, or to a hidden file. */
bool fv_source_check_path(const char *path, FvError *error);

/* Encodes all but slashes and RFC 3986's unreserved characters. False if that does not fit. */
bool fv_percent_encode(char *encoded, size_t size, const char *path);
/* Of the first `length` bytes. False if they do not fit, or hold a NUL or a stray %. */
bool fv_percent_decode(char *path, size_t size, const char *encoded, size_t length);

/* Whether the URL lies under `base`, which ends in a slash. Gives the rest, decoded and without a
 * query, which has yet to be checked. */
bool fv_path_under(const char *base, const char *url, char path[FV_MAX_PATH]);
