#include "cpu/fft/plan.h"

#include "backend/fft_lengths.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

enum { CACHED_PLANS = 48 }; /* each under 700 KiB, and a few KiB at the usual lengths */

typedef struct {
    FvFftPlan plan;
    int holders; /* the cache is one */
    FvComplex tables[];
} Entry;

static struct {
    pthread_mutex_t lock;         /* guards the rest, and every entry's holders */
    Entry *entries[CACHED_PLANS]; /* the last used first */
    uint64_t made;
} cache = {.lock = PTHREAD_MUTEX_INITIALIZER};

FvComplex fv_root_of_unity(int64_t numerator, int64_t denominator)
{
    double angle = -2 * FV_PI * (double)numerator / (double)denominator;
    return (FvComplex){(float)cos(angle), (float)sin(angle)};
}

int fv_fft_points(int length)
{
    int rest = length;
    for (int factor = 2; factor <= 7; factor++)
        while (rest % factor == 0)
            rest /= factor;
    return rest == 1 ? length : fv_fft_length(2 * length - 1);
}

/* The first stage needs no twiddles, so the large radices come first. */
static int next_radix(int rest)
{
    int twos = __builtin_ctz((unsigned)rest);
    if (twos >= 3 && twos != 4)
        return 8;
    return rest % 7 == 0 ? 7 : rest % 5 == 0 ? 5 : twos >= 2 ? 4 : rest % 3 == 0 ? 3 : 2;
}

static void fill_stages(FvFftPlan *plan, FvComplex *twiddles)
{
    for (int span = 1; span < plan->points;) {
        int radix = next_radix(plan->points / span);
        plan->stages[plan->stage_count++] = (FvStage){radix, span, twiddles};
        for (int64_t point = 0; point < span; point++)
            for (int k = 1; k < radix; k++)
                *twiddles++ = fv_root_of_unity(point * k, (int64_t)span * radix);
        span *= radix;
    }
}

static void fill_positions(const FvFftPlan *plan, int *positions)
{
    for (int i = 0; i < plan->points; i++) {
        positions[i] = 0;
        for (int stage = plan->stage_count - 1, rest = i; stage >= 0; stage--) {
            positions[i] += rest % plan->stages[stage].radix * plan->stages[stage].span;
            rest /= plan->stages[stage].radix;
        }
    }
}

static Entry *make_entry(int length)
{
    int points = fv_fft_points(length), chirps = points == length ? 0 : length;
    size_t numbers = (size_t)points + chirps + length / 2 + 1;
    Entry *entry = malloc(sizeof *entry + numbers * sizeof(FvComplex) + points * sizeof(int));
    if (!entry)
        return NULL;
    FvComplex *chirp = entry->tables + points, *half_turns = chirp + chirps;
    int *positions = (int *)(entry->tables + numbers);
    entry->holders = 1;
    entry->plan = (FvFftPlan){.length = length,
                              .points = points,
                              .positions = positions,
                              .chirp = chirps ? chirp : NULL,
                              .half_turns = half_turns};
    fill_stages(&entry->plan, entry->tables);
    fill_positions(&entry->plan, positions);
    for (int i = 0; i < chirps; i++)
        chirp[i] = fv_chirp(i, length);
    for (int i = 0; i <= length / 2; i++)
        half_turns[i] = fv_root_of_unity(i, 2 * (int64_t)length);
    return entry;
}

static void let_go(Entry *entry)
{
    if (entry && --entry->holders == 0)
        free(entry);
}

const FvFftPlan *fv_fft_plan_acquire(FvStream *s, int length)
{
    pthread_mutex_lock(&cache.lock);
    int at = 0;
    while (at < CACHED_PLANS - 1 && cache.entries[at] && cache.entries[at]->plan.length != length)
        at++;
    Entry *entry = cache.entries[at];
    if (!entry || entry->plan.length != length) {
        let_go(entry);
        entry = cache.entries[at] = make_entry(length);
        cache.made += entry != NULL;
    }
    if (entry) {
        for (; at > 0; at--)
            cache.entries[at] = cache.entries[at - 1];
        cache.entries[0] = entry;
        entry->holders++;
    }
    pthread_mutex_unlock(&cache.lock);
    if (!entry)
        fv_out_of_memory(s->error);
    return entry ? &entry->plan : NULL;
}

void fv_fft_plan_release(const FvFftPlan *plan)
{
    pthread_mutex_lock(&cache.lock);
    let_go((Entry *)plan);
    pthread_mutex_unlock(&cache.lock);
}

uint64_t fv_fft_plans_made(void)
{
    pthread_mutex_lock(&cache.lock);
    uint64_t made = cache.made;
    pthread_mutex_unlock(&cache.lock);
    return made;
}
