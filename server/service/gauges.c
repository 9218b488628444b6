#include "server/service/gauges.h"

#include "server/common/text.h"
#include "server/service/device.h"

typedef struct {
    struct {
        const char *name, *help;
        size_t bytes;
    } rows[9];
} Memory;

FvDeviceInfo fv_gauges_all_gpus(FvService *service)
{
    FvDeviceInfo sum = fv_device_info(service->context.device);
    sum.memory_limit = fv_service_gpu_budget(service, 0);
    for (int i = 1; i < service->gpus.count; i++) {
        FvDeviceInfo info = fv_device_info(service->contexts[i].device);
        sum.memory_total += info.memory_total;
        sum.memory_limit += fv_service_gpu_budget(service, i);
        sum.memory_reserved += info.memory_reserved;
        sum.memory_used += info.memory_used;
        sum.fft_plans += info.fft_plans;
        sum.compiled_maps += info.compiled_maps;
        sum.uncompilable_maps += info.uncompilable_maps;
    }
    return sum;
}

json_t *fv_gauges_each_gpu(FvService *service)
{
    FvLoad load = fv_scheduler_load(service->scheduler);
    json_t *gpus = json_array();
    for (int i = 0; i < service->gpus.count && !service->context.device->backend->uses_host_memory;
         i++) {
        FvDeviceInfo info = fv_device_info(service->contexts[i].device);
        fv_json_push(
            &gpus, json_pack("{si so si sI sI sI sI}", "index", service->gpus.ordinals[i], "name",
                             fv_json_text(info.name), "jobs", load.contexts[i].jobs, "jobs_total",
                             (json_int_t)load.contexts[i].jobs_total, "limit",
                             (json_int_t)fv_service_gpu_budget(service, i), "booked",
                             (json_int_t)load.used.gpus[i], "used", (json_int_t)info.memory_used));
    }
    return gpus;
}

static Memory measure_memory(FvService *service)
{
    FvDeviceInfo info = fv_gauges_all_gpus(service);
    FvLoad load = fv_scheduler_load(service->scheduler);
    size_t booked = 0;
    for (int i = 0; i < service->gpus.count; i++)
        booked += load.used.gpus[i];
    FvPoolUsage pool = fv_pool_usage(service->context.device->host_pool);
    return (Memory){{
        {"host_limit", "The setting 'memory'", service->settings->memory},
        {"host_booked", "Granted to uploads, jobs and unsent replies",
         load.used.host + service->upload_bytes},
        {"host_reserved", "Held by the host pool", pool.reserved},
        {"host_used", "In use within the host pool", pool.used},
        {"gpu_size", "All of the GPU's memory", info.memory_total},
        {"gpu_limit", "The most of it that the daemon takes", info.memory_limit},
        {"gpu_booked", "Granted to jobs", booked},
        {"gpu_reserved", "Held by the GPU's pool", info.memory_reserved},
        {"gpu_used", "In use within the GPU's pool", info.memory_used},
    }};
}

json_t *fv_gauges_memory(FvService *service)
{
    Memory memory = measure_memory(service);
    json_t *object = json_object();
    for (int i = 0; i < FV_COUNT(memory.rows); i++)
        fv_json_set(&object, memory.rows[i].name, json_integer((json_int_t)memory.rows[i].bytes));
    return object;
}

static void write_memory(FvService *service, FILE *out)
{
    Memory memory = measure_memory(service);
    for (int i = 0; i < FV_COUNT(memory.rows); i++) {
        char name[64];
        snprintf(name, sizeof name, "memory_%s_bytes", memory.rows[i].name);
        fv_metric_write(out, name, memory.rows[i].help, (double)memory.rows[i].bytes);
    }
}

static void write_load(FvService *service, FILE *out)
{
    FvLoad load = fv_scheduler_load(service->scheduler);
    fv_metric_write(out, "ready", "1 while /readyz says so", !fv_service_why_not_ready(service));
    fv_metric_write(out, "gpu", "1 where steps run on a GPU",
                    !service->context.device->backend->uses_host_memory);
    fv_metric_write(out, "warm", "1 once the warm-up is over", service->warm);
    fv_metric_write(out, "start_time_seconds", "When the daemon started", (double)service->started);
    fv_metric_write(out, "requests_in_flight", "Begun and not yet answered", service->requests);
    fv_metric_write(out, "lanes", "Jobs that can compute at once", service->lanes);
    fv_metric_write(out, "lanes_busy", "Lanes that have a job", load.busy_lanes);
    fv_metric_write(out, "jobs_in_flight", "In any stage, or waiting for one", load.jobs);
    fv_metric_write(out, "queue_depth", "Jobs that wait for memory, a thread or a lane",
                    load.waiting);
    fv_metric_write(out, "queue_limit", "The setting max-queue", service->settings->max_queue);
    fv_metric_write(out, "fft_plans_total", "FFT plans made",
                    (double)fv_gauges_all_gpus(service).fft_plans);
}

static FvImageCacheUsage all_caches(FvService *service)
{
    FvImageCacheUsage sum = {0};
    for (int i = 0; i < service->gpus.count; i++) {
        FvImageCacheUsage one = fv_image_cache_usage(service->contexts[i].image_cache);
        sum = (FvImageCacheUsage){sum.bytes + one.bytes, sum.limit + one.limit, sum.hits + one.hits,
                                  sum.misses + one.misses};
    }
    return sum;
}

static void write_store(FvService *service, FILE *out)
{
    FvStoreUsage store =
        service->context.store ? fv_store_usage(service->context.store) : (FvStoreUsage){0};
    fv_metric_write(out, "store_bytes", "Of stored images and jobs", (double)store.bytes);
    fv_metric_write(out, "store_limit_bytes", "The setting store-size",
                    (double)service->settings->store_size);
    fv_metric_write(out, "stored_jobs_queued", "Asynchronous jobs that wait", store.queued_jobs);
    fv_metric_write(out, "stored_jobs_running", "Asynchronous jobs that run", store.running_jobs);
    FvFleet *fleet = fv_fleet_of(service->context.store);
    fv_metric_write(out, "broker_away", "1 while the fleet's broker cannot be used",
                    fleet && !fv_fleet_is_reachable(fleet, &(FvError){0}));
    fv_metric_write(out, "claims_lapsed_total", "Jobs that the fleet took from a silent daemon",
                    (double)store.lapsed_leases);
    fv_metric_write(out, "watchers", "Open long polls and event streams", service->watchers);
    FvImageCacheUsage cache = all_caches(service);
    fv_metric_write(out, "image_cache_bytes", "Of decoded stored images", (double)cache.bytes);
    fv_metric_write(out, "image_cache_limit_bytes", "The most of that", (double)cache.limit);
    fv_metric_write(out, "image_cache_hits_total", "Runs that needed no decode",
                    (double)cache.hits);
    fv_metric_write(out, "image_cache_misses_total", "Runs that decoded a stored image",
                    (double)cache.misses);
}

static void write_sources(FvService *service, FILE *out)
{
    FvSourcesUsage sources = fv_sources_usage(service->sources);
    fv_metric_write(out, "source_fetches_total", "Originals read in full", (double)sources.fetches);
    fv_metric_write(out, "source_fetched_bytes_total", "Their size", (double)sources.bytes);
    fv_metric_write(out, "source_failures_total", "Fetches that ended in 502 or 504",
                    (double)sources.failures);
    FvResultCacheUsage cache = fv_result_cache_usage(service->results);
    fv_metric_write(out, "result_cache_hits_total", "Replies from the result cache",
                    (double)cache.outcomes[FV_CACHE_HIT]);
    fv_metric_write(out, "result_cache_misses_total", "Results computed from a source",
                    (double)cache.outcomes[FV_CACHE_MISS]);
    fv_metric_write(out, "result_cache_collapsed_total", "Replies from another request's job",
                    (double)cache.outcomes[FV_CACHE_COLLAPSED]);
    fv_metric_write(out, "result_cache_memory_bytes", "Of results in memory",
                    (double)cache.memory_bytes);
    fv_metric_write(out, "result_cache_disk_bytes", "Of results in cache-dir",
                    (double)cache.disk_bytes);
}

static void write_helpers(FvService *service, FILE *out)
{
    FvHelperPool *pool = service->context.helpers;
    FvHelperUsage helpers = pool ? fv_helper_pool_usage(pool) : (FvHelperUsage){0};
    fv_metric_write(out, "helpers", "Processes that run other libraries' codecs", helpers.count);
    fv_metric_write(out, "helpers_busy", "Those that have a job", helpers.busy);
    fv_metric_write(out, "helpers_started_total", "Helpers started", (double)helpers.started);
    fv_metric_write(out, "helpers_canceled_total", "Killed because their job was canceled or late",
                    (double)helpers.canceled);
    fv_metric_write(out, "helpers_failed_total", "Lost to a crash, their limit or a forbidden call",
                    (double)helpers.failed);
    fv_metric_write(out, "memory_shared_bytes", "Shared with helpers, in use or kept for reuse",
                    (double)helpers.shared_bytes);
}

char *fv_gauges_text(FvService *service)
{
    FvMemstream memstream;
    FILE *out = fv_memstream_open(&memstream);
    if (!out)
        return NULL;
    fv_metrics_write(&service->metrics, out);
    write_load(service, out);
    write_memory(service, out);
    write_store(service, out);
    write_sources(service, out);
    write_helpers(service, out);
    return fv_memstream_close(&memstream, true);
}
