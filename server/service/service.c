#include "server/service/service.h"

#include "backend/codec/video_engines.h"
#include "backend/open.h"
#include "core/clock.h"
#include "core/parallel.h"
#include "server/access/certificate.h"
#include "server/common/log.h"
#include "server/common/text.h"
#include "server/service/device.h"

/* One more than run side by side, since the first is kept for short jobs. On the CPU each job
 * spreads over all cores, and a few at once are enough to fill the gaps. */
static int default_lanes(const FvService *service)
{
    if (service->context.device->backend->uses_host_memory)
        return 1 + FV_CLAMP(service->settings->threads / 2, 2, 8);
    return 1 + 8;
}

static void log_choice(const FvService *service)
{
    for (int i = 0; i < service->gpus.count; i++) {
        FvDeviceInfo info = fv_device_info(service->contexts[i].device);
        fv_log_line(FV_LOG_NOTICE, "back end %s: %s (%s, %d processors), %d lanes, %s of memory",
                    service->context.device->backend->name, info.name, info.architecture,
                    info.processors, service->lanes / service->gpus.count,
                    fv_size_text(service->settings->memory).text);
    }
    if (fv_failed(&service->fallback))
        fv_log_line(FV_LOG_NOTICE, "not using a GPU: %s", service->fallback.detail);
}

/* A second daemon on a laptop should not need settings of its own, so a default folder that cannot
 * be had costs only the store. So does a full disk. Any other failure stops the start. */
static bool open_store(FvService *service, FvError *error)
{
    const FvSettings *settings = service->settings;
    FvError *cause = &service->store_error;
    FvStore *store = fv_store_open(settings, cause);
    if (store && fv_signer_load(&service->signer, settings, store,
                                settings->signing_key_file ? error : cause))
        service->context.store = store;
    else
        fv_store_close(store);
    if (!store && settings->signing_key_file) /* sources need no store */
        fv_signer_load(&service->signer, settings, NULL, error);
    if (!fv_failed(cause) || fv_failed(error))
        return !fv_failed(error);
    if (settings->broker || !(settings->state_dir_is_default || cause->status == FV_NO_SPACE))
        return fv_fail(error, cause->status, "%s", cause->detail);
    if (cause->status == FV_NO_SPACE)
        snprintf(cause->detail, sizeof cause->detail,
                 "The disk that holds state-dir was full when it started. Make room there, and "
                 "restart it.");
    fv_log_line(FV_LOG_WARNING, "keeping no images or jobs: %s", cause->detail);
    return true;
}

static bool open_sources(FvService *service, FvError *error)
{
    FvBudget budget = {&service->upload_bytes, service->upload_limit};
    service->sources = fv_sources_open(service->settings, budget, error);
    service->results = service->sources ? fv_result_cache_open(service->settings, error) : NULL;
    return service->results != NULL;
}

static size_t helpers_budget(const FvSettings *settings)
{
    return settings->sandbox ? settings->memory / 16 : 0;
}

static void log_lost_helper(const char *cause)
{
    fv_log_line(FV_LOG_WARNING, "replacing a helper process: %s", cause);
}

/* Before the GPU is opened, so that they load meanwhile. */
static bool start_helpers(FvService *service, FvError *error)
{
    const FvSettings *settings = service->settings;
    FvHelperPoolOptions options = {.memory = helpers_budget(settings),
                                   .callers = 2 * settings->threads + 1,
                                   .on_failure = log_lost_helper};
    if (settings->sandbox)
        service->context.helpers = fv_helper_pool_start(&options, error);
    return !fv_failed(error);
}

static FvDigest digest_versions(const FvService *service)
{
    FvDigest digest = {0};
    fv_digest_add_text(&digest, FOVEA_VERSION);
    for (int gpu = 0; gpu < service->gpus.count; gpu++) {
        FvDeviceInfo info = fv_device_info(service->contexts[gpu].device);
        fv_digest_add_text(&digest, info.name);
        fv_digest_add_text(&digest, info.architecture);
        for (int i = 0; i < info.version_count; i++)
            fv_digest_add_text(&digest, info.versions[i].value);
    }
    return digest;
}

static bool open_gpus(FvService *service, FvError *error)
{
    const FvSettings *settings = service->settings;
    FvDevice *first = service->context.device =
        fv_open_chosen_device(settings, &service->fallback, error);
    if (!first)
        return false;
    service->gpus = fv_gpus_to_use(settings, first);
    for (int i = 0; i < service->gpus.count && !fv_failed(error); i++) {
        FvDeviceContext *context = &service->contexts[i];
        context->store = service->context.store;
        context->helpers = service->context.helpers;
        context->uploads = (FvBudget){&service->upload_bytes, service->upload_limit};
        context->gpu = service->gpus.ordinals[i];
        context->device = i == 0 ? first : fv_open_extra_gpu(settings, first, context->gpu, error);
    }
    return !fv_failed(error);
}

size_t fv_service_gpu_budget(const FvService *service, int gpu)
{
    const FvGpuList *gpus = &service->gpus;
    int sharers = 1;
    for (int i = 0; i < gpus->count && !service->settings->gpu_memory; i++)
        sharers += i != gpu && gpus->ordinals[i] == gpus->ordinals[gpu];
    return fv_device_info(service->contexts[gpu].device).memory_limit / sharers;
}

/* Gives the context its cache of decoded images, out of the memory in which it lies. By default it
 * yields the video decoders' share, so that jobs lose nothing to them. */
static bool create_cache(FvService *service, int gpu, FvMemoryBudget *memory, FvError *error)
{
    const FvSettings *settings = service->settings;
    FvDeviceContext *context = &service->contexts[gpu];
    bool on_cpu = context->device->backend->uses_host_memory;
    size_t whole = on_cpu ? settings->memory / service->gpus.count : memory->gpus[gpu];
    size_t video = on_cpu ? 0 : fv_video_memory(whole);
    size_t cache =
        settings->image_cache ? FV_MIN(settings->image_cache, whole / 2) : whole / 8 - video;
    *(on_cpu ? &memory->host : &memory->gpus[gpu]) -= cache + video;
    context->device->job_memory = whole - cache - video;
    context->image_cache = fv_image_cache_create(context->device, cache, error);
    return context->image_cache != NULL;
}

static bool start_scheduler(FvService *service, FvError *error)
{
    const FvSettings *settings = service->settings;
    bool on_cpu = service->context.device->backend->uses_host_memory;
    FvSchedulerOptions options = {
        .contexts = service->contexts,
        .context_count = service->gpus.count,
        .metrics = &service->metrics,
        /* On a GPU, a decode may sleep while the GPU does its part. */
        .host_threads = on_cpu ? settings->threads + 1 : 2 * settings->threads,
        .lanes = service->lanes / service->gpus.count,
        .max_queue = settings->max_queue,
        .stuck_timeout = settings->stuck_timeout,
        .memory.host = settings->memory - service->upload_limit - helpers_budget(settings) -
                       fv_result_cache_budget(settings),
        .source_count = settings->source.count,
    };
    for (int i = 0; i < options.source_count; i++)
        options.source_threads[i] = fv_sources_threads(service->sources, i);
    for (int i = 0; i < service->gpus.count; i++) {
        options.memory.gpus[i] = fv_service_gpu_budget(service, i);
        if (!create_cache(service, i, &options.memory, error))
            return false;
    }
    service->scheduler = fv_scheduler_start(&options, error);
    return service->scheduler != NULL;
}

/* Half of the lanes, so that clients who wait are never shut out by those who do not. */
static bool create_runner(FvService *service, FvError *error)
{
    FvRunnerOptions options = {service->settings, service->context.store, service->scheduler,
                               FV_MAX(service->lanes / 2, 1)};
    if (!options.store)
        return true;
    fv_store_notify_through(options.store, service->io_pool);
    service->runner = fv_runner_create(&options, error);
    return service->runner != NULL;
}

bool fv_service_open(FvService *service, const FvSettings *settings, FvError *error)
{
    *service = (FvService){
        .settings = settings, .upload_limit = settings->memory / 4, .started = fv_unix_time()};
    service->clients = fv_clients_open(settings, error);
    if (!service->clients || !fv_certificate_load(settings, error) || !open_store(service, error) ||
        !open_sources(service, error))
        return false;
    fv_parallel_set_width(settings->threads);
    if (!start_helpers(service, error) || !open_gpus(service, error))
        return false;
    service->lanes =
        service->gpus.count * (settings->lanes ? settings->lanes : default_lanes(service));
    service->versions = digest_versions(service);
    log_choice(service);
    service->io_pool = fv_io_pool_start(error);
    return service->io_pool && start_scheduler(service, error) && create_runner(service, error);
}

static void *warm_up(void *argument)
{
    FvService *service = argument;
    FvDevice *device = service->context.device;
    pthread_setname_np(pthread_self(), "fovea-warm-up");
    double start = fv_now();
    for (int gpu = 0; device->backend->warm_up && gpu < service->gpus.count; gpu++)
        device->backend->warm_up(service->contexts[gpu].device);
    size_t wanted = device->backend->uses_host_memory ? 0 : 2 * FV_GIB, step = 128 * FV_MIB;
    for (size_t reserved = step; reserved <= wanted && !service->draining; reserved += step)
        fv_pool_reserve(device->host_pool, reserved);
    service->warm = !service->draining;
    if (service->warm)
        fv_log_line(FV_LOG_INFO, "warm after %.1f s", fv_now() - start);
    return NULL;
}

void fv_service_begin(FvService *service)
{
    service->warming = pthread_create(&service->warmer, NULL, warm_up, service) == 0;
    if (service->runner)
        fv_runner_begin(service->runner);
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

void fv_service_drain(FvService *service)
{
    service->draining = true;
    if (service->runner)
        fv_runner_drain(service->runner);
}

bool fv_service_is_busy(FvService *service)
{
    return service->requests > 0 || (service->runner && fv_runner_is_busy(service->runner));
}

void fv_service_halt(FvService *service)
{
    fv_service_drain(service);
    if (service->scheduler)
        fv_scheduler_close(service->scheduler);
    if (service->io_pool)
        fv_io_pool_close(service->io_pool);
}

void fv_service_close(FvService *service)
{
    fv_service_halt(service);
    fv_runner_stop(service->runner);
    fv_store_close(service->context.store); /* before all that could hang in a driver */
    if (service->warming)
        pthread_join(service->warmer, NULL);
    fv_scheduler_stop(service->scheduler);
    fv_result_cache_close(service->results);
    fv_sources_close(service->sources);
    fv_io_pool_free(service->io_pool);
    fv_helper_pool_stop(service->context.helpers);
    for (int i = service->gpus.count - 1; i >= 0; i--) {
        fv_image_cache_destroy(service->contexts[i].image_cache);
        fv_device_close(service->contexts[i].device);
    }
    fv_certificate_free();
    fv_clients_close(service->clients);
}

#define GPU_FAILED "The GPU has failed, and the daemon is ending so that it can be restarted."

const char *fv_service_why_unhealthy(FvService *service)
{
    if (fv_scheduler_is_broken(service->scheduler))
        return GPU_FAILED;
    if (fv_scheduler_is_stuck(service->scheduler))
        return "A job has not stopped within stuck-timeout. Restart the daemon.";
    return NULL;
}

const char *fv_service_why_refusing(FvService *service)
{
    if (fv_scheduler_is_broken(service->scheduler))
        return GPU_FAILED;
    if (service->draining)
        return "The daemon is shutting down.";
    if (service->runner &&
        fv_runner_seconds_alone(service->runner) > service->settings->timeout / 10)
        return "A long job that was running at a crash is being rerun alone; the log names it. Try "
               "again later, or with 'Prefer: respond-async'.";
    return NULL;
}

const char *fv_service_why_not_ready(FvService *service)
{
    const char *fault = fv_service_why_unhealthy(service);
    if (fault)
        return fault;
    return service->leaving ? "The daemon is shutting down." : fv_service_why_refusing(service);
}
