/* Primitives that make or measure labels: connected components, SLIC superpixels, the watershed,
 * region statistics and contours. `label`, `watershed` and `region_stats` take volumes too, where
 * `diagonals` means 26 neighbors and not 6. */
#pragma once

#include "core/image.h"
#include "core/sample.h"
#include "core/stream.h"

enum { FV_MAX_SLIC_FEATURES = 3 };

/* The rows of `region_stats`. All are 0 for a label that no pixel has. */
enum {
    FV_REGION_AREA,
    FV_REGION_SUM,    /* of the finite values */
    FV_REGION_FINITE, /* how many those are */
    FV_REGION_SUM_X,
    FV_REGION_SUM_Y,
    FV_REGION_LEAST, /* of the finite values */
    FV_REGION_GREATEST,
    FV_REGION_RIGHT, /* one past the last column. The rows from here on take longer */
    FV_REGION_BOTTOM,
    FV_REGION_BACK,
    FV_REGION_LEFT,
    FV_REGION_TOP,
    FV_REGION_FRONT,
    FV_REGION_SUM_Z,
    FV_REGION_SUM_XX, /* these six wrap around at 2^64 */
    FV_REGION_SUM_XY,
    FV_REGION_SUM_XZ,
    FV_REGION_SUM_YY,
    FV_REGION_SUM_YZ,
    FV_REGION_SUM_ZZ,
    FV_REGION_STRAIGHT, /* pixels of the outline, by how it passes them; 0 in a volume */
    FV_REGION_DIAGONAL,
    FV_REGION_BENT,
    FV_REGION_STATS
};

/* SLIC's equal cells over an image, each with a cluster center. */
typedef struct {
    int columns, rows;
    float weight; /* of a squared distance in pixels, beside a squared difference of features */
} FvSlicGrid;

/* What `trace_contours` traces. Each label but 0 is a region, which has loops around it and its
 * holes. */
typedef struct {
    FvImage labels; /* one channel of I32 */
    FvImage values; /* one channel of F32, or none */
    float level;    /* with values, a point lies where they pass this; without, halfway */
    bool diagonals; /* pixels that meet at a corner share a loop */
} FvContours;

/* The channels of its polygons, and the columns of its counts. */
enum {
    FV_POLYGON_LABEL,
    FV_POLYGON_IS_HOLE,
    FV_POLYGON_START,
    FV_POLYGON_LENGTH,
    FV_POLYGON_FIELDS
};
enum { FV_CONTOUR_CRACKS, FV_CONTOUR_POLYGONS, FV_CONTOUR_POINTS, FV_CONTOUR_COUNTS };

typedef struct {
    /* Numbers the connected components of non-zero samples of one channel from 1, in the raster
     * order of their first pixels. In I32, only equal neighbors connect. dst is planar I32, and
     * `count` one F64. */
    void (*label)(FvStream *s, FvImage dst, FvImage count, FvImage src, bool diagonals);

    /* 1 in the connected components of non-zero samples of `mask` that hold a non-zero sample of
     * `marks`, and 0 elsewhere. All have one channel, and the mask is not I32. */
    void (*marked_components)(FvStream *s, FvImage dst, FvImage mask, FvImage marks,
                              bool diagonals);

    /* SLIC's assignment: the nearest center of each pixel's cell and the eight around it: of equals
     * the first, and its own if none is at a finite distance. Centers are numbered by rows from 1,
     * and are those pixels of a row whose channels are x, y and the features. All are planar: F32,
     * and dst I32.
     */
    void (*slic_assign)(FvStream *s, FvImage dst, FvImage features, FvImage centers,
                        FvSlicGrid cells);

    /* Numbers the sets of equal labels that join by their sides, as `label` does; 0 is like any
     * other. One of under `least_area` pixels joins that of the pixel before its first, or in
     * column 0, above it. `labels` is planar I32 too, of under 2 billion pixels. */
    void (*enforce_connectivity)(FvStream *s, FvImage dst, FvImage count, FvImage labels,
                                 int least_area);

    /* Water rises from the non-zero markers, and a pixel takes the label of the neighbor that it
     * reaches first: at the lowest level, then in the fewest steps at that level. What is NaN, or
     * walled in by it, gets 0. `markers` is I32, and dst planar I32. One channel; may wait for the
     * stream. */
    void (*watershed)(FvStream *s, FvImage dst, FvImage ground, FvImage markers, bool diagonals);

    /* dst is planar F64, with a column for each label from 0, and the first so many of the
     * FV_REGION_STATS rows. Label 0 and those without a column are left out. `labels` is one
     * channel of I32, and `values` one channel or none. Each value is cut to a multiple of `unit`,
     * a power of two, so that sums are exact in any order; they must stay under 2^63 units. */
    void (*region_stats)(FvStream *s, FvImage dst, FvImage labels, FvImage values, double unit);

    /* Marching squares: a loop has a point between each pixel of its region and each neighbor
     * outside, but without values none in line with the two beside it. Loops come in the raster
     * order of their first pixels, and keep the region on the right. `polygons` and `points` (x, y)
     * are interleaved rows of F64, with a polygon for every four points; `counts` is planar F64.
     * With more cracks than there is room for points, only those are counted. May wait for the
     * stream. */
    void (*trace_contours)(FvStream *s, FvImage polygons, FvImage points, FvImage counts,
                           const FvContours *job);
} FvRegionsTable;
