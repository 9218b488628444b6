/* The subcommands run and graph: from their words to one request, or to a batch. */
#include "clients/c/cli/batch.h"
#include "clients/c/cli/catalog.h"
#include "clients/c/cli/console.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXAMPLE "fovea run gray in.jpg -o out.png"
#define EXTENSIONS " png jpg jpeg webp avif gif tif tiff npy csv wav flac json zip "

static const char *input_of(const FvCommand *command)
{
    const char *word = command->word_count > 1 ? command->words[1] : NULL;
    if (!word && isatty(STDIN_FILENO))
        fv_quit(FV_EXIT_USAGE, "Name a file after '%s', or pipe one in.", command->words[0]);
    return word && strcmp(word, "-") != 0 ? word : FV_STDIN;
}

static int run_one(FvRecipe *recipe, const char *input, const char *output)
{
    const FvCommand *command = recipe->command;
    if (output && (strcmp(output, "-") == 0 || strcmp(output, "/dev/stdout") == 0))
        output = NULL;
    fv_file_set_add(&recipe->inputs, input);
    fv_recipe_seal(recipe);
    if (output)
        fv_recipe_check_output(recipe, output);

    FvClient *client = fv_must(fv_client_open(&command->client));
    FvReply reply;
    int status = EXIT_FAILURE;
    if (fv_recipe_apply(recipe, client, input, output, &reply))
        status = output ? EXIT_SUCCESS : fv_print_reply(&reply);
    else if (!fv_is_interrupted(NULL))
        fv_say("%s", reply.detail);
    if (status == EXIT_SUCCESS)
        fv_recipe_report(recipe, input, &reply);
    fv_reply_free(&reply);
    fv_client_close(client);
    return status;
}

/* Whatever is wrong with the JSON, the daemon will say it better. */
static bool has_outputs(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char mark[3];
    if (fread(mark, 1, sizeof mark, file) != sizeof mark || memcmp(mark, "\xEF\xBB\xBF", 3) != 0)
        rewind(file);
    json_t *pipeline = json_loadf(file, 0, NULL);
    bool found = !pipeline || json_object_get(pipeline, "outputs");
    json_decref(pipeline);
    fclose(file);
    return found;
}

/* Unlike a number such as 0.5 or 1.e3, whatever files there are. */
static bool is_file_name(const char *word)
{
    const char *extension = fv_extension(word);
    return extension[strspn(extension, "0123456789+-:eE")] && access(word, F_OK) == 0;
}

static bool has_part(const FvCommand *command, const char *name)
{
    for (int i = 0; i < command->part_count; i++)
        if (strcmp(command->parts[i].name, name) == 0)
            return true;
    return false;
}

/* In deconvolve:psf=blur.png, that file becomes the part of that name. This cuts up `steps`. */
static void attach_named_files(FvCommand *command, char *steps)
{
    bool is_quoted = false; /* such a value is a text, and names no file */
    for (char *at = steps; *at; at++) {
        is_quoted ^= *at == '"';
        if (is_quoted)
            *at = '"';
    }
    for (char *pair; (pair = strsep(&steps, "/,"));) {
        const char *sign = strchr(pair, '=');
        const char *name = sign ? sign + 1 : pair;
        if (has_part(command, name))
            continue;
        if (sign && is_file_name(name))
            fv_command_add_part(command, name, name);
        else if (fv_has_extension(name, EXTENSIONS))
            fv_quit(FV_EXIT_USAGE,
                    "The steps name %s, but can name only a file in this folder, as a parameter. "
                    "One elsewhere goes as in: --part psf=lab/psf.png",
                    name);
    }
}

static bool has_many_inputs(const FvCommand *command)
{
    return command->word_count > 2 || (command->word_count == 2 && fv_is_folder(command->words[1]));
}

/* Several outputs go into a folder, or as one ZIP into NAME.zip or a pipe. */
static void use_json(FvCommand *command, FvRecipe *recipe, const char *path)
{
    recipe->steps = NULL;
    fv_command_add_part(command, "pipeline", path);
    if (!has_outputs(path))
        return;
    const char *output = command->output;
    bool zips =
        output ? strcmp(output, "-") == 0 || fv_has_extension(output, " zip ") : !command->in_place;
    if (zips)
        fv_command_add_query(command, "bundle", "zip");
    else if (!output)
        fv_quit(FV_EXIT_USAGE, "Several outputs need a folder. Name it with -o.");
    recipe->unpacks = !zips;
}

static bool is_batch(const FvRecipe *recipe)
{
    const FvCommand *command = recipe->command;
    const char *output = command->output;
    if (!has_many_inputs(command)) {
        bool to_folder =
            output && !recipe->unpacks && (fv_is_folder(output) || !*fv_base_name(output));
        if (to_folder && command->word_count < 2)
            fv_quit(FV_EXIT_USAGE, "A pipe's result needs a file's name, not a folder.");
        return to_folder;
    }
    bool names_a_file = output && !fv_is_folder(output) &&
                        (strcmp(output, "-") == 0 || fv_has_extension(output, EXTENSIONS));
    if (output ? names_a_file : !command->in_place)
        fv_quit(FV_EXIT_USAGE,
                "There are several inputs, so name a folder for the results with -o. "
                "One image goes as in: " EXAMPLE);
    return true;
}

static const char *single_output(const FvRecipe *recipe, const char *input)
{
    const FvCommand *command = recipe->command;
    if (command->output || !command->in_place)
        return command->output;
    if (strcmp(input, FV_STDIN) == 0 || command->format || !*fv_extension(input) ||
        (recipe->steps && fv_catalog_measures(command, recipe->steps)))
        fv_quit(FV_EXIT_USAGE, "This result cannot replace its input. Name a file with -o.");
    return input;
}

int fv_command_run(FvCommand *command)
{
    if (command->word_count < 1 || (command->output && !*command->output))
        fv_quit(FV_EXIT_USAGE, "Expected steps and files, as in: " EXAMPLE);
    if (is_file_name(command->words[0]))
        fv_quit(FV_EXIT_USAGE, "The steps come before the files, as in: " EXAMPLE);
    FvRecipe recipe = {.command = command, .steps = command->words[0]};
    char *names = fv_text("%s", recipe.steps);
    if (recipe.steps[0] == '@')
        use_json(command, &recipe, recipe.steps + 1);
    else
        attach_named_files(command, names);
    int status;
    if (is_batch(&recipe)) {
        status = fv_batch_run(&recipe, command->words + 1, command->word_count - 1);
    } else {
        const char *input = input_of(command);
        status = run_one(&recipe, input, single_output(&recipe, input));
    }
    free(names);
    free(recipe.inputs.ids);
    return status;
}

int fv_command_graph(FvCommand *command)
{
    if (command->word_count < 1 || command->word_count > 2)
        fv_quit(FV_EXIT_USAGE, "Expected an algorithm and a file: fovea graph bfs edges.txt");
    char *rest = command->words[0];
    FvRecipe recipe = {.command = command, .steps = strsep(&rest, ":"), .is_graph = true};
    while (rest) {
        char *value = strsep(&rest, ","), *key = strsep(&value, "=");
        if (!value)
            fv_quit(FV_EXIT_USAGE, "Expected KEY=VALUE, not '%s'.", key);
        fv_command_add_query(command, key, value);
    }
    int status = run_one(&recipe, input_of(command), command->output);
    free(recipe.inputs.ids);
    return status;
}
