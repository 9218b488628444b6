#include "ops/deblur/estimate/glare.h"

#include "ops/common/images.h"
#include "ops/common/pixel.h"

#define GLARE_FROM 0.8      /* of the ceiling */
#define LEAST_CLIPPED 0.002 /* of the pixels */
#define LEAST_EDGE_SHARE 0.7
#define MOST_AMBIENT 0.25 /* the mean of the rest, in a scene where lights outshine it */
#define MOST_AREA_SHARE 0.6

#define WHITE 0.85
#define LARGE_LIGHT 0.035 /* its share of the pixels that its ripples reach */

/* Radii in pixels. A hard mask would not do: its own outline is a sharp edge. */
enum { HALO = 12, FADE = 20, FILL = 40 };

/* 0 around a sample that is nearly clipped in any color, and else 1. */
static FvImage clear_area(FvExec *x, FvImage image, double ceiling)
{
    FvProgram *p = fv_program(x);
    FvImage share = fv_floats(x, fv_channel(image, 0));
    fv_clipped_share(x, share, image, GLARE_FROM * ceiling, HALO, HALO);
    return fv_map_value(p, share, fv_greater(p, fv_const(p, 0.003), fv_sample(p, share, 0)));
}

static bool misleads(FvExec *x, FvImage gray, FvImage clear, FvImage clipped)
{
    enum { CLEAR, ALL_EDGES, CLEAR_EDGES, CLEAR_LIGHT, CLIPPED, MEASURES };
    FvScope scope = fv_scope(x);
    FvProgram *p = fv_program(x);
    FvValue here = fv_sample(p, gray, 0), is_clear = fv_sample(p, clear, 0);
    FvValue across = fv_sub(p, fv_neighbor(p, gray, 0, 2, 0, FV_BORDER_NEAREST), here);
    FvValue down = fv_sub(p, fv_neighbor(p, gray, 0, 0, 2, FV_BORDER_NEAREST), here);
    FvValue edges = fv_mul_add(p, across, across, fv_mul(p, down, down));
    FvImage planes = fv_floats(x, fv_shape(gray.width, gray.height, MEASURES, FV_F32));
    fv_map(p, planes,
           (FvPixel){.at = {is_clear, edges, fv_mul(p, is_clear, edges), fv_mul(p, is_clear, here),
                            fv_sample(p, clipped, 0)}});

    const double *means = fv_read(x, fv_moment(fv_moments(x, planes), FV_MOMENT_MEAN));
    bool verdict =
        !means || (means[CLIPPED] > LEAST_CLIPPED && means[CLEAR] > 1 - MOST_AREA_SHARE &&
                   means[CLEAR_LIGHT] < MOST_AMBIENT * means[CLEAR] &&
                   means[CLEAR_EDGES] < (1 - LEAST_EDGE_SHARE) * means[ALL_EDGES]);
    fv_scope_end(x, scope);
    return verdict;
}

static FvImage tent(FvExec *x, FvImage image, int radius)
{
    FvImage once = fv_box(x, fv_floats(x, image), image, radius, radius, FV_BORDER_REFLECT);
    FvImage twice = fv_box(x, fv_floats(x, image), once, radius, radius, FV_BORDER_REFLECT);
    fv_release(x, once, twice);
    return twice;
}

static FvImage faded(FvExec *x, FvImage gray, FvImage clear)
{
    FvProgram *p = fv_program(x);
    FvValue here = fv_sample(p, gray, 0), is_clear = fv_sample(p, clear, 0);
    FvImage weighted = fv_map(p, fv_floats(x, fv_shape(gray.width, gray.height, 2, FV_F32)),
                              (FvPixel){.at = {fv_mul(p, here, is_clear), is_clear}});
    FvImage sums = tent(x, weighted, FILL);
    FvValue fill =
        fv_div(p, fv_sample(p, sums, 0), fv_add(p, fv_sample(p, sums, 1), fv_const(p, 1e-3)));
    FvValue kept =
        fv_mul_add(p, fv_sample(p, tent(x, clear, FADE), 0), fv_const(p, 2), fv_const(p, -1));
    return fv_map_value(p, fv_floats(x, gray),
                        fv_lerp(p, fill, here, fv_max(p, kept, fv_const(p, 0))));
}

bool fv_hide_glare(FvExec *x, FvImage image, double ceiling, FvImage *gray)
{
    if (isinf(ceiling))
        return false;
    FvScope scope = fv_scope(x);
    FvImage clear = clear_area(x, image, ceiling);
    FvImage clipped = fv_clipped_share(x, fv_floats(x, clear), image, ceiling, 0, 0);
    bool hides = misleads(x, *gray, clear, clipped);
    if (hides)
        *gray = faded(x, *gray, clear);
    fv_scope_keep(x, scope, *gray);
    return hides;
}

FvImage fv_spare_lights(FvExec *x, FvImage dst, FvImage restored, FvImage image, int psf_side)
{
    FvImage gray = fv_luma_image(x, image);
    FvImage share =
        fv_clipped_share(x, fv_floats(x, gray), gray, WHITE, 2 * psf_side, 2 * psf_side);
    FvImage smooth = tent(x, share, psf_side / 2 + 1);
    FvProgram *p = fv_program(x);
    FvValue spared =
        fv_mul_add(p, fv_sample(p, smooth, 0), fv_const(p, 1 / LARGE_LIGHT), fv_const(p, -0.5));
    spared = fv_min(p, fv_max(p, spared, fv_const(p, 0)), fv_const(p, 1));
    FvPixel pixel = fv_load(p, restored);
    for (int c = 0; c < dst.channels; c++)
        pixel.at[c] = fv_lerp(p, pixel.at[c], fv_sample(p, image, c), spared);
    return fv_map(p, dst, pixel);
}
