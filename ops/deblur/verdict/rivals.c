#include "ops/deblur/verdict/rivals.h"

#include "ops/common/images.h"
#include "ops/common/quantile.h"
#include "ops/deblur/estimate/psf_shape.h"
#include "ops/deblur/estimate/score.h"

#define SLIGHT_LEAD 0.03 /* in score: past it, only the logarithm counts */

enum { MOST_SIDE = 53 }; /* a longer PSF is tried on a reduced image */
enum { RIM = 4, QUARTERS = 4, OWN = FV_RIVALS, CANDIDATES };

static FvPsf turned(FvExec *x, FvPsf psf)
{
    FvPsf rival = fv_psf_blank(x, psf.width, psf.width);
    for (int reach = psf.width / 2, dy = -reach; fv_is_live(x) && dy <= reach; dy++)
        for (int dx = -reach; dx <= reach; dx++)
            *fv_psf_at(rival, dx, dy) = *fv_psf_at(psf, dy, -dx);
    return rival;
}

static FvPsf bell(FvExec *x, FvPsf psf)
{
    FvPsf rival = fv_psf_blank(x, psf.width, psf.width);
    if (!fv_is_live(x))
        return rival;
    int reach = psf.width / 2;
    double xx = 1.0 / 12, yy = xx, xy = 0; /* a pixel's own spread */
    for (int dy = -reach; dy <= reach; dy++)
        for (int dx = -reach; dx <= reach; dx++) {
            double tap = *fv_psf_at(psf, dx, dy);
            xx += tap * dx * dx;
            yy += tap * dy * dy;
            xy += tap * dx * dy;
        }
    for (int dy = -reach; dy <= reach; dy++)
        for (int dx = -reach; dx <= reach; dx++)
            *fv_psf_at(rival, dx, dy) =
                exp((2 * xy * dx * dy - yy * dx * dx - xx * dy * dy) / (2 * (xx * yy - xy * xy)));
    return fv_psf_normalize(rival);
}

static void score_quarter(FvExec *x, double *scores, const FvPsf *psfs, FvImage gray, int quarter,
                          double contrast, double zoom)
{
    static const FvLatentPrior unused[CANDIDATES];
    FvScope scope = fv_scope(x);
    int width = FV_DIV_UP(gray.width, 2), height = FV_DIV_UP(gray.height, 2);
    FvImage part = fv_window(gray, quarter % 2 * (gray.width - width),
                             quarter / 2 * (gray.height - height), width, height);
    FvPyramidLevel level =
        fv_pyramid_level(x, part, contrast, zoom, psfs[OWN].width, unused, CANDIDATES);
    fv_score_psfs(x, scores, &level, psfs, 1);
    fv_scope_end(x, scope);
}

void fv_weigh_rivals(FvExec *x, double features[FV_RIVAL_FEATURES], FvPsf psf, FvImage gray,
                     double contrast)
{
    FvScope scope = fv_scope(x);
    int side = FV_MIN(psf.width + RIM, MOST_SIDE);
    double zoom = fv_is_live(x) ? (double)psf.width / (side - RIM) : 1;
    FvPsf psfs[CANDIDATES] = {[OWN] = fv_psf_reframed(x, psf, side, 1 / zoom)};
    psfs[FV_TURNED] = turned(x, psfs[OWN]);
    psfs[FV_REVERSED] = turned(x, psfs[FV_TURNED]);
    psfs[FV_BELL] = bell(x, psfs[OWN]);

    double scores[QUARTERS][CANDIDATES];
    for (int i = 0; i < QUARTERS; i++)
        score_quarter(x, scores[i], psfs, gray, i, contrast, zoom);
    for (int rival = 0; rival < FV_RIVALS; rival++) {
        double leads[QUARTERS], mean = 0;
        for (int i = 0; i < QUARTERS; i++) {
            leads[i] = (scores[i][rival] - scores[i][OWN]) / SLIGHT_LEAD;
            mean += leads[i] / QUARTERS;
        }
        *features++ = asinh(mean);
        *features++ = asinh(fv_sort(leads, QUARTERS)[1]);
    }
    fv_scope_end(x, scope);
}
