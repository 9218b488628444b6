/* `fovead doctor`: says whether the daemon would serve with these flags, and how to fix what is
 * wrong. For the main thread, in place of serving. */
#pragma once

#include "core/base.h"

/* `flags` ends with NULL, and loses its --json. True if the daemon would serve. */
bool fv_doctor(char **flags);
