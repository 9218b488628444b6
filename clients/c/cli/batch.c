#include "clients/c/cli/batch.h"

#include "clients/c/cli/console.h"
#include "clients/c/cli/journal.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define REDRAW_SECONDS 0.1
/* A mistake in the steps fails every file, but one image can earn a 400 too. */
enum { BAR_WIDTH = 24, REFUSALS_TO_GIVE_UP = 3 };
/* Small files go together to /v1/batch. A larger one's time is not in its request. */
enum { LARGEST_GROUP = 32, LARGEST_GROUPED_FILE = 512 << 10 };

typedef struct {
    const FvRecipe *recipe;
    FvPlan plan;
    FvJournal journal;
    bool shows_bar;
    double began;

    pthread_mutex_t lock; /* guards the rest, the tasks' failures and standard error */
    size_t next, done, skipped, failed;
    size_t judged, refused; /* of the failures: those that the daemon answered, and with 400 */
    const char *fatal;      /* a task's failure that every other would share */
    double drawn;
} Batch;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void draw_bar(Batch *batch)
{
    if (!batch->shows_bar || now() - batch->drawn < REDRAW_SECONDS)
        return;
    batch->drawn = now();
    size_t worked = batch->done + batch->failed, ended = worked + batch->skipped;
    size_t total = batch->plan.count;
    char bar[BAR_WIDTH + 1] = "", pace[80] = "";
    memset(bar, '#', ended * BAR_WIDTH / total);
    if (worked > 0) {
        double rate = (double)worked / (batch->drawn - batch->began);
        long left = (long)((double)(total - ended) / rate);
        snprintf(pace, sizeof pace, ", %zu failed, %.1f/s, %ld:%02ld left", batch->failed, rate,
                 left / 60, left % 60);
    }
    fv_show_status("[%-*s] %zu/%zu%s", BAR_WIDTH, bar, ended, total, pace);
}

/* A JSON pipeline may give several outputs, or name a format of its own. */
static bool is_small(const Batch *batch, const FvTask *task)
{
    struct stat about;
    return batch->recipe->steps && !task->replaces && stat(task->input, &about) == 0 &&
           about.st_size <= LARGEST_GROUPED_FILE;
}

/* One task, or several small ones of one format, but few enough that every job gets some. */
static size_t take_tasks(Batch *batch, FvTask **first)
{
    pthread_mutex_lock(&batch->lock);
    size_t left = batch->plan.count - batch->next, jobs = (size_t)batch->recipe->command->jobs;
    size_t count = MIN(MIN(MAX(left / jobs, 1), LARGEST_GROUP), left);
    *first = batch->plan.tasks + batch->next;
    for (size_t i = 0; i < count; i++)
        if (!is_small(batch, *first + i) ||
            strcmp(fv_extension((*first)[i].output), fv_extension((*first)->output)) != 0)
            count = i > 0 ? i : 1;
    batch->next += count;
    draw_bar(batch);
    pthread_mutex_unlock(&batch->lock);
    return count;
}

static bool goes_on(Batch *batch)
{
    pthread_mutex_lock(&batch->lock);
    bool is_fatal = batch->fatal;
    pthread_mutex_unlock(&batch->lock);
    return !is_fatal && !fv_is_interrupted(NULL);
}

static void note_failure(Batch *batch, FvTask *task, const FvReply *reply)
{
    int status = reply->status;
    task->failure = fv_text("%s", reply->detail);
    batch->failed++;
    batch->judged += status > 0;
    batch->refused += status == 400;
    bool steps_are_wrong = status == 400 && batch->refused >= REFUSALS_TO_GIVE_UP &&
                           batch->refused == batch->judged && batch->done + batch->skipped == 0;
    bool daemon_is_out = status == 0 || status == 401 || status == 403 || status == 404 ||
                         status == 429 || status == 503;
    if (!batch->fatal && (steps_are_wrong || daemon_is_out))
        batch->fatal = task->failure;
}

static void do_task(Batch *batch, FvClient *client, FvTask *task)
{
    FvReply reply = {0};
    bool is_due = !fv_journal_has(&batch->journal, task), done = false;
    if (is_due && task->replaces) {
        done = fv_recipe_fetch(batch->recipe, client, task->input, fv_extension(task->output),
                               &reply) &&
               fv_journal_replace(&batch->journal, task, &reply);
    } else if (is_due) {
        fv_make_parents(task->output); /* if it fails, so does the write, which says why */
        done = fv_recipe_apply(batch->recipe, client, task->input, task->output, &reply);
        if (done)
            fv_journal_add(&batch->journal, task);
    }

    pthread_mutex_lock(&batch->lock);
    batch->skipped += !is_due;
    batch->done += done;
    if (done)
        fv_recipe_report(batch->recipe, task->input, &reply);
    else if (is_due && !fv_is_interrupted(NULL))
        note_failure(batch, task, &reply);
    pthread_mutex_unlock(&batch->lock);
    fv_reply_free(&reply);
}

static bool keep_item(Batch *batch, const FvTask *task, const FvReply *item)
{
    if (item->status != 200 || !fv_make_parents(task->output) ||
        !fv_save(task->output, item->data, item->size))
        return false;
    fv_journal_add(&batch->journal, task);
    pthread_mutex_lock(&batch->lock);
    batch->done++;
    fv_recipe_report(batch->recipe, task->input, item);
    pthread_mutex_unlock(&batch->lock);
    return true;
}

/* Whatever does not succeed in the group goes alone, and then says why. */
static void do_group(Batch *batch, FvClient *client, FvTask *tasks, size_t count)
{
    FvUpload inputs[LARGEST_GROUP];
    bool is_due[LARGEST_GROUP];
    int due = 0;
    for (size_t i = 0; i < count; i++)
        if ((is_due[i] = count > 1 && !fv_journal_has(&batch->journal, &tasks[i])))
            inputs[due++] = (FvUpload){.path = tasks[i].input};
    FvReply reply = {0};
    bool has_items = due > 1 && fv_recipe_fetch_all(batch->recipe, client, inputs, due,
                                                    fv_extension(tasks->output), &reply);
    size_t position = 0;
    for (size_t i = 0; i < count; i++) {
        FvReply item = {0};
        bool is_done = has_items && is_due[i] && fv_reply_item(&reply, &position, &item) &&
                       keep_item(batch, &tasks[i], &item);
        if (!is_done && goes_on(batch))
            do_task(batch, client, &tasks[i]);
        fv_reply_free(&item);
    }
    fv_reply_free(&reply);
}

static void *work(void *argument)
{
    Batch *batch = argument;
    FvClient *client = fv_must(fv_client_open(&batch->recipe->command->client));
    FvTask *tasks;
    for (size_t count; goes_on(batch) && (count = take_tasks(batch, &tasks));)
        do_group(batch, client, tasks, count);
    fv_client_close(client);
    return NULL;
}

static void work_in_parallel(Batch *batch)
{
    pthread_t threads[FV_MAX_JOBS];
    size_t wanted = (size_t)batch->recipe->command->jobs, count = 0;
    while (count + 1 < wanted && count + 1 < batch->plan.count &&
           pthread_create(&threads[count], NULL, work, batch) == 0)
        count++;
    work(batch);
    while (count > 0)
        pthread_join(threads[--count], NULL);
}

static void add_count(FILE *summary, size_t count, const char *what)
{
    if (count > 0)
        fprintf(summary, ", %zu %s", count, what);
}

static int sum_up(const Batch *batch)
{
    fv_clear_status();
    for (size_t i = 0; i < batch->plan.count; i++) {
        const FvTask *task = &batch->plan.tasks[i];
        if (task->failure && !(batch->fatal && strcmp(task->failure, batch->fatal) == 0))
            fv_say("%s: %s", task->input, task->failure);
    }
    if (batch->fatal)
        fv_say("%s", batch->fatal);
    size_t left = batch->plan.count - batch->done - batch->skipped - batch->failed;
    if (!batch->recipe->command->quiet) {
        fprintf(stderr, "fovea: %zu done in %.1f s", batch->done, now() - batch->began);
        add_count(stderr, batch->skipped, "done before (--force redoes them)");
        add_count(stderr, batch->failed, "failed");
        add_count(stderr, batch->plan.unread, "not read");
        add_count(stderr, left, "left for the next run");
        add_count(stderr, batch->plan.ignored, "ignored (-v names all)");
        fputs(".\n", stderr);
    }
    return batch->failed + batch->plan.unread + left > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static char *journal_folder(const FvCommand *command, const char *first)
{
    if (command->output || fv_is_folder(first))
        return fv_text("%s/", command->output ? command->output : first);
    return fv_text("%.*s./", (int)(fv_base_name(first) - first), first);
}

int fv_batch_run(FvRecipe *recipe, char *const *paths, int path_count)
{
    const FvCommand *command = recipe->command;
    for (int i = 0; i < command->part_count; i++)
        if (strcmp(command->parts[i].path, FV_STDIN) == 0 || access(command->parts[i].path, R_OK) ||
            fv_is_special(command->parts[i].path))
            fv_quit(EXIT_FAILURE, "The part %s must be a file that can be read for each input.",
                    command->parts[i].name);
    Batch batch = {
        .recipe = recipe,
        .plan = fv_plan_make(recipe, paths, path_count),
        .shows_bar = !command->quiet && isatty(STDERR_FILENO),
        .began = now(),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    char *folder = journal_folder(command, paths[0]);
    if (!fv_make_parents(folder))
        fv_quit(EXIT_FAILURE, "Cannot make %s: %s.", command->output, strerror(errno));
    if (!fv_is_folder(folder) && command->output)
        fv_quit(FV_EXIT_USAGE, "%s is a file, and several results need a folder.", command->output);
    batch.journal = fv_journal_open(folder, recipe, &batch.plan);
    free(folder);
    work_in_parallel(&batch);
    int status = sum_up(&batch);
    fv_journal_close(&batch.journal);
    fv_plan_free(&batch.plan);
    return status;
}
