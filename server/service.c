#include "server/service.h"

#include "core/clock.h"
#include "core/open.h"
#include "core/parallel.h"
#include "server/access/certificate.h"
#include "server/device.h"
#include "server/log.h"
#include "server/text.h"

/* One more than run side by side, since the first is kept for short jobs. On the CPU each job
 * spreads over all cores, and a few at once are enough to fill the gaps. */
static int default_lanes(const FvService *service)
{
    if (service->device->backend->uses_host_memory)
        return 1 + FV_CLAMP(service->settings->threads / 2, 2, 8);
    return 1 + 8;
}

static void log_choice(const FvService *service, const FvDeviceInfo *info)
{
    fv_log_line(FV_LOG_NOTICE, "back end %s: %s (%s, %d processors), %d lanes, %s of memory",
                service->device->backend->name, info->name, info->architecture, info->processors,
                service->lanes, fv_size_text(service->settings->memory).text);
    if (fv_failed(&service->fallback))
        fv_log_line(FV_LOG_NOTICE, "not using a GPU: %s", service->fallback.detail);
}

bool fv_service_open(FvService *service, const FvSettings *settings, FvError *error)
{
    *service = (FvService){.settings = settings, .upload_limit = settings->memory / 4};
    service->started = time(NULL);
    service->clients = fv_clients_open(settings, error);
    if (!service->clients || !fv_certificate_load(settings, error))
        return false;
    fv_parallel_set_width(settings->threads);
    service->device = fv_open_chosen_device(settings, &service->fallback, error);
    if (!service->device)
        return false;
    service->lanes = settings->lanes ? settings->lanes : default_lanes(service);
    FvDeviceInfo info = fv_device_info(service->device);
    log_choice(service, &info);

    bool on_cpu = service->device->backend->uses_host_memory;
    FvSchedulerOptions options = {
        .device = service->device,
        .metrics = &service->metrics,
        /* On a GPU, a decode may sleep while the card does its part. */
        .host_threads = on_cpu ? settings->threads + 1 : 2 * settings->threads,
        .lanes = service->lanes,
        .max_queue = settings->max_queue,
        .memory = {settings->memory - service->upload_limit, info.memory_limit},
    };
    service->scheduler = fv_scheduler_start(&options, error);
    return service->scheduler != NULL;
}

static void *warm_up(void *argument)
{
    FvService *service = argument;
    FvDevice *device = service->device;
    pthread_setname_np(pthread_self(), "fovea-warm-up");
    double start = fv_now();
    size_t wanted = device->backend->uses_host_memory ? 0 : 2 * FV_GIB, reserved = 0;
    for (bool more = true; (more || reserved < wanted) && !service->draining;) {
        reserved = FV_MIN(reserved + 128 * FV_MIB, wanted);
        fv_pool_reserve(device->host_pool, reserved);
        more = more && device->backend->warm_up && device->backend->warm_up(device);
    }
    service->warm = !service->draining;
    if (service->warm)
        fv_log_line(FV_LOG_INFO, "warm after %.1f s", fv_now() - start);
    return NULL;
}

void fv_service_warm_up(FvService *service)
{
    service->warming = pthread_create(&service->warmer, NULL, warm_up, service) == 0;
}

void fv_service_reload(FvService *service)
{
    FvError tokens = {0}, certificate = {0};
    if (!fv_clients_reload(service->clients, &tokens))
        fv_log_line(FV_LOG_ERROR, "keeping the old tokens: %s", tokens.detail);
    if (!fv_certificate_load(service->settings, &certificate))
        fv_log_line(FV_LOG_ERROR, "keeping the old certificate: %s", certificate.detail);
    if (!fv_failed(&tokens) && !fv_failed(&certificate))
        fv_log_line(FV_LOG_NOTICE, "reloaded");
}

void fv_service_close(FvService *service)
{
    service->draining = true;
    if (service->warming)
        pthread_join(service->warmer, NULL);
    fv_scheduler_stop(service->scheduler);
    fv_device_close(service->device);
    fv_certificate_free();
    fv_clients_close(service->clients);
}

const char *fv_service_trouble(FvService *service)
{
    if (fv_scheduler_is_broken(service->scheduler))
        return "The GPU has failed, and the daemon is ending so that it can be restarted.";
    return service->draining ? "The daemon is shutting down." : NULL;
}
