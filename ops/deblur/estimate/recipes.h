/* The ways in which a PSF is looked for. Each goes astray on some photos: the PSF shrinks to a
 * point, or takes up the scene's own patterns. They seldom all do so on the same one. */
#pragma once

#include "ops/deblur/estimate/psf_fit.h"

typedef struct {
    FvLatentPrior latent;
    FvPsfPrior psf;
    int delay;         /* how many of the coarsest levels it leaves out */
    bool takes_streak; /* it starts from a light's streak, if there is one */
} FvRecipe;

typedef struct {
    FvRecipe at[FV_MOST_CANDIDATES]; /* the first has the weakest priors */
    int count;
    double scale; /* of the image's edges */
    bool has_streaks;
    bool is_full_page; /* of print, whichever recipe wins */
} FvRecipes;

/* Those that suit `gray`, or none if it is flat. Waits for the device. */
FvRecipes fv_choose_recipes(FvExec *x, FvImage gray, double contrast);
/* The one that refines a PSF which is nearly right. */
FvRecipe fv_polishing_recipe(FvExec *x, FvImage gray, double contrast, bool is_print);
