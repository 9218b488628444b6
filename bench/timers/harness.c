#include "bench/timers/harness.h"

#include "bench/timers/npy.h"
#include "core/clock.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_BATCHES = 3, MOST_BATCHES = 21 };

static const double batch_seconds = 0.004;
static const double warm_seconds = 0.015; /* an idle GPU needs a moment to raise its clocks */
static const double job_seconds = 0.03;
static const size_t past_every_cache = 256 * FV_MIB;

int bench_copy_count(const BenchJob *job, size_t picture_bytes)
{
    if (job->once)
        return 1;
    return (int)FV_CLAMP(FV_DIV_UP(past_every_cache, picture_bytes), 2, BENCH_MAX_RUNS);
}

FvImage bench_part(const BenchJob *job, const char *name)
{
    for (int i = 0; i < job->part_count; i++)
        if (strcmp(job->parts[i].name, name) == 0)
            return job->parts[i].image;
    return (FvImage){0};
}

static void parse_option(BenchJob *job, char *word, FvError *error)
{
    char *value = word;
    const char *name = strsep(&value, "=");
    if (!value && strcmp(name, "float") == 0) {
        job->floats = true;
    } else if (!value && strcmp(name, "once") == 0) {
        job->once = true;
    } else if (!value || job->part_count == BENCH_MAX_PARTS) {
        fv_fail(error, FV_BAD_REQUEST, "'%s' is not float, once, out=FILE or one of %d NAME=FILE",
                name, BENCH_MAX_PARTS);
    } else if (strcmp(name, "out") == 0) {
        job->out = value;
    } else {
        job->parts[job->part_count].name = name;
        job->parts[job->part_count++].image = bench_read_npy(value, error);
    }
}

static bool parse_job(BenchJob *job, char *line, FvError *error)
{
    static const char blanks[] = " \t\r\n";
    char *rest = NULL;
    job->task = strtok_r(line, blanks, &rest);
    const char *picture = strtok_r(NULL, blanks, &rest);
    if (!picture)
        return fv_fail(error, FV_BAD_REQUEST, "a line begins with a task and an NPY file");
    job->picture = bench_read_npy(picture, error);
    for (char *word; (word = strtok_r(NULL, blanks, &rest));)
        parse_option(job, word, error);
    return !fv_failed(error);
}

static void free_job(BenchJob *job)
{
    free(job->picture.data);
    for (int i = 0; i < job->part_count; i++)
        free(job->parts[i].image.data);
}

static int ascending(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

/* Warms up, and gives the number of runs that fill a batch. */
static int calibrate(const BenchTimer *timer, FvError *error)
{
    timer->time_batch(1, error); /* loads kernels and makes plans */
    int runs = 1;
    double start = fv_now(), least = INFINITY; /* a batch that grows a pool is slow */
    while (!fv_failed(error) && fv_now() - start < warm_seconds) {
        least = fmin(least, timer->time_batch(runs, error) / runs);
        runs = (int)FV_CLAMP(batch_seconds / fmax(least, 1e-9), 1, BENCH_MAX_RUNS);
    }
    return runs;
}

/* Fills `times` with one run's seconds in each batch, in ascending order, and gives their count. */
static int measure(const BenchTimer *timer, double *times, FvError *error)
{
    int runs = calibrate(timer, error), count = 0;
    if (runs > 1 && !fv_failed(error))
        timer->time_batch(runs, error);
    double start = fv_now();
    while (!fv_failed(error) && count < MOST_BATCHES &&
           (count < LEAST_BATCHES || fv_now() - start < job_seconds))
        times[count++] = timer->time_batch(runs, error) / runs;
    qsort(times, (size_t)count, sizeof *times, ascending);
    return count;
}

/* `path` may be NULL. */
static void save_result(const BenchTimer *timer, const char *path, FvError *error)
{
    FvImage result = timer->result(error);
    if (path && !fv_failed(error))
        bench_write_npy(path, result, error);
    free(result.data);
}

static void answer(const BenchTimer *timer, char *line)
{
    FvError error = {0};
    BenchJob job = {0};
    double times[MOST_BATCHES] = {0};
    int count = 0;
    if (parse_job(&job, line, &error)) {
        timer->begin(&job, &error);
        if (!fv_failed(&error) && !job.once)
            count = measure(timer, times, &error);
        if (!fv_failed(&error) && (job.out || job.once))
            save_result(timer, job.out, &error);
        timer->end();
    }
    free_job(&job);
    if (fv_failed(&error))
        printf("failed %s\n", error.detail);
    else if (count == 0)
        printf("ok\n");
    else
        printf("ok %.6f %.6f %.6f\n", times[count / 2] * 1e3, times[0] * 1e3,
               times[count - 1] * 1e3);
}

void bench_serve(const BenchTimer *timer, const char *description)
{
    setlinebuf(stdout);
    printf("ready %s\n", description);
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0)
        answer(timer, line);
    free(line);
}
