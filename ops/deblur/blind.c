/* The two steps that estimate the blur: psf gives it, and deblur undoes it. */
#include "ops/common/images.h"
#include "ops/deblur/estimate.h"
#include "ops/deblur/fit.h"
#include "ops/deblur/solvers.h"
#include "ops/op.h"

#define MODEL_ERROR 0.004  /* what an estimated PSF adds to the noise, as a share of the contrast \
                            */
#define ESTIMATE_SHARE 0.6 /* of deblur's progress */
#define ITERATIONS 25
#define LEAST_RADIUS 2.2

static const char *const predictors[] = {"l0", "shock", NULL};

typedef struct {
    int size;
    FvEdges edges;
} Blind;

static const FvParam params[] = {
    FV_OPTIONAL_INTEGER(Blind, size, 3, FV_MOST_PSF_SIDE,
                        "The most that the blur may span, in pixels; found if left out"),
    FV_CHOICE(Blind, edges, FV_EDGES_L0, predictors,
              "How sharp edges are predicted: l0 is more exact, and shock faster"),
};

static FvEstimate estimate(FvExec *x, FvImage in, const Blind *a, double progress_to)
{
    int side = fv_given(a->size) ? a->size | 1 : fv_most_psf_side(in);
    if (fv_given(a->size) && 2 * side > FV_MIN(in.width, in.height)) {
        fv_fail_parameter(x->error, FV_UNUSABLE, "size",
                          "A blur of %d pixels cannot be found in a picture of %d by %d. Leave "
                          "size out, or keep it under half of the shorter side.",
                          a->size, in.width, in.height);
        side = 1;
    }
    FvImage gray = fv_finite_image(x, fv_luma_image(x, in));
    return fv_estimate_psf(x, gray, fv_survey(x, gray), side, a->edges, progress_to);
}

static FvImage run_psf(FvExec *x, FvImage in, const void *args)
{
    const Blind *a = args;
    FvPsf psf = estimate(x, in, a, 1).psf;
    if (fv_given(a->size))
        psf = fv_psf_reframed(x, psf, a->size | 1, 1);
    return fv_psf_upload(x, psf);
}

static FvImage run_deblur(FvExec *x, FvImage in, const void *args)
{
    FvEstimate found = estimate(x, in, args, ESTIMATE_SHARE);
    bool applied = !fv_is_live(x) || fv_psf_radius(found.psf) > LEAST_RADIUS;
    fv_report_value(x, "applied", FV_FOUND_FLAG, applied);
    fv_report_value(x, "psf_size", FV_FOUND_INTEGER, found.psf.width);
    if (!applied)
        return in;

    FvImage out = fv_result(x, in);
    FvProblem problem = {.psf = found.psf,
                         .iterations = ITERATIONS,
                         .progress_from = ESTIMATE_SHARE,
                         .progress_to = 1};
    problem.blurred = fv_finite_image(x, in);
    problem.survey = fv_survey(x, problem.blurred);
    double noise =
        hypot(fv_measure_noise(x, problem.blurred, found.psf, problem.survey), MODEL_ERROR);
    problem.weight = fv_variational_weight(noise, problem.survey);
    fv_variational(x, out, &problem, FV_PRIOR_GROUPED);
    return out;
}

const FvOpDef fv_op_psf = {
    .name = "psf",
    .summary = "Estimates the blur of a shaken photo, as a kernel that deconvolve takes",
    FV_PARAMS(Blind, params),
    FV_EXAMPLES("psf", "psf:size=9,edges=shock"),
    .recolors = true,
    .takes = FV_TAKES_PICTURES,
    .run = run_psf,
};

const FvOpDef fv_op_deblur = {
    .name = "deblur",
    .summary = "Finds the shake in a photo and undoes it, or says why it left the photo alone",
    FV_PARAMS(Blind, params),
    FV_EXAMPLES("deblur"),
    .alpha = FV_WANTS_PREMULTIPLIED,
    .takes = FV_TAKES_PICTURES,
    .run = run_deblur,
};
