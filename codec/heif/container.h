/* What HEIC and AVIF share: the HEIF container's description of its primary image. It is read here
 * because the libraries differ in what they tell of it, and turn an image by copying it. */
#pragma once

#include "codec/reader.h"

typedef struct {
    int width, height;   /* as coded, or 0 where the file does not say */
    int bits;            /* of a sample, as coded */
    bool is_gray;        /* as far as the container says */
    FvBytes aperture;    /* the `clap` box, or empty */
    bool is_cut_at_turn; /* it comes after a rotation or mirror, against the standard */
    int left, top;       /* of `stored` in the coded image */
} FvHeif;

/* Sets the input's orientation and color space, and refuses a file that is cut short. */
bool fv_heif_read(FvInput *input, FvHeif *heif, FvError *error);

/* Leaves no item of the file turned, mirrored or cropped. */
void fv_heif_drop_transformations(uint8_t *file, size_t size);

/* Takes what an EXIF block says, but for its orientation, which only repeats the container's. */
void fv_heif_read_exif(FvInput *input, FvBytes exif);

/* For a file with no profile. Code points that mean sRGB, or that are unknown, say nothing. */
void fv_heif_take_codes(FvMetadata *metadata, int primaries, int transfer);

/* Describes the input as the clean aperture of an image of the size and bits in `heif`. */
bool fv_heif_describe(FvInput *input, FvHeif *heif, int channels, FvError *error);

/* A thread for each phone's tile that would fit into an image, as far as there are cores. */
int fv_heif_threads(int width, int height);

/* Fills the input's pixels from a view of each channel of the coded image, with samples of
 * `bits`, which are widened to 16 if they are more than 8. */
bool fv_heif_take_channels(FvInput *input, const FvHeif *heif, const FvImage *channels,
                           const int *bits, FvError *error);
