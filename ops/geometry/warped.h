/* What the steps that sample an image at arbitrary points have in common. */
#pragma once

#include "ops/common/color.h"

typedef struct {
    int filter, border;
    FvList background;
} FvWarpStyle;

extern const char *const fv_warp_filter_names[];

/* Members of a step's arguments, their rows, and the style that they make. */
#define FV_WARP_FIELDS  \
    int filter, border; \
    FvList background
#define FV_WARP_PARAMS(Args)                                                                   \
    FV_CHOICE(Args, filter, 0, fv_warp_filter_names,                                           \
              "How to read between pixels; labels take the nearest"),                          \
        FV_COLOR(Args, background,                                                             \
                 "What lies beyond the edges. Without it: white, clear where there is alpha, " \
                 "and 0 for a quantity"),                                                      \
        FV_OPTIONAL_CHOICE(Args, border, fv_border_names, "In place of a background")
#define FV_WARP_STYLE(args) ((FvWarpStyle){(args)->filter, (args)->border, (args)->background})

/* A step's result of this size. `warp` gives the matrix and the points, and `style` the rest. */
FvImage fv_warped(FvExec *x, FvImage in, int width, int height, FvWarp warp, FvWarpStyle style);
/* The same for a warp by a matrix alone, without aliasing where it shrinks. */
FvImage fv_warped_smoothly(FvExec *x, FvImage in, int width, int height, FvWarp warp,
                           FvWarpStyle style);

/* A pixel's height over its width. */
double fv_pixel_aspect(const FvDescription *description);
/* The result of the step `rotate`. */
FvImage fv_rotated(FvExec *x, FvImage in, double angle, bool expand, FvWarpStyle style);
