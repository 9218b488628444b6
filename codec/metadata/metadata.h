/* What is kept of a file beside its pixels. Everything else, GPS included, is dropped. */
#pragma once

#include "core/image.h"

enum { FV_MAX_PROFILE_BYTES = 16 << 20 }; /* that is unpacked; all that a JPEG can hold */

#define FV_CENTIMETERS_PER_INCH 2.54
#define FV_MICROMETERS_PER_INCH 25400.0

/* A color space stated in numbers, as by a PNG's chunks. It outranks a profile, and has either a
 * transfer or a gamma, or else says nothing. */
typedef struct {
    uint32_t primaries, transfer; /* code points of ITU-T H.273 */
    uint32_t peak;                /* of HDR, in cd/m2, or 0 */
    uint32_t gamma;               /* these two as gAMA and cHRM have them */
    uint32_t chromaticities[8];   /* or zeros, for sRGB's */
} FvColorCodes;

enum { FV_MAX_CREDIT = 1024 };

/* In UTF-8 that XML can hold, or empty. */
typedef struct {
    char copyright[FV_MAX_CREDIT], creator[FV_MAX_CREDIT];
} FvCredits;

static inline bool fv_has_credits(const FvCredits *credits)
{
    return credits->copyright[0] || credits->creator[0];
}

enum { FV_MAX_CHANNEL_NAME = 64 };

/* Zero for a file that is no stack. */
typedef struct {
    FvAxes axes;
    FvAxes layout; /* the order in which the samples in memory have them */
    bool is_ome;
    double interval; /* seconds between time points, or 0 */
    char channel_names[FV_MAX_CHANNELS]
                      [FV_MAX_CHANNEL_NAME]; /* any bytes, at its first time point */
} FvStack;

/* Zero-initialized, it says nothing. Of a sandboxed reader's, the daemon takes only the fields that
 * codec/sandbox/remote.c checks. */
typedef struct {
    int orientation; /* as EXIF numbers it, 1 to 8, or 0 */
    FvBytes profile; /* ICC, or empty */
    FvColorCodes codes;
    double dpi_x, dpi_y; /* or 0 */
    bool is_calibrated;  /* they give the subject's scale, as ImageJ's and OME's files do */
    double z_spacing;    /* micrometers between a stack's pages, or 0 */
    bool has_spares;     /* as in FvDescription */
    double rate;         /* of sound, in samples a second */
    int sound_bits;      /* 16 or 24 where such integers hold a sound file's samples, or 0 */
    FvStack stack;
    FvScaling scaling; /* for a writer to note in the file */
    FvCredits credits; /* likewise */
} FvMetadata;

/* Takes the orientation from an EXIF block, with or without its "Exif\0\0", and the resolution too
 * where `metadata` has none. What is damaged is ignored. */
void fv_exif_read(FvBytes exif, FvMetadata *metadata);

enum { FV_MAX_EXIF = 64 + 2 * FV_MAX_CREDIT };
/* A new EXIF block of nothing but the credits, without "Exif\0\0". It lies in `room`, and is empty
 * where there are none. */
FvBytes fv_exif_write(const FvCredits *credits, uint8_t room[FV_MAX_EXIF]);

/* The view that shows stored pixels upright. */
FvImage fv_upright(FvImage stored, int orientation);

/* Sets the spacing of the upright image, and whether it has spare channels. */
void fv_metadata_describe(const FvMetadata *metadata, FvDescription *description);
/* Whether whole dots per unit, of at most `most`, can give the resolution. A print's may be
 * rounded, and a subject's scale only within half a percent. */
bool fv_resolution_fits(const FvMetadata *metadata, double inches_per_unit, double most);
/* What a file of this image is to carry, but for its color space. */
FvMetadata fv_metadata_of(FvImage image, const FvDescription *description);
