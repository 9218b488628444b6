/* The path of an original within its source, and its form in a URL. */
#pragma once

#include "core/error.h"
#include "server/common/percent.h"

enum { FV_MAX_PATH = 1025 }; /* S3's longest key, and a NUL */

/* Refuses a path that could lead outside a source, or to a hidden file. */
bool fv_source_check_path(const char *path, FvError *error);

/* Whether the URL lies under `base`, which ends in a slash. Gives the rest, decoded and without a
 * query, which has yet to be checked. */
bool fv_path_under(const char *base, const char *url, char path[FV_MAX_PATH]);
