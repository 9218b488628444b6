#include "clients/c/cli/plan.h"

#include "clients/c/cli/catalog.h"
#include "clients/c/cli/console.h"
#include "clients/c/cli/heif.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define WRITTEN " png jpg jpeg webp avif gif tif tiff npy csv wav flac "
#define PHOTOS " heic heif hif "
#define ONLY_READ " svg bmp pnm pbm pgm ppm pfm jpe jfif apng " PHOTOS
#define NOT_READ                                                                                \
    " jxl jp2 j2k jpf jpx jxr mpo psd psb xcf ico tga pcx dds qoi exr hdr "                     \
    "fits fit dcm nii czi nd2 lif lsm svs raw dng cr2 cr3 crw nef nrw arw orf raf rw2 pef srw " \
    "x3f 3fr iiq "

enum { IGNORED_TO_NAME = 10 };

static void add_task(FvPlan *plan, const char *input, size_t relative)
{
    plan->tasks = fv_grow(plan->tasks, plan->count, sizeof *plan->tasks);
    plan->tasks[plan->count++] = (FvTask){
        .input = fv_text("%s", input), .relative = relative, .version = fv_version_of(input)};
}

/* A Synology NAS keeps its thumbnails in @eaDir, and hides that from its users. */
static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && strcmp(entry->d_name, "@eaDir") != 0;
}

static void add_file(FvPlan *plan, const char *path, size_t relative, const FvCommand *command)
{
    if (fv_has_extension(path, NOT_READ)) {
        fv_say("%s: Fovea does not read this format. Convert it to PNG, JPEG or TIFF first.", path);
        plan->unread++;
    } else if (!fv_has_extension(path, WRITTEN ONLY_READ)) {
        if ((plan->ignored++ < IGNORED_TO_NAME || command->verbose) && !command->quiet)
            fv_say("Ignoring %s, %s.", path,
                   fv_is_folder(path) ? "a link to a folder" : "which has no image's extension");
    } else if (fv_is_special(path)) {
        fv_say("%s: This is a pipe, a socket or a device, not a file.", path);
        plan->unread++;
    } else {
        add_task(plan, path, relative);
    }
}

/* Follows links to files but not to folders, which could go round in a circle. */
static void add_folder(FvPlan *plan, const char *folder, size_t relative, const FvCommand *command)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible, alphasort);
    if (count < 0) {
        fv_say("Cannot read %s: %s.", folder, strerror(errno));
        plan->unread++;
        return;
    }
    for (int i = 0; i < count; i++) {
        char *path = fv_text("%s/%s", folder, entries[i]->d_name);
        free(entries[i]);
        struct stat about;
        if (lstat(path, &about) == 0 && S_ISDIR(about.st_mode)) {
            if (!command->output || !fv_is_same_file(path, command->output))
                add_folder(plan, path, relative, command);
        } else {
            add_file(plan, path, relative, command);
        }
        free(path);
    }
    free(entries);
}

static void add_path(FvPlan *plan, const char *path, const FvCommand *command)
{
    const char *output = command->output;
    if (strcmp(path, "-") == 0)
        fv_quit(FV_EXIT_USAGE, "A pipe's result needs a file's name, not a folder.");
    if (!fv_is_folder(path)) {
        add_task(plan, path, (size_t)(fv_base_name(path) - path));
        return;
    }
    if (output && fv_is_same_file(path, output))
        fv_quit(FV_EXIT_USAGE, "%s is an input. Name another folder, or use --in-place for -o.",
                output);
    char *folder = fv_text("%s", path);
    for (size_t length = strlen(folder); length > 1 && folder[length - 1] == '/';)
        folder[--length] = '\0';
    add_folder(plan, folder, strlen(folder) + 1, command);
    free(folder);
}

/* The input's own, where Fovea writes that. Otherwise only an opaque photo becomes JPEG. */
static const char *default_format(const char *input)
{
    if (fv_has_extension(input, WRITTEN))
        return fv_extension(input);
    return fv_has_extension(input, PHOTOS) && !fv_heif_has_alpha(input) ? "jpg" : "png";
}

/* With `in_full`, a.jpg gives a.jpg.png rather than a.png. */
static void name_output(FvTask *task, const FvRecipe *recipe, const char *format, bool in_full)
{
    const char *name = task->input + task->relative, *old = fv_extension(name);
    if (!format)
        format = default_format(task->input);
    else if (strcasecmp(format, "jpeg") == 0)
        format = "jpg";
    int stem = (int)(in_full || !*old ? strlen(name) : (size_t)(old - 1 - name));
    const char *folder = recipe->command->output;
    free(task->output);
    task->output = fv_text("%s%s%.*s%s%s", folder, *fv_base_name(folder) ? "/" : "", stem, name,
                           recipe->unpacks ? "" : ".", recipe->unpacks ? "" : format);
}

static int by_output(const void *a, const void *b)
{
    return strcmp(((const FvTask *)a)->output, ((const FvTask *)b)->output);
}

/* How many tasks from `first` on have its output, once they are sorted. */
static size_t namesakes(const FvPlan *plan, size_t first)
{
    size_t end = first + 1;
    while (end < plan->count && by_output(&plan->tasks[first], &plan->tasks[end]) == 0)
        end++;
    return end - first;
}

static void name_outputs(FvPlan *plan, const FvRecipe *recipe, const char *format)
{
    for (size_t i = 0; i < plan->count; i++)
        name_output(&plan->tasks[i], recipe, format, false);
    qsort(plan->tasks, plan->count, sizeof *plan->tasks, by_output);
    for (size_t i = 0, count; i < plan->count; i += count) {
        count = namesakes(plan, i);
        for (size_t k = 0; count > 1 && k < count; k++)
            name_output(&plan->tasks[i + k], recipe, format, true);
    }
}

static void replace_inputs(FvPlan *plan, const FvRecipe *recipe, const char *format)
{
    if (format || recipe->unpacks)
        fv_quit(FV_EXIT_USAGE, "These results are of another kind than their inputs, and cannot "
                               "replace them. Name a folder with -o.");
    for (size_t i = 0; i < plan->count; i++) {
        FvTask *task = &plan->tasks[i];
        if (!fv_has_extension(task->input, WRITTEN))
            fv_quit(FV_EXIT_USAGE, "Fovea does not write the format of %s. Name a folder with -o.",
                    task->input);
        if (fv_is_special(task->input))
            fv_quit(FV_EXIT_USAGE, "%s is not a file, and cannot be replaced.", task->input);
        char *real = realpath(task->input, NULL); /* so that a link to another input shows */
        task->output = real ? real : fv_text("%s", task->input);
    }
}

/* The files after it would get the changed part, and a resumed run would do them all again. */
static void check_parts_stay(const FvCommand *command, const char *output)
{
    for (int i = 0; i < command->part_count; i++)
        if (fv_is_same_file(command->parts[i].path, output))
            fv_quit(FV_EXIT_USAGE,
                    "%s is used for every file, and would be replaced midway. Move it "
                    "out of the inputs.",
                    command->parts[i].path);
}

FvPlan fv_plan_make(FvRecipe *recipe, char *const *paths, int path_count)
{
    const FvCommand *command = recipe->command;
    FvPlan plan = {0};
    for (int i = 0; i < path_count; i++)
        add_path(&plan, paths[i], command);
    if (plan.count == 0)
        fv_quit(EXIT_FAILURE, "There are no images that Fovea reads in %s.", paths[0]);

    const char *format = command->format;
    if (!format && recipe->steps && fv_catalog_measures(command, recipe->steps))
        format = "json";
    if (command->output)
        name_outputs(&plan, recipe, format);
    else
        replace_inputs(&plan, recipe, format);

    qsort(plan.tasks, plan.count, sizeof *plan.tasks, by_output);
    for (size_t i = 0; i < plan.count; i++) {
        if (namesakes(&plan, i) > 1)
            fv_quit(FV_EXIT_USAGE, "%s and %s would both become %s. Run them apart.",
                    plan.tasks[i].input, plan.tasks[i + 1].input, plan.tasks[i].output);
        fv_file_set_add(&recipe->inputs, plan.tasks[i].input);
    }
    fv_recipe_seal(recipe);
    for (size_t i = 0; i < plan.count; i++) {
        FvTask *task = &plan.tasks[i];
        fv_recipe_check_output(recipe, task->output);
        check_parts_stay(command, task->output);
        task->replaces = command->in_place && fv_is_same_file(task->input, task->output);
    }
    return plan;
}

void fv_plan_free(FvPlan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        free(plan->tasks[i].input);
        free(plan->tasks[i].output);
        free(plan->tasks[i].failure);
    }
    free(plan->tasks);
}
