#include "server/serve.h"

#include "core/clock.h"
#include "server/common/log.h"
#include "server/http/http.h"
#include "server/service/exit_timer.h"

#include <signal.h>
#include <stdlib.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#define LAST_REPLIES_SECONDS 1.0

static sigset_t handled_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    return signals;
}

static void feed_watchdog(void)
{
    static double fed;
    uint64_t microseconds;
    if (sd_watchdog_enabled(false, &microseconds) > 0 &&
        fv_now() - fed > (double)microseconds * 1e-6 / 3) {
        sd_notify(false, "WATCHDOG=1");
        fed = fv_now();
    }
}

/* Waits for a signal for a while. True if it asks the daemon to stop. */
static bool told_to_stop(FvService *service, long milliseconds)
{
    sigset_t signals = handled_signals();
    int received =
        sigtimedwait(&signals, NULL, &(struct timespec){.tv_nsec = milliseconds * 1000000});
    if (received == SIGHUP)
        fv_service_reload(service);
    else if (received < 0 && !fv_scheduler_is_stuck(service->scheduler))
        feed_watchdog();
    return received == SIGTERM || received == SIGINT;
}

static void announce(const FvService *service, const FvListeners *listeners)
{
    const char *scheme = service->settings->tls_cert ? "https://" : "http://";
    for (int i = 0; i < listeners->count; i++) {
        const FvListener *listener = &listeners->items[i];
        fv_log_line(FV_LOG_NOTICE, "listening on %s%s", fv_listener_path(listener) ? "" : scheme,
                    listener->address);
    }
    sd_notifyf(false, "READY=1\nSTATUS=Serving on the %s back end",
               service->context.device->backend->name);
}

/* A second signal ends the wait. */
static void await_work(FvService *service, double seconds)
{
    double deadline = fv_now() + seconds;
    while (fv_service_is_busy(service) && fv_now() < deadline && !told_to_stop(service, 5))
        continue;
}

/* A load balancer needs time to see that /readyz fails. A second signal ends the wait. */
static void fail_readiness(FvService *service)
{
    service->leaving = true;
    if (service->runner && service->settings->broker) /* other daemons can take the jobs */
        fv_runner_drain(service->runner);
    double until = fv_now() + service->settings->drain_delay;
    while (fv_now() < until && !fv_scheduler_is_broken(service->scheduler) &&
           !told_to_stop(service, 20))
        continue;
}

static void drain(FvService *service, FvHttp *http, FvListeners *listeners)
{
    sd_notify(false, "STOPPING=1");
    fail_readiness(service);
    fv_service_drain(service);
    fv_http_stop_accepting(http);
    fv_listeners_close(listeners);
    fv_log_line(FV_LOG_NOTICE, "draining %d requests", service->requests);
    usleep(20000); /* for the requests of those who have only just been let in */
    await_work(service, service->settings->drain_timeout);
    fv_exit_timer_arm(EXIT_FAILURE);
    fv_service_halt(service);
    await_work(service, FV_MIN(LAST_REPLIES_SECONDS, service->settings->stuck_timeout / 6));
}

static void serve(FvService *service, FvListeners *listeners, FvError *error)
{
    FvHttp *http = fv_http_start(service, listeners, error);
    if (!http)
        return;
    announce(service, listeners);
    fv_service_begin(service);
    for (int tick = 0; !fv_scheduler_is_broken(service->scheduler) && !told_to_stop(service, 100);
         tick = (tick + 1) % 10)
        if (tick == 0 && service->context.store)
            fv_store_sweep(service->context.store);
    drain(service, http, listeners);
    fv_http_stop(http);
    if (fv_scheduler_is_broken(service->scheduler))
        fv_fail(error, FV_DEVICE_LOST, "The GPU failed, and only a new process can use it again.");
    else if (!fv_service_is_busy(service))
        fv_exit_timer_arm(EXIT_SUCCESS); /* no work is lost if the warm-up or the driver hangs */
}

bool fv_serve(const FvSettings *settings, FvError *error)
{
    sigset_t signals = handled_signals();
    pthread_sigmask(SIG_BLOCK, &signals, NULL); /* every later thread inherits that */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size then looks like a full disk */
    fv_log_open(settings->log_level);

    FvListeners listeners;
    if (fv_listeners_open(&listeners, settings, error) &&
        fv_exit_timer_start(settings->stuck_timeout / 3, error)) {
        fv_log_line(FV_LOG_NOTICE, "fovead " FOVEA_VERSION ", pid %d", getpid());
        FvService service;
        if (fv_service_open(&service, settings, error))
            serve(&service, &listeners, error);
        fv_service_close(&service);
    }
    fv_listeners_close(&listeners);
    return !fv_failed(error);
}
