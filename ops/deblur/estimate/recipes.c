#include "ops/deblur/estimate/recipes.h"

#include "ops/common/images.h"

/* Slopes over the contrast, at half the size. */
#define USUAL_STEEPNESS 0.16 /* of a shaken photo */
#define FLAT_UNDER 2e-3      /* what rounding leaves */

/* Scales, which are steepness over the usual. */
#define LEAST_SCALE 0.7
#define MOST_SCALE_BY_DAY 1.5
#define STREAKED_FROM 2.2
#define MOST_SCALE 4.0
#define STREAKS_SCALE 1.2 /* a streak is fainter than its light */

/* The mean brightness, over the greatest. */
#define PAGE_FROM 0.62
#define NIGHT_UNDER 0.3

/* A page full of print is brighter still, and its contrast lies in strokes, not in areas. */
#define FULL_PAGE_FROM 0.8
#define FULL_PAGE_SLOPE 0.08

/* A recipe as the tables hold it. `ink` is how far from the paper toward the darkest print the
 * limit lies, and FvRecipe names the rest. */
typedef struct {
    double scale, cost, ink, binding;
    FvPsfPrior psf;
    int delay;
    bool takes_streak;
} Row;

/* clang-format off */
/*   scale cost ink  binding  ridge smoothing gathering faint stray  delay */
static const Row for_all[] = {
    {1,    1,   0,   0,      {0.03, 0,        0,        0.13, 0},    1, false}, /* exact */
    {1,    1,   0,   0,      {1,    0.1,      0.06,     0.2,  0},    0, false}, /* long and even */
    {1,    1,   0,   0,      {0.05, 0,        0.06,     0.2,  0.3},  2, false}, /* wary of echoes */
};
static const Row for_photos[] = {
    {0.6,  1.5, 0,   0,      {0.5,  0,        0,        0.13, 0.25}, 2, false}, /* faint edges */
    {1,    1,   0,   0,      {2,    0,        0.06,     0.3,  0},    0, false},
    {1,    0.6, 0,   0,      {0.3,  0.03,     0.03,     0.15, 0},    1, false},
};
static const Row for_pages[] = {
    {1.2,  1.2, 0.6, 0.2,    {0.6,  0.05,     0.06,     0.2,  0.3},  1, false},
    {1.5,  2,   0.5, 0.1,    {0.3,  0,        0.06,     0.15, 0.25}, 1, false},
    {1.5,  0.7, 0.7, 0.25,   {0.1,  0.03,     0,        0.2,  0},    2, false},
    {1.5,  1.5, 0.7, 0.15,   {1,    0,        0.06,     0.2,  0.25}, 2, false},
};
static const Row for_lights[] = {
    {4,    1,   0,   0,      {0.15, 0.03,     0,        0.13, 0},    1, false},
    {2,    1,   0,   0,      {0.15, 0.03,     0,        0.13, 0.25}, 1, false},
    {3,    1,   0,   0,      {0.15, 0.03,     0,        0.13, 0},    0, true},
};
static const Row to_polish =
    {1,    1,   0,   0,      {0.08, 0,        0,        0.125, 0.05}, 0, false};
static const Row to_polish_print =
    {2,    1.5, 0.9, 0.25,   {0.03, 0,        0,        0.12, 0.05}, 0, false};
/* clang-format on */

/* Brightness is in units of the contrast. */
typedef struct {
    double brightest, mean, darkest; /* the last leaves out a few dark spots */
    double steepness; /* the RMS slope, weighted by the slopes' energy: that of the edges which rule
                         a fit */
    double slope;     /* the plain RMS */
} Scene;

/* At half the size, where noise counts for less. A dry run sees a page, which has the most recipes.
 */
static Scene measure(FvExec *x, FvImage gray, double contrast)
{
    FvScope scope = fv_scope(x);
    FvImage half = fv_shrunk(x, gray, 2);
    FvProgram *p = fv_program(x);
    FvValue here = fv_sample(p, half, 0), energy = fv_const(p, 0);
    for (int down = 0; down < 2; down++) {
        FvValue rise = fv_sub(p, fv_neighbor(p, half, 0, !down, down, FV_BORDER_NEAREST), here);
        rise = fv_scale(p, rise, 1 / contrast);
        energy = fv_mul_add(p, rise, rise, energy);
    }
    FvImage planes = fv_floats(x, fv_shape(half.width, half.height, 2, FV_F32));
    fv_map(p, planes, (FvPixel){.at = {fv_scale(p, here, 1 / contrast), energy}});

    Scene scene = {1, 1, 0, USUAL_STEEPNESS, 0};
    const double *tones = fv_read(x, fv_moments(x, planes));
    if (tones) {
        const double *energies = tones + FV_MOMENTS;
        double mean = energies[FV_MOMENT_MEAN];
        scene = (Scene){
            .brightest = tones[FV_MOMENT_MAX],
            .mean = tones[FV_MOMENT_MEAN],
            .darkest =
                fmax(tones[FV_MOMENT_MIN], tones[FV_MOMENT_MEAN] - 3 * tones[FV_MOMENT_STDDEV]),
            .steepness = mean > 0 ? sqrt(mean + pow(energies[FV_MOMENT_STDDEV], 2) / mean) : 0,
            .slope = sqrt(mean),
        };
    }
    fv_scope_end(x, scope);
    return scene;
}

static FvRecipe recipe_of(Row row, Scene scene)
{
    double ink = scene.brightest - row.ink * (scene.brightest - scene.darkest);
    FvLatentPrior latent = {row.scale, row.cost, scene.brightest, ink, row.binding};
    return (FvRecipe){latent, row.psf, row.delay, row.takes_streak};
}

static void add(FvRecipes *recipes, const Row *rows, int count, Scene scene)
{
    for (int i = 0; i < count; i++)
        recipes->at[recipes->count++] = recipe_of(rows[i], scene);
}

FvRecipe fv_polishing_recipe(FvExec *x, FvImage gray, double contrast, bool is_print)
{
    return is_print ? recipe_of(to_polish_print, measure(x, gray, contrast))
                    : recipe_of(to_polish, (Scene){0});
}

FvRecipes fv_choose_recipes(FvExec *x, FvImage gray, double contrast)
{
    Scene scene = measure(x, gray, contrast);
    FvRecipes recipes = {0};
    if (!(scene.steepness > FLAT_UNDER))
        return recipes;

    double scale = FV_CLAMP(scene.steepness / USUAL_STEEPNESS, LEAST_SCALE, MOST_SCALE);
    double brightness = scene.brightest > 0 ? scene.mean / scene.brightest : 0;
    bool is_night = brightness < NIGHT_UNDER;
    recipes.scale = fmin(scale, is_night ? 1 : MOST_SCALE_BY_DAY);
    add(&recipes, for_all, FV_COUNT(for_all), scene);
    if (brightness > PAGE_FROM) {
        add(&recipes, for_pages, FV_COUNT(for_pages), scene);
        recipes.is_full_page = brightness > FULL_PAGE_FROM && scene.slope > FULL_PAGE_SLOPE;
    } else if (is_night && scale > STREAKED_FROM) {
        add(&recipes, for_lights, FV_COUNT(for_lights), scene);
        recipes.scale = STREAKS_SCALE * scale;
        recipes.has_streaks = true;
    } else {
        add(&recipes, for_photos, FV_COUNT(for_photos), scene);
    }
    return recipes;
}
