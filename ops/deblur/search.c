#include "ops/deblur/search.h"

#include "ops/common/images.h"
#include "ops/deblur/glare.h"
#include "ops/deblur/restore.h"

/* What an estimated PSF adds to the noise, as a share of the contrast. */
#define MODEL_ERROR 0.003
#define DOUBTED_ERROR 0.01

enum { IMAGE_PER_PSF = 5, TRIAL_SIDE = 640, ITERATIONS = 25 };

/* In the order in which they are tried. An estimate goes astray on the coarsest levels, where a
 * scene's own patterns can pass for blur. So the second starts finer, and the third prunes more. */
static const struct {
    double side, strictness;
} approaches[] = {{1, 1}, {0.5, 1.2}, {1, 2}};

typedef struct {
    FvPsf psf;
    FvTrial trial;
} Attempt;

/* Each takes half of the progress that is left. */
static Attempt attempt(FvExec *x, FvSearch *search, double progress_to)
{
    search->progress_from = search->progress_to;
    search->progress_to = (search->progress_from + progress_to) / 2;
    FvPsf psf = fv_estimate_psf(x, search);
    FvImage region = fv_best_region(&search->map, TRIAL_SIDE);
    return (Attempt){psf, fv_try_psf(x, region, search->contrast, psf, search->progress_to)};
}

static bool passes(Attempt a)
{
    return a.trial.confidence >= FV_LEAST_CONFIDENCE;
}

static Attempt best_attempt(FvExec *x, FvSearch *search, FvImage gray, int side, double progress_to)
{
    search->map = fv_edge_map(x, gray);
    search->contrast = fv_image_stats(x, gray).contrast;
    Attempt best = {0};
    for (int i = 0; i < FV_COUNT(approaches) && !passes(best); i++) {
        search->side = (int)(side * approaches[i].side) | 1;
        search->strictness = approaches[i].strictness;
        Attempt next = attempt(x, search, progress_to);
        if (next.trial.is_point)
            return next;
        if (i == 0 || next.trial.confidence > best.trial.confidence)
            best = next;
    }
    return best;
}

int fv_usual_psf_side(FvImage image)
{
    return FV_MIN(FV_MIN(image.width, image.height) / IMAGE_PER_PSF | 1, FV_MOST_PSF_SIDE);
}

FvShake fv_find_shake(FvExec *x, FvImage image, int side, FvEdges edges, double progress_from,
                      double progress_to)
{
    FvSearch search = {.edges = edges, .progress_to = progress_from};
    FvImage gray = fv_finite_image(x, fv_luma_image(x, image));
    Attempt best = best_attempt(x, &search, gray, side, progress_to);
    bool has_glare = !passes(best) && fv_hide_glare(x, image, &gray);
    if (has_glare)
        best = best_attempt(x, &search, gray, side, progress_to);
    return (FvShake){best.psf, fv_best_region(&search.map, TRIAL_SIDE), search.contrast, has_glare,
                     best.trial};
}

FvImage fv_undo_shake(FvExec *x, FvImage dst, FvImage in, const FvShake *shake, double doubt,
                      double progress_from)
{
    FvRestoration restoration = {
        .psf = shake->psf,
        .method = FV_METHOD_AUTO,
        .iterations = ITERATIONS,
        .weight = NAN,
        .psf_error = MODEL_ERROR + doubt * DOUBTED_ERROR,
        .progress_from = progress_from,
    };
    if (!shake->has_glare)
        return fv_restore(x, dst, in, &restoration);
    FvImage restored = fv_restore(x, fv_floats(x, in), in, &restoration);
    return fv_spare_lights(x, dst, restored, in, shake->psf.width);
}
