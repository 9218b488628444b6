/* Finds the files of a run over many, and names their results. Any mistake ends the process before
 * a file is touched. */
#pragma once

#include "clients/c/cli/recipe.h"

typedef struct {
    char *input;
    size_t relative;   /* where in `input` the part begins that is mirrored in the output folder */
    FvVersion version; /* of the input, before the journals were read */
    char *output;
    bool replaces; /* the output is the input */
    char *failure;
} FvTask;

typedef struct {
    FvTask *tasks;
    size_t count;
    size_t ignored; /* files in folders that are not images or signals by name */
    size_t unread;  /* folders that could not be listed, and images that cannot be sent */
} FvPlan;

/* Also seals the recipe. */
FvPlan fv_plan_make(FvRecipe *recipe, char *const *paths, int path_count);
void fv_plan_free(FvPlan *plan);
