/* Looks into a HEIC file, since its result is named before the daemon has seen it. */
#pragma once

#include <stdbool.h>

/* False also for a file that cannot be read, of which the daemon or the upload will say more. */
bool fv_heif_has_alpha(const char *path);
