#include "ops/deblur/trial.h"

#include "ops/common/pixel.h"
#include "ops/deblur/psf_shape.h"
#include "ops/deblur/solvers.h"
#include "ops/linear/gaussian.h"

/* A sharp photo gives a small, round PSF: that of its lens. */
#define POINT_AREA 10.0 /* pixels */
#define LENS_AREA 14.0
#define LENS_ELONGATION 2.2

#define PATH_COHESION 0.75
#define PATH_ELONGATION 3.0
#define ECHO_AREA 35.0
#define HAZE_UNDER 0.3
#define TRIAL_WEIGHT 6e-4 /* of the contrast */
#define RIPPLE_SIGMA 1.2

enum { TRIAL_ROUNDS = 12, DENOISING_ROUNDS = 4, MOST_MARGIN = 12 };

/* The values at which the confidence is 0.5 and 1. */
typedef struct {
    double bare, safe;
} Limit;

static const Limit least_focusing = {1.01, 1.08}, most_haze = {0.33, 0.2};

typedef struct {
    double sparsity;  /* the slopes' RMS over their mean */
    double variation; /* the mean slope, less the finest detail */
} Slopes;

static FvValue steepness(FvProgram *p, FvImage plane)
{
    FvValue here = fv_sample(p, plane, 0);
    return fv_hypot(p, fv_sub(p, fv_neighbor(p, plane, 0, 1, 0, FV_BORDER_NEAREST), here),
                    fv_sub(p, fv_neighbor(p, plane, 0, 0, 1, FV_BORDER_NEAREST), here));
}

static Slopes slopes_after(FvExec *x, FvProblem problem, FvPsf psf, int rounds)
{
    FvScope scope = fv_scope(x);
    FvImage gray = problem.blurred;
    problem.psf = psf;
    problem.iterations = rounds;
    FvImage restored = fv_floats(x, gray);
    fv_variational(x, restored, &problem, FV_PRIOR_GROUPED);
    FvImage smooth = fv_gaussian(x, fv_floats(x, gray), restored, RIPPLE_SIGMA, FV_BORDER_NEAREST);

    FvProgram *p = fv_program(x);
    FvImage planes = fv_map(p, fv_floats(x, fv_shape(gray.width, gray.height, 2, FV_F32)),
                            (FvPixel){.at = {steepness(p, restored), steepness(p, smooth)}});
    int margin = FV_MIN(MOST_MARGIN, FV_MIN(gray.width, gray.height) / 8);
    FvImage inner =
        fv_window(planes, margin, margin, gray.width - 2 * margin, gray.height - 2 * margin);
    const double *moments = fv_read(x, fv_moments(x, inner));
    Slopes slopes = {1, 1};
    if (moments)
        slopes = (Slopes){hypot(moments[FV_MOMENT_STDDEV] / moments[FV_MOMENT_MEAN], 1),
                          moments[FV_MOMENTS + FV_MOMENT_MEAN]};
    fv_scope_end(x, scope);
    return slopes;
}

static bool is_point(FvPsf psf)
{
    return fv_psf_area(psf) < (fv_psf_elongation(psf) < LENS_ELONGATION ? LENS_AREA : POINT_AREA);
}

static double assurance(double value, Limit limit)
{
    return fv_saturate((float)(0.5 + 0.5 * (value - limit.bare) / (limit.safe - limit.bare)));
}

/* Shake is one connected path, and a long one across fine texture adds much variation even when it
 * is right. A large PSF in pieces is more likely an echo of the scene. */
static Limit most_ripple(FvExec *x, FvPsf psf)
{
    bool connected = fv_psf_cohesion(x, psf) > PATH_COHESION;
    if (connected && fv_psf_elongation(psf) > PATH_ELONGATION)
        return (Limit){2.35, 1.4};
    return !connected && fv_psf_area(psf) > ECHO_AREA ? (Limit){1.45, 1.1} : (Limit){1.85, 1.2};
}

/* The right PSF gathers each slope into an edge. A wrong one adds ripples, which raise the
 * variation and gather nothing. Both are measured against the image with only its noise taken
 * out. docs/deblur.md says where the limits come from. */
FvTrial fv_try_psf(FvExec *x, FvImage gray, double contrast, FvPsf psf, double progress)
{
    if (fv_is_live(x) && is_point(psf))
        return (FvTrial){.is_point = true};
    FvProblem problem = {
        .blurred = gray,
        .stats = {contrast, INFINITY},
        .weight = TRIAL_WEIGHT * contrast,
        .progress_from = progress,
        .progress_to = progress,
    };
    Slopes before = slopes_after(x, problem, fv_psf_point(x), DENOISING_ROUNDS);
    Slopes after = slopes_after(x, problem, psf, TRIAL_ROUNDS);
    if (!fv_is_live(x))
        return (FvTrial){0};

    double focusing = after.sparsity / before.sparsity;
    double ripple = after.variation / before.variation / (focusing * focusing);
    double confidence = fmin(assurance(ripple, most_ripple(x, psf)),
                             fmin(assurance(focusing, least_focusing),
                                  assurance(fv_psf_haze(psf, HAZE_UNDER), most_haze)));
    return (FvTrial){.confidence = confidence};
}
