/* Finds the files of a run over many, and names their results. Any mistake ends the process before
 * a file is touched. */
#pragma once

#include "clients/c/cli/recipe.h"

typedef struct {
    char *input;
    size_t relative; /* where in `input` the part begins that is mirrored in the output folder */
    char *output;
    char *failure;
} FvTask;

typedef struct {
    FvTask *tasks;
    size_t count;
    size_t ignored; /* files in folders that are not pictures or signals by name */
    size_t unread;  /* folders that could not be listed, such as lost+found */
} FvPlan;

/* Also seals the recipe. */
FvPlan fv_plan_make(FvRecipe *recipe, char *const *paths, int path_count);
void fv_plan_free(FvPlan *plan);
