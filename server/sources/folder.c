/* Originals in a folder. The folder is looked up anew each time, so that a deployment may replace
 * it. Files are read, not mapped: another program may cut one short at any time.
 *
 * A path is first only resolved, with O_PATH. The kernel then says where that file really is, and
 * the same file is opened through its descriptor, so no link or rename can come between. openat2
 * would do as well, but systemd refuses it to a service with DynamicUser=. */
#include "server/sources/kind.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 16, ATTEMPTS = 3, ZFS_MAGIC = 0x2fc12fc1 };
/* After a fetch, a stat is trusted for this long: the kernel still has the path in memory. */
#define STAT_SECONDS 10.0

typedef struct {
    char path[FV_MAX_PATH]; /* ends in a slash */
    atomic_bool has_server; /* a file has been seen on NFS, FUSE or the like, where stat can hang */
} Folder;

/* No program can set ctime, so this changes also where a copy keeps the size and the date. */
static FvHex version_of(const struct stat *about)
{
    uint64_t facts[] = {about->st_dev,         about->st_ino,          about->st_size,
                        about->st_mtim.tv_sec, about->st_mtim.tv_nsec, about->st_ctim.tv_sec,
                        about->st_ctim.tv_nsec};
    return fv_sha256_hex((FvBytes){(const uint8_t *)facts, sizeof facts});
}

static bool has_version(const struct stat *about, const FvRevision *revision)
{
    return revision && strcmp(version_of(about).text, revision->version.text) == 0;
}

static bool is_current(void *source, const char *name, const FvRevision *revision)
{
    Folder *folder = ((FvNamedSource *)source)->state;
    char path[2 * FV_MAX_PATH];
    struct stat about;
    snprintf(path, sizeof path, "%s%s", folder->path, name);
    return !folder->has_server && stat(path, &about) == 0 && has_version(&about, revision);
}

static bool is_local(int file)
{
    static const uint32_t local[] = {
        EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC, F2FS_SUPER_MAGIC,
        ZFS_MAGIC,        TMPFS_MAGIC,     SQUASHFS_MAGIC,    OVERLAYFS_SUPER_MAGIC};
    struct statfs system;
    if (fstatfs(file, &system) != 0)
        return false;
    for (int i = 0; i < FV_COUNT(local); i++)
        if ((uint32_t)system.f_type == local[i])
            return true;
    return false;
}

typedef struct {
    char text[32];
} Link;

static Link link_to(int file)
{
    Link link;
    snprintf(link.text, sizeof link.text, "/proc/self/fd/%d", file);
    return link;
}

static bool lies_within(int file, int folder)
{
    char outer[PATH_MAX], inner[PATH_MAX];
    ssize_t length = readlink(link_to(folder).text, outer, sizeof outer);
    return length > 0 && readlink(link_to(file).text, inner, sizeof inner) > length &&
           memcmp(inner, outer, length) == 0 && (length == 1 || inner[length] == '/');
}

/* A second write within one tick of the file system's clock would leave the version as it is. */
static void await_next_tick(const struct stat *about)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    double tick = about->st_ctim.tv_nsec ? 0.02 : 2;
    double age = (double)(now.tv_sec - about->st_ctim.tv_sec) +
                 (double)(now.tv_nsec - about->st_ctim.tv_nsec) * 1e-9;
    if (age >= 0 && age < tick)
        usleep((useconds_t)((tick - age) * 1e6));
}

/* These return 0 or an errno, which is EAGAIN if the file has changed meanwhile. */

static int read_file(FvNamedSource *source, FvFetch *fetch, int file, FvError *error)
{
    struct stat about;
    FvBuffer *buffer = &fetch->buffer;
    if (fstat(file, &about) != 0)
        return errno;
    size_t size = about.st_size;
    fetch->revision.version = version_of(&about);
    if (!buffer->data && has_version(&about, fetch->known))
        return 0;
    buffer->size = 0;
    if (!fv_fetch_reserve(source, fetch, size, error))
        return ENOMEM;
    await_next_tick(&about);
    for (ssize_t count; buffer->size < size; buffer->size += count) {
        count = read(file, buffer->data + buffer->size, size - buffer->size);
        if (count <= 0)
            return count < 0 ? errno : EAGAIN;
    }
    if (fstat(file, &about) != 0)
        return errno;
    return has_version(&about, &fetch->revision) ? 0 : EAGAIN;
}

static int fetch_from(FvNamedSource *source, FvFetch *fetch, int folder, FvError *error)
{
    struct stat about;
    int found = openat(folder, fetch->name, O_PATH | O_CLOEXEC);
    if (found < 0)
        return errno;
    int file = -1, cause = ENOENT;
    if (lies_within(found, folder) && fstat(found, &about) == 0 && S_ISREG(about.st_mode)) {
        if (!is_local(found))
            ((Folder *)source->state)->has_server = true;
        file = open(link_to(found).text, O_RDONLY | O_CLOEXEC);
        cause = file < 0 ? errno : read_file(source, fetch, file, error);
    }
    if (file >= 0)
        close(file);
    close(found);
    return cause;
}

static int open_folder(const FvNamedSource *source)
{
    return open(((const Folder *)source->state)->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static bool fetch_file(FvNamedSource *source, FvFetch *fetch, FvError *error)
{
    int folder = open_folder(source), cause = EAGAIN;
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
    Folder *state = source->state = calloc(1, sizeof *state);
    if (!state || !fv_percent_decode(state->path, FV_MAX_PATH, encoded, strlen(encoded)))
        return fv_out_of_memory(error);
    source->origin.ttl = STAT_SECONDS;
    int folder = open_folder(source);
    bool can_search = folder >= 0 && access(link_to(folder).text, X_OK) == 0;
    if (!can_search)
        fv_fail(error, FV_UNUSABLE, "Cannot open %s, the folder of the source '%s': %s.",
                state->path, source->name, strerror(errno));
    if (folder >= 0)
        close(folder);
    return can_search;
}

static void close_source(FvNamedSource *source)
{
    free(source->state);
}

const FvSourceKind fv_folder_kind = {THREADS, open_source, close_source, fetch_file, is_current};
