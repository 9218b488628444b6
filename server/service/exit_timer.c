#include "server/service/exit_timer.h"

#include "core/clock.h"
#include "server/common/log.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static double limit;
static _Atomic double armed_at;
static atomic_int exit_status = EXIT_FAILURE;

static bool is_stop_pending(void)
{
    sigset_t pending;
    return sigpending(&pending) == 0 &&
           (sigismember(&pending, SIGTERM) || sigismember(&pending, SIGINT));
}

static void *count_down(void *unused)
{
    (void)unused;
    pthread_setname_np(pthread_self(), "fovea-exit");
    for (double since = fv_now(); fv_now() - since < limit;) {
        usleep((useconds_t)(FV_MIN(limit / 4, 0.5) * 1e6));
        if (armed_at > 0)
            since = armed_at;
        else if (!is_stop_pending())
            since = fv_now();
    }
    fv_log_line(FV_LOG_ERROR, "exiting without waiting for a thread that has not stopped in %.1f s",
                limit);
    _exit(exit_status);
}

bool fv_exit_timer_start(double seconds, FvError *error)
{
    limit = seconds;
    pthread_t thread;
    if (pthread_create(&thread, NULL, count_down, NULL) != 0)
        return fv_fail(error, FV_INTERNAL, "Cannot start a thread.");
    pthread_detach(thread);
    return true;
}

void fv_exit_timer_arm(int status)
{
    exit_status = status;
    armed_at = fv_now();
}
