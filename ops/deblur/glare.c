#include "ops/deblur/glare.h"

#define HALO 12 /* pixels around a clipped sample */
#define LEAST_EDGE_SHARE 0.5
#define MOST_AREA_SHARE 0.5
#define GLARE_CONTRAST 3.0

enum { COVERED, ALL_EDGES, COVERED_EDGES, THE_REST, MEASURES };

/* Above 0 around a sample that is clipped in any color. */
static FvImage halos(FvExec *x, FvImage picture, double ceiling)
{
    FvProgram *p = fv_program(x);
    FvValue brightest = fv_sample(p, picture, 0);
    for (int c = 1; c < fv_color_count(picture); c++)
        brightest = fv_max(p, fv_sample(p, picture, c), brightest);
    FvImage clipped = fv_map_value(p, fv_floats(x, fv_channel(picture, 0)),
                                   fv_greater(p, brightest, fv_const(p, ceiling)));
    return fv_box(x, fv_floats(x, clipped), clipped, HALO, HALO, FV_BORDER_ZERO);
}

static const double *measure(FvExec *x, FvImage marked)
{
    FvProgram *p = fv_program(x);
    FvValue gray = fv_sample(p, marked, 0), covered = fv_sample(p, marked, 1);
    FvValue across = fv_sub(p, fv_neighbor(p, marked, 0, 2, 0, FV_BORDER_NEAREST), gray);
    FvValue down = fv_sub(p, fv_neighbor(p, marked, 0, 0, 2, FV_BORDER_NEAREST), gray);
    FvValue edges = fv_mul_add(p, across, across, fv_mul(p, down, down));
    FvPixel measures = {.at = {
                            [COVERED] = covered,
                            [ALL_EDGES] = edges,
                            [COVERED_EDGES] = fv_mul(p, covered, edges),
                            [THE_REST] = fv_select(p, covered, fv_const(p, NAN), gray),
                        }};
    FvImage planes = fv_floats(x, fv_shape(marked.width, marked.height, MEASURES, FV_F32));
    return fv_read(x, fv_moments(x, fv_map(p, planes, measures)));
}

FvGlare fv_find_glare(FvExec *x, FvImage picture, FvImage gray, FvSurvey survey)
{
    FvGlare glare = {fv_floats(x, fv_shape(gray.width, gray.height, 2, FV_F32)), 1, true};
    FvScope scope = fv_scope(x);
    FvProgram *p = fv_program(x);
    FvValue halo = fv_sample(p, halos(x, picture, survey.ceiling), 0);
    fv_map(p, glare.marked,
           (FvPixel){.at = {fv_sample(p, gray, 0), fv_greater(p, halo, fv_const(p, 0.003))}});

    const double(*moments)[FV_MOMENTS] = (const void *)measure(x, glare.marked);
    if (moments) {
        glare.contrast = GLARE_CONTRAST * moments[THE_REST][FV_MOMENT_STDDEV];
        glare.dominates = glare.contrast > 0 &&
                          moments[COVERED][FV_MOMENT_MEAN] < MOST_AREA_SHARE &&
                          moments[COVERED_EDGES][FV_MOMENT_SUM] >
                              LEAST_EDGE_SHARE * moments[ALL_EDGES][FV_MOMENT_SUM];
    }
    fv_scope_end(x, scope);
    return glare;
}
