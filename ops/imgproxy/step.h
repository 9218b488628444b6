/* All that imgproxy's options do to pixels, in its order. It is one step, since the original's size
 * decides what dpr means for each later part. No family lists it: only imgproxy's URLs reach it. */
#pragma once

#include "ops/imgproxy/layout.h"

typedef struct {
    bool trims, trims_evenly[2];
    double trim_threshold; /* of 255 */
    int quarter_turns;     /* clockwise, from 0 to 3 */
    bool flips[2];         /* after turning */
    FvSizing sizing;
    double blur, sharpen, pixelate;
    double watermark_opacity, watermark_scale;
    FvGravity watermark_gravity;

    /* These are parameters, so that the runner brings them into the input's color space. For
     * trimming, what is clear counts as the key. */
    FvList trim_color, trim_key, background;
    FvImage watermark;
} FvImgproxyStep;

extern const FvOpDef fv_op_imgproxy;
