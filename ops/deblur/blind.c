/* The two steps that estimate the blur: psf gives it, and deblur undoes it. */
#include "ops/common/images.h"
#include "ops/deblur/cutout.h"
#include "ops/deblur/estimate/psf_shape.h"
#include "ops/deblur/verdict/diagnose.h"
#include "ops/op.h"

static const char *const predictors[] = {"l0", "shock", NULL};
static const char *const routes[] = {"shake", "gentle", NULL};
static const char *const blurs[] = {"shake", "defocus", "mild", "none", "unknown"};

typedef struct {
    int size;
    FvEdges edges;
    FvImage latent;
    int force;
} Blind;

#define SEARCH_PARAMS                                                                     \
    FV_OPTIONAL_INTEGER(Blind, size, 3, FV_MOST_PSF_SIDE,                                 \
                        "The most that the blur may span, in pixels; found if left out"), \
        FV_CHOICE(Blind, edges, FV_EDGES_L0, predictors,                                  \
                  "How sharp edges are predicted: l0 is more exact, and shock faster")

static const FvParam psf_params[] = {
    SEARCH_PARAMS,
    FV_OPTIONAL_IMAGE(
        Blind, latent, FV_PLAIN,
        "The same view when sharp, or a guess at it such as shock gives, of equal "
        "size and brightness. The blur is fitted to its edges, and refined if it was a guess"),
};

static const FvParam deblur_params[] = {
    SEARCH_PARAMS,
    FV_OPTIONAL_CHOICE(Blind, force, routes,
                       "Takes this route for the whole image, whatever the confidence, and "
                       "reports the evidence"),
};

static bool read_wishes(FvExec *x, FvImage in, const Blind *a, FvWishes *wishes)
{
    *wishes = (FvWishes){fv_given(a->size) ? a->size | 1 : 0, a->edges, FV_ROUTE_NONE};
    if (2 * wishes->side > FV_MIN(in.width, in.height))
        return fv_fail_parameter(x->error, FV_UNUSABLE, "size",
                                 "A blur of %d pixels cannot be found in an image of %d by %d. "
                                 "Leave size out, or keep it under half of the shorter side.",
                                 a->size, in.width, in.height);
    return true;
}

/* Rounded down, so that a result which was turned down never shows the confidence that acts. */
static void report(FvExec *x, double confidence, int psf_side)
{
    if (!isnan(confidence))
        fv_report_value(x, "confidence", FV_FOUND_REAL, floor(100 * confidence) / 100);
    fv_report_value(x, "psf_size", FV_FOUND_INTEGER, psf_side);
}

static FvImage run_psf(FvExec *x, FvImage in, const void *args)
{
    const Blind *a = args;
    bool has_latent = fv_given(a->latent);
    FvWishes wishes;
    if (!read_wishes(x, in, a, &wishes) ||
        (has_latent && !fv_check_size(x, in, a->latent, "latent")))
        return in;
    double confidence;
    FvImage latent = fv_uncut(x, a->latent);
    FvPsf psf =
        fv_diagnose_psf(x, fv_uncut(x, in), has_latent ? &latent : NULL, wishes, &confidence);
    report(x, confidence, psf.width);
    if (wishes.side && !has_latent)
        psf = fv_psf_reframed(x, psf, wishes.side, 1);
    return fv_psf_upload(x, psf);
}

static FvImage run_deblur(FvExec *x, FvImage in, const void *args)
{
    const Blind *a = args;
    FvWishes wishes;
    if (!read_wishes(x, in, a, &wishes))
        return in;
    if (fv_given(a->force))
        wishes.forced = a->force;
    FvImage image = fv_uncut(x, in);
    FvDiagnosis found = fv_diagnose(x, image, wishes);
    report(x, found.confidence, found.psf_side);
    fv_report_value(x, "applied", FV_FOUND_FLAG, found.route != FV_ROUTE_NONE);
    fv_report_text(x, "blur", blurs[found.blur]);
    if (found.route == FV_ROUTE_NONE) {
        fv_report_text(x, "reason", found.reason);
        return in;
    }
    bool has_alpha = in.alpha != FV_NO_ALPHA;
    FvImage out = found.restored;
    if (wishes.forced != FV_ROUTE_SHAKE)
        out = fv_blend_restored(x, has_alpha ? fv_floats(x, image) : fv_result(x, image), image,
                                found.restored, found.blend);
    return has_alpha ? fv_cut_like(x, out, in) : out;
}

const FvOpDef fv_op_psf = {
    .name = "psf",
    .summary =
        "Estimates the point spread function of a shaken photo, as a kernel that deconvolve takes",
    FV_PARAMS(Blind, psf_params),
    FV_EXAMPLES("psf", "psf:size=9,edges=shock"),
    .recolors = true,
    .takes = FV_TAKES_IMAGES,
    .scale = FV_WANTS_UNIT,
    .gives = FV_GIVES_IMAGE,
    .run = run_psf,
};

const FvOpDef fv_op_deblur = {
    .name = "deblur",
    .summary =
        "Finds the shake or defocus in a photo and undoes it (blind deconvolution), or says why it "
        "left the photo alone",
    FV_PARAMS(Blind, deblur_params),
    FV_EXAMPLES("deblur"),
    .takes = FV_TAKES_IMAGES,
    .scale = FV_WANTS_UNIT,
    .gives = FV_GIVES_SCALED,
    .run = run_deblur,
};
