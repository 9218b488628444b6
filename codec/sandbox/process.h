/* The daemon's end of one helper process. It belongs to one thread at a time. */
#pragma once

#include "codec/sandbox/protocol.h"
#include "codec/sandbox/shared.h"

#include <sys/types.h>

typedef enum {
    FV_HELPER_HEALTHY,
    FV_HELPER_CANCELED, /* in the middle of a call */
    FV_HELPER_FAILED,
} FvHelperHealth;

typedef struct {
    uint64_t block; /* its id, or 0 */
    size_t size;
    uint64_t last_use;
} FvSlot;

typedef struct FvHelper {
    FvHelperHealth health;
    FvFormat specialty; /* as in FvHelperSetup */

    /* The pool's own. */
    bool is_bound; /* to this client */
    char client[FV_CLIENT_NAME_SIZE];
    uint64_t input; /* the one that it has open, or 0 */
    size_t unbooked_bytes;
    TAILQ_ENTRY(FvHelper) link;

    /* The rest is process.c's own. */
    pid_t pid; /* 0 once it is reaped */
    int socket;
    size_t base_size, limit; /* of its address space */
    size_t heap_growth;      /* as it says, but no more than it was allowed */
    size_t largest_allowance;
    FvSlot slots[FV_HELPER_SLOTS];
    uint64_t call_count;
} FvHelper;

/* A call and its answer. */
typedef struct {
    const char *title, *role; /* for messages: "TIFF", "decoder" */
    FvCall call;
    FvShared *blocks[FV_REGIONS];
    FvBytes payload;
    size_t allowance; /* of memory, beside those blocks */

    FvAnswer answer;
    FvBuffer *answer_payload; /* is appended to */
    size_t max_answer_payload;
    /* Optional. Says whether an answer without an error makes sense, and may mend it. */
    bool (*is_valid)(FvAnswer *answer, const void *context);
    const void *context;
} FvHelperCall;

/* Returns at once, while the process loads. */
FvHelper *fv_helper_start(FvFormat specialty, FvError *error);
/* Kills it, and waits until its memory is free. */
void fv_helper_stop(FvHelper *helper);
bool fv_helper_has_ended(FvHelper *helper);

/* After a failure, `health` says whether the helper can go on. It keeps up to `mapped_limit` bytes
 * of earlier calls' blocks mapped. */
bool fv_helper_call(FvHelper *helper, FvHelperCall *call, size_t mapped_limit,
                    const FvCancelToken *cancel, FvError *error);
/* Has it close its input. Never waits. */
void fv_helper_close_input(FvHelper *helper);
