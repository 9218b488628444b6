#include "server/store/blobs.h"

#include "server/store/kind.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Left free for the database. */
#define DISK_HEADROOM (16 * FV_MIB)

bool fv_is_disk_full(int error_number)
{
    return error_number == ENOSPC || error_number == EDQUOT || error_number == EFBIG;
}

bool fv_fail_disk(FvError *error, const char *doing, int error_number)
{
    if (fv_is_disk_full(error_number))
        return fv_fail(error, FV_NO_SPACE,
                       "The store's disk is full. Delete images or jobs, or make room on the disk "
                       "that holds state-dir.");
    return fv_fail(error, FV_INTERNAL, "The store cannot %s: %s.", doing, strerror(error_number));
}

bool fv_write_all(int file, FvBytes content)
{
    for (size_t done = 0; done < content.size;) {
        ssize_t written = write(file, content.data + done, content.size - done);
        if (written < 0)
            return false;
        done += written;
    }
    return true;
}

bool fv_disk_has_room(int folder, size_t size)
{
    struct statvfs disk;
    return fstatvfs(folder, &disk) != 0 || disk.f_blocks == 0 ||
           disk.f_bavail * disk.f_frsize >= size + DISK_HEADROOM;
}

bool fv_blob_write(int folder, const char *name, FvBytes content, FvError *error)
{
    if (!fv_disk_has_room(folder, content.size))
        return fv_fail_disk(error, "write a file", ENOSPC);
    int file = openat(folder, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    bool written =
        file >= 0 && fv_write_all(file, content) && fsync(file) == 0 && fsync(folder) == 0;
    if (!written) {
        fv_fail_disk(error, "write a file", errno);
        fv_blob_remove(folder, name);
    }
    if (file >= 0)
        close(file);
    return written;
}

int fv_blob_open(int folder, const char *name, size_t size, FvError *error)
{
    int file = openat(folder, name, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (file >= 0 && fstat(file, &status) == 0 && (size_t)status.st_size == size)
        return file;
    if (file >= 0) {
        close(file);
        fv_fail(error, FV_INTERNAL, "The store's file %s has been changed from outside.", name);
    } else if (errno == ENOENT) {
        fv_fail_as_gone(error);
    } else {
        fv_fail_disk(error, "read a file", errno);
    }
    return -1;
}

bool fv_blob_is_whole(int folder, const char *name, size_t size)
{
    struct stat status;
    return fstatat(folder, name, &status, 0) == 0 && (size_t)status.st_size == size;
}

void fv_blob_remove(int folder, const char *name)
{
    if (*name)
        unlinkat(folder, name, 0);
}

void fv_blobs_sweep(int folder, bool (*is_wanted)(const char *name, void *context), void *context)
{
    struct dirent **entries;
    int count = scandirat(folder, ".", &entries, NULL, NULL);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (fv_is_id(name) && !is_wanted(name, context))
            fv_blob_remove(folder, name);
        free(entries[i]);
    }
    if (count >= 0)
        free((void *)entries);
}
