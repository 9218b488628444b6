#include "clients/c/cli/journal.h"

#include "clients/c/cli/console.h"
#include "clients/c/lib/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define JOURNAL_NAME ".fovea-done"

/* FNV-1a. */
#define EMPTY_HASH UINT64_C(0xcbf29ce484222325)

static uint64_t hash_byte(uint64_t hash, int byte)
{
    return (hash ^ (unsigned char)byte) * UINT64_C(0x100000001b3);
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    do
        hash = hash_byte(hash, *text);
    while (*text++);
    return hash;
}

/* By its last name alone, so that a run resumes from another working directory. */
static uint64_t hash_file(uint64_t hash, const char *path, FvVersion version)
{
    return hash_text(hash_text(hash, fv_base_name(path)), version.text);
}

static uint64_t hash_content(uint64_t hash, const char *path)
{
    FILE *file = fopen(path, "re");
    for (int byte; file && (byte = getc_unlocked(file)) != EOF;)
        hash = hash_byte(hash, byte);
    if (file)
        fclose(file);
    return hash;
}

/* A script may write its pipeline or kernel anew before each run, so their bytes are what counts.
 */
static uint64_t hash_recipe(const FvRecipe *recipe, bool by_times)
{
    const FvCommand *command = recipe->command;
    uint64_t hash = hash_text(EMPTY_HASH, recipe->steps ? recipe->steps : "");
    for (int i = 0; i < command->part_count; i++) {
        const char *path = command->parts[i].path;
        hash = hash_text(hash, command->parts[i].name);
        hash = by_times ? hash_file(hash, path, fv_version_of(path)) : hash_content(hash, path);
    }
    return hash_text(hash, command->query);
}

static uint64_t mark_of(uint64_t recipe, const FvTask *task, FvVersion output)
{
    FvVersion input = task->replaces ? output : task->version;
    return hash_file(hash_file(recipe, task->input, input), task->output, output);
}

static int compare_marks(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void read_marks(FvJournal *journal, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file && errno != ENOENT && errno != ENOTDIR)
        fv_quit(EXIT_FAILURE, "Cannot read %s, which says what is done: %s.", path,
                strerror(errno));
    for (char line[32]; file && fgets(line, sizeof line, file);) {
        journal->marks = fv_grow(journal->marks, journal->count, sizeof *journal->marks);
        journal->marks[journal->count++] = strtoull(line, NULL, 16);
    }
    if (file)
        fclose(file);
}

static char *journal_beside(const char *path)
{
    return fv_text("%.*s" JOURNAL_NAME, (int)(fv_base_name(path) - path), path);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void read_all_marks(FvJournal *journal, const char *folder, const FvPlan *plan)
{
    char **paths = fv_must(calloc(plan->count + 1, sizeof *paths));
    size_t count = 0;
    paths[count++] = journal_beside(folder);
    for (size_t i = 0; i < plan->count; i++)
        if (plan->tasks[i].replaces)
            paths[count++] = journal_beside(plan->tasks[i].output);
    qsort(paths, count, sizeof *paths, compare_texts);
    for (size_t i = 0; i < count; i++) {
        if (i + 1 == count || strcmp(paths[i], paths[i + 1]) != 0)
            read_marks(journal, paths[i]);
        free(paths[i]);
    }
    free(paths);
    if (journal->count)
        qsort(journal->marks, journal->count, sizeof *journal->marks, compare_marks);
}

static int open_to_append(const char *neighbor)
{
    char *path = journal_beside(neighbor);
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    free(path);
    return file;
}

FvJournal fv_journal_open(const char *folder, const FvRecipe *recipe, const FvPlan *plan)
{
    FvJournal journal = {-1, hash_recipe(recipe, false), hash_recipe(recipe, true), NULL, 0};
    if (!recipe->command->force)
        read_all_marks(&journal, folder, plan);
    if (recipe->command->output)
        journal.file = open_to_append(folder);
    return journal;
}

static bool has_mark(const FvJournal *journal, uint64_t mark)
{
    return journal->count &&
           bsearch(&mark, journal->marks, journal->count, sizeof mark, compare_marks);
}

bool fv_journal_has(const FvJournal *journal, const FvTask *task)
{
    FvVersion output = task->replaces ? task->version : fv_version_of(task->output);
    return has_mark(journal, mark_of(journal->recipe, task, output)) ||
           has_mark(journal, mark_of(journal->recipe_by_times, task, output));
}

/* The line break comes first, so that a line that a full disk cut short spoils no other. */
static bool append(int file, uint64_t mark)
{
    return dprintf(file, "\n%016" PRIx64, mark) > 0;
}

void fv_journal_add(const FvJournal *journal, const FvTask *task)
{
    if (journal->file >= 0)
        append(journal->file, mark_of(journal->recipe, task, fv_version_of(task->output)));
}

static bool cannot_write(FvReply *reply, const char *what)
{
    snprintf(reply->detail, sizeof reply->detail, "Cannot write %s: %s. The file is as it was.",
             what, strerror(errno));
    return false;
}

/* The lock keeps another run from replacing the file between the check and the rename. */
static bool commit(const FvJournal *journal, int file, const FvTask *task, FvDraft *draft,
                   FvReply *reply)
{
    uint64_t mark = mark_of(journal->recipe, task, fv_version_of(draft->path));
    if (file < 0 || !append(file, mark) || fdatasync(file) != 0)
        return cannot_write(reply, JOURNAL_NAME " beside it");
    flock(file, LOCK_EX);
    if (strcmp(fv_version_of(task->output).text, task->version.text) == 0)
        return fv_draft_keep(draft) || cannot_write(reply, "its result");
    snprintf(reply->detail, sizeof reply->detail,
             "Something else has changed it since this run began, so it is left as it is.");
    return false;
}

bool fv_journal_replace(const FvJournal *journal, const FvTask *task, FvReply *reply)
{
    FvDraft draft = {0};
    bool replaced = (fv_draft_open(&draft, task->output) &&
                     fv_draft_write(&draft, reply->data, reply->size) && fsync(draft.file) == 0) ||
                    cannot_write(reply, "its result");
    if (replaced) {
        int file = open_to_append(task->output);
        replaced = commit(journal, file, task, &draft, reply);
        if (file >= 0)
            close(file);
    }
    fv_draft_drop(&draft);
    return replaced;
}

void fv_journal_close(FvJournal *journal)
{
    if (journal->file >= 0)
        close(journal->file);
    free(journal->marks);
}
