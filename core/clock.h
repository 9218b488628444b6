/* The clock of deadlines and stage times. */
#pragma once

#include <time.h>

/* Seconds since some moment in the past; never steps back. */
static inline double fv_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
