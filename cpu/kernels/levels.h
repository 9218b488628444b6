/* Ranks in windows of 8-bit levels. Any thread may call it. */
#pragma once

#include "cpu/kernels/simd.h"

typedef struct {
    uint8_t *levels;   /* gapless, margins included */
    int width, height; /* of `levels` */
    int window_width, window_height, rank;
} FvLevels;

/* Each array has room for this many entries past its last. */
enum { FV_LEVELS_SLACK = 4 * FV_VECTOR_BYTES };

/* At the position of each window's first sample, `found` gets the level of the sample of that rank,
 * and `ties` its rank among the window's samples of that level. */
typedef struct {
    uint8_t *found;
    uint16_t *ties;
} FvRanked;

/* For at most 255 samples in a window, at a cost in proportion to them. Destroys the levels. */
void fv_bisect_levels(const FvLevels *in, FvRanked out) FV_PER_ISA(fv_bisect_levels);

/* At a cost that does not grow with the window. */
void fv_slide_levels(const FvLevels *in, FvRanked out, void *scratch) FV_PER_ISA(fv_slide_levels);
size_t fv_slide_scratch(int width) FV_PER_ISA(fv_slide_scratch);
