/* Ranks in windows of 8-bit levels at a cost that does not grow with the window: Perreault and
 * Hébert's sliding histograms. Any thread may call it. */
#pragma once

#include "cpu/kernels/simd.h"

typedef struct {
    const uint8_t *levels; /* gapless, margins included */
    int width, height;     /* of `levels` */
    int window_width, window_height, rank;
} FvLevels;

size_t fv_levels_scratch(int width) FV_PER_ISA(fv_levels_scratch);

/* For each window in raster order, `found` gets the level of the sample of that rank, and `ties`
 * its rank among the window's samples of that level. */
void fv_rank_levels(const FvLevels *in, uint8_t *found, uint16_t *ties, void *scratch)
    FV_PER_ISA(fv_rank_levels);
