#pragma once

#include "core/base.h"

/* How many of the first bytes are valid UTF-8. */
size_t fv_valid_utf8_size(FvBytes bytes);
