/* What many operations do with whole images. A conversion is at most one pass, and gives `image`
 * itself where there is nothing to do, so its result may have any type and strides. */
#pragma once

#include "backend/primitives.h"

FvImage fv_premultiplied(FvExec *x, FvImage image);

/* One channel without alpha: the luma, times the alpha where there is one. */
FvImage fv_luma_image(FvExec *x, FvImage image);
/* The same as an expression. */
FvValue fv_load_luma(FvProgram *p, FvImage image);

/* The input of a pointwise step in memory. */
FvImage fv_stored(FvProgram *p, FvPixel in);

/* The colors of that input in memory, with NaN where it is clear, so that measurements skip them.
 */
FvImage fv_visible_colors(FvProgram *p, FvPixel in);

/* fv_result for a step that only moves samples, and so leaves labels their type. */
FvImage fv_moved_result(FvExec *x, FvImage shape);

/* Resamples all of src to the size of dst. Returns dst. */
FvImage fv_resize_into(FvExec *x, FvImage dst, FvImage src, FvFilter filter);

/* Fails the job, blaming the parameter, unless its image has the size of `in`. The second also
 * wants the same number of colors, or gray on one side. */
bool fv_check_size(FvExec *x, FvImage in, FvImage other, const char *parameter);
bool fv_check_colors(FvExec *x, FvImage in, FvImage other, const char *parameter);

/* A long expression fits in one program for this many channels. No image of more has alpha. */
enum { FV_CHANNEL_GROUP = 4 };
FvImage fv_channel_group(FvImage image, int first);

/* One column of fv_moments' table as a single pixel, which a program loads for every pixel. */
FvImage fv_moment(FvImage table, int column);

typedef struct {
    double x, y;
} FvPoint;

static inline bool fv_is_spectrum(FvImage image)
{
    return image.kind == FV_SPECTRUM || image.kind == FV_SIGNAL_SPECTRUM;
}

/* How far a window of this radius reaches along y: not at all in a signal. */
static inline int fv_radius_y(FvImage image, int radius)
{
    return image.kind == FV_SIGNAL ? 0 : radius;
}
