/* An image's samples as CSV or as a JSON array, printed on all cores. Any thread may call it. */
#pragma once

#include "core/image.h"
#include "core/stream.h"

typedef enum {
    FV_PRINT_CSV, /* a line for each sample of a signal, or each row of an image */
    FV_PRINT_JSON /* nested as the NPY file would be; a complex number is a pair; NaN is null */
} FvPrintStyle;

/* The most bytes that fv_print_samples writes. */
size_t fv_print_bound(FvImage shape);

/* `image` is interleaved, in host memory, and not of F64. Returns the end of the text, which has no
 * zero byte, or NULL once the job is canceled or late. */
char *fv_print_samples(char *to, FvImage image, FvPrintStyle style, const FvCancelToken *cancel,
                       FvError *error);
