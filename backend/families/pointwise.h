/* Primitives whose result at a pixel follows from its own samples: map programs, lookup tables and
 * CLAHE (contrast-limited adaptive histogram equalization). */
#pragma once

#include "core/image.h"
#include "core/map/map.h"
#include "core/sample.h"
#include "core/stream.h"

enum { FV_MAX_CLAHE_CELLS = 64 /* along a side */, FV_MAX_CLAHE_BINS = 4096 };

/* The values that a table's entries cover. With `smooth` the first entry lies at `low` and the last
 * at `high`, with straight lines between. Otherwise each is a bin, as in `histogram`. */
typedef struct {
    double low, high;
    bool smooth;
} FvDomain;

/* CLAHE's grid of cells, from the top left, that covers an image. What it reaches past the image is
 * mirrored about the last column or row. */
typedef struct {
    int width, height; /* of a cell */
    int across, down;
} FvClaheGrid;

typedef struct {
    /* Also reads F64, and writes I32 and F64. */
    void (*map)(FvStream *s, FvImage dst, const FvMap *map);

    /* Each sample's entry in `table`, a row of F32 with dst's channels. What lies beyond the domain
     * takes the nearer end, and NaN stays. I32 samples are not rounded to floats. */
    void (*lookup)(FvStream *s, FvImage dst, FvImage src, FvImage table, FvDomain domain);

    /* dst is planar I32, with a row for each cell in raster order and a column for each of so many
     * levels from 0 to 1. A sample of the one channel counts for the nearest, and NaN for none. */
    void (*clahe_histograms)(FvStream *s, FvImage dst, FvImage src, FvClaheGrid cells);

    /* Looks one channel up in planar F32 tables of that shape, along straight lines between their
     * entries and between the middles of the cells. NaN stays. */
    void (*clahe_lookup)(FvStream *s, FvImage dst, FvImage src, FvImage tables, FvClaheGrid cells);
} FvPointwiseTable;
