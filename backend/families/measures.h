/* Reductions, prefix sums, stream compaction and the Hough transform. */
#pragma once

#include "core/image.h"
#include "core/sample.h"
#include "core/stream.h"

enum { FV_MAX_BINS = 65536 };

/* The columns of a row of `moments`. They are of the finite samples; with none, count is 0 and
 * sum is 0, and the rest are NaN. */
enum {
    FV_MOMENT_MIN,
    FV_MOMENT_MAX,
    FV_MOMENT_MEAN,
    FV_MOMENT_STDDEV,
    FV_MOMENT_SUM,
    FV_MOMENT_COUNT,
    FV_MOMENTS
};

/* The rows and the columns of `min_max_loc`. All are NaN where no sample is finite. */
enum { FV_LOWEST, FV_HIGHEST, FV_EXTREMES };
enum { FV_EXTREME_VALUE, FV_EXTREME_X, FV_EXTREME_Y, FV_EXTREME_COLUMNS };

/* The channels of a list of points, as `compact` writes it. */
enum { FV_POINT_X, FV_POINT_Y, FV_POINT_VALUES };

/* Row i of a Hough transform has the angle first + i * step, in radians. A point falls in its bin
 * origin + round(x cos angle + y sin angle), if there is one. A shear divides both factors by the
 * larger, so that the bins keep step with the pixels at every angle. */
typedef struct {
    double first, step;
    int origin;
    bool shears;
} FvHoughAngles;

typedef struct {
    /* dst is planar F64: FV_MOMENTS wide, with a row for each channel of src. Sums are doubles. */
    void (*moments)(FvStream *s, FvImage dst, FvImage src);

    /* The least and the greatest finite sample of one channel of under 2^32 pixels, and where each
     * first occurs in raster order. dst is planar F64. */
    void (*min_max_loc)(FvStream *s, FvImage dst, FvImage src);

    /* dst is planar F64, with a row for each channel of src: the count under `low`, the counts of
     * dst.width - 2 equal bins, and the count over `high`. A sample v falls in the bin
     * floor(((double)v - low) * (bins / (high - low))), `high` in the last, and NaN nowhere. */
    void (*histogram)(FvStream *s, FvImage dst, FvImage src, double low, double high);

    /* dst(x, y) is the sum of src(0..x, y), taken in doubles; transposed views give the sums down
     * the columns. src may be F64 too. dst is F32, I32 or F64, and may be src. I32 samples are not
     * rounded to floats, so their sums are exact. */
    void (*prefix_sum)(FvStream *s, FvImage dst, FvImage src);

    /* Lists the non-zero samples of one channel in raster order. dst is one row of F32, I32 or F64
     * with a pixel for each: x, y, and the channels there of `values`, which has the mask's size,
     * or no channels. Those past dst's width (which may be 0) are left out, and pixels to spare
     * hold -1. `count` is one F64, and counts them all. Both inputs may be F64 too. */
    void (*compact)(FvStream *s, FvImage dst, FvImage count, FvImage mask, FvImage values);

    /* At each peak of src, or the middle of a flat one, its prominence as SciPy defines it; 0
     * elsewhere. Both are one gapless row of F32. */
    void (*prominence)(FvStream *s, FvImage dst, FvImage src);

    /* The Hough transform for lines: counts the points in each bin of each angle. `points` is
     * planar I32 as `compact` writes it, with none to spare. dst is one channel of planar I32. */
    void (*hough)(FvStream *s, FvImage dst, FvImage points, FvHoughAngles angles);
} FvMeasuresTable;
