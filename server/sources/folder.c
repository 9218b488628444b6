/* Originals in a folder. The kernel keeps each look-up within it. The folder itself is looked up
 * anew each time, so that a deployment may replace it. Files are read, not mapped: another program
 * may cut one short at any time. */
#include "server/common/text.h"
#include "server/sources/kind.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 16, ATTEMPTS = 3 };

static int open_at(int folder, const char *path, int flags, uint64_t resolve)
{
    struct open_how how = {.flags = (uint64_t)flags | O_CLOEXEC, .resolve = resolve};
    return (int)syscall(SYS_openat2, folder, path, &how, sizeof how);
}

static int open_folder(const FvNamedSource *source, uint64_t resolve)
{
    return open_at(AT_FDCWD, source->state, O_PATH | O_DIRECTORY, resolve);
}

/* A regular file within the folder, or -1 and errno. RESOLVE_CACHED waits for no disk or server. */
static int open_file(int folder, const char *path, int flags, uint64_t resolve, struct statx *about)
{
    int file = open_at(folder, path, flags, resolve | RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS);
    if (file < 0)
        return -1;
    int sync = resolve & RESOLVE_CACHED ? AT_STATX_DONT_SYNC : 0;
    if (statx(file, "", AT_EMPTY_PATH | sync, STATX_BASIC_STATS, about) == 0 &&
        S_ISREG(about->stx_mode))
        return file;
    close(file);
    errno = ENOENT;
    return -1;
}

/* No program can set ctime, so this changes also where a copy keeps the size and the date. */
static FvHex version_of(const struct statx *about)
{
    uint64_t facts[] = {about->stx_dev_major,     about->stx_dev_minor,    about->stx_ino,
                        about->stx_size,          about->stx_mtime.tv_sec, about->stx_ctime.tv_sec,
                        about->stx_ctime.tv_nsec, about->stx_mtime.tv_nsec};
    return fv_sha256_hex((FvBytes){(const uint8_t *)facts, sizeof facts});
}

static bool has_version(const struct statx *about, const FvRevision *revision)
{
    return revision && strcmp(version_of(about).text, revision->version.text) == 0;
}

static bool is_current(void *source, const char *path, const FvRevision *revision)
{
    struct statx about;
    int folder = open_folder(source, RESOLVE_CACHED);
    if (folder < 0)
        return false;
    int file = open_file(folder, path, O_PATH, RESOLVE_CACHED, &about);
    close(folder);
    if (file < 0)
        return false;
    close(file);
    return has_version(&about, revision);
}

/* A second write within one tick of the file system's clock would leave the version as it is. */
static void await_next_tick(const struct statx *about)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    double tick = about->stx_ctime.tv_nsec ? 0.02 : 2;
    double age = (double)(now.tv_sec - about->stx_ctime.tv_sec) +
                 (double)(now.tv_nsec - (long)about->stx_ctime.tv_nsec) * 1e-9;
    if (age >= 0 && age < tick)
        usleep((useconds_t)((tick - age) * 1e6));
}

/* These return 0 or an errno, which is EAGAIN if the file has changed meanwhile. */

static int read_file(FvNamedSource *source, FvFetch *fetch, int file, FvError *error)
{
    struct statx about;
    FvBuffer *buffer = &fetch->buffer;
    if (statx(file, "", AT_EMPTY_PATH, STATX_BASIC_STATS, &about) != 0)
        return errno;
    fetch->revision.version = version_of(&about);
    buffer->size = 0;
    if (!fv_fetch_reserve(source, fetch, about.stx_size, error))
        return ENOMEM;
    await_next_tick(&about);
    for (ssize_t count; buffer->size < about.stx_size; buffer->size += count) {
        count = read(file, buffer->data + buffer->size, about.stx_size - buffer->size);
        if (count <= 0)
            return count < 0 ? errno : EAGAIN;
    }
    if (statx(file, "", AT_EMPTY_PATH, STATX_BASIC_STATS, &about) != 0)
        return errno;
    return has_version(&about, &fetch->revision) ? 0 : EAGAIN;
}

/* O_PATH first, since opening a device or a FIFO has effects of its own. */
static int fetch_from(FvNamedSource *source, FvFetch *fetch, int folder, FvError *error)
{
    struct statx about;
    int file = open_file(folder, fetch->name, O_PATH, 0, &about);
    if (file < 0)
        return errno;
    close(file);
    if (has_version(&about, fetch->known)) {
        fetch->revision = *fetch->known;
        return 0;
    }
    file = open_file(folder, fetch->name, O_RDONLY | O_NONBLOCK | O_NOCTTY, 0, &about);
    if (file < 0)
        return errno;
    int cause = read_file(source, fetch, file, error);
    close(file);
    return cause;
}

static bool fetch_file(FvNamedSource *source, FvFetch *fetch, FvError *error)
{
    int folder = open_folder(source, 0), cause = EAGAIN;
    if (folder < 0)
        return fv_fail_at_origin(source, fetch, error, "has lost its folder: %s.", strerror(errno));
    for (int i = 0; i < ATTEMPTS && cause == EAGAIN; i++)
        cause = fetch_from(source, fetch, folder, error);
    close(folder);
    switch (cause) {
    case 0:
        return true;
    case ENOENT:
    case ENOTDIR:
    case ENAMETOOLONG:
    case ELOOP:
    case EXDEV: /* a link that leads outside */
        return fv_fail_as_missing(source, fetch, error);
    case EAGAIN:
        return fv_fail(error, FV_BUSY, "The original is being written. Try again shortly.");
    default:
        return fv_fail_at_origin(source, fetch, error, "cannot read '%.200s': %s.", fetch->name,
                                 strerror(cause));
    }
}

static bool open_source(FvNamedSource *source, FvError *error)
{
    const char *encoded = source->url + strlen("file://");
    char *path = source->state = malloc(FV_MAX_PATH);
    if (!path || !fv_percent_decode(path, FV_MAX_PATH, encoded, strlen(encoded)))
        return fv_out_of_memory(error);
    int folder = open_folder(source, 0);
    bool can_search = folder >= 0 && faccessat(folder, ".", X_OK, 0) == 0;
    if (!can_search)
        fv_fail(error, FV_UNUSABLE, "Cannot open %s, the folder of the source '%s': %s.%s", path,
                source->name, strerror(errno),
                errno == ENOSYS || errno == EPERM ? " It needs openat2, from Linux 5.6 on." : "");
    if (folder >= 0)
        close(folder);
    return can_search;
}

static void close_source(FvNamedSource *source)
{
    free(source->state);
}

const FvSourceKind fv_folder_kind = {THREADS, open_source, close_source, fetch_file, is_current};
