/* The two steps that estimate the blur: psf gives it, and deblur undoes it. */
#include "ops/common/images.h"
#include "ops/deblur/diagnose.h"
#include "ops/deblur/psf_shape.h"
#include "ops/op.h"

#include <stdlib.h>

#define ESTIMATE_SHARE 0.5 /* of deblur's progress */

static const char *const predictors[] = {"l0", "shock", NULL};

static const char *const reasons[] = {
    [FV_SHARP] = "No shake was found.",
    [FV_DOUBTFUL] = "No blur was found that can be undone without harm.",
    [FV_GLARING] = "Clipped lights leave the blur uncertain.",
    [FV_PARTLY_SHARP] = "Part of the picture is sharp, and would be harmed.",
    [FV_FEATURELESS] = "Too few edges, in too few directions, show the blur.",
    [FV_TOO_SMALL] = "The picture is too small to show its blur.",
};

typedef struct {
    int size;
    FvEdges edges;
    FvImage latent;
} Blind;

/* deblur takes all but the last. */
static const FvParam params[] = {
    FV_OPTIONAL_INTEGER(Blind, size, 3, FV_MOST_PSF_SIDE,
                        "The most that the blur may span, in pixels; found if left out"),
    FV_CHOICE(Blind, edges, FV_EDGES_L0, predictors,
              "How sharp edges are predicted: l0 is more exact, and shock faster"),
    FV_OPTIONAL_IMAGE(
        Blind, latent, FV_PLAIN,
        "The same view when sharp, or a guess at it such as shock gives, of equal "
        "size and brightness. The blur is fitted to its edges, and none are predicted"),
};

static bool diagnose(FvExec *x, FvImage in, const Blind *a, double progress_to, FvDiagnosis *found)
{
    int side = fv_given(a->size) ? a->size | 1 : 0;
    if (2 * side > FV_MIN(in.width, in.height))
        return fv_fail_parameter(x->error, FV_UNUSABLE, "size",
                                 "A blur of %d pixels cannot be found in an image of %d by %d. "
                                 "Leave size out, or keep it under half of the shorter side.",
                                 a->size, in.width, in.height);
    if (!fv_given(a->latent))
        *found = fv_diagnose(x, in, side, a->edges, progress_to);
    else if (fv_check_size(x, in, a->latent, "latent"))
        *found = fv_diagnose_pair(x, in, a->latent, side);
    fv_report_value(x, "confidence", FV_FOUND_REAL, round(100 * found->confidence) / 100);
    fv_report_value(x, "psf_size", FV_FOUND_INTEGER, found->shake.psf.width);
    return !fv_failed(x->error);
}

static FvImage run_psf(FvExec *x, FvImage in, const void *args)
{
    const Blind *a = args;
    FvDiagnosis found = {0};
    if (!diagnose(x, in, a, 1, &found))
        return in;
    if (fv_given(a->size) && !fv_given(a->latent))
        found.shake.psf = fv_psf_reframed(x, found.shake.psf, a->size | 1, 1);
    return fv_psf_upload(x, found.shake.psf);
}

static FvImage run_deblur(FvExec *x, FvImage in, const void *args)
{
    FvDiagnosis found = {0};
    if (!diagnose(x, in, args, ESTIMATE_SHARE, &found))
        return in;
    if (getenv("FOVEA_DEBLUR_FORCE"))
        found.verdict = FV_SHAKEN;
    fv_report_value(x, "applied", FV_FOUND_FLAG, found.verdict == FV_SHAKEN);
    if (found.verdict != FV_SHAKEN) {
        fv_report_text(x, "reason", reasons[found.verdict]);
        return in;
    }
    in = fv_premultiplied(x, in);
    return fv_undo_shake(x, fv_result(x, in), in, &found.shake, 0, ESTIMATE_SHARE);
}

const FvOpDef fv_op_psf = {
    .name = "psf",
    .summary =
        "Estimates the point spread function of a shaken photo, as a kernel that deconvolve takes",
    FV_PARAMS(Blind, params),
    FV_EXAMPLES("psf", "psf:size=9,edges=shock"),
    .recolors = true,
    .takes = FV_TAKES_IMAGES,
    .scale = FV_WANTS_UNIT,
    .gives = FV_GIVES_IMAGE,
    .run = run_psf,
};

const FvOpDef fv_op_deblur = {
    .name = "deblur",
    .summary = "Finds the shake in a photo and undoes it (blind deconvolution), or says why it "
               "left the photo alone",
    .params = params,
    .param_count = FV_COUNT(params) - 1,
    .args_size = sizeof(Blind),
    FV_EXAMPLES("deblur"),
    .takes = FV_TAKES_IMAGES,
    .scale = FV_WANTS_UNIT,
    .gives = FV_GIVES_SCALED,
    .run = run_deblur,
};
