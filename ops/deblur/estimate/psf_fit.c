#include "ops/deblur/estimate/psf_fit.h"

#include "core/inner_loop.h"
#include "core/parallel.h"
#include "ops/deblur/estimate/psf_shape.h"

#include <string.h>

#define SETTLED 2e-3 /* of the peak: a smaller change of a tap is not made */
#define SWEEPS 10
#define MOST_WORK 1.5e6 /* in updates of a run: only a PSF that has frayed takes more */

enum { LANES = 8 };

/* LANES taps of one row, so that the inner loop has one length and no branch. */
typedef struct {
    int dx, dy; /* of the first */
    int lag;    /* the same, as an index of `gram` */
    int count;  /* of those that may change */
} Run;

/* `gram` and `target` are indexed from the center, as fv_psf_at is. */
typedef struct {
    FvPsf psf;
    FvPsfPrior prior;
    int reach, lags;
    const float *gram, *target; /* `gram` is how alike two taps are, by the offset between them */
    Run *runs;
    int run_count;
    float *residual; /* target - gram * psf, run after run */
    int *scratch;    /* for cleaning */
} Fit;

/* Lets the PSF spread a little past where it is, so that far echoes of an edge never get in. */
static void open_runs(Fit *fit)
{
    int reach = fit->reach, side = 2 * reach + 1;
    bool *open = (bool *)memset(fit->scratch, 0, (size_t)side * side) + side * side / 2;
    for (int dy = -reach; dy <= reach; dy++)
        for (int dx = -reach; dx <= reach; dx++) {
            if (*fv_psf_at(fit->psf, dx, dy) == 0)
                continue;
            int left = FV_MAX(dx - FV_FIT_GROWTH, -reach),
                right = FV_MIN(dx + FV_FIT_GROWTH, reach);
            for (int j = FV_MAX(dy - FV_FIT_GROWTH, -reach); j <= FV_MIN(dy + FV_FIT_GROWTH, reach);
                 j++)
                memset(open + j * side + left, true, right - left + 1);
        }
    for (int dy = -reach; dy <= reach; dy++)
        for (int dx = -reach; dx <= reach; dx++) {
            if (!open[dy * side + dx])
                continue;
            int count = FV_MIN(LANES, reach - dx + 1);
            while (!open[dy * side + dx + count - 1])
                count--;
            fit->runs[fit->run_count++] = (Run){dx, dy, dy * fit->lags + dx, count};
            dx += LANES - 1;
        }
}

typedef float Floats __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));

/* Changes of the taps of one run. They reach the other runs together, in one pass. */
typedef struct {
    int count;
    const float *grams[LANES]; /* centered on each tap */
    float amounts[LANES];
} Changes;

static const float *note_change(Changes *changes, const Fit *fit, int lag, double amount)
{
    changes->amounts[changes->count] = (float)amount;
    return changes->grams[changes->count++] = fit->gram - lag;
}

FV_INNER_LOOP static void account_for(const Fit *fit, const Changes *changes)
{
    const Changes own = *changes; /* which no store below can alias */
    const Run *run = fit->runs, *end = run + fit->run_count;
    for (Floats *residual = (Floats *)fit->residual; own.count && run < end; run++, residual++) {
        Floats left = *residual;
        for (int i = 0; i < own.count; i++)
            left -= own.amounts[i] * *(const Floats *)(own.grams[i] + run->lag);
        *residual = left;
    }
}

static double sum_of_neighbors(const Fit *fit, int dx, int dy)
{
    const double *tap = fv_psf_at(fit->psf, dx, dy);
    int reach = fit->reach, width = fit->psf.width;
    return (dx > -reach ? tap[-1] : 0) + (dx < reach ? tap[1] : 0) +
           (dy > -reach ? tap[-width] : 0) + (dy < reach ? tap[width] : 0);
}

/* One round of coordinate descent. Returns how many taps it moved. */
static int sweep(const Fit *fit, double settled)
{
    double own = fit->prior.ridge + 4 * fit->prior.smoothing, per_energy = 1.0 / fit->gram[0];
    double step = 1 / (1 + own);
    int moved = 0;
    for (int r = 0; r < fit->run_count; r++) {
        Run run = fit->runs[r];
        Floats residual = ((Floats *)fit->residual)[r];
        Changes changes = {0};
        for (int i = 0; i < run.count; i++) {
            double *tap = fv_psf_at(fit->psf, run.dx + i, run.dy);
            double pull = residual[i] * per_energy - own * *tap +
                          fit->prior.smoothing * sum_of_neighbors(fit, run.dx + i, run.dy);
            double change = FV_MAX(pull * step, -*tap);
            if (fabs(change) > settled) {
                *tap += change;
                const float *gram = note_change(&changes, fit, run.lag + i, change);
                residual -= (float)change * *(const Floats *)(gram + run.lag);
            }
        }
        account_for(fit, &changes);
        moved += changes.count;
    }
    return moved;
}

static void set_up(const Fit *fit)
{
    const Run *end = fit->runs + fit->run_count;
    double spread = 1;
    for (const Run *run = fit->runs; run < end; run++)
        for (int dx = run->dx; dx < run->dx + run->count; dx++)
            spread += *fv_psf_at(fit->psf, dx, run->dy) * (dx * dx + run->dy * run->dy);
    double toll = fit->prior.gathering * fit->gram[0] / (fv_psf_area(fit->psf) * sqrt(spread));

    for (const Run *run = fit->runs; run < end; run++)
        for (int i = 0, dx = run->dx; i < run->count; i++, dx++)
            fit->residual[(run - fit->runs) * LANES + i] =
                (float)(fit->target[run->lag + i] - toll * sqrt(dx * dx + run->dy * run->dy));
    for (const Run *run = fit->runs; run < end; run++) {
        const double *taps = fv_psf_at(fit->psf, run->dx, run->dy);
        Changes changes = {0};
        for (int i = 0; i < run->count; i++)
            if (taps[i] != 0)
                note_change(&changes, fit, run->lag + i, taps[i]);
        account_for(fit, &changes);
    }
}

/* What the first sweeps leave empty seldom fills later. */
static void close_empty_runs(Fit *fit)
{
    int kept = 0;
    for (int r = 0; r < fit->run_count; r++) {
        Run run = fit->runs[r];
        double weight = 0;
        for (int i = 0; i < run.count; i++)
            weight += *fv_psf_at(fit->psf, run.dx + i, run.dy);
        if (weight > 0) {
            memmove(fit->residual + kept * LANES, fit->residual + r * LANES, LANES * sizeof(float));
            fit->runs[kept++] = run;
        }
    }
    fit->run_count = kept;
}

static void solve(void *fits, int index, int worker)
{
    (void)worker;
    Fit *fit = (Fit *)fits + index;
    if (!(fit->gram[0] > 0))
        return;
    open_runs(fit);
    set_up(fit);
    double settled = SETTLED * fv_psf_peak(fit->psf);
    double work = 0;
    for (int round = 0; round < SWEEPS && work < MOST_WORK; round++) {
        int moved = sweep(fit, settled);
        if (!moved)
            break;
        work += (double)moved * fit->run_count;
        if (round > 0)
            close_empty_runs(fit);
    }
    fv_clean_psf(fit->psf, fit->prior.faint, fit->prior.stray, fit->scratch);
}

void fv_fit_psfs(FvExec *x, const FvPsf *psfs, const FvPsfPrior *priors, int count,
                 FvNormalEquations equations)
{
    int lags = 4 * equations.reach + 1;
    Fit fits[FV_MOST_CANDIDATES];
    for (int c = 0; c < count; c++) {
        int middle = c * lags * lags + lags * lags / 2;
        size_t most_runs = (size_t)psfs[c].height * (psfs[c].width / LANES + 1);
        Run *runs = fv_host_scratch(x, most_runs * sizeof *runs);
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
                .runs = runs,
                .residual = residual,
                .scratch = scratch,
            };
    }
    if (fv_is_live(x))
        fv_parallel_for(count, solve, fits);
}
