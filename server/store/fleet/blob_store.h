/* Where a fleet keeps its files: in the broker, or in an S3 bucket. A file is written once, under
 * a name that is never used again. Any thread that may block may call it. */
#pragma once

#include "server/store/fleet/broker.h"

/* A file that no item names this long after it was begun is given up. */
enum { FV_UNNAMED_SECONDS = 3600 };

typedef struct FvBlobStore FvBlobStore;

struct FvBlobStore {
    bool (*put)(FvBlobStore *blob_store, const char *name, FvBytes content, FvError *error);
    /* Writes it to the descriptor. FV_NOT_FOUND if there is none. */
    bool (*get)(FvBlobStore *blob_store, const char *name, size_t size, int file,
                const FvCancelToken *cancel, FvError *error);
    /* True only if it is known to be gone. */
    bool (*lacks)(FvBlobStore *blob_store, const char *name, size_t size);
    /* NULL for the broker, where store.lua does that. */
    bool (*remove)(FvBlobStore *blob_store, const char *name, FvError *error);
    void (*close)(FvBlobStore *blob_store);
    char name[256], host[256]; /* the same on each daemon of a fleet; the broker has no host */
};

FvBlobStore *fv_chunks_open(FvBroker *broker, FvError *error);
/* Into how many chunks a file in the broker is cut. */
int fv_chunk_count(size_t size);

/* Call it before other threads start. */
FvBlobStore *fv_bucket_open(const FvSettings *settings, FvError *error);

static inline FvBlobStore *fv_blob_store_open(const FvSettings *settings, FvBroker *broker,
                                              FvError *error)
{
    return settings->blobs ? fv_bucket_open(settings, error) : fv_chunks_open(broker, error);
}
