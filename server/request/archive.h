/* The files of a tar, a gzipped tar or a ZIP archive. */
#pragma once

#include "codec/buffer.h"
#include "core/stream.h"
#include "server/common/budget.h"

typedef struct {
    const char *path;    /* in any encoding; it lasts only for the call */
    FvBytes bytes;       /* within the archive, or `unpacked` */
    void *unpacked;      /* from the pool, and now the taker's; or NULL */
    const char *defect;  /* static: why it cannot be read; or NULL */
    const char *same_as; /* the path of an earlier file to which it is a hard link, or NULL */
} FvArchivedFile;

typedef struct {
    FvPool *pool;
    bool only_lists;        /* then no file has its bytes, and none takes memory */
    size_t limit, unpacked; /* the most bytes that may be unpacked, and those so far */
    FvBudget budget;        /* in which those count, until the caller takes them out */
    const FvCancelToken *cancel;
    bool (*take)(void *owner, FvArchivedFile file, FvError *error);
    void *owner;
} FvArchiveReader;

bool fv_is_archive(FvBytes bytes);

/* Gives `take` each file in turn, but for hidden ones and what file managers leave behind. */
bool fv_archive_read(FvArchiveReader *reader, FvBytes bytes, FvError *error);
