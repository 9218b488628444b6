/* The axes that run over a TIFF's pages, as ImageJ, OME and tifffile describe them. */
#pragma once

#include "codec/stack.h"
#include "codec/tiff/ifd.h"

typedef enum { FV_BY_NOBODY, FV_BY_IMAGEJ, FV_BY_OME, FV_BY_TIFFFILE } FvDescriber;

/* Plain numbers, which a page index keeps from one time point to the next. */
typedef struct {
    FvDescriber describer;
    int count;           /* of lengths, the slowest first; ImageJ's and OME's have none of 1 */
    FvStackShape pages;  /* its letters may be unknown, or go on to name a page's own axes */
    int64_t plane_count; /* more than the pages, where all planes lie behind the first */
    int64_t stated;      /* planes that the description claims and the file lacks, or 0 */
    int series_count;    /* of an OME file */
    int first_page;      /* of the series that was asked for */
    bool is_shuffled;    /* an OME file's pages are not just those of its axes, in their order */
    double interval;     /* seconds between time points, or 0 */
} FvTiffAxes;

/* Where no description fits the file, one axis without a letter runs over all of its pages.
 * `series` is as in FvReadOptions. `named` gets the channels' names. */
FvTiffAxes fv_tiff_read_axes(FvBytes file, int page_count, int series, FvStack *named);

/* For a shuffled file: notes each page's position in the order of the axes, or -1 for a page of
 * another series. False where some plane has no page. */
bool fv_tiff_order_pages(FvBytes file, int *position_of_page, int page_count, int series);

/* The directory of a page, which a series begins with. */
FvIfd fv_tiff_directory_of(FvBytes file, int page);
