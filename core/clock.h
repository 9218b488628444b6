/* The clocks of deadlines and stage times, and of expiry. */
#pragma once

#include <time.h>

/* Seconds since some moment in the past; never steps back. */
static inline double fv_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* As time(), whose coarse clock can still show the second that a client has seen end. */
static inline time_t fv_unix_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec;
}
