/* Takes a reply from libcurl: a success into memory or the output file, a failure into `detail`. */
#pragma once

#include "clients/c/fovea.h"
#include "clients/c/lib/draft.h"

#include <curl/curl.h>

enum { FV_LOCAL_FAULT = -1, FV_NO_REPLY = 0 };

typedef struct {
    FvReply *reply;
    CURL *curl;
    const char *output;
    FvDraft draft;
    size_t capacity;
    bool may_retry; /* the reply had Retry-After */
} FvReceiver;

/* Empties the reply, and points the handle's callbacks at the receiver. */
void fv_receiver_begin(FvReceiver *receiver, CURL *curl, const char *output, FvReply *reply);
/* Keeps the output if the transfer was whole and a success. */
bool fv_receiver_end(FvReceiver *receiver, bool whole);

/* These give false. The first failure stays. */
__attribute__((format(printf, 3, 4))) bool fv_reply_fail(FvReply *reply, int status,
                                                         const char *format, ...);
bool fv_reply_lacks_memory(FvReply *reply);
