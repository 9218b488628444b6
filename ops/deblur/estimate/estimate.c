#include "ops/deblur/estimate/estimate.h"

#include "ops/deblur/estimate/psf_shape.h"
#include "ops/deblur/estimate/recipes.h"
#include "ops/deblur/estimate/score.h"
#include "ops/deblur/estimate/streaks.h"

#define COARSEST_SIDE 6.0
#define ROUNDS 5 /* on each level */
#define POLISHING_ROUNDS 3

/* Of an edge: what it costs, and the least slope that is one. */
#define LAST_COST 5e-4
#define MOST_COST 4e-3
#define COST_PER_LEVEL 1.5
#define COARSE_EDGE 0.04
#define FINE_EDGE 0.021

/* Strong priors lead a PSF to the path, but then blunt it. */
#define SMALL_AREA 100.0 /* pixels, under which a nearly finished PSF needs only the weakest */
#define FINALISTS_RIDGE 0.3
#define FINALISTS_FAINT 0.2
#define FINALISTS_STRAY 0.05 /* a fast stretch of the path is faint, and falls apart */
#define FINE_FAINT 0.8       /* of a recipe's, on the image's own level */

/* Predicted edges are steps and real ones are not, so the fit comes out a little too wide. */
#define THINNING 0.17

/* Differences of scores. By the first, rounding does not decide among PSFs that are all but equal.
 */
#define SENIORITY 0.002
#define HOPELESS 0.06

/* Likenesses of PSFs. */
#define ALIKE 0.85
#define SAME 0.93

/* How a second try differs from the first. */
#define SECOND_SIDE 0.8
#define SECOND_COST 1.5

enum { FINALISTS = 2, QUORUM = 4 };

/* The side of the part of a level that is used. */
enum { REGION_PER_REACH = 14, CROWDED_REGION = 448, LEAST_REGION = 640, MOST_REGION = 900 };

/* Reaches, in a level's pixels. */
enum {
    PATH_REACH = 6,     /* from which PSFs that are alike show a path, and no mere blob */
    TELLING_REACH = 24, /* from which the score can tell them apart */
    STREAK_REACH = 80,  /* within which streaks are looked for */
    FINEST_REACH = 101, /* past which a finer level adds only noise */
};

typedef struct {
    FvPsf psf;
    FvRecipe recipe;
    double score;
} Candidate;

/* The candidates on one level. Level 0 is the image's own scale, and each one above is smaller by
 * the root of 2. */
typedef struct {
    const FvSearch *search;
    FvRecipes recipes;
    Candidate at[FV_MOST_CANDIDATES];
    int count, height;
    int top, bottom; /* a second try ends above 0 */
    bool is_agreed;
} Field;

static double zoom_at(int height)
{
    return pow(M_SQRT2, height);
}

static bool is_crowded(const Field *field)
{
    return field->count > FINALISTS;
}

static int most_reach(const Field *field)
{
    return (int)ceil(field->search->side / zoom_at(field->height)) / 2;
}

static void list_psfs(const Field *field, FvPsf *psfs)
{
    for (int c = 0; c < field->count; c++)
        psfs[c] = field->at[c].psf;
}

static int widest_reach(FvExec *x, const Field *field)
{
    FvPsf psfs[FV_MOST_CANDIDATES];
    list_psfs(field, psfs);
    return fv_is_live(x) ? fv_widest_reach(psfs, field->count) : most_reach(field);
}

/* Enlarges the PSFs, into frames of one size with this much room around them. */
static void reframe(FvExec *x, Field *field, double zoom, int room)
{
    int wanted = (int)(zoom * (widest_reach(x, field) + 1)) + room;
    int reach = FV_MIN(wanted, most_reach(field));
    for (int c = 0; c < field->count; c++)
        field->at[c].psf = fv_psf_reframed(x, field->at[c].psf, 2 * reach + 1, zoom);
}

static FvPyramidLevel level_for(FvExec *x, const Field *field)
{
    FvLatentPrior priors[FV_MOST_CANDIDATES];
    for (int c = 0; c < field->count; c++)
        priors[c] = field->at[c].recipe.latent;
    int reach = widest_reach(x, field), wanted = REGION_PER_REACH * reach;
    int side = is_crowded(field) ? FV_CLAMP(wanted, CROWDED_REGION, LEAST_REGION)
                                 : FV_CLAMP(wanted, LEAST_REGION, MOST_REGION);
    int room = FV_MIN(2 * (reach + 2 * FV_FIT_GROWTH) + 1, field->at[0].psf.width);
    double zoom = zoom_at(field->height);
    FvImage region = fv_best_region(&field->search->map, (int)(side * zoom));
    return fv_pyramid_level(x, region, field->search->contrast, zoom, room, priors, field->count);
}

static FvPsfPrior psf_prior(const Field *field, const Candidate *candidate)
{
    FvPsfPrior prior = candidate->recipe.psf;
    if (!is_crowded(field)) {
        bool is_plain = candidate->recipe.latent.binding == 0 && !field->recipes.has_streaks;
        if (is_plain && field->height <= 1 && fv_psf_area(candidate->psf) < SMALL_AREA)
            prior = field->recipes.at[0].psf;
        prior.stray = fmin(prior.stray, FINALISTS_STRAY);
        prior.ridge = fmin(prior.ridge, FINALISTS_RIDGE);
        prior.faint = fmin(prior.faint, FINALISTS_FAINT);
    }
    prior.faint *= field->height ? 1 : FINE_FAINT;
    return prior;
}

/* `left` counts the rounds that follow on this level. */
static void run_round(FvExec *x, const Field *field, const FvPyramidLevel *level, FvImage latent,
                      bool is_first, int left)
{
    FvScope scope = fv_scope(x);
    FvPsf psfs[FV_MOST_CANDIDATES];
    list_psfs(field, psfs);
    FvImage transfer = fv_transfer_functions(x, level, psfs);
    if (!is_first)
        fv_complete_level(x, level, latent, transfer);

    double ahead = field->height + (double)left / ROUNDS;
    double cost = fmin(LAST_COST * pow(COST_PER_LEVEL, ahead), MOST_COST);
    double edge = field->height ? COARSE_EDGE : FINE_EDGE;
    FvPrediction prediction = field->search->edges == FV_EDGES_L0
                                  ? fv_predict_l0(x, latent, level, transfer, cost, edge)
                                  : fv_predict_shock(x, latent, level, transfer, cost);

    FvPsfPrior priors[FV_MOST_CANDIDATES];
    for (int c = 0; c < field->count; c++)
        priors[c] = psf_prior(field, &field->at[c]);
    int grown = widest_reach(x, field) + FV_FIT_GROWTH;
    int reach = FV_MIN(field->at[0].psf.width / 2, grown);
    fv_fit_psfs(x, psfs, priors, field->count, fv_normal_equations(x, level, prediction, reach));
    fv_scope_end(x, scope);
}

static void alternate(FvExec *x, const Field *field, const FvPyramidLevel *level, int rounds)
{
    FvImage latent = fv_workspace(x, level->observed);
    for (int round = 0; round < rounds; round++)
        run_round(x, field, level, latent, round == 0, rounds - 1 - round);
}

/* Puts the best first. */
static void rank(FvExec *x, Field *field, FvPyramidLevel *level)
{
    FvPsf psfs[FV_MOST_CANDIDATES];
    double scores[FV_MOST_CANDIDATES];
    list_psfs(field, psfs);
    fv_score_psfs(x, scores, level, psfs, field->recipes.scale);
    for (int c = 0; c < field->count; c++) {
        Candidate next = field->at[c];
        next.score = scores[c] + c * SENIORITY;
        int place = c;
        for (; place > 0 && field->at[place - 1].score > next.score; place--)
            field->at[place] = field->at[place - 1];
        field->at[place] = next;
    }
}

/* How many candidates are like this one, itself included. */
static int backers(const Field *field, int index)
{
    int count = 0;
    for (int c = 0; c < field->count; c++)
        count += fv_psf_likeness(field->at[index].psf, field->at[c].psf) > ALIKE;
    return count;
}

/* Keeps the leader, and a runner-up that differs from it, if that may yet catch up. */
static void weed(Field *field)
{
    Candidate *at = field->at;
    field->is_agreed = backers(field, 0) > FINALISTS;
    for (int c = 2; c < field->count && !field->is_agreed; c++)
        if (fv_psf_likeness(at[0].psf, at[1].psf) >= SAME)
            at[1] = at[c];
    bool is_open =
        at[1].score - at[0].score < HOPELESS && fv_psf_likeness(at[0].psf, at[1].psf) < SAME;
    field->count = is_open ? FINALISTS : 1;
}

/* Where most recipes have found the same path, one of them is enough. One that nears the frame may
 * be the scene's own pattern, which they all see. */
static void settle(Field *field)
{
    for (int c = 0; c < field->count; c++) {
        int reach = fv_psf_reach(field->at[c].psf);
        if (reach >= PATH_REACH && 2 * reach < most_reach(field) && backers(field, c) >= QUORUM) {
            field->is_agreed = true;
            field->at[0] = field->at[c];
            field->count = 1;
        }
    }
}

static bool is_telling(const Field *field)
{
    int large = 0;
    for (int c = 0; c < field->count; c++)
        large += fv_psf_reach(field->at[c].psf) >= TELLING_REACH;
    return 2 * large > field->count;
}

/* The streak that scores best on the level of `height`. It has no taps where there is none. */
static FvPsf best_streak(FvExec *x, const Field *field, int height)
{
    FvScope scope = fv_scope(x);
    Field streaks = {.search = field->search, .recipes = field->recipes, .height = height};
    FvImage region = fv_best_region(&field->search->map, (int)(LEAST_REGION * zoom_at(height)));
    FvPsf psfs[FV_MOST_CANDIDATES];
    streaks.count = fv_find_streaks(x, fv_shrunk(x, region, zoom_at(height)),
                                    2 * most_reach(&streaks) + 1, psfs, field->recipes.count);
    for (int c = 0; c < streaks.count; c++)
        streaks.at[c] = (Candidate){.psf = psfs[c], .recipe = field->recipes.at[0]};
    if (streaks.count > 1) {
        FvPyramidLevel level = level_for(x, &streaks);
        rank(x, &streaks, &level);
    }
    fv_scope_keep(x, scope, (FvImage){.data = streaks.at[0].psf.taps});
    return streaks.at[0].psf;
}

/* The level on which a recipe begins. A streak is found one level finer than it is first used. */
static int first_height(const Field *field, FvRecipe recipe)
{
    if (!recipe.takes_streak)
        return FV_MAX(field->top - recipe.delay, FV_MIN(field->top, 2));
    int finest = (int)ceil(2 * log2(field->search->side / (2.0 * STREAK_REACH + 1)));
    return FV_MIN(FV_MAX(finest, 0) + 1, field->top);
}

static bool all_have_begun(const Field *field)
{
    for (int i = 0; i < field->recipes.count; i++)
        if (first_height(field, field->recipes.at[i]) < field->height)
            return false;
    return field->height <= FV_MAX(field->top - 4, 1);
}

/* Sets out the candidates for a level: those of the one above, and those that begin here. */
static void line_up(FvExec *x, Field *field)
{
    reframe(x, field, M_SQRT2, 0);
    for (int i = 0; i < field->recipes.count; i++) {
        Candidate next = {.psf = fv_psf_point(x), .recipe = field->recipes.at[i]};
        if (field->height != first_height(field, next.recipe))
            continue;
        if (next.recipe.takes_streak && field->height > 0) {
            FvPsf streak = best_streak(x, field, field->height - 1);
            next.psf = streak.taps ? fv_psf_reframed(x, streak, streak.width, M_SQRT1_2) : next.psf;
        }
        field->at[field->count++] = next;
    }
    reframe(x, field, 1, ROUNDS * FV_FIT_GROWTH);
}

static bool is_last_level(FvExec *x, const Field *field)
{
    return field->height == field->bottom ||
           (fv_is_live(x) && !is_crowded(field) && widest_reach(x, field) * M_SQRT2 > FINEST_REACH);
}

static bool may_weed(FvExec *x, const Field *field)
{
    return fv_is_live(x) && field->bottom == 0 && is_crowded(field) && all_have_begun(field);
}

static bool must_weed(FvExec *x, const Field *field)
{
    return may_weed(x, field) && (field->height == 1 || is_telling(field));
}

/* Works through one level, and ranks the candidates if a choice is due. A dry run always does, to
 * book the most that any data could need. */
static void refine(FvExec *x, Field *field)
{
    line_up(x, field);
    FvScope scope = fv_scope(x);
    FvPyramidLevel level = level_for(x, field);
    alternate(x, field, &level, ROUNDS);
    if (!fv_is_live(x) || (field->count > 1 && is_last_level(x, field)) || must_weed(x, field))
        rank(x, field, &level);
    fv_scope_end(x, scope);
}

static Field new_field(const FvSearch *search, FvRecipes recipes, int bottom)
{
    int top = FV_MAX((int)(2 * log2(search->side / COARSEST_SIDE)), bottom);
    return (Field){search, recipes, .height = top, .top = top, .bottom = bottom};
}

/* Where the recipes disagree, little decides which of them finds the path. So they start over, and
 * once they are as far, the best of both tries are ranked together. */
static void try_again(FvExec *x, Field *field)
{
    FvSearch narrower = *field->search;
    narrower.side = (int)(SECOND_SIDE * narrower.side) | 1;
    Field second = new_field(&narrower, field->recipes, field->height);
    for (int i = 0; i < second.recipes.count; i++)
        second.recipes.at[i].latent.cost *= SECOND_COST;
    for (; second.height >= second.bottom; second.height--)
        refine(x, &second);

    field->count = FINALISTS;
    for (int c = 0; c < FV_MIN(second.count, FINALISTS); c++)
        field->at[field->count++] = second.at[c];
    reframe(x, field, 1, 2 * FV_FIT_GROWTH);
    FvScope scope = fv_scope(x);
    FvPyramidLevel level = level_for(x, field);
    rank(x, field, &level);
    fv_scope_end(x, scope);
}

static void thin_out(FvExec *x, Field *field)
{
    if (must_weed(x, field)) {
        if (field->search->may_retry && backers(field, 0) <= FINALISTS)
            try_again(x, field);
        if (fv_is_live(x))
            weed(field);
    } else if (may_weed(x, field)) {
        settle(field);
    }
}

/* The best candidate, at the image's own scale. Print is so fine that it shows where a PSF is off
 * center by part of a pixel, and a photo would only lose by the interpolation. */
static FvEstimate finished(FvExec *x, const Field *field, double thinning)
{
    bool is_print = field->recipes.is_full_page || field->at[0].recipe.latent.binding > 0;
    FvPsf psf = fv_psf_sharpened(x, field->at[0].psf, thinning);
    if (is_print && field->height == 0)
        psf = fv_psf_centered(x, psf);
    double zoom = zoom_at(field->height);
    psf = fv_psf_reframed(x, psf, FV_MIN((int)(psf.width * zoom) | 1, field->search->side), zoom);
    if (fv_is_live(x))
        psf = fv_psf_reframed(x, psf, 2 * fv_psf_reach(psf) + 1, 1);
    return (FvEstimate){psf, is_print, field->recipes.is_full_page, field->is_agreed};
}

FvEstimate fv_estimate_psf(FvExec *x, const FvSearch *search)
{
    FvImage region = fv_best_region(&search->map, MOST_REGION);
    Field field = new_field(search, fv_choose_recipes(x, region, search->contrast), 0);
    if (search->edges == FV_EDGES_SHOCK) /* which is chosen for speed */
        field.recipes.count = FV_MIN(field.recipes.count, FINALISTS);
    double share = (search->progress_to - search->progress_from) / (field.top + 1);
    while (field.recipes.count &&
           fv_checkpoint(x, search->progress_to - share * (field.height + 1))) {
        refine(x, &field);
        if (is_last_level(x, &field))
            return finished(x, &field, THINNING);
        thin_out(x, &field);
        field.height--;
    }
    return (FvEstimate){.psf = fv_psf_point(x)};
}

FvPsf fv_polish_psf(FvExec *x, const FvSearch *search, FvEstimate estimate)
{
    FvRecipe recipe = fv_polishing_recipe(x, search->map.gray, search->contrast, estimate.is_print);
    Field field = {
        search, {.at = {recipe}}, .at = {{.psf = estimate.psf, .recipe = recipe}}, .count = 1};
    reframe(x, &field, 1, POLISHING_ROUNDS * FV_FIT_GROWTH);
    FvScope scope = fv_scope(x);
    FvPyramidLevel level = level_for(x, &field);
    alternate(x, &field, &level, POLISHING_ROUNDS);
    fv_scope_end(x, scope);
    return finished(x, &field, estimate.is_print ? 0 : THINNING).psf; /* print's edges are steps */
}

double fv_psf_advantage(FvExec *x, const FvSearch *search, FvPsf psf, FvPsf rival)
{
    FvScope scope = fv_scope(x);
    Field field = {.search = search, .at = {{.psf = psf}, {.psf = rival}}, .count = 2};
    reframe(x, &field, 1, 2 * FV_FIT_GROWTH);
    FvPyramidLevel level = level_for(x, &field);
    double scores[2];
    fv_score_psfs(x, scores, &level, (FvPsf[]){field.at[0].psf, field.at[1].psf}, 1);
    fv_scope_end(x, scope);
    return scores[1] - scores[0];
}
