/* Primitives on volumes, as operations call them: counted, paced, and skipped in a dry run or after
 * a failure. Each that has a dst returns it. Unless it says otherwise, it takes any channels. */
#pragma once

#include "backend/primitives.h"
#include "backend/volumes/primitives.h"

static inline FvTriple fv_size_of(FvImage image)
{
    return (FvTriple){image.width, image.height, image.depth};
}

static inline FvImage fv_sized(FvImage shape, FvTriple size)
{
    return fv_deepened(fv_resized(shape, size.x, size.y), size.z);
}

static inline FvImage fv_block(FvImage volume, FvTriple start, FvTriple size)
{
    return fv_planes(fv_window(volume, start.x, start.y, size.x, size.y), start.z, size.z);
}

/* Of one channel. */
static inline FvImage fv_planes_as_channels(FvImage volume)
{
    FvImage image = fv_plane(volume, 0);
    image.channels = volume.depth;
    image.c_stride = volume.z_stride;
    return image;
}

/* Of planes that have no gaps. */
static inline FvImage fv_planes_as_rows(FvImage volume)
{
    return fv_plane(fv_swapped_yz(fv_resized(volume, volume.width * volume.height, 1)), 0);
}

/* ---- Made of the primitives for planes: one pass over all planes, and one along z ---- */

FvImage fv_separable_3d(FvExec *x, FvImage dst, FvImage src, const FvTaps taps[FV_SPATIAL_AXES],
                        FvBorder border);
FvImage fv_box_3d(FvExec *x, FvImage dst, FvImage src, FvTriple radius, FvBorder border);
/* The radii are at most FV_MAX_RANK_RADIUS. */
FvImage fv_extreme_3d(FvExec *x, FvImage dst, FvImage src, FvTriple radius, bool greatest,
                      FvBorder border);
FvImage fv_resample_3d(FvExec *x, FvImage dst, FvImage src,
                       const FvSampling samplings[FV_SPATIAL_AXES]);

/* What fv_dft does with a volume. */
FvImage fv_dft_3d(FvExec *x, FvImage dst, FvImage src, bool inverse, double scale);

/* ---- backend/volumes/primitives.h ---- */

FvImage fv_pad_3d(FvExec *x, FvImage dst, FvImage src, FvTriple offset, FvBorder border);
FvImage fv_project(FvExec *x, FvImage dst, FvImage src, FvReducer reducer, double scale);
/* These two take one channel. */
FvImage fv_stencil(FvExec *x, FvImage dst, FvImage src, FvStencil stencil);
FvImage fv_select_rank(FvExec *x, FvImage dst, FvImage src, FvTriple window, int rank);

/* The shortest line of at least this length: 16 times a power of two times a radix up to 16. */
int fv_line_length(int least);
/* The shape of the spectrum of the smallest domain that holds this size. */
FvImage fv_spectrum_shape(FvTriple size);
void fv_pass_rows(FvExec *x, FvImage spectrum, FvRowPass pass);
void fv_pass_columns(FvExec *x, FvImage spectrum, FvColumnPass pass);

/* Their real images are one channel of F32 with an x_stride of 1, at the domain's origin. */
FvImage fv_transform_3d(FvExec *x, FvImage spectrum, FvImage src);
/* With k for what `transfer` is the spectrum of: dst(p) is the sum of k(q) * src(p - q), or with
 * `conjugate` of k(q) * src(p + q). `work` is another such spectrum, and dst may be src. */
FvImage fv_filter_3d(FvExec *x, FvImage dst, FvImage src, FvImage work, FvImage transfer,
                     bool conjugate);
