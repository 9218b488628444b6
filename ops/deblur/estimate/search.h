/* Finds the likeliest shake of a photo, and undoes it. Whether that helps is judged elsewhere. */
#pragma once

#include "ops/deblur/estimate/estimate.h"

enum { FV_MOST_PSF_SIDE = 501 };

typedef struct {
    FvPsf psf;
    FvImage region; /* gray and finite: where the blur shows best */
    double contrast;
    double gamma;                           /* of the light that it blurred: see light.h */
    bool has_glare;                         /* clipped lights had to be hidden to find it */
    bool is_print, is_full_page, is_agreed; /* as in FvEstimate */
} FvShake;

/* The most that a PSF may span in this image, unless the user says; odd. */
int fv_usual_psf_side(FvImage image);

/* `side` is the most that the PSF may span, and odd. What it gives lives until the scope ends. */
FvShake fv_find_shake(FvExec *x, FvImage image, int side, FvEdges edges, double progress_from,
                      double progress_to);

/* By how much its PSF scores better on its region than `rival` does. Waits for the device. */
double fv_shake_advantage(FvExec *x, const FvShake *shake, FvPsf rival);

/* `in` has no alpha. Returns dst. */
FvImage fv_undo_shake(FvExec *x, FvImage dst, FvImage in, const FvShake *shake,
                      double progress_from);
