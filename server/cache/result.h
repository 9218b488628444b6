/* A reply as the result cache keeps it, with the revisions of the files that it was made from. It
 * does not change once made, so that any number of requests can send it. */
#pragma once

#include "server/sources/origin.h"

#include <stdatomic.h>
#include <sys/queue.h>

enum { FV_MAX_REVISIONS = 64 };

typedef struct {
    FvHex etag;
    const char *media_type, *report;
    const FvRevision *revisions;
    int revision_count;
    FvBytes body;
} FvResultContent;

typedef struct FvResult {
    FvHex key;
    FvResultContent content; /* which lies in the record */

    /* When the origins were last asked, on fv_now's clock, and with which cache buster. */
    _Atomic double checked;
    atomic_uint_fast64_t checked_for;

    /* The cache's own. */
    atomic_int references;
    bool is_queued, is_on_disk;
    double touched; /* when the disk last heard that it is in use */
    LIST_ENTRY(FvResult) in_bucket;
    TAILQ_ENTRY(FvResult) in_lru, in_queue;

    size_t record_size;
    uint8_t record[]; /* all of the content, as it goes to disk */
} FvResult;

/* Both copy their argument, and give one reference. Free it with free. NULL without memory, or for
 * a damaged record. */
FvResult *fv_result_make(FvHex key, const FvResultContent *content);
FvResult *fv_result_read(FvHex key, FvBytes record);
