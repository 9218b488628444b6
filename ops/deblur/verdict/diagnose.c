#include "ops/deblur/verdict/diagnose.h"

#include "ops/common/images.h"
#include "ops/deblur/estimate/match.h"
#include "ops/deblur/estimate/psf_shape.h"
#include "ops/deblur/verdict/enlargement.h"
#include "ops/deblur/verdict/focus.h"
#include "ops/deblur/verdict/gentle.h"
#include "ops/deblur/verdict/model.h"

#define SEARCH_SHARE 0.5 /* of the progress */

#define SURELY_SHARP 0.8 /* the chance that spares the search */

/* The chances from which the gentle route is taken, and taken in full. Under the first it gains
 * next to nothing, and one image in five has no blur. */
#define LIKELY_SOFT 0.65
#define SURELY_SOFT 0.9

#define POINT_AREA 2.0 /* pixels */
#define GLARING_SHARE 0.5

#define CLEAR_LEAD 0.15     /* in confidence */
#define CLEAR_ADVANTAGE 0.1 /* in score */
#define SLIGHT_ADVANTAGE 0.02

enum { LEAST_SIDE = 7 };

/* The survey cannot tell the streaks in a dark scene from sharp lines. */
static double chance_of_sharp(const FvSurvey *survey)
{
    if (survey->is_flat)
        return 1;
    return survey->is_dark ? 0 : fv_model_chance(&fv_sharp_model, survey->features);
}

/* Frees what it made unless the route is to be taken. What the search found also tells defocus from
 * a soft subject, and so sets the chance in `gentle`. */
static FvDiagnosis try_shake(FvExec *x, FvImage image, const FvSurvey *survey, FvWishes wishes,
                             double *gentle)
{
    bool is_forced = wishes.forced == FV_ROUTE_SHAKE;
    FvScope scope = fv_scope(x);
    FvShake shake = fv_find_shake(x, image, wishes.side, wishes.edges, 0, SEARCH_SHARE);
    FvDiagnosis found = {FV_ROUTE_SHAKE, FV_BLUR_SHAKE, .psf_side = shake.psf.width};
    if (is_forced || !fv_is_live(x) || fv_psf_area(shake.psf) > POINT_AREA) {
        found.restored = fv_undo_shake(x, fv_floats(x, image), image, &shake, SEARCH_SHARE);
        FvJudgment judgment = fv_judge(x, image, found.restored, &shake, survey, is_forced);
        found.confidence = judgment.confidence;
        found.blend = judgment.blend;
        *gentle = judgment.gentle;
    }
    if (is_forced || found.confidence >= FV_LEAST_CONFIDENCE)
        return found;
    fv_scope_end(x, scope);
    return (FvDiagnosis){FV_ROUTE_NONE, .confidence = found.confidence, .psf_side = found.psf_side};
}

/* `confidence` is NaN where the route is forced. */
static FvDiagnosis go_gently(FvExec *x, FvImage image, const FvSurvey *survey, double confidence)
{
    double part = confidence < SURELY_SOFT ? pow(confidence / SURELY_SOFT, 2) : 1;
    return (FvDiagnosis){
        .route = FV_ROUTE_GENTLE,
        .blur = fv_is_defocus(survey->softness) ? FV_BLUR_DEFOCUS : FV_BLUR_MILD,
        .confidence = confidence,
        .psf_side = fv_gentle_side(survey->softness),
        .restored = fv_sharpen_gently(x, image, survey),
        .blend = fv_even_blend(x, part * fv_gentle_share(survey->softness), part),
    };
}

/* Each says only what was measured, since neither a look nor a failed search proves that there is
 * no shake. */
static const char *reason_to_refuse(const FvSurvey *survey, double sharp)
{
    if (survey->is_flat)
        return "The image has no edges.";
    if (sharp >= SURELY_SHARP)
        return "Edges are as steep as those of a sharp photo.";
    if (!survey->has_edges)
        return "Too few edges, in too few directions, show the blur.";
    if (survey->is_dark && survey->features[FV_LIT_SHARE] > GLARING_SHARE)
        return "Most edges lie at clipped lights, and no estimate of the blur was trusted.";
    return "No estimate of the blur was trusted to improve the image.";
}

/* Softness that is meant passes for defocus in the survey. NULL where there is no sign of it. */
static const char *reason_to_stay_soft(FvExec *x, FvImage image, const FvSurvey *survey)
{
    FvScope scope = fv_scope(x);
    FvImage gray = fv_finite_image(x, fv_luma_image(x, image));
    const char *reason = NULL;
    if (fv_has_part_in_focus(x, gray, survey->stats.contrast))
        reason =
            "Some edges are far sharper than the rest, and no estimate of the blur was trusted.";
    else if (fv_is_enlarged(x, gray, survey))
        reason = "Detail repeats on a fine grid, as in an enlargement.";
    fv_scope_end(x, scope);
    return reason;
}

FvDiagnosis fv_diagnose(FvExec *x, FvImage image, FvWishes wishes)
{
    bool is_expected = wishes.side || wishes.forced == FV_ROUTE_SHAKE;
    if (!wishes.side) {
        wishes.side = fv_usual_psf_side(image);
        if (wishes.side < LEAST_SIDE)
            return (FvDiagnosis){FV_ROUTE_NONE, FV_BLUR_UNKNOWN,
                                 "The image is too small to show its blur.", .psf_side = 1};
    }
    FvSurvey survey = fv_survey(x, image);
    if (wishes.forced == FV_ROUTE_GENTLE) {
        bool is_ruled_out = reason_to_stay_soft(x, image, &survey) || !survey.has_edges;
        fv_report_value(x, "ruled_out", FV_FOUND_FLAG, is_ruled_out);
        return go_gently(x, image, &survey, NAN);
    }

    double sharp = chance_of_sharp(&survey), gentle = 0;
    FvDiagnosis found = {FV_ROUTE_NONE, .psf_side = 1};
    bool may_be_blurred = survey.has_edges && sharp < SURELY_SHARP;
    if (is_expected || may_be_blurred || !fv_is_live(x))
        found = try_shake(x, image, &survey, wishes, &gentle);
    if (found.route == FV_ROUTE_SHAKE)
        return found;
    const char *reason = may_be_blurred ? reason_to_stay_soft(x, image, &survey) : NULL;
    if (may_be_blurred && !reason && gentle >= LIKELY_SOFT)
        return go_gently(x, image, &survey, gentle);
    found.blur = sharp < SURELY_SHARP ? FV_BLUR_UNKNOWN : FV_BLUR_NONE;
    found.reason = reason ? reason : reason_to_refuse(&survey, sharp);
    return found;
}

/* From a restoration of its region alone, with the PSF centered and trimmed as a search gives it.
 */
static double confidence_in(FvExec *x, const FvShake *shake, const FvSurvey *survey)
{
    if (fv_is_live(x) && (!survey->has_edges || fv_psf_area(shake->psf) <= POINT_AREA))
        return 0;
    FvScope scope = fv_scope(x);
    FvPsf psf = fv_psf_reframed(x, shake->psf, shake->psf.width, 1);
    if (fv_is_live(x))
        psf = fv_psf_reframed(x, psf, 2 * fv_psf_reach(psf) + 1, 1);
    FvShake plain = {
        .psf = psf, .region = shake->region, .contrast = shake->contrast, .gamma = shake->gamma};
    FvImage restored = fv_undo_shake(x, fv_floats(x, plain.region), plain.region, &plain, 1);
    double confidence = fv_judge(x, plain.region, restored, &plain, survey, false).confidence;
    fv_scope_end(x, scope);
    return confidence;
}

/* Edges that were guessed from a shaken image keep most of its shake, so a fit to them explains
 * little of it. A search that needs no edges takes over where its PSF scores better: by a clear
 * margin, unless it is trusted more too. */
static FvPsf from_latent(FvExec *x, FvImage image, FvImage latent, const FvSurvey *survey,
                         FvWishes wishes, double *confidence)
{
    FvShake fitted = fv_match_shake(x, image, latent, wishes.side);
    *confidence = confidence_in(x, &fitted, survey);
    if (wishes.side < LEAST_SIDE || (fv_is_live(x) && *confidence > 1 - CLEAR_LEAD))
        return fitted.psf;
    FvShake found = fv_find_shake(x, image, wishes.side, wishes.edges, 0, 1);
    double rival = confidence_in(x, &found, survey);
    double needed = rival < *confidence + CLEAR_LEAD ? CLEAR_ADVANTAGE : SLIGHT_ADVANTAGE;
    if (fv_shake_advantage(x, &found, fitted.psf) < needed)
        return fitted.psf;
    *confidence = rival;
    return fv_psf_reframed(x, found.psf, wishes.side, 1);
}

FvPsf fv_diagnose_psf(FvExec *x, FvImage image, const FvImage *latent, FvWishes wishes,
                      double *confidence)
{
    *confidence = 0;
    if (!wishes.side) {
        wishes.side = fv_usual_psf_side(image);
        if (wishes.side < LEAST_SIDE && !latent)
            return fv_psf_point(x);
    }
    FvSurvey survey = fv_survey(x, image);
    if (latent)
        return from_latent(x, image, *latent, &survey, wishes, confidence);
    FvShake shake = fv_find_shake(x, image, wishes.side, wishes.edges, 0, 1);
    *confidence = confidence_in(x, &shake, &survey);
    return shake.psf;
}
