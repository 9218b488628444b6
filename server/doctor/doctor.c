#include "server/doctor/doctor.h"

#include "backend/open.h"
#include "server/access/certificate.h"
#include "server/access/signing.h"
#include "server/common/files.h"
#include "server/common/text.h"
#include "server/doctor/checks.h"
#include "server/http/auth.h"
#include "server/http/imgproxy.h"
#include "server/http/sources.h"
#include "server/service/device.h"
#include "server/sockets/listeners.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static const char *const status_names[] = {"ok", "warning", "failed"};

void fv_check_add(FvChecks *checks, const char *name, FvCheckStatus status, const char *fix,
                  const char *format, ...)
{
    FvCheck *check = &checks->items[checks->count++];
    *check = (FvCheck){.name = name, .status = status, .fix = fix};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(check->detail, sizeof check->detail, format, arguments);
    va_end(arguments);
}

/* What is in use is only a warning: the daemon may well be running, or systemd holding its socket.
 */
static void add_outcome(FvChecks *checks, const char *name, const FvError *error,
                        const char *if_well)
{
    if (!fv_failed(error))
        fv_check_add(checks, name, FV_CHECK_OK, NULL, "%s", if_well);
    else if (error->status == FV_CONFLICT)
        fv_check_add(checks, name, FV_CHECK_WARNING,
                     "Nothing, if that is this daemon or its socket unit.", "%s", error->detail);
    else
        fv_check_add(checks, name, FV_CHECK_FAILED, NULL, "%s", error->detail);
}

static void check_access(FvChecks *checks, const FvSettings *settings)
{
    FvError error = {0};
    fv_clients_close(fv_clients_open(settings, &error));
    fv_certificate_load(settings, &error);
    fv_certificate_free();
    fv_auth_check_settings(settings, &error);
    if (settings->signing_key_file)
        fv_signer_inspect(settings, &error);
    add_outcome(checks, "access", &error, settings->token_file ? "By token" : "Without tokens");
}

static void check_listeners(FvChecks *checks, const FvSettings *settings)
{
    FvError error = {0};
    FvListeners listeners;
    char addresses[256] = "";
    fv_listeners_open(&listeners, settings, &error);
    for (int i = 0; i < listeners.count; i++)
        fv_append(addresses, sizeof addresses, "%s%s", i ? ", " : "", listeners.items[i].address);
    fv_listeners_close(&listeners);
    add_outcome(checks, "listen", &error, addresses);
}

static void check_store(FvChecks *checks, const FvSettings *settings)
{
    FvError error = {0};
    if (fv_store_inspect(settings, &error) && !settings->signing_key_file)
        fv_signer_inspect(settings, &error);
    if (fv_failed(&error) && settings->state_dir_is_default && error.status != FV_CONFLICT)
        fv_check_add(checks, "store", FV_CHECK_WARNING,
                     "Set state-dir, or the daemon will keep no images or jobs.", "%s",
                     error.detail);
    else if (error.status == FV_NO_SPACE)
        fv_check_add(checks, "store", FV_CHECK_WARNING, NULL, "%s", error.detail);
    else
        add_outcome(checks, "store", &error, settings->state_dir);
}

/* It opens folders and reads keys, and contacts no origin. */
static void check_sources(FvChecks *checks, const FvSettings *settings)
{
    if (settings->source.count + settings->preset.count + settings->public_preset.count == 0)
        return;
    FvError error = {0}, cache = {0};
    char names[256] = "";
    fv_sources_close(fv_sources_open(settings, (FvBudget){0}, &error));
    fv_presets_check(settings, &error);
    fv_imgproxy_check_settings(settings, &error);
    for (int i = 0; i < settings->source.count; i++) {
        const char *entry = settings->source.items[i];
        fv_append(names, sizeof names, "%s%.*s", i ? ", " : "", (int)strcspn(entry, "="), entry);
    }
    add_outcome(checks, "sources", &error, *names ? names : "None");
    if (fv_result_cache_budget(settings) > 0 &&
        !(settings->cache_dir && fv_could_make_folder(settings->cache_dir, &cache)))
        fv_check_add(checks, "result-cache", FV_CHECK_WARNING, "Set cache-dir.",
                     "Results will be kept only in memory. %s", cache.detail);
}

static void describe_gpu(FvChecks *checks, FvDevice *gpu)
{
    FvDeviceInfo info = fv_device_info(gpu);
    char versions[256] = "";
    for (int i = 0; i < info.version_count; i++)
        fv_append(versions, sizeof versions, ", %s %s", info.versions[i].name,
                  info.versions[i].value);
    fv_check_add(checks, "gpu", FV_CHECK_OK, NULL, "%s (%s), %s%s", info.name, info.architecture,
                 fv_size_text(info.memory_total).text, versions);
}

static void check_extra_gpus(FvChecks *checks, const FvSettings *settings, FvDevice *first,
                             FvDevice *cpu)
{
    FvGpuList gpus = fv_gpus_to_use(settings, first);
    for (int i = 1; i < gpus.count; i++) {
        FvError error = {0};
        FvDevice *gpu = fv_open_extra_gpu(settings, first, gpus.ordinals[i], &error);
        if (!gpu) {
            add_outcome(checks, "gpu", &error, "");
            continue;
        }
        describe_gpu(checks, gpu);
        fv_try_job(checks, gpu, cpu);
        fv_device_close(gpu);
    }
}

/* Gives the name of the back end that the daemon would take. */
static const char *check_devices(FvChecks *checks, const FvSettings *settings)
{
    FvError gpu_error = {0}, cpu_error = {0};
    FvDevice *gpu =
        settings->backend == FV_BACKEND_CPU ? NULL : fv_open_cuda_device(settings, &gpu_error);
    if (gpu)
        describe_gpu(checks, gpu);
    else if (settings->backend != FV_BACKEND_CPU)
        fv_diagnose_gpu(checks,
                        settings->backend == FV_BACKEND_CUDA ? FV_CHECK_FAILED : FV_CHECK_WARNING,
                        settings, &gpu_error);

    FvDevice *cpu = fv_open_cpu_device(settings, &cpu_error);
    if (cpu)
        fv_try_job(checks, gpu ? gpu : cpu, gpu ? cpu : NULL);
    else
        add_outcome(checks, "job", &cpu_error, "");
    if (cpu)
        fv_check_helpers(checks, settings, gpu ? gpu : cpu);
    if (gpu && !gpu->backend->uses_host_memory)
        fv_measure_bus(checks, gpu);
    if (gpu)
        check_extra_gpus(checks, settings, gpu, cpu);
    const char *name = gpu ? gpu->backend->name : "cpu";
    fv_device_close(cpu);
    fv_device_close(gpu);
    return name;
}

static void print_text(const FvChecks *checks, const char *backend)
{
    for (const FvCheck *check = checks->items; check < checks->items + checks->count; check++) {
        printf("%-8s %-14s %s\n", status_names[check->status], check->name, check->detail);
        if (check->fix)
            printf("%23s Fix: %s\n", "", check->fix);
    }
    if (backend)
        printf("\nThe daemon would serve, on the %s back end.\n", backend);
    else
        puts("\nThe daemon would not serve.");
}

static void print_json(const FvChecks *checks, const char *backend)
{
    json_t *list = json_array();
    for (const FvCheck *check = checks->items; check < checks->items + checks->count; check++)
        fv_json_push(&list, json_pack("{ss ss so ss?}", "name", check->name, "status",
                                      status_names[check->status], "detail",
                                      fv_json_text(check->detail), "fix", check->fix));
    char *text = fv_json_document(
        json_pack("{sb ss? so}", "ok", backend != NULL, "backend", backend, "checks", list));
    fputs(text ? text : "", stdout);
    free(text);
}

static bool take_flag(char **flags, const char *flag)
{
    char **kept = flags;
    for (; *flags; flags++)
        if (strcmp(*flags, flag) != 0)
            *kept++ = *flags;
    *kept = NULL;
    return kept != flags;
}

bool fv_doctor(char **flags)
{
    bool as_json = take_flag(flags, "--json");
    FvChecks checks = {0};
    FvSettings settings;
    FvError error = {0};
    const char *backend = NULL;
    fv_settings_read(&settings, flags, &error);
    add_outcome(&checks, "settings", &error, settings.config ? settings.config : "No file");
    if (!fv_failed(&error)) {
        check_access(&checks, &settings);
        check_listeners(&checks, &settings);
        (settings.broker ? fv_check_fleet : check_store)(&checks, &settings);
        check_sources(&checks, &settings);
        backend = check_devices(&checks, &settings);
    }
    fv_settings_free(&settings);
    for (int i = 0; i < checks.count; i++)
        if (checks.items[i].status == FV_CHECK_FAILED)
            backend = NULL;
    (as_json ? print_json : print_text)(&checks, backend);
    return backend != NULL;
}
