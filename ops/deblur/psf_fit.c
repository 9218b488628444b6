#include "ops/deblur/psf_fit.h"

#include "core/parallel.h"
#include "ops/deblur/psf_shape.h"

#define SETTLED 2e-3 /* of the peak: a smaller change of a tap is not made */
#define SWEEPS 10

enum { LANES = 8 };

/* The columns of one row whose taps may change, as offsets from the center. */
typedef struct {
    int first, last;
} Span;

/* `gram`, `target` and `spans` are indexed from the center, as fv_psf_at is. */
typedef struct {
    FvPsf psf;
    FvPsfPrior prior;
    int reach, lags;
    const float *gram, *target; /* `gram` is how alike two taps are, by the offset between them */
    Span *spans;
    int top, bottom; /* the rows that have any */

    /* The spans in runs of LANES taps, so that the inner loop has one length and no branch. */
    int run_count;
    int *runs;       /* where each starts in `gram` */
    float *residual; /* target - gram * psf, run after run */
    int *scratch;    /* for cleaning */
} Fit;

/* Lets the PSF spread a little past where it is, so that far echoes of an edge never get in. */
static void open_spans(Fit *fit)
{
    int reach = fit->reach;
    fit->top = reach + 1;
    fit->bottom = -reach - 1;
    for (int dy = -reach; dy <= reach; dy++)
        fit->spans[dy] = (Span){reach + 1, -reach - 1};
    for (int dy = -reach; dy <= reach; dy++)
        for (int dx = -reach; dx <= reach; dx++) {
            if (*fv_psf_at(fit->psf, dx, dy) == 0)
                continue;
            int top = FV_MAX(dy - FV_FIT_GROWTH, -reach);
            fit->top = FV_MIN(fit->top, top);
            fit->bottom = FV_MIN(dy + FV_FIT_GROWTH, reach);
            for (Span *span = fit->spans + top; span <= fit->spans + fit->bottom; span++) {
                span->first = FV_MIN(span->first, FV_MAX(dx - FV_FIT_GROWTH, -reach));
                span->last = FV_MAX(span->last, FV_MIN(dx + FV_FIT_GROWTH, reach));
            }
        }
}

static int run_count(Span span)
{
    return span.last < span.first ? 0 : (span.last - span.first) / LANES + 1;
}

static void account_for(const Fit *fit, int dx, int dy, float change)
{
    typedef float Floats
        __attribute__((vector_size(LANES / 2 * sizeof(float)), aligned(4), may_alias));
    const float *gram = fit->gram - dy * fit->lags - dx;
    Floats *residual = (Floats *)fit->residual;
    for (const int *run = fit->runs, *end = run + fit->run_count; run < end; run++, residual += 2) {
        const Floats *alike = (const Floats *)(gram + *run);
        residual[0] -= change * alike[0];
        residual[1] -= change * alike[1];
    }
}

static double sum_of_neighbors(const Fit *fit, int dx, int dy)
{
    const double *tap = fv_psf_at(fit->psf, dx, dy);
    int reach = fit->reach, width = fit->psf.width;
    return (dx > -reach ? tap[-1] : 0) + (dx < reach ? tap[1] : 0) +
           (dy > -reach ? tap[-width] : 0) + (dy < reach ? tap[width] : 0);
}

/* One round of coordinate descent. False once nothing moves. */
static bool sweep(const Fit *fit, double settled)
{
    double own = fit->prior.ridge + 4 * fit->prior.smoothing, per_energy = 1.0 / fit->gram[0];
    double step = 1 / (1 + own);
    const float *residual = fit->residual;
    bool moved = false;
    for (int dy = fit->top; dy <= fit->bottom;
         residual += (size_t)LANES * run_count(fit->spans[dy++]))
        for (int dx = fit->spans[dy].first; dx <= fit->spans[dy].last; dx++) {
            double *tap = fv_psf_at(fit->psf, dx, dy);
            double pull = residual[dx - fit->spans[dy].first] * per_energy - own * *tap +
                          fit->prior.smoothing * sum_of_neighbors(fit, dx, dy);
            double change = FV_MAX(pull * step, -*tap);
            if (fabs(change) > settled) {
                *tap += change;
                account_for(fit, dx, dy, (float)change);
                moved = true;
            }
        }
    return moved;
}

static void set_up(Fit *fit)
{
    double spread = 1;
    for (int dy = fit->top; dy <= fit->bottom; dy++)
        for (int dx = fit->spans[dy].first; dx <= fit->spans[dy].last; dx++)
            spread += *fv_psf_at(fit->psf, dx, dy) * (dx * dx + dy * dy);
    double toll = fit->prior.gathering * fit->gram[0] / (fv_psf_area(fit->psf) * sqrt(spread));

    for (int dy = fit->top; dy <= fit->bottom; dy++) {
        Span span = fit->spans[dy];
        float *residual = fit->residual + (size_t)LANES * fit->run_count;
        for (int dx = span.first; dx <= span.last; dx++)
            *residual++ =
                (float)(fit->target[dy * fit->lags + dx] - toll * sqrt(dx * dx + dy * dy));
        for (int dx = span.first; dx <= span.last; dx += LANES)
            fit->runs[fit->run_count++] = dy * fit->lags + dx;
    }
    for (int dy = fit->top; dy <= fit->bottom; dy++)
        for (int dx = fit->spans[dy].first; dx <= fit->spans[dy].last; dx++)
            if (*fv_psf_at(fit->psf, dx, dy) != 0)
                account_for(fit, dx, dy, (float)*fv_psf_at(fit->psf, dx, dy));
}

static void solve(void *fits, int index, int worker)
{
    (void)worker;
    Fit *fit = (Fit *)fits + index;
    if (!(fit->gram[0] > 0))
        return;
    open_spans(fit);
    set_up(fit);
    double settled = SETTLED * fv_psf_peak(fit->psf);
    for (int round = 0; round < SWEEPS && sweep(fit, settled);)
        round++;
    fv_clean_psf(fit->psf, fit->prior.faint, fit->prior.stray, fit->scratch);
}

void fv_fit_psfs(FvExec *x, const FvPsf *psfs, const FvPsfPrior *priors, int count,
                 FvNormalEquations equations)
{
    int lags = 4 * equations.reach + 1;
    Fit fits[FV_MOST_CANDIDATES];
    for (int c = 0; c < count; c++) {
        int middle = c * lags * lags + lags * lags / 2;
        Span *spans = fv_host_scratch(x, psfs[c].height * sizeof *spans);
        size_t most_runs = (size_t)psfs[c].height * (psfs[c].width / LANES + 1);
        int *runs = fv_host_scratch(x, most_runs * sizeof *runs);
        float *residual = fv_host_scratch(x, most_runs * LANES * sizeof *residual);
        int *scratch = fv_cleaning_scratch(x, psfs[c]);
        if (fv_is_live(x))
            fits[c] = (Fit){
                .psf = psfs[c],
                .prior = priors[c],
                .reach = equations.reach,
                .lags = lags,
                .gram = equations.edges + middle,
                .target = equations.target + middle,
                .spans = spans + psfs[c].height / 2,
                .runs = runs,
                .residual = residual,
                .scratch = scratch,
            };
    }
    if (fv_is_live(x))
        fv_parallel_for(count, solve, fits);
}
