/* Neighborhood filters: linear, rank and edge-preserving. */
#pragma once

#include "core/image.h"
#include "core/sample.h"
#include "core/stream.h"

enum {
    FV_MAX_TAPS = 4095, /* along one axis of `separable`, `box` and `correlate` */
    FV_MAX_RANK_RADIUS = 50,
    FV_MAX_BILATERAL_RADIUS = 50,
    FV_MAX_BILATERAL_CHANNELS = 4, /* of `nlmeans` too */
    FV_MAX_NLMEANS_RADIUS = 15,
    FV_MAX_NLMEANS_PATCH = 5,
};

/* Weights in host memory: dst[i] is the sum of weights[k] * src[i + k - origin]. */
typedef struct {
    const float *weights;
    int count, origin;
} FvTaps;

/* A neighbor at (dx, dy) whose color is d away, over all channels, has the weight
 * exp(-(dx^2 + dy^2) / (2 sigma^2) - d^2 / (2 range^2)). */
typedef struct {
    int radius_x, radius_y;
    float sigma, range;
    FvBorder border;
} FvBilateral;

/* Where the patch around a neighbor differs from a pixel's own by the mean square d^2, over all
 * channels, that neighbor has the weight exp(-max(d^2 - 2 sigma^2, 0) / h^2). */
typedef struct {
    int radius, patch; /* of the window and of a patch; both at least 1 */
    float h, sigma;
    FvBorder border;
} FvNlmeans;

typedef struct {
    float rate, weight;
} FvBiharmonicStep;

typedef struct {
    /* Correlates the rows and the columns. dst has any size. */
    void (*separable)(FvStream *s, FvImage dst, FvImage src, FvTaps along_x, FvTaps along_y,
                      FvBorder border);

    /* The mean of each window, at about the same cost for any radius. */
    void (*box)(FvStream *s, FvImage dst, FvImage src, int radius_x, int radius_y, FvBorder border);

    /* dst(x, y) is the sum of kernel(i, j) * src(x + i - origin_x, y + j - origin_y), term by
     * term; one whose weight is 0 may be left out. The kernel is one channel of F32 in the back
     * end's memory. dst has any size. */
    void (*correlate)(FvStream *s, FvImage dst, FvImage src, FvImage kernel, int origin_x,
                      int origin_y, FvBorder border);

    /* The sample of each window that has `rank` others below it. A window that holds NaN gives
     * any one of its samples. */
    void (*rank)(FvStream *s, FvImage dst, FvImage src, int radius_x, int radius_y, int rank,
                 FvBorder border);

    /* The weighted mean of each window. One that holds a sample that is not finite gives NaN, at
     * least in that channel. */
    void (*bilateral)(FvStream *s, FvImage dst, FvImage src, FvBilateral window);

    /* Non-local means. It may be NaN as far as a sample that is not finite lies in
     * any of its patches. */
    void (*nlmeans)(FvStream *s, FvImage dst, FvImage src, FvNlmeans window);

    /* Canny's candidates: the pixels whose Sobel gradient is strongest along its own line. Those
     * over `low` are 1 in dst's first channel, and those over `high` in its second; the outermost
     * never are. Neither level is negative. Both are planar: dst U8, and src one channel of F32. */
    void (*ridges)(FvStream *s, FvImage dst, FvImage src, float low, float high);

    /* One step of biharmonic inpainting, at the points only: dst += weight * (src - rate *
     * L(L(src)) - dst), where L is the Laplacian with reflected borders. Both are planar F32, and
     * `points` is as `hough` takes it. */
    void (*biharmonic_step)(FvStream *s, FvImage dst, FvImage src, FvImage points,
                            FvBiharmonicStep step);
} FvFiltersTable;
