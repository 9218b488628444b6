/* Memory that the daemon shares with one client's helpers. Each block is a memfd of its own, so a
 * helper can map only what it is handed. Blocks are kept for that client's next job, since making
 * and pinning one costs more than most steps do. Any thread may call it. */
#pragma once

#include "core/stream.h"

#include <pthread.h>
#include <sys/queue.h>

enum { FV_CLIENT_NAME_SIZE = 64 };

typedef struct FvSharedCache FvSharedCache;

typedef struct FvShared {
    uint8_t *data;
    size_t size, capacity;
    int descriptor;
    uint64_t id; /* never 0, and never given twice */

    /* The rest is shared.c's own. */
    FvSharedCache *cache;
    char client[FV_CLIENT_NAME_SIZE];
    FvDevice *offered_to; /* for pinning */
    bool is_pinned;
    TAILQ_ENTRY(FvShared) link;
} FvShared;

struct FvSharedCache {
    size_t idle_limit;
    pthread_mutex_t lock;                    /* guards the rest */
    TAILQ_HEAD(FvSharedList, FvShared) idle; /* the last used first */
    int idle_count;
    uint64_t last_id;
    FvPoolUsage usage;
};

void fv_shared_cache_init(FvSharedCache *cache, size_t idle_limit);
void fv_shared_cache_clear(FvSharedCache *cache);
FvPoolUsage fv_shared_cache_usage(FvSharedCache *cache);

/* Not cleared, but it holds nothing of another client's. With a device, it is pinned for that. */
FvShared *fv_shared_take(FvSharedCache *cache, const char *client, size_t size, FvDevice *device,
                         FvError *error);
void fv_shared_free(FvShared *block); /* takes NULL */
