/* Runs a recipe on many files, each thread over a connection of its own. */
#pragma once

#include "clients/c/cli/recipe.h"

/* Gives the exit status. */
int fv_batch_run(FvRecipe *recipe, char *const *paths, int path_count);
