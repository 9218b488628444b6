/* An image is a view: it owns nothing and is passed by value. Four free strides describe planar
 * and interleaved layouts alike, and make a crop, a channel, a flip or a transpose cost nothing.
 * A volume is an image of more than one plane, and its pixels are those of all planes.
 * Inside a job `data` points into the back end's memory, which only primitives may touch. */
#pragma once

#include "core/description.h"

FV_BEGIN_C

enum {
    FV_MAX_CHANNELS = 16,
    FV_MAX_SIDE = 1 << 29, /* keeps a coordinate and its reflection within an int */
};

typedef enum {
    FV_U8,  /* stands for 0..1 */
    FV_U16, /* stands for 0..1, in the machine's byte order */
    FV_F32,
    FV_I32, /* labels; stands for itself */
    FV_F64, /* measurements */
    FV_C64, /* spectra: two floats */
} FvType;

/* Where there is alpha, it is the last channel. */
typedef enum { FV_NO_ALPHA, FV_STRAIGHT, FV_PREMULTIPLIED } FvAlpha;

/* What the samples mean, which decides how they are written out. */
typedef enum {
    FV_IMAGE_2D,
    FV_SIGNAL, /* one row */
    FV_LABELS,
    FV_SPECTRUM,
    FV_SIGNAL_SPECTRUM,
    FV_KERNEL,
    FV_SPECTROGRAM, /* until a step takes it, as an image */
} FvKind;

typedef struct {
    void *data;
    int width, height, channels, depth;
    ptrdiff_t x_stride, y_stride, c_stride, z_stride; /* in samples; may be zero or negative */
    FvType type;
    FvAlpha alpha;
    FvKind kind;
} FvImage;

typedef struct {
    int left, top, width, height;
} FvRectangle;

/* What a file holds, or a chain of steps gives. */
typedef struct {
    FvImage image;
    FvDescription description;
} FvDescribedImage;

/* A position, an offset or a size. */
typedef struct {
    int x, y, z;
} FvTriple;

/* The sides of a sample. */
typedef struct {
    double sides[FV_SPATIAL_AXES];
    bool is_known; /* they are in micrometers; else each is 1 */
} FvVoxel;

FvVoxel fv_voxel_of(const FvDescription *description, FvImage shape);

/* A shape is an image whose data and strides do not matter. This one is an opaque plane. */
FvImage fv_shape(int width, int height, int channels, FvType type);
FvImage fv_resized(FvImage shape, int width, int height);
FvImage fv_deepened(FvImage shape, int depth);
FvImage fv_retyped(FvImage shape, FvType type);

/* `shape` laid out over `data` with no gaps. Each takes fv_image_bytes(shape). */
FvImage fv_planar(FvImage shape, void *data);      /* czyx */
FvImage fv_interleaved(FvImage shape, void *data); /* zyxc */
/* `axes` has the slowest first, and names each of z, c, y and x that is longer than 1. */
FvImage fv_laid_out(FvImage shape, const char *axes, void *data);
bool fv_is_planar(FvImage image);
bool fv_is_interleaved(FvImage image);
bool fv_is_laid_out(FvImage image, const char *axes);
/* Along the axis of this letter; 1 for one that an image lacks, such as t. */
int fv_length_along(FvImage shape, char axis);

static inline bool fv_is_volume(FvImage image)
{
    return image.depth > 1;
}

static inline bool fv_is_signal_or_its_spectrum(FvImage image)
{
    return image.kind == FV_SIGNAL || image.kind == FV_SIGNAL_SPECTRUM;
}

size_t fv_type_size(FvType type);
size_t fv_pixel_count(FvImage shape);
size_t fv_sample_count(FvImage shape);
size_t fv_image_bytes(FvImage shape);
int fv_color_count(FvImage shape); /* channels other than alpha */

typedef struct {
    char text[48];
} FvExtentText;

/* "640 by 480", or "640 by 480 by 32", for messages. */
FvExtentText fv_extent_text(FvImage shape);

/* Other views of the same samples. The caller keeps within the bounds. */
FvImage fv_window(FvImage image, int left, int top, int width, int height);
FvImage fv_channels(FvImage image, int first, int count); /* has no alpha state */
FvImage fv_channel(FvImage image, int index);
FvImage fv_colors(FvImage image);
FvImage fv_planes(FvImage image, int first, int count);
FvImage fv_plane(FvImage image, int index);
FvImage fv_flipped_x(FvImage image);
FvImage fv_flipped_y(FvImage image);
FvImage fv_transposed(FvImage image);
FvImage fv_swapped_yz(FvImage image);
/* The columns of one channel as the channels of a signal, or of its spectrum. */
FvImage fv_columns_as_signal(FvImage image);
/* All planes as one tall image, each below the one before, where their strides allow that. */
bool fv_can_stack_planes(FvImage image);
FvImage fv_stacked_planes(FvImage image);
/* Repeats each axis of length 1 (a scalar, a row, one channel) to the length that `shape` has. */
FvImage fv_broadcast(FvImage image, FvImage shape);
/* A complex image's parts as floats: every channel's, or one channel's as two channels. */
FvImage fv_real_part(FvImage complex_image);
FvImage fv_imaginary_part(FvImage complex_image);
FvImage fv_both_parts(FvImage complex_image, int channel);

FV_END_C
