/* Reads a TIFF's pages as the planes and channels of a stack, one time point at a time. */
#pragma once

#include "codec/tiff/axes.h"
#include "codec/tiff/ifd.h"

/* Zero for a file that is read as one page. */
typedef struct {
    FvTiffAxes found;
    FvStackShape shape;
    FvAxes layout;         /* the pages' axes, and then those of a decoded page */
    int page_count;        /* of the file */
    int *position_of_page; /* NULL where the pages are in the order of their axes */
    int first_page;        /* of this time point */
    FvImage page;          /* the shape of each */
    FvNumberFormat format; /* as the file has them */
    size_t numbers_at;     /* not 0 if this time point's numbers lie end to end, uncompressed */
} FvTiffStack;

/* Finds the axes, from the request or from the file. With none, it leaves `stack` as it is. */
bool fv_tiff_find_stack(FvInput *input, FvTiffStack *stack, FvError *error);

/* Makes the stack of `stored`, which describes `first`, the directory of `first_page`. `is_raw`
 * says that numbers of its `format` are the samples, if they are not compressed. */
bool fv_tiff_describe_stack(FvInput *input, FvTiffStack *stack, FvIfd first, bool is_raw,
                            FvError *error);

bool fv_tiff_decode_stack(FvInput *input, const FvTiffStack *stack, const FvCancelToken *cancel,
                          FvError *error);

void fv_tiff_close_stack(FvTiffStack *stack);
