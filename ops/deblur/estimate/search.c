#include "ops/deblur/estimate/search.h"

#include "ops/common/images.h"
#include "ops/deblur/estimate/glare.h"
#include "ops/deblur/estimate/psf_shape.h"
#include "ops/deblur/light.h"
#include "ops/deblur/solvers/restore.h"

/* What an estimated PSF adds to the noise, as a share of the contrast. */
#define MODEL_ERROR 0.004

/* A page misleads the measure of noise both ways. Its strokes get through the PSF's notches, and
 * JPEG wipes the paper clean but rings around them. */
#define PAGE_ERROR 0.011
#define PAGE_DISCOUNT 0.4

#define POINT_AREA 16.0 /* pixels: what a sharp outline gives */
#define CLEAR_ADVANTAGE 0.15

#define LEAST_POLISHED_AREA 2.0
#define MOST_POLISHED_AREA 100.0

enum { REGION_SIDE = 640, POLISHED_REGION_SIDE = 768 };

/* The borders settle last, and are much of a small image. */
enum { ITERATIONS = 18, SMALL_IMAGE_ITERATIONS = 30, SMALL_IMAGE = 250000 };

/* A blur may span a quarter of the shorter side, up to USUAL_SIDE, or else an eighth. */
enum { USUAL_SIDE = 201 };

int fv_usual_psf_side(FvImage image)
{
    int shorter = FV_MIN(image.width, image.height);
    return FV_CLAMP(shorter / 8, FV_MIN(shorter / 4, USUAL_SIDE), FV_MOST_PSF_SIDE) | 1;
}

static void aim(FvExec *x, FvSearch *search, FvImage gray, double progress_to)
{
    search->map = fv_edge_map(x, gray);
    search->contrast = fv_image_stats(x, gray).contrast;
    search->progress_from = search->progress_to;
    search->progress_to = progress_to;
}

static FvShake found_by(const FvSearch *search, FvEstimate estimate)
{
    return (FvShake){.psf = estimate.psf,
                     .region = fv_best_region(&search->map, REGION_SIDE),
                     .contrast = search->contrast,
                     .gamma = 1,
                     .is_agreed = estimate.is_agreed,
                     .is_print = estimate.is_print,
                     .is_full_page = estimate.is_full_page};
}

/* Large clipped lights look sharp however the camera shook, and a row of like ones passes for
 * streaks. So the rest of the scene is searched alone, and has its way if it clearly disagrees. */
static FvShake without_glare(FvExec *x, const FvSearch *search, FvShake lit)
{
    FvEstimate estimate = fv_estimate_psf(x, search);
    FvShake unlit = found_by(search, estimate);
    unlit.has_glare = true;
    double advantage = fv_psf_advantage(x, search, unlit.psf, lit.psf);
    bool is_better = estimate.is_agreed && fv_psf_area(unlit.psf) >= POINT_AREA &&
                     (fv_psf_area(lit.psf) < POINT_AREA || advantage > CLEAR_ADVANTAGE);
    return is_better || !fv_is_live(x) ? unlit : lit;
}

/* The search is done on the levels, where edges in the shadows count too. Its PSF is then refined
 * on the light that was blurred, unless it is so long that it would fray. */
static void polish(FvExec *x, FvSearch search, FvShake *shake)
{
    double area = fv_psf_area(shake->psf);
    if (fv_is_live(x) && (area < LEAST_POLISHED_AREA || area > MOST_POLISHED_AREA))
        return;
    FvImage gray = fv_best_region(&search.map, POLISHED_REGION_SIDE);
    FvProgram *p = fv_program(x);
    FvValue light = fv_light_of(p, fv_sample(p, gray, 0), shake->gamma);
    aim(x, &search, fv_map_value(p, fv_floats(x, gray), light), search.progress_to);
    shake->psf = fv_polish_psf(x, &search, (FvEstimate){shake->psf, .is_print = shake->is_print});
}

FvShake fv_find_shake(FvExec *x, FvImage image, int side, FvEdges edges, double progress_from,
                      double progress_to)
{
    FvSearch search = {.side = side, .edges = edges, .progress_to = progress_from};
    FvImage gray = fv_finite_image(x, fv_luma_image(x, image));
    FvImage unlit = gray;
    FvImageStats stats = fv_image_stats(x, image);
    bool has_glare = fv_hide_glare(x, image, stats.ceiling, &unlit);
    search.may_retry = !has_glare; /* two searches are enough */
    aim(x, &search, gray, has_glare ? (progress_from + progress_to) / 2 : progress_to);
    FvShake shake = found_by(&search, fv_estimate_psf(x, &search));
    if (has_glare) {
        aim(x, &search, unlit, progress_to);
        shake = without_glare(x, &search, shake);
    }
    if (edges == FV_EDGES_L0 && (!has_glare || !fv_is_live(x))) { /* a dry run books both */
        /* A page's PSF is still rough after one pass, and may have misled the choice of gamma. */
        for (int pass = shake.is_full_page || !fv_is_live(x) ? 2 : 1; pass > 0; pass--) {
            if (stats.is_unit)
                shake.gamma = fv_find_gamma(x, shake.region, shake.psf);
            polish(x, search, &shake);
        }
    }
    return shake;
}

double fv_shake_advantage(FvExec *x, const FvShake *shake, FvPsf rival)
{
    FvScope scope = fv_scope(x);
    FvSearch search = {.map = fv_edge_map(x, shake->region),
                       .contrast = shake->contrast,
                       .side = FV_MAX(shake->psf.width, rival.width)};
    double advantage = fv_psf_advantage(x, &search, shake->psf, rival);
    fv_scope_end(x, scope);
    return advantage;
}

FvImage fv_undo_shake(FvExec *x, FvImage dst, FvImage in, const FvShake *shake,
                      double progress_from)
{
    FvRestoration restoration = {
        .psf = shake->psf,
        .method = shake->is_print ? FV_METHOD_SPARSE : FV_METHOD_AUTO,
        .iterations = fv_pixel_count(in) < SMALL_IMAGE ? SMALL_IMAGE_ITERATIONS : ITERATIONS,
        .gamma = shake->gamma,
        .weight = NAN,
        .psf_error = shake->is_full_page ? PAGE_ERROR : MODEL_ERROR,
        .noise_discount = shake->is_full_page ? PAGE_DISCOUNT : 0,
        .progress_from = progress_from,
    };
    if (!shake->has_glare)
        return fv_restore(x, dst, in, &restoration);
    FvImage restored = fv_restore(x, fv_floats(x, in), in, &restoration);
    return fv_spare_lights(x, dst, restored, in, shake->psf.width);
}
