/* An FFT plan: the tables for one length, from a small LRU cache that the whole process shares. A
 * plan does not change once made, and any thread may call these. */
#pragma once

#include "core/stream.h"

/* A longer line is transformed as a matrix, which bounds the size of a plan. */
enum { FV_LONGEST_PLAN = 1 << 14, FV_MAX_STAGES = 12 };

typedef struct {
    float re, im;
} FvComplex;

/* Joins `radix` transforms of `span` points that lie one after another. */
typedef struct {
    int radix, span;
    const FvComplex *twiddles; /* radix - 1 for each point */
} FvStage;

typedef struct {
    int length;
    int points; /* what the stages transform: `length`, or more for Bluestein's method */
    int stage_count;
    FvStage stages[FV_MAX_STAGES];
    const int *positions;        /* where the stages want each point of their input */
    const FvComplex *chirp;      /* for Bluestein's method, else NULL */
    const FvComplex *half_turns; /* exp(-i pi k / length) up to length / 2, for real lines */
} FvFftPlan;

/* NULL fails the job. */
const FvFftPlan *fv_fft_plan_acquire(FvStream *s, int length);
void fv_fft_plan_release(const FvFftPlan *plan);
uint64_t fv_fft_plans_made(void);

/* `length` if it has no prime factor above 7, else a padded length for Bluestein's method. */
int fv_fft_points(int length);

/* exp(-2 pi i numerator / denominator) */
FvComplex fv_root_of_unity(int64_t numerator, int64_t denominator);

static inline FvComplex fv_chirp(int64_t index, int64_t length)
{
    return fv_root_of_unity(index * index % (2 * length), 2 * length);
}
