/* Where a job gets a file that its request does not carry: the store, or one of the sources. A
 * fetch may wait for a disk or the network, so it runs in the job's fetching state, on the origin's
 * own fetch pool. */
#pragma once

#include "codec/buffer.h"
#include "server/store/store.h"

/* One state of a file at its origin. The result cache keeps it on disk. */
typedef struct {
    FvHex version;       /* equal only for equal bytes; the image cache's key */
    char condition[127]; /* a header that asks an HTTP origin whether it has changed, or empty */
} FvRevision;

typedef struct {
    const char *name;            /* an id, or a path that fv_source_check_path allows */
    const char *query;           /* "?TEXT" for an origin or a bucket, or NULL */
    FvHex owner;                 /* the client that asks */
    const FvCancelToken *cancel; /* a long wait ends soon after it says so */
    const FvRevision *known;     /* or NULL. If that still holds, `bytes` may stay empty */
    bool may_wait;               /* for memory; not while the job holds another file */

    FvBytes bytes;
    FvRevision revision;
    bool is_origins_fault; /* after a failure: for a 502 */

    /* The origin's own, but for the buffer's pool. */
    FvBuffer buffer;
    size_t booked;
} FvFetch;

typedef struct {
    const char *url; /* tells it from all other origins */
    int pool;        /* 0 is the store's, and a source has one to itself */
    double ttl;      /* for how many seconds a check of a file holds */
    void *context;
    bool (*fetch)(void *context, FvFetch *fetch, FvError *error);
    /* Frees the bytes. It may be called after a failure too, and more than once. */
    void (*release)(void *context, FvFetch *fetch);
    /* NULL, or what must be true besides within the ttl. It does not block. */
    bool (*is_current)(void *context, const char *name, const FvRevision *revision);
} FvOrigin;

/* Stored images, by their ids. */
FvOrigin fv_store_origin(FvStore *store);
