/* libtiff over memory, with its complaints kept instead of printed. */
#pragma once

#include "codec/buffer.h"

#include <tiffio.h>

/* Set `input` or `output`, and leave it where it is while the TIFF is open. */
typedef struct {
    FvBytes input;
    FvBuffer *output;
    FvError *error; /* for a lack of room in `output` */

    char complaint[160]; /* the first error, or warning of damaged pixels */
    uint64_t position;
} FvTiffFile;

TIFF *fv_tiff_open(FvTiffFile *file, const char *mode);
