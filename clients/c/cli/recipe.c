#include "clients/c/cli/recipe.h"

#include "clients/c/cli/console.h"

#include <errno.h>
#include <jansson.h>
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

static FvCall call_for(const FvCommand *command, const char *input)
{
    return (FvCall){.input.path = input,
                    .parts = command->parts,
                    .part_count = command->part_count,
                    .query = command->query};
}

bool fv_recipe_apply(const FvRecipe *recipe, FvClient *client, const char *input,
                     const char *output, FvReply *reply)
{
    FvCall call = call_for(recipe->command, input);
    call.output = recipe->unpacks ? NULL : output;
    if (recipe->is_graph)
        return fv_client_graph(client, recipe->steps, &call, reply);
    return fv_client_run(client, recipe->steps, &call, reply) &&
           (!recipe->unpacks || unpack(recipe, output, reply));
}

bool fv_recipe_fetch(const FvRecipe *recipe, FvClient *client, const char *input,
                     const char *format, FvReply *reply)
{
    const FvCommand *command = recipe->command;
    FvCall call = call_for(command, input);
    char *query = fv_text("%s%sformat=%s", command->query, *command->query ? "&" : "", format);
    if (!command->format)
        call.query = query;
    bool done = fv_client_run(client, recipe->steps, &call, reply);
    free(query);
    return done;
}

bool fv_recipe_fetch_all(const FvRecipe *recipe, FvClient *client, const FvUpload *inputs,
                         int count, const char *format, FvReply *reply)
{
    const FvCommand *command = recipe->command;
    FvCall call = call_for(command, NULL);
    char *query = fv_text("bundle=multipart&%s%s%s", command->query,
                          command->format ? "" : "&format=", command->format ? "" : format);
    call.query = query;
    bool done = fv_client_batch(client, recipe->steps, inputs, count, &call, reply);
    free(query);
    return done;
}

/* Takes over `findings`, which may be NULL. */
static void say_notices(const char *name, json_t *findings)
{
    const char *warning = json_string_value(json_object_get(findings, "warning"));
    const json_t *scale = json_object_get(findings, "scale");
    if (warning)
        fv_say("%s: warning: %s", name, warning);
    if (json_is_number(scale) && json_object_get(findings, "offset"))
        fv_say("%s: The result was scaled to fit: value = sample * %.9g + %.9g.", name,
               json_number_value(scale), json_number_value(json_object_get(findings, "offset")));
    if (json_is_true(json_object_get(findings, "truncated")))
        fv_say("%s: A list was truncated. Raise its step's limit for the rest.", name);
    json_decref(findings);
}

void fv_recipe_report(const FvRecipe *recipe, const char *input, const FvReply *reply)
{
    if (recipe->command->verbose)
        fv_say("%s: %s; %s; %s", input, reply->backend ? reply->backend : "",
               reply->timing ? reply->timing : "", reply->findings ? reply->findings : "{}");
    if (recipe->command->quiet)
        return;
    say_notices(input, reply->findings ? json_loads(reply->findings, 0, NULL) : NULL);
    FvOutput output;
    for (int i = 0; fv_reply_output(reply, i, &output); i++) {
        size_t size = 0;
        const char *findings = fv_output_findings(reply, &output, &size);
        char *name = fv_text("%s, output %s", input, output.name);
        say_notices(name, findings ? json_loadb(findings, size, 0, NULL) : NULL);
        free(name);
    }
}
