/* The primitives that are 3-D in themselves. Each takes one channel of views with any strides, and
 * no scratch on a GPU. Operations reach them through backend/volumes/volumes.h. */
#pragma once

#include "core/image.h"
#include "core/sample.h"
#include "core/stream.h"

FV_BEGIN_C

enum { FV_MAX_WINDOW_RADIUS = 7 }; /* of `select` */

typedef enum { FV_REDUCE_MAX, FV_REDUCE_MIN, FV_REDUCE_SUM } FvReducer;

FV_FORMULA float fv_reducer_start(FvReducer reducer)
{
    return reducer == FV_REDUCE_SUM ? 0 : reducer == FV_REDUCE_MAX ? -INFINITY : INFINITY;
}

/* One step of `project`. */
FV_FORMULA double fv_projected(FvReducer reducer, double total, double sample)
{
    bool wins = reducer == FV_REDUCE_MAX ? sample > total : sample < total;
    return reducer == FV_REDUCE_SUM ? total + sample : wins || isnan(sample) ? sample : total;
}

typedef struct {
    int32_t offset; /* in samples */
    float weight;   /* for FV_REDUCE_SUM */
} FvStencilTap;

typedef struct {
    const FvStencilTap *taps; /* in the back end's memory */
    int count;
    FvReducer reducer;
    /* F32, two wider than dst, or of no channels. Its samples at x, x + 1 and x + 2 count too. */
    FvImage carried;
} FvStencil;

/* ---- Convolution by FFT ----
 *
 * A domain of X by Y by Z real samples is transformed as X / 2 by Y by Z complex ones, with the two
 * halves of each row for their parts: Crandall's right-angle convolution. What would wrap around
 * along x changes its sign, so the domain must hold the whole result. In return no pass needs
 * another's frequencies in order, and how a spectrum has them is the back end's own affair. */

enum { FV_LONGEST_LINE = 2048 };

/* What `pass_rows` does with each sample of `real`, and with the value v that the inverse transform
 * gives there. Beyond `real` the forward transform gets zeros. */
typedef enum {
    FV_ROWS_LOAD,   /* transforms it, with no inverse before */
    FV_ROWS_STORE,  /* sets it to v, with no transform after */
    FV_ROWS_DIVIDE, /* transforms fv_lucy_shortfall of it and v */
    FV_ROWS_UPDATE, /* sets it to its next estimate by v, and transforms that */
} FvRowAction;

/* Its images are F32 with an x_stride of 1, and lie at the domain's origin. */
typedef struct {
    FvRowAction action;
    FvImage real;

    /* For FV_ROWS_UPDATE, with the strides of `real`. The last two may be NULL. */
    const float *weights; /* of v */
    const float *gains;   /* of the result */
    float *previous;      /* the result before `momentum` carried it further */
    float momentum;
} FvRowPass;

typedef struct {
    const void *transfer; /* a spectrum, or NULL to stop after the forward transform */
    bool conjugate;
    FvTriple from, to; /* the sizes of the real volumes before and after */
} FvColumnPass;

typedef struct FvVolumePrimitives {
    /* dst(p) = src(p - offset), for a dst of any size. */
    void (*pad)(FvStream *s, FvImage dst, FvImage src, FvTriple offset, FvBorder border);

    /* Reduces the samples that lie at the taps' offsets from each one's address in src, which is
     * F32 with an x_stride of 1. */
    void (*stencil)(FvStream *s, FvImage dst, FvImage src, FvStencil stencil);

    /* The sample that has `rank` others below it, in the window that begins at each position. src
     * is F32 with an x_stride of 1, and larger than dst by as much as the window needs. */
    void (*select)(FvStream *s, FvImage dst, FvImage src, FvTriple window, int rank);

    /* Reduces along z, into one plane of F32, and multiplies by `scale`. NaN spreads. */
    void (*project)(FvStream *s, FvImage dst, FvImage src, FvReducer reducer, double scale);

    /* A spectrum is planar C64, and each of its sides a length from fv_line_length. The first works
     * along x. The second goes on along y and z, multiplies by the transfer function and the
     * inverse's scale, and comes back. */
    void (*pass_rows)(FvStream *s, FvImage spectrum, FvRowPass pass);
    void (*pass_columns)(FvStream *s, FvImage spectrum, FvColumnPass pass);
} FvVolumePrimitives;

FV_END_C
