/* Keeping or dropping whole connected sets of a mask's non-zero pixels. A mask has one channel. */
#pragma once

#include "ops/op.h"

typedef enum { FV_EIGHT, FV_FOUR } FvConnectivity;
extern const char *const fv_connectivity_names[];

#define FV_CONNECTIVITY(Args, preset)                                                            \
    FV_CHOICE(Args, connectivity, preset, fv_connectivity_names,                                 \
              "How many neighbors a pixel has: with 8, corners join too. In a volume they mean " \
              "26 and 6")

/* One channel of `like`'s size and kind, in bytes. */
FvImage fv_mask_shape(FvImage like);
/* A new mask of that shape. `condition` is 0 or 1. */
FvImage fv_mask_where(FvProgram *p, FvImage like, FvValue condition);
/* One that is `inside` in a rectangle, which may be empty, and the opposite around it. */
FvImage fv_rectangle_mask(FvExec *x, FvImage like, FvRectangle rectangle, bool inside);
/* One that marks the outermost pixels, on all six faces of a volume, or the two ends of a signal.
 */
FvImage fv_border_mask(FvExec *x, FvImage like);

/* Both may wait for the number of sets. They write 1 in the sets that have at least `area` pixels,
 * or that hold a 1 of the mask `marks`, and 0 elsewhere. Each returns dst. */
FvImage fv_large_components(FvExec *x, FvImage dst, FvImage mask, FvConnectivity connectivity,
                            int area);
FvImage fv_keep_marked(FvExec *x, FvImage dst, FvImage mask, FvConnectivity connectivity,
                       FvImage marks);

/* A step's result: 1 where the mask is 0, and the reverse. */
FvImage fv_complement(FvExec *x, FvImage mask);
