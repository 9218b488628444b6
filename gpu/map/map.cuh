/* A map runs in one of two ways, with the same bits as a result. The interpreter takes any at once.
 * One that has worked through many pixels is compiled in the background, for its images' layouts,
 * and from then on runs at the speed of memory. */
#pragma once

#include "gpu/runtime/stream.cuh"

void interpret_map(FvStream *s, FvImage dst, const FvMap *map);

/* False, with nothing done, where this map has no compiled kernel, or none yet. */
bool run_compiled_map(FvStream *s, FvImage dst, const FvMap *map);
/* The same for a copy between two layouts. */
bool run_compiled_copy(FvStream *s, FvImage dst, FvImage src);
