#include "clients/c/lib/draft.h"

#include "clients/c/fovea.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

static bool name_draft(FvDraft *draft, const char *target)
{
    /* A symbolic link stays, and what it points to is replaced. */
    int length =
        realpath(target, draft->target) ? 0 : snprintf(draft->target, PATH_MAX, "%s", target);
    uint64_t tag;
    if (getentropy(&tag, sizeof tag) != 0)
        return false;
    const char *slash = strrchr(draft->target, '/');
    int folder = slash ? (int)(slash + 1 - draft->target) : 0;
    errno = ENAMETOOLONG;
    return length < PATH_MAX && snprintf(draft->path, PATH_MAX, "%.*s.fovea-%016" PRIx64, folder,
                                         draft->target, tag) < PATH_MAX;
}

bool fv_draft_open(FvDraft *draft, const char *target)
{
    struct stat old;
    bool exists = stat(target, &old) == 0;
    draft->path[0] = '\0';
    if (exists && !S_ISREG(old.st_mode))
        draft->file = open(target, O_WRONLY | O_CLOEXEC);
    else if (name_draft(draft, target))
        draft->file = open(draft->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    else
        return false;
    draft->is_open = draft->file >= 0;
    if (draft->is_open && exists && draft->path[0])
        fchmod(draft->file, old.st_mode & 0777); /* some file systems have no modes */
    return draft->is_open;
}

bool fv_draft_write(FvDraft *draft, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(draft->file, (const char *)data + done, size - done);
        if (count < 0 && errno != EINTR)
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

static void remove_draft(const FvDraft *draft)
{
    int cause = errno;
    if (draft->path[0])
        unlink(draft->path);
    errno = cause;
}

bool fv_draft_keep(FvDraft *draft)
{
    draft->is_open = false;
    if (close(draft->file) == 0 && (!draft->path[0] || rename(draft->path, draft->target) == 0))
        return true;
    remove_draft(draft);
    return false;
}

void fv_draft_drop(FvDraft *draft)
{
    if (!draft->is_open)
        return;
    draft->is_open = false;
    remove_draft(draft);
    close(draft->file);
}

bool fv_save(const char *path, const void *data, size_t size)
{
    FvDraft draft;
    if (!fv_draft_open(&draft, path))
        return false;
    bool saved = fv_draft_write(&draft, data, size) && fv_draft_keep(&draft);
    fv_draft_drop(&draft);
    return saved;
}
