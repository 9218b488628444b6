#include "server/settings/machine.h"

#include "core/parallel.h"
#include "server/common/files.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static size_t limit_in(const char *folder, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/sys/fs/cgroup%s/%s", folder, name);
    char *text = fv_read_text_file(path, &(FvError){0});
    size_t limit = text ? strtoull(text, NULL, 10) : 0;
    free(text);
    return limit ? limit : SIZE_MAX;
}

/* The least of the machine's memory and the limits of our cgroup and of those above it. */
static size_t usable_memory(void)
{
    size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    size_t limit = limit_in("/memory", "memory.limit_in_bytes");
    memory = FV_MIN(memory, limit);
    char *groups = fv_read_text_file("/proc/self/cgroup", &(FvError){0});
    char *entry = groups ? strstr(groups, "0::/") : NULL;
    char *folder = entry ? fv_take_line(&entry) + strlen("0::") : NULL;
    for (char *end = folder ? strchr(folder, '\0') : NULL; end; end = strrchr(folder, '/')) {
        *end = '\0';
        limit = limit_in(folder, "memory.max");
        memory = FV_MIN(memory, limit);
    }
    free(groups);
    return memory;
}

/* systemd's folder for the unit, else ours within XDG's. NULL where there is no home either. */
static char *default_folder(const char *systemd_variable, const char *xdg_variable,
                            const char *within_home)
{
    const char *systemd = getenv(systemd_variable), *xdg = getenv(xdg_variable);
    const char *home = getenv("HOME");
    if (systemd && *systemd)
        return strndup(systemd, strcspn(systemd, ":"));
    char path[PATH_MAX];
    if (xdg && *xdg == '/')
        snprintf(path, sizeof path, "%s/fovea", xdg);
    else if (home && *home)
        snprintf(path, sizeof path, "%s/%s/fovea", home, within_home);
    else
        return NULL;
    return strdup(path);
}

void fv_settings_fit_machine(FvSettings *settings)
{
    if (!settings->threads)
        settings->threads = fv_core_count();
    if (!settings->http_threads)
        settings->http_threads = FV_CLAMP(settings->threads / 2, 1, 16);
    if (!settings->memory)
        settings->memory = usable_memory() / 2;
    if (!settings->max_unzipped)
        settings->max_unzipped = 8 * settings->max_body;
    settings->state_dir_is_default = !settings->state_dir && !getenv("STATE_DIRECTORY");
    if (!settings->state_dir)
        settings->state_dir = default_folder("STATE_DIRECTORY", "XDG_STATE_HOME", ".local/state");
    if (!settings->cache_dir)
        settings->cache_dir = default_folder("CACHE_DIRECTORY", "XDG_CACHE_HOME", ".cache");
}
