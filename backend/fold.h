/* A GPU covers an image with square tiles, of which a signal fills one row. So for a neighborhood
 * along x, a long signal is folded into an image of overlapping lines. */
#pragma once

#include "core/arena.h"

/* Run the primitive from `src` to `dst`, which have one size, with any border. Then unfold. */
typedef struct {
    FvImage dst, src;
    FvImage signal; /* where the result belongs */
    int before, line;
    FvScope scope;
} FvFold;

/* For windows of `count` samples in one row, of which `before` lie to the left. False, with nothing
 * done, where folding gains nothing. */
bool fv_fold(FvExec *x, FvFold *fold, FvImage dst, FvImage src, int count, int before,
             FvBorder border);
FvImage fv_unfold(FvExec *x, const FvFold *fold);

/* The CPU's vectors run along rows, so it takes a few long columns transposed. */
static inline bool fv_is_narrow(FvImage image)
{
    return image.width <= 4 && image.height >= 256;
}
