/* What is kept of a file beside its pixels. Everything else, GPS included, is dropped. */
#pragma once

#include "core/exec.h"

enum { FV_MAX_PROFILE_BYTES = 8 << 20 }; /* a larger ICC profile is dropped */

#define FV_CENTIMETERS_PER_INCH 2.54

/* Zero-initialized, it says nothing. */
typedef struct {
    int orientation;     /* as EXIF numbers it, 1 to 8, or 0 */
    FvBytes profile;     /* ICC, or empty */
    double dpi_x, dpi_y; /* or 0 */
} FvMetadata;

/* Takes the orientation from an EXIF block, with or without its "Exif\0\0", and the resolution too
 * where `metadata` has none. What is damaged is ignored. */
void fv_exif_read(FvBytes exif, FvMetadata *metadata);

/* The view that shows stored pixels upright. */
FvImage fv_upright(FvImage stored, int orientation);

/* What an input's metadata says of `result`, which is upright and has come of it by `lineage`. */
FvMetadata fv_metadata_inherit(const FvMetadata *input, FvLineage lineage, FvImage result);
