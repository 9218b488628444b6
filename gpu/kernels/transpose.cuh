#pragma once

#include "gpu/runtime/prelude.cuh"

/* A copy between images of one size. False, with nothing done, unless it turns columns into rows.
 */
bool copy_transposed(FvStream *s, FvImage dst, FvImage src);
