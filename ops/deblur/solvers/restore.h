/* Deconvolves a whole image: picks the solver, and sets its strength from the noise. */
#pragma once

#include "ops/deblur/psf.h"

typedef enum {
    FV_METHOD_AUTO,
    FV_METHOD_WIENER,
    FV_METHOD_LUCY,
    FV_METHOD_TV,
    FV_METHOD_SPARSE,
} FvMethod;

typedef struct {
    FvPsf psf;
    FvMethod method;
    int iterations;
    double weight;         /* NaN to have it set from the noise */
    double psf_error;      /* counts as further noise */
    double noise_discount; /* the share of the measured noise that is put down to the scene */
    double gamma;          /* of the light that was blurred, or 0 for the samples as they are */
    double progress_from;
} FvRestoration;

/* `in` has premultiplied alpha or none. Returns dst, which it writes once. */
FvImage fv_restore(FvExec *x, FvImage dst, FvImage in, const FvRestoration *how);
