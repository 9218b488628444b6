/* What is kept of a file beside its pixels. Everything else, GPS included, is dropped. */
#pragma once

#include "core/image.h"

enum { FV_MAX_PROFILE_BYTES = 8 << 20 }; /* a larger ICC profile is dropped */

#define FV_CENTIMETERS_PER_INCH 2.54

/* Zero-initialized, it says nothing. */
typedef struct {
    int orientation;     /* as EXIF numbers it, 1 to 8, or 0 */
    FvBytes profile;     /* ICC, or empty */
    double dpi_x, dpi_y; /* or 0 */
    bool is_calibrated;  /* they give the subject's scale, as ImageJ's and OME's files do */
    double z_spacing;    /* micrometers between a stack's pages, or 0 */
    FvScaling scaling;   /* for a writer to note in the file */
} FvMetadata;

/* Takes the orientation from an EXIF block, with or without its "Exif\0\0", and the resolution too
 * where `metadata` has none. What is damaged is ignored. */
void fv_exif_read(FvBytes exif, FvMetadata *metadata);

/* The view that shows stored pixels upright. */
FvImage fv_upright(FvImage stored, int orientation);

/* Sets the spacing of the upright image. */
void fv_metadata_describe(const FvMetadata *metadata, FvDescription *description);
/* What a file of this image is to carry. */
FvMetadata fv_metadata_of(FvImage image, const FvDescription *description);
