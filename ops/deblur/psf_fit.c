#include "ops/deblur/psf_fit.h"

#define RIDGE 0.03   /* of the edges' energy */
#define SETTLED 2e-3 /* of the peak: a smaller change of a tap is not made */
#define SWEEPS 14

/* The columns of one row whose taps may change, as offsets from the center. */
typedef struct {
    int first, last;
} Span;

typedef struct {
    FvPsf psf;
    int reach;
    Span *spans;     /* these two are indexed from the center, as fv_psf_at is */
    float *residual; /* target - gram * psf, within the spans */
    float *gram;     /* how alike two taps are, by the offset between them */
    int gram_width;
} Fit;

/* Lets the PSF spread a little past where it is, so that far echoes of an edge never get in. */
static void open_spans(const Fit *fit)
{
    int reach = fit->reach;
    for (int dy = -reach; dy <= reach; dy++)
        fit->spans[dy] = (Span){reach + 1, -reach - 1};
    for (int dy = -reach; dy <= reach; dy++)
        for (int dx = -reach; dx <= reach; dx++) {
            if (*fv_psf_at(fit->psf, dx, dy) == 0)
                continue;
            for (int row = FV_MAX(dy - FV_FIT_GROWTH, -reach);
                 row <= FV_MIN(dy + FV_FIT_GROWTH, reach); row++) {
                Span *span = &fit->spans[row];
                span->first = FV_MIN(span->first, FV_MAX(dx - FV_FIT_GROWTH, -reach));
                span->last = FV_MAX(span->last, FV_MIN(dx + FV_FIT_GROWTH, reach));
            }
        }
}

static void account_for(const Fit *fit, int dx, int dy, float change)
{
    for (int row = -fit->reach; row <= fit->reach; row++) {
        float *restrict residual = fit->residual + row * fit->psf.width;
        const float *restrict gram = fit->gram + (row - dy) * fit->gram_width - dx;
        Span span = fit->spans[row];
        for (int column = span.first; column <= span.last; column++)
            residual[column] -= change * gram[column];
    }
}

/* One round of coordinate descent. False once nothing moves. */
static bool sweep(const Fit *fit, double settled)
{
    bool moved = false;
    for (int dy = -fit->reach; dy <= fit->reach; dy++)
        for (int dx = fit->spans[dy].first; dx <= fit->spans[dy].last; dx++) {
            double *tap = fv_psf_at(fit->psf, dx, dy);
            double change = fit->residual[dy * fit->psf.width + dx] / fit->gram[0];
            change = FV_MAX(change, -*tap);
            if (fabs(change) > settled) {
                *tap += change;
                account_for(fit, dx, dy, (float)change);
                moved = true;
            }
        }
    return moved;
}

static void set_up(const Fit *fit, FvNormalEquations equations)
{
    double energy = *fv_psf_at(equations.edges, 0, 0);
    float *corner = fit->gram - fv_psf_count(equations.edges) / 2;
    for (int i = 0; i < fv_psf_count(equations.edges); i++)
        corner[i] = (float)(equations.edges.taps[i] / energy);
    fit->gram[0] += RIDGE;

    open_spans(fit);
    for (int dy = -fit->reach; dy <= fit->reach; dy++)
        for (int dx = -fit->reach; dx <= fit->reach; dx++)
            fit->residual[dy * fit->psf.width + dx] =
                (float)(*fv_psf_at(equations.target, dx, dy) / energy);
    for (int dy = -fit->reach; dy <= fit->reach; dy++)
        for (int dx = -fit->reach; dx <= fit->reach; dx++)
            if (*fv_psf_at(fit->psf, dx, dy) != 0)
                account_for(fit, dx, dy, (float)*fv_psf_at(fit->psf, dx, dy));
}

void fv_fit_psf(FvExec *x, FvPsf psf, FvNormalEquations equations)
{
    int lags = fv_psf_count(equations.edges), count = fv_psf_count(psf);
    Span *spans = fv_host_scratch(x, psf.height * sizeof *spans);
    float *residual = fv_host_scratch(x, count * sizeof *residual);
    float *gram = fv_host_scratch(x, lags * sizeof *gram);
    if (!fv_is_live(x) || !(*fv_psf_at(equations.edges, 0, 0) > 0))
        return;

    Fit fit = {
        .psf = psf,
        .reach = equations.edges.width / 4,
        .spans = spans + psf.height / 2,
        .residual = residual + count / 2,
        .gram = gram + lags / 2,
        .gram_width = equations.edges.width,
    };
    set_up(&fit, equations);
    double settled = SETTLED * fv_psf_peak(psf);
    for (int round = 0; round < SWEEPS && sweep(&fit, settled);)
        round++;
}
