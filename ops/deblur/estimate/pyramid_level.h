/* One scale of the pyramid on which PSFs are estimated, with a channel for each candidate PSF. One
 * transform thus serves them all. So does one map, which sees the channels stacked into a tall
 * plane and looks up by the row what sets a candidate apart. The images live until the scope ends.
 */
#pragma once

#include "ops/deblur/psf.h"

enum { FV_MOST_CANDIDATES = 8 };

/* What a candidate assumes of the sharp image. Brightness is in units of the contrast. */
typedef struct {
    double scale;   /* of the slopes that count as edges */
    double cost;    /* of an edge, over the usual for that scale: the higher, the fewer there are */
    double paper;   /* of a page, than which nothing is brighter */
    double ink;     /* what is darker than this is taken for black */
    double binding; /* how firmly those two hold; 0 for no page */
} FvLatentPrior;

/* The channels of FvPyramidLevel's `rows`. */
enum { FV_OWN_ROW, FV_SQUARED_SCALE, FV_COST, FV_PAPER, FV_INK, FV_BINDING, FV_ROW_VALUES };

typedef struct {
    FvImage image;     /* gray, with a contrast of 1; one channel */
    FvImage observed;  /* the same, padded */
    FvImage spectrum;  /* of that */
    FvImage roughness; /* the Laplacian's gain, stacked */
    FvImage rows;      /* one column, as tall as a stack */
    bool has_pages;
} FvPyramidLevel;

/* Shrinks `gray` by `zoom`. */
FvImage fv_shrunk(FvExec *x, FvImage gray, double zoom);
/* Does so too, and leaves room for PSFs of up to `side`. */
FvPyramidLevel fv_pyramid_level(FvExec *x, FvImage gray, double contrast, double zoom, int side,
                                const FvLatentPrior *priors, int count);
void fv_set_priors(FvExec *x, FvPyramidLevel *level, const FvLatentPrior *priors);

/* The view of a planar image as one plane. */
FvImage fv_stacked(FvImage planes);
/* In a map over a stack: a neighbor's value. */
FvValue fv_stack_at(FvProgram *p, FvImage planes, int dx, int dy);
/* Likewise: 1 at least this far inside the frame, at its top left and bottom right, and else 0. */
FvValue fv_within(FvProgram *p, const FvPyramidLevel *level, int before, int after);

/* The transfer functions of one PSF for each candidate. They are squares of one size. */
FvImage fv_transfer_functions(FvExec *x, const FvPyramidLevel *level, const FvPsf *psfs);
FvImage fv_reblurred(FvExec *x, FvImage latent, FvImage transfer);

/* Fills the padding with what each candidate would have seen there. A long blur has much of it, and
 * any other filling makes ripples that pass for edges. */
void fv_complete_level(FvExec *x, const FvPyramidLevel *level, FvImage latent, FvImage transfer);
