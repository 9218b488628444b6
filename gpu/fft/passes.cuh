/* The halves of a real 2-D transform. Each is one launch for all channels, and one trip through
 * memory. The lines must fit in shared memory. */
#pragma once

#include "gpu/runtime/prelude.cuh"

/* From `real` to `spectrum`, or the other way. */
void transform_rows(FvStream *s, FvImage spectrum, FvImage real, bool inverse);

/* These two work in place. The second transforms, multiplies, and transforms back. */
void transform_columns(FvStream *s, FvImage spectrum, bool inverse);
void filter_columns(FvStream *s, FvImage spectrum, FvImage filter, bool conjugate, float scale);
