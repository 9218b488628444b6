#include "clients/c/cli/recipe.h"

#include "clients/c/cli/console.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define IS_AN_INPUT "%s is an input. Name another output, or add --in-place to replace it."

void fv_recipe_seal(FvRecipe *recipe)
{
    for (int i = 0; i < recipe->command->part_count; i++)
        fv_file_set_add(&recipe->inputs, recipe->command->parts[i].path);
    fv_file_set_seal(&recipe->inputs);
}

static bool is_guarded(const FvRecipe *recipe, const char *output)
{
    return !recipe->command->in_place && fv_file_set_has(&recipe->inputs, output);
}

void fv_recipe_check_output(const FvRecipe *recipe, const char *output)
{
    if (is_guarded(recipe, output))
        fv_quit(FV_EXIT_USAGE, IS_AN_INPUT, output);
}

static bool save_output(const FvRecipe *recipe, const char *folder, const FvOutput *output,
                        FvReply *reply)
{
    char *path = fv_text("%s/%s", folder, fv_base_name(output->name));
    if (is_guarded(recipe, path))
        snprintf(reply->detail, sizeof reply->detail, IS_AN_INPUT, path);
    else if (!fv_make_parents(path) || !fv_save(path, output->data, output->size))
        snprintf(reply->detail, sizeof reply->detail, "Cannot write %s: %s.", path,
                 strerror(errno));
    free(path);
    return !reply->detail[0];
}

static bool unpack(const FvRecipe *recipe, const char *folder, FvReply *reply)
{
    FvOutput output;
    int count = 0;
    for (; fv_reply_output(reply, count, &output); count++)
        if (!save_output(recipe, folder, &output, reply))
            return false;
    if (count == 0)
        snprintf(reply->detail, sizeof reply->detail,
                 "The reply is one file, not a folder's. For a ZIP, use -o NAME.zip.");
    return count > 0;
}

bool fv_recipe_apply(const FvRecipe *recipe, FvClient *client, const char *input,
                     const char *output, FvReply *reply)
{
    const FvCommand *command = recipe->command;
    FvCall call = {
        .input.path = input,
        .parts = command->parts,
        .part_count = command->part_count,
        .query = command->query,
        .output = recipe->unpacks ? NULL : output,
    };
    if (recipe->is_graph)
        return fv_client_graph(client, recipe->steps, &call, reply);
    return fv_client_run(client, recipe->steps, &call, reply) &&
           (!recipe->unpacks || unpack(recipe, output, reply));
}

void fv_recipe_report(const char *input, const FvReply *reply)
{
    fv_say("%s: %s; %s; %s", input, reply->backend ? reply->backend : "",
           reply->timing ? reply->timing : "", reply->findings ? reply->findings : "{}");
}
