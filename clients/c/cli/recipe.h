/* What is done to each input. It does not change once the work begins, so threads share it. */
#pragma once

#include "clients/c/cli/command.h"
#include "clients/c/cli/paths.h"

typedef struct {
    const FvCommand *command;
    const char *steps; /* or a graph's algorithm; NULL for a JSON pipeline */
    bool is_graph;
    bool unpacks; /* each result is a folder of several outputs */
    FvFileSet inputs;
} FvRecipe;

/* Adds the command's parts to the inputs, after which no more may be added. */
void fv_recipe_seal(FvRecipe *recipe);
/* Ends the process if `output` is an input, unless the user has asked for that. */
void fv_recipe_check_output(const FvRecipe *recipe, const char *output);
/* Without `output`, the reply holds the result. */
bool fv_recipe_apply(const FvRecipe *recipe, FvClient *client, const char *input,
                     const char *output, FvReply *reply);
/* The reply holds the result, in this format unless the command names one. */
bool fv_recipe_fetch(const FvRecipe *recipe, FvClient *client, const char *input,
                     const char *format, FvReply *reply);
/* Likewise for several inputs in one request, whose reply is for fv_reply_item. */
bool fv_recipe_fetch_all(const FvRecipe *recipe, FvClient *client, const FvUpload *inputs,
                         int count, const char *format, FvReply *reply);
/* Passes on what the daemon says about a result: all with --verbose, else what must not be missed.
 */
void fv_recipe_report(const FvRecipe *recipe, const char *input, const FvReply *reply);
