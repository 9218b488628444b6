#include "clients/c/cli/journal.h"

#include "clients/c/cli/console.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* FNV-1a. */
#define EMPTY_HASH UINT64_C(0xcbf29ce484222325)

static uint64_t hash_text(uint64_t hash, const char *text)
{
    do
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    while (*text++);
    return hash;
}

/* By its last name alone, so that a run resumes from another working directory. */
static uint64_t hash_file(uint64_t hash, const char *path)
{
    struct stat about;
    char facts[64] = "absent";
    if (stat(path, &about) == 0)
        snprintf(facts, sizeof facts, "%jd %jd %ld", (intmax_t)about.st_size,
                 (intmax_t)about.st_mtim.tv_sec, about.st_mtim.tv_nsec);
    return hash_text(hash_text(hash, fv_base_name(path)), facts);
}

static uint64_t hash_recipe(const FvRecipe *recipe)
{
    const FvCommand *command = recipe->command;
    uint64_t hash = hash_text(EMPTY_HASH, recipe->steps ? recipe->steps : "");
    for (int i = 0; i < command->part_count; i++)
        hash = hash_file(hash_text(hash, command->parts[i].name), command->parts[i].path);
    return hash_text(hash, command->query);
}

static uint64_t mark_of(const FvJournal *journal, const FvTask *task)
{
    return hash_file(hash_file(journal->recipe, task->input), task->output);
}

static int compare_marks(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void read_marks(FvJournal *journal, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    for (char line[32]; fgets(line, sizeof line, file);) {
        journal->marks = fv_grow(journal->marks, journal->count, sizeof *journal->marks);
        journal->marks[journal->count++] = strtoull(line, NULL, 16);
    }
    fclose(file);
    if (journal->count)
        qsort(journal->marks, journal->count, sizeof *journal->marks, compare_marks);
}

FvJournal fv_journal_open(const char *folder, const FvRecipe *recipe)
{
    char *path = fv_text("%s/.fovea-done", folder);
    FvJournal journal = {.recipe = hash_recipe(recipe)};
    if (!recipe->command->force)
        read_marks(&journal, path);
    journal.file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    free(path);
    return journal;
}

bool fv_journal_has(const FvJournal *journal, const FvTask *task)
{
    uint64_t mark = mark_of(journal, task);
    return journal->count &&
           bsearch(&mark, journal->marks, journal->count, sizeof mark, compare_marks);
}

void fv_journal_add(const FvJournal *journal, const FvTask *task)
{
    if (journal->file >= 0)
        dprintf(journal->file, "%016" PRIx64 "\n", mark_of(journal, task));
}

void fv_journal_close(FvJournal *journal)
{
    if (journal->file >= 0)
        close(journal->file);
    free(journal->marks);
}
