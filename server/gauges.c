#include "server/gauges.h"

#include "server/device.h"
#include "server/text.h"

typedef struct {
    struct {
        const char *name, *help;
        size_t bytes;
    } rows[9];
} Memory;

static Memory measure_memory(FvService *service)
{
    FvDeviceInfo info = fv_device_info(service->site.device);
    FvLoad load = fv_scheduler_load(service->scheduler);
    FvPoolUsage pool = fv_pool_usage(service->site.device->host_pool);
    return (Memory){{
        {"host_limit", "The setting 'memory'", service->settings->memory},
        {"host_booked", "Granted to uploads, jobs and unsent replies",
         load.used.host + service->upload_bytes},
        {"host_reserved", "Held by the host pool", pool.reserved},
        {"host_used", "In use within the host pool", pool.used},
        {"gpu_size", "All of the card's memory", info.memory_total},
        {"gpu_limit", "The most of it that the daemon takes", info.memory_limit},
        {"gpu_booked", "Granted to jobs", load.used.device},
        {"gpu_reserved", "Held by the card's pool", info.memory_reserved},
        {"gpu_used", "In use within the card's pool", info.memory_used},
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
    fv_metric_write(out, "ready", "1 while /readyz says so", !fv_service_unreadiness(service));
    fv_metric_write(out, "gpu", "1 where steps run on a GPU",
                    !service->site.device->backend->uses_host_memory);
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
                    (double)fv_device_info(service->site.device).fft_plans);
}

static void write_store(FvService *service, FILE *out)
{
    FvStoreUsage store =
        service->site.store ? fv_store_usage(service->site.store) : (FvStoreUsage){0};
    fv_metric_write(out, "store_bytes", "Of stored images and jobs", (double)store.bytes);
    fv_metric_write(out, "store_limit_bytes", "The setting store-size",
                    (double)service->settings->store_size);
    fv_metric_write(out, "stored_jobs_queued", "Asynchronous jobs that wait", store.queued_jobs);
    fv_metric_write(out, "stored_jobs_running", "Asynchronous jobs that run", store.running_jobs);
    FvFleet *fleet = fv_fleet_of(service->site.store);
    fv_metric_write(out, "broker_away", "1 while the fleet's broker cannot be used",
                    fleet && !fv_fleet_is_there(fleet, &(FvError){0}));
    fv_metric_write(out, "claims_lapsed_total", "Jobs that the fleet took from a silent daemon",
                    fleet ? (double)fv_fleet_lapsed_claims(fleet) : 0);
    fv_metric_write(out, "watchers", "Open long polls and event streams", service->watchers);
    FvHotUsage cache = fv_hot_usage(service->site.hot);
    fv_metric_write(out, "image_cache_bytes", "Of decoded stored images", (double)cache.bytes);
    fv_metric_write(out, "image_cache_limit_bytes", "The most of that", (double)cache.limit);
    fv_metric_write(out, "image_cache_hits_total", "Runs that needed no decode",
                    (double)cache.hits);
    fv_metric_write(out, "image_cache_misses_total", "Runs that decoded a stored image",
                    (double)cache.misses);
}

char *fv_gauges_text(FvService *service)
{
    FvDraft draft;
    FILE *out = fv_draft_open(&draft);
    if (!out)
        return NULL;
    fv_metrics_write(&service->metrics, out);
    write_load(service, out);
    write_memory(service, out);
    write_store(service, out);
    return fv_draft_close(&draft, true);
}
