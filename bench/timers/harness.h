/* What the timing programs share, so that both sides of a comparison are timed by the same code.
 *
 * A program says "ready" and what it runs on, then answers each line of its input:
 *
 *     TASK PICTURE.npy [float] [once] [out=RESULT.npy] [NAME=PART.npy ...]
 *     ok MEDIAN LEAST MOST      (milliseconds for one run), or: failed WHY
 *
 * `once` is for profilers: it makes a single run, with nothing queued ahead, and gives no time.
 * All of it is for one thread. */
#pragma once

#include "core/error.h"
#include "core/image.h"

enum {
    BENCH_MAX_PARTS = 4,
    BENCH_MAX_RUNS = 32, /* in one batch */
};

/* A batch is queued behind this many passes over a buffer of this size, which take a GPU a
 * millisecond or so. That lets the host run ahead, so that the time to launch is not measured. */
#define BENCH_HEAD_START_BYTES (128 * FV_MIB)
enum { BENCH_HEAD_START_PASSES = 12 };

/* The images are interleaved, in host memory, and the harness's. */
typedef struct {
    const char *task;
    FvImage picture;
    bool floats; /* run on planar floats instead of the picture's own samples */
    bool once;
    const char *out; /* or NULL */
    int part_count;
    struct {
        const char *name;
        FvImage image;
    } parts[BENCH_MAX_PARTS];
} BenchJob;

/* Each records a failure in `error`, and after one only `end` is called. */
typedef struct {
    void (*begin)(const BenchJob *job, FvError *error);
    /* The device's seconds for so many runs back to back. Each reads the next copy of the picture
     * and writes a buffer of its own. */
    double (*time_batch)(int runs, FvError *error);
    /* One run's result, interleaved, in memory from malloc. */
    FvImage (*result)(FvError *error);
    void (*end)(void);
} BenchTimer;

/* Returns at the end of the input. */
void bench_serve(const BenchTimer *timer, const char *description);

/* How many copies of a picture to rotate among, so that no cache still holds the next one. */
int bench_copy_count(const BenchJob *job, size_t picture_bytes);

/* Zeroed where the job has no such part. */
FvImage bench_part(const BenchJob *job, const char *name);
