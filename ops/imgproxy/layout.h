/* imgproxy's arithmetic of sizes and positions. An array of two is along x and then y, in the image
 * as it is seen after rotate and flip. */
#pragma once

#include "ops/geometry/canvas.h"

typedef enum {
    FV_RESIZE_FIT,
    FV_RESIZE_FILL,
    FV_RESIZE_FILL_DOWN,
    FV_RESIZE_FORCE,
    FV_RESIZE_AUTO,
} FvResizingType;

/* These follow the nine of canvas.h. */
enum { FV_FOCUS_POINT = FV_GRAVITIES, FV_SMART, FV_TILED, FV_NO_GRAVITY };

typedef struct {
    int type;
    double offset[2]; /* in pixels, or between -1 and 1 a share; for a focus point, that point */
} FvGravity;

typedef struct {
    bool is_on;
    FvGravity gravity;
} FvExtension;

typedef struct {
    double crop[2]; /* in pixels, below 1 a share, and 0 for all */
    FvGravity crop_gravity, gravity;
    FvResizingType type;
    double size[2], min_size[2]; /* 0 where there is none */
    double zoom[2], dpr;
    bool enlarge;
    FvExtension extend, extend_aspect_ratio;
    double pad_before[2], pad_after[2];
} FvSizing;

typedef struct {
    int cropped[2];   /* the part of the input that is used */
    double scaled[2]; /* its size after resizing, which may be far more than is computed */
    int kept[2];      /* the part of that which the result shows */
    int canvas[2], offset[2];
    double dpr; /* what the ban on enlarging leaves of it, for offsets and padding */
} FvImgproxyLayout;

FvImgproxyLayout fv_imgproxy_layout(const FvSizing *sizing, int width, int height);

/* A gravity's offset in pixels, within a side of this length. */
double fv_imgproxy_offset(const FvGravity *gravity, int axis, double outer, double dpr);
/* Where `inner` begins within `outer`. It may overhang by up to so many pixels. */
double fv_imgproxy_position(const FvGravity *gravity, int axis, double outer, double inner,
                            double dpr, double overhang);
