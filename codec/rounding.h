/* Finds numbers whose differences are lost in float32, such as seconds since 1970. */
#pragma once

#include "core/error.h"

#include <math.h>

/* Of a sequence of finite numbers. Zeroed, it is empty. */
typedef struct {
    bool has_any;
    double low, high;
    double last, last_error;
    double steps, step_errors; /* sums of the absolute differences between neighbors */
    double worst, worst_error; /* the number that is rounded the most */
    bool overflows;            /* a number that was left out has become infinite */
} FvRounding;

static inline void fv_rounding_add(FvRounding *r, double value)
{
    double error = (float)value - value;
    if (!r->has_any)
        *r = (FvRounding){true, value, value, value, error, .overflows = r->overflows};
    r->low = FV_MIN(r->low, value);
    r->high = FV_MAX(r->high, value);
    r->steps += fabs(value - r->last);
    r->step_errors += fabs(error - r->last_error);
    r->last = value;
    r->last_error = error;
    if (fabs(error) > r->worst_error) {
        r->worst = value;
        r->worst_error = fabs(error);
    }
}

void fv_rounding_merge(FvRounding *r, const FvRounding *more);

/* Refuses numbers that an offset would save. Sets `warning` where only fine detail is lost. */
bool fv_rounding_check(const FvRounding *r, const char **warning, FvError *error);
